package facts

import "time"

// Rendezvous holds where a job's ranks meet, as this node sees it. It is empty for a job that names no master.
type Rendezvous struct {
	// Agent is set while the job is only a torchrun agent, which starts its ranks once all nodes have met.
	Agent *Agent `json:"agent,omitempty"`

	Master Lookup `json:"master,omitzero"`
	Port   uint16 `json:"port,omitempty"`
	Own    Lookup `json:"own,omitzero"` // the node's name, in the job's UTS namespace

	Listeners []PortHolder `json:"listeners,omitempty"` // on Port, whoever owns them
	Callers   []Address    `json:"callers,omitempty"`   // one for each connection to those listeners
	Connected []int        `json:"connected,omitempty"` // the job's processes, with launchers, that have reached Port
}

// Agent is what torchrun was told, on its command line or in PET_ variables.
type Agent struct {
	// Master and Port are unset where they cannot be known: a port that is chosen at run time, or another kind of store.
	Master Host   `json:"master,omitempty"`
	Port   uint16 `json:"port,omitempty"`
	Nodes  int    `json:"nodes,omitempty"` // the fewest that it starts with
	// NodeRank is Unknown under the c10d backend, where the agent that takes Master for its own node hosts the store.
	NodeRank int `json:"node_rank"`
}

// Lookup is what a name resolves to.
type Lookup struct {
	Name      Host      `json:"name,omitempty"`
	Addresses []Address `json:"addresses,omitempty"`
	Source    string    `json:"source,omitempty"` // what gave the addresses, or all that was asked in vain
	// Unasked says why the job may get another answer: a source that cannot be asked, or that did not reply.
	Unasked string `json:"unasked,omitempty"`
}

// PortHolder is a listener on the master's port.
type PortHolder struct {
	Address Address   `json:"address"`
	Ours    bool      `json:"ours,omitempty"` // a rank or its launcher holds it
	PID     int       `json:"pid,omitempty"`  // 0 when its owner is out of sight
	Name    string    `json:"name,omitempty"`
	Started time.Time `json:"started,omitzero"`
}
