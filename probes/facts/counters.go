package facts

// Counters is one reading of the network's running totals. Only the change between two readings means anything.
type Counters struct {
	Ports []PortCounters `json:"ports,omitempty"`
	Links []LinkCounters `json:"links,omitempty"` // of the job's network namespace
}

// Traffic counts bytes and packets.
type Traffic struct {
	Sent            uint64 `json:"sent"`
	Received        uint64 `json:"received"`
	SentPackets     uint64 `json:"sent_packets,omitempty"`
	ReceivedPackets uint64 `json:"received_packets,omitempty"`
}

// Events holds counters by the kernel's names for them. One that the driver lacks is absent, not zero.
type Events map[string]uint64

// PortCounters are those of an RDMA port, which all jobs on the node share.
type PortCounters struct {
	Adapter string `json:"adapter"`
	Number  int    `json:"number"`
	Traffic
	Events Events `json:"events,omitempty"`
}

// LinkCounters are those of a network interface. Its Traffic leaves RDMA out.
type LinkCounters struct {
	Name string `json:"name"`
	Traffic
	Events Events `json:"events,omitempty"`
}
