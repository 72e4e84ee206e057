package verdict

// NetResult is the Result of "unstick test net", with what it measured.
type NetResult struct {
	Result
	Network Mesh `json:"network"`
}

// Mesh is each node and call of a network test.
type Mesh struct {
	Nodes []NetNode  `json:"nodes"`
	Pairs []NetPair  `json:"pairs"`
	RDMA  []RDMATest `json:"rdma,omitempty"`
}

// NetNode is the interface on which a node was tested.
type NetNode struct {
	Host      string `json:"host"`
	Interface string `json:"interface,omitempty"`
	Address   string `json:"address,omitempty"`
	MTU       int    `json:"mtu,omitempty"`
	From      string `json:"from,omitempty"`     // what chose the interface
	Untested  string `json:"untested,omitempty"` // why it took no part
}

// NetPair is two nodes, each of which called the other.
type NetPair struct {
	A       string  `json:"a"`
	B       string  `json:"b"`
	There   NetCall `json:"a_to_b"`
	Back    NetCall `json:"b_to_a"`
	Narrows bool    `json:"narrows,omitempty"` // it was added after a failure
}

// Passed reports whether both calls did.
func (p NetPair) Passed() bool { return p.There.Status == Pass && p.Back.Status == Pass }

// NetCall is one direction of a pair.
type NetCall struct {
	Status    Status `json:"status"`
	Outcome   string `json:"outcome"`
	Packet    int    `json:"largest_packet,omitempty"` // bytes, with the IP header
	Lost      int    `json:"lost_packet,omitempty"`
	RoundTrip int64  `json:"round_trip_us,omitempty"`
}

// RDMATest is the two commands that measure one rail. unstick never runs them.
type RDMATest struct {
	Server        string `json:"server"`
	ServerCommand string `json:"server_command"`
	Client        string `json:"client"`
	ClientCommand string `json:"client_command"`
}
