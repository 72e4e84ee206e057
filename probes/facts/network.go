package facts

import (
	"net/netip"
	"time"
)

// Links describes the interfaces of a network namespace, by rising index.
type Links struct {
	List []Link `json:"list"`
	// FromProc is set when netlink was denied, so that kinds and address labels may be missing.
	FromProc bool `json:"from_proc,omitempty"`
}

// Link is one network interface.
type Link struct {
	Index   int             `json:"index"`
	Name    string          `json:"name"`
	Kind    string          `json:"kind,omitempty"` // "bridge", "veth", "device", ...
	MTU     int             `json:"mtu"`
	Up      bool            `json:"up"`      // by configuration
	Running bool            `json:"running"` // up, and with a carrier
	Master  int             `json:"master,omitempty"`
	Speed   int             `json:"speed,omitempty"` // Mb/s; 0 when unknown
	USB     bool            `json:"usb,omitempty"`
	PCIID   string          `json:"pci_id,omitempty"` // vendor:device
	MAC     HardwareAddress `json:"mac,omitempty"`    // of Ethernet
	// ReversePath and ARPIgnore are the values of rp_filter and arp_ignore that apply.
	ReversePath int           `json:"reverse_path,omitempty"`
	ARPIgnore   int           `json:"arp_ignore,omitempty"`
	Addresses   []LinkAddress `json:"addresses,omitempty"`
}

// HardwareAddress is a MAC address or a port's GUID, by which a switch knows what is plugged into it.
type HardwareAddress string

// LinkAddress is an address of an interface.
type LinkAddress struct {
	Address Address `json:"address"`
	Bits    int     `json:"bits"`
	Label   string  `json:"label,omitempty"` // an IPv4 alias such as "eth1:x"
	// RepliesBy names the other link by which this address reaches its own subnet, when two links share that.
	RepliesBy string `json:"replies_by,omitempty"`
}

// Subnet is the network that the address is in.
func (a LinkAddress) Subnet() netip.Prefix {
	return netip.PrefixFrom(a.Address.Addr, a.Bits).Masked()
}

// Named returns the link with that name or alias, or nil.
func (l *Links) Named(name string) *Link {
	return l.find(func(link *Link, a LinkAddress) bool { return link.Name == name || a.Label == name && name != "" })
}

// Holding returns the link that has the address, or nil.
func (l *Links) Holding(address Address) *Link {
	return l.find(func(_ *Link, a LinkAddress) bool { return address.IsValid() && a.Address == address })
}

func (l *Links) find(match func(*Link, LinkAddress) bool) *Link {
	if l == nil {
		return nil
	}
	for i := range l.List {
		link := &l.List[i]
		if match(link, LinkAddress{}) {
			return link
		}
		for _, address := range link.Addresses {
			if match(link, address) {
				return link
			}
		}
	}
	return nil
}

// Sockets holds the job's TCP sockets, and the path to each peer.
type Sockets struct {
	List  []Socket `json:"list,omitempty"`
	Paths []Route  `json:"paths,omitempty"`
	// Omitted counts the idle connections that a very long List leaves out, by PID. It has others like each of them.
	Omitted map[int]int `json:"omitted,omitempty"`
	// Reach lists where the routes of all tables lead. It tells whether a caller, to which this node has no socket yet,
	// could be answered. It is nil when unknown, or too long.
	Reach []Destination `json:"reach,omitempty"`
	// PastBootstrap lists the ranks' PIDs that hold NCCL's Unix socket, which 2.22 and later open when bootstrap ends.
	PastBootstrap []int `json:"past_bootstrap,omitempty"`
	// FirstEphemeral and LastEphemeral bound the ports that NCCL's listeners get.
	FirstEphemeral   uint16 `json:"first_ephemeral"`
	LastEphemeral    uint16 `json:"last_ephemeral"`
	ReversePathDrops int    `json:"reverse_path_drops,omitempty"` // of the whole namespace
	// FromProc is set when netlink was denied: there are no segment sizes or times, and only the main routing table.
	FromProc bool `json:"from_proc,omitempty"`
}

// Destination is a network that some route leads to.
type Destination struct {
	Network Address `json:"network"`
	Bits    int     `json:"bits"`
}

// Contains reports whether the route covers an address.
func (d Destination) Contains(address Address) bool {
	return netip.PrefixFrom(d.Network.Addr, d.Bits).Contains(address.Addr)
}

// SocketState is a TCP state, named as ss names it.
type SocketState string

// The states that say something about a hang.
const (
	Listening   SocketState = "LISTEN"
	Connecting  SocketState = "SYN-SENT"
	Established SocketState = "ESTAB"
	PeerClosed  SocketState = "CLOSE-WAIT"
)

// Socket is one TCP socket of the job.
type Socket struct {
	PID       int           `json:"pid,omitempty"` // 0 when only the owner's uid ties it to the job
	State     SocketState   `json:"state"`
	Local     Endpoint      `json:"local"`
	Remote    Endpoint      `json:"remote"`
	SendQueue int           `json:"send_queue,omitempty"` // bytes not yet acknowledged
	RecvQueue int           `json:"recv_queue,omitempty"` // for a listener, connections not yet accepted
	Resends   int           `json:"resends,omitempty"`    // timeouts in a row of the same segment
	MSS       int           `json:"mss,omitempty"`
	SinceAck  time.Duration `json:"since_ack,omitempty"`
	// Traffic and Resent are running totals, in which a packet is a segment.
	Traffic `json:"traffic,omitzero"`
	Resent  uint64 `json:"resent,omitempty"`
}

// NeighbourState says whether the next hop answers ARP or neighbour discovery.
type NeighbourState string

// The states of a next hop. It is empty when the kernel has no entry.
const (
	NeighbourAnswers NeighbourState = "answers"
	NeighbourSilent  NeighbourState = "silent"
)

// Route is how the kernel would reach one peer.
type Route struct {
	Peer      Address        `json:"peer"`
	Link      string         `json:"link,omitempty"` // empty when there is no route
	Gateway   Address        `json:"gateway,omitzero"`
	Local     bool           `json:"local,omitempty"` // the peer is an address of this namespace
	Neighbour NeighbourState `json:"neighbour,omitempty"`
}

// NextHop is the neighbour that packets to the peer are handed to.
func (r Route) NextHop() Address {
	if r.Gateway.IsValid() {
		return r.Gateway
	}
	return r.Peer
}
