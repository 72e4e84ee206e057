package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"unstick/probes/facts"
)

// packet is a TCP packet, or a whole range of them where a field is not known.
type packet struct {
	hook             facts.Hook
	link             string
	source, target   facts.AddressRange
	sourcePort, port facts.Span
	reply            bool // a SYN-ACK rather than a SYN
}

// truth is the value of a condition for a range of packets.
type truth int

const (
	never truth = iota
	sometimes
	always
)

// fate is what may become of a packet in a chain.
type fate struct {
	accepted, returned bool
	// dropped is the last place where it may be dropped. If it can go nowhere else, it is dropped there at the latest.
	dropped *dropSite
}

// dropSite is a rule, or with none the policy of the chain.
type dropSite struct {
	base, chain *facts.Chain
	rule        *facts.Rule
}

// blockedBy returns what drops every such packet, or nil if any may pass.
func blockedBy(firewall *facts.Firewall, p packet) *dropSite {
	if site, certain := mayBeDropped(firewall, p); certain {
		return site
	}
	return nil
}

// mayBeDropped returns what drops some such packets, and whether none can pass. Each base chain has its own say.
func mayBeDropped(firewall *facts.Firewall, p packet) (site *dropSite, certain bool) {
	family := "ip"
	if p.target.First.Is6() {
		family = "ip6"
	}
	for i := range firewall.Chains {
		base := &firewall.Chains[i]
		if base.Hook != p.hook || base.Family != "inet" && base.Family != family {
			continue
		}
		t := traversal{base, p, map[string]*facts.Chain{}, map[*facts.Chain]fate{}, firewall}
		end := t.through(base)
		if end.returned && base.Drops {
			end.returned, end.dropped = false, &dropSite{base, base, nil}
		}
		if !end.accepted && !end.returned {
			return end.dropped, true
		}
		site = cmp.Or(site, end.dropped)
	}
	return site, false
}

type traversal struct {
	base     *facts.Chain
	packet   packet
	named    map[string]*facts.Chain // the base's table, filled at the first jump
	known    map[*facts.Chain]fate
	firewall *facts.Firewall
}

func (t traversal) through(chain *facts.Chain) fate {
	if end, ok := t.known[chain]; ok {
		return end
	}
	t.known[chain] = fate{accepted: true} // the kernel allows no loops, but a Snapshot is only data
	end := t.walk(chain)
	t.known[chain] = end
	return end
}

func (t traversal) walk(chain *facts.Chain) (end fate) {
	for i := range chain.Rules {
		rule := &chain.Rules[i]
		holds := always
		for _, condition := range rule.Conditions {
			holds = min(holds, t.packet.meets(condition))
			if holds == never {
				break
			}
		}
		if holds == never {
			continue
		}
		goesOn := holds == sometimes
		switch rule.Action {
		case facts.Drop, facts.Reject:
			end.dropped = &dropSite{t.base, chain, rule}
		case facts.Return:
			end.returned = true
		case facts.Jump, facts.Goto:
			inner := t.jump(rule.Target)
			end.accepted, end.dropped = end.accepted || inner.accepted, cmp.Or(inner.dropped, end.dropped)
			goesOn = goesOn || inner.returned && rule.Action == facts.Jump
			end.returned = end.returned || inner.returned && rule.Action == facts.Goto
		default:
			end.accepted = true
		}
		if !goesOn {
			return end
		}
	}
	end.returned = true
	return end
}

func (t traversal) jump(name string) fate {
	if len(t.named) == 0 {
		for i := range t.firewall.Chains {
			if c := &t.firewall.Chains[i]; c.Table == t.base.Table && c.Family == t.base.Family && c.Legacy == t.base.Legacy {
				t.named[c.Name] = c
			}
		}
	}
	if t.named[name] == nil {
		return fate{accepted: true}
	}
	return t.through(t.named[name])
}

// The kernel's numbers for what a connection's first two packets have.
const (
	familyIPv4, familyIPv6 = 2, 10
	protocolTCP            = 6
	flagSYN, flagACK       = 2, 16
)

