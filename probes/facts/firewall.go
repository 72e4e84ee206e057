package facts

import "net/netip"

// Firewall holds the filter chains of a namespace, from nftables and legacy iptables, in one form.
type Firewall struct {
	Chains []Chain `json:"chains,omitempty"`
	// Unread says which rules exist but could not be read.
	Unread string `json:"unread,omitempty"`
}

// Hook is the point at which a base chain sees packets.
type Hook string

// The hooks that a job's own packets pass.
const (
	HookIn  Hook = "in"
	HookOut Hook = "out"
)

// Chain is a list of rules.
type Chain struct {
	Family string `json:"family"` // "ip", "ip6" or "inet"
	Table  string `json:"table"`
	Name   string `json:"name"`
	Legacy bool   `json:"legacy,omitempty"` // only iptables-legacy shows it
	Hook   Hook   `json:"hook,omitempty"`   // empty for a chain that is only jumped to
	Drops  bool   `json:"drops,omitempty"`  // its policy
	Rules  []Rule `json:"rules,omitempty"`
}

// Action is what a rule does with a packet that matches.
type Action string

// The actions that change a packet's fate.
const (
	Accept Action = "accept"
	Drop   Action = "drop"
	Reject Action = "reject"
	Jump   Action = "jump"
	Goto   Action = "goto"
	Return Action = "return"
	// Opaque hands the packet to something that is not modelled, such as a queue.
	Opaque Action = "opaque"
)

// Rule applies its action when all its conditions hold.
type Rule struct {
	Number     int         `json:"number"` // the nftables handle, or the iptables line
	Conditions []Condition `json:"conditions,omitempty"`
	Action     Action      `json:"action"`
	Target     string      `json:"target,omitempty"`  // the chain of a jump
	Packets    *uint64     `json:"packets,omitempty"` // nil without a counter
}

// Field is the part of a packet that a condition tests.
type Field string

// The fields that are modelled, named as nft names them.
const (
	FieldFamily      Field = "nfproto"
	FieldProtocol    Field = "l4proto"
	FieldSource      Field = "saddr"
	FieldDestination Field = "daddr"
	FieldSourcePort  Field = "sport"
	FieldPort        Field = "dport"
	FieldLink        Field = "ifname"
	FieldState       Field = "ct state"
	FieldFlags       Field = "tcp flags"
	FieldOther       Field = "other" // may or may not hold
)

// Condition tests one field against a list of values, of the one type that suits the field.
type Condition struct {
	Field     Field          `json:"field"`
	Not       bool           `json:"not,omitempty"`
	Numbers   []Span         `json:"numbers,omitempty"`
	Mask      uint32         `json:"mask,omitempty"` // applied to a number first, unless 0
	Addresses []AddressRange `json:"addresses,omitempty"`
	Names     []string       `json:"names,omitempty"` // a final "*" makes one a prefix
}

// Span is a range of numbers, with both ends.
type Span struct {
	First uint32 `json:"first"`
	Last  uint32 `json:"last"`
}

// AddressRange is a range of addresses, with both ends.
type AddressRange struct {
	First Address `json:"first"`
	Last  Address `json:"last"`
}

// Bits of the connection-tracking state, as the kernel numbers them.
const (
	StateInvalid     = 1
	StateEstablished = 2
	StateRelated     = 4
	StateNew         = 8
	StateUntracked   = 64
)

// RangeOf gives the addresses of a subnet, and the zero range for an invalid one.
func RangeOf(subnet netip.Prefix) AddressRange {
	if !subnet.IsValid() {
		return AddressRange{}
	}
	first := subnet.Masked().Addr()
	last := first.AsSlice()
	for bit := subnet.Bits(); bit < len(last)*8; bit++ {
		last[bit/8] |= 0x80 >> (bit % 8)
	}
	return AddressRange{First: Address{first}, Last: AddressOf(last)}
}
