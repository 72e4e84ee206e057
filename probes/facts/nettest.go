package facts

import "time"

// NetTest is what "unstick test net" found.
type NetTest struct {
	Via     Via
	Nodes   []NetNode // in the launcher's order
	Calls   []NetCall // each followed by the one that goes the other way
	Stopped bool      // before the end
}

// NetNode is one node of the test.
type NetNode struct {
	Target  Host // the launcher's name for it, by which the test knows it
	Contact Contact
	SameAs  Host // an earlier target with the same network stack, which stands for both
	NetChoice
	Problem string // why it could not look or listen
	Own     Lookup // its host name, as it resolves there
}

// Listened reports whether other nodes could be asked to call it.
func (n NetNode) Listened() bool {
	return n.Contact.State == ContactDone && n.SameAs == "" && n.Problem == "" && n.Callable()
}

// NetSight is what decides a node's interface.
type NetSight struct {
	Node Node     `json:"node"` // with the one job that the test is about, if that runs
	Idle Settings `json:"idle"` // what a job that started now would get; the worker's variables come first, as a file
	// Outside is set when the job has a network namespace that the test may not enter. Node is then without the job.
	Outside bool `json:"outside,omitempty"`
}

// NetChoice is what NCCL would use on a node.
type NetChoice struct {
	Interface string // empty if none matches
	Address   LinkAddress
	MTU       int
	Because   string // follows "from"
	Names     string // the value of NCCL_SOCKET_IFNAME
	Isolation string // why no other node can reach the interface
	Outside   bool   // see NetSight
	Links     []Link // that are running, with the addresses that another node might reach
	Rails     []NetRail
}

// Callable is false of an address that would lead a caller somewhere else, or nowhere.
func (c NetChoice) Callable() bool { return c.Interface != "" && c.Isolation == "" }

// NetRail is an RDMA port that NCCL would take.
type NetRail struct {
	Adapter string
	Port    int
	GID     int // the index, for RoCE; else Unknown
}

// NetCall is one TCP connection from one node to another.
type NetCall struct {
	From    Host        `json:"from"`
	To      Host        `json:"to"`
	Outcome CallOutcome `json:"outcome"`
	Error   string      `json:"error,omitempty"`
	Route   *Route      `json:"route,omitempty"`
	Name    Lookup      `json:"name"` // the callee's, as the caller resolves it
	// Passed is the largest packet that arrived, and Lost one that never did. Both count the IP header.
	Passed    int           `json:"passed,omitempty"`
	Lost      int           `json:"lost,omitempty"`
	PathMTU   int           `json:"path_mtu,omitempty"` // as the caller's kernel has learnt it
	RoundTrip time.Duration `json:"round_trip,omitempty"`
	Narrows   bool          `json:"narrows,omitempty"` // it was added after a failure
}

// CallOutcome is how a call ended.
type CallOutcome string

// The outcomes.
const (
	CallPassed      CallOutcome = "passed"
	CallLostLarge   CallOutcome = "large-lost" // twice, on connections that carried small packets
	CallSilent      CallOutcome = "silent"
	CallRefused     CallOutcome = "refused"
	CallUnreachable CallOutcome = "unreachable"
	CallCut         CallOutcome = "cut"         // it opened, but our listener's answer never came
	CallOwnAddress  CallOutcome = "own-address" // the caller has that address too, so nothing was sent
	CallUnknown     CallOutcome = "unknown"     // a failure that says nothing about the network
)

// Connected reports whether small packets went both ways.
func (c NetCall) Connected() bool { return c.Outcome == CallPassed || c.Outcome == CallLostLarge }