func (p packet) meets(c facts.Condition) truth {
	one := func(n uint32) facts.Span { return facts.Span{First: n, Last: n} }
	pick := func(when bool, yes, no uint32) facts.Span {
		if when {
			return one(yes)
		}
		return one(no)
	}
	holds := sometimes
	switch c.Field {
	case facts.FieldFamily:
		holds = inNumbers(pick(p.target.First.Is6(), familyIPv6, familyIPv4), c)
	case facts.FieldProtocol:
		holds = inNumbers(one(protocolTCP), c)
	case facts.FieldState:
		holds = inNumbers(pick(p.reply, facts.StateEstablished, facts.StateNew), c)
	case facts.FieldFlags:
		holds = inNumbers(pick(p.reply, flagSYN|flagACK, flagSYN), c)
	case facts.FieldSourcePort:
		holds = inNumbers(p.sourcePort, c)
	case facts.FieldPort:
		holds = inNumbers(p.port, c)
	case facts.FieldSource:
		holds = inAddresses(p.source, c.Addresses)
	case facts.FieldDestination:
		holds = inAddresses(p.target, c.Addresses)
	case facts.FieldLink:
		holds = never
		if slices.ContainsFunc(c.Names, p.onLink) {
			holds = always
		}
	}
	if c.Not {
		return always - holds
	}
	return holds
}

func (p packet) onLink(name string) bool {
	prefix, wild := strings.CutSuffix(name, "*")
	return p.link == name || wild && strings.HasPrefix(p.link, prefix)
}

func inNumbers(value facts.Span, c facts.Condition) (holds truth) {
	if c.Mask != 0 {
		if value.First != value.Last {
			return sometimes
		}
		value = facts.Span{First: value.First & c.Mask, Last: value.Last & c.Mask}
	}
	for _, span := range c.Numbers {
		holds = max(holds, overlap(value.First >= span.First && value.Last <= span.Last, value.Last >= span.First && value.First <= span.Last))
	}
	return holds
}

func inAddresses(value facts.AddressRange, ranges []facts.AddressRange) (holds truth) {
	notAfter := func(a, b facts.Address) bool { return a.Compare(b.Addr) <= 0 }
	for _, r := range ranges {
		holds = max(holds, overlap(notAfter(r.First, value.First) && notAfter(value.Last, r.Last), notAfter(r.First, value.Last) && notAfter(value.First, r.Last)))
	}
	return holds
}

func overlap(wholly, partly bool) truth {
	switch {
	case wholly:
		return always
	case partly:
		return sometimes
	}
	return never
}

// String writes the rule much as nft lists it, so that people can find it there.
func (s *dropSite) String() string {
	place := fmt.Sprintf("%s %s %s", s.chain.Family, s.chain.Table, s.chain.Name)
	if s.rule == nil {
		return place + ": policy drop, and no rule accepts these ports"
	}
	words := []string{}
	for _, condition := range s.rule.Conditions {
		words = append(words, conditionWords(condition))
	}
	numbering := "handle"
	if s.chain.Legacy {
		numbering = "rule"
	}
	text := fmt.Sprintf("%s, %s %d: %s", place, numbering, s.rule.Number, strings.Join(append(words, string(s.rule.Action)), " "))
	if s.rule.Packets != nil {
		text += fmt.Sprintf(" (%s)", count(int(*s.rule.Packets), "packet"))
	}
	return text
}

func conditionWords(c facts.Condition) string {
	values := slices.Clone(c.Names)
	between := func(first, last any) string {
		if first == last {
			return fmt.Sprint(first)
		}
		return fmt.Sprint(first, "-", last)
	}
	for _, span := range c.Numbers {
		values = append(values, between(span.First, span.Last))
	}
	for _, r := range c.Addresses {
		values = append(values, between(r.First, r.Last))
	}
	switch {
	case c.Field == facts.FieldProtocol && !c.Not && slices.Equal(values, []string{"6"}):
		return "tcp"
	case c.Field == facts.FieldState, c.Field == facts.FieldFlags, c.Field == facts.FieldFamily, c.Field == facts.FieldOther:
		return "[" + string(c.Field) + "]"
	case len(values) > 4:
		values = append(values[:4], "...")
	}
	if c.Not {
		return string(c.Field) + " != " + strings.Join(values, ",")
	}
	return string(c.Field) + " " + strings.Join(values, ",")
}
