package facts

// RemarkKind is something that NCCL says about the way that its data takes.
type RemarkKind string

// The kinds of remark, with what their Detail holds.
const (
	RemarkP2P        RemarkKind = "p2p"
	RemarkShared     RemarkKind = "shared-memory"
	RemarkSend       RemarkKind = "send"        // the network: "IB", "Socket" or a plugin
	RemarkReceive    RemarkKind = "receive"     // likewise
	RemarkNetwork    RemarkKind = "network"     // the one that it chose
	RemarkSetting    RemarkKind = "setting"     // NAME=value
	RemarkTyped      RemarkKind = "typed"       // likewise, from a command line or a script
	RemarkRack       RemarkKind = "rack"        // P2P between nodes, over NVLink
	RemarkOneNode    RemarkKind = "one-node"    // some communicator spans no more
	RemarkRingCopied RemarkKind = "ring-copied" // some ring has no GPUDirect RDMA

	RemarkPorts      RemarkKind = "ports" // their names, apart by spaces; a port other than the first has its number
	RemarkNoPorts    RemarkKind = "no-ports"
	RemarkInterfaces RemarkKind = "interfaces" // of the Socket transport, likewise
	RemarkProvider   RemarkKind = "provider"   // of libfabric

	RemarkAdapterReach RemarkKind = "adapter-reach" // Direct says whether an adapter can reach GPU memory at all
	RemarkPairReach    RemarkKind = "pair-reach"    // the GPU; Direct says whether some adapter is near enough to it
	RemarkRingPath     RemarkKind = "ring-path"     // the worst path to an adapter in the ring: "PIX", "PHB", ...
)

// Remark stands for all the lines that say one thing, whichever process wrote them.
type Remark struct {
	Kind      RemarkKind `json:"kind"`
	Detail    string     `json:"detail,omitempty"`
	Direct    bool       `json:"direct,omitempty"`    // with GPUDirect RDMA
	Line      Line       `json:"line"`                // the first
	Processes []int      `json:"processes,omitempty"` // kept for ports, and for receives over RDMA
}

// Collectives sums up a sample of NCCL's COLL lines.
type Collectives struct {
	Sampled int     `json:"sampled,omitempty"`
	Bytes   float64 `json:"bytes,omitempty"`
	Largest float64 `json:"largest,omitempty"`
	Ranks   int     `json:"ranks,omitempty"` // of the largest communicator
	Line    Line    `json:"line,omitzero"`   // of the largest collective
}
