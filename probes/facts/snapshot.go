package facts

import (
	"cmp"
	"maps"
	"slices"
	"time"
)

// Snapshot is everything known about one job. A part of one, such as a single fact, is a Snapshot too.
type Snapshot struct {
	Now     time.Time         `json:"now,omitzero"` // when the newest fact arrived; diagnosis has no other clock
	Nodes   []Node            `json:"nodes,omitempty"`
	Logs    Fact[Logs]        `json:"logs,omitzero"`
	Answers map[string]string `json:"answers,omitempty"` // the user's, by the id of the question
	Tried   []Attempt         `json:"tried,omitempty"`
	// Cluster and Contacts are of a whole job. Contacts is keyed by the launcher's name for each node.
	Cluster  Fact[Cluster]    `json:"cluster,omitzero"`
	Contacts map[Host]Contact `json:"contacts,omitempty"`
	// Dictated means that no machine was probed: someone else ran the commands, and the user gave the answers.
	Dictated bool `json:"dictated,omitempty"`
	Aliased  bool `json:"aliased,omitempty"` // names, addresses and private paths have been replaced
}

// DontKnow is the answer that every question has.
const DontKnow = "dont-know"

// Attempt is a time that the user said they had fixed something, and had it checked again.
type Attempt struct {
	At      time.Time `json:"at"`
	Cause   string    `json:"cause,omitempty"` // the id of the one on screen, if any
	Step    string    `json:"step,omitempty"`  // its number and title
	Outcome string    `json:"outcome"`         // what changed, in a sentence
}

// Node holds the facts of one machine.
type Node struct {
	Host       Host             `json:"host"`
	Jobs       Fact[Jobs]       `json:"jobs,omitzero"`
	Settings   Fact[Settings]   `json:"settings,omitzero"`
	Rendezvous Fact[Rendezvous] `json:"rendezvous,omitzero"`
	RDMA       Fact[RDMA]       `json:"rdma,omitzero"`
	GPUs       Fact[GPUs]       `json:"gpus,omitzero"`
	Kernel     Fact[Kernel]     `json:"kernel,omitzero"`
	PCIe       Fact[PCIe]       `json:"pcie,omitzero"`
	System     Fact[System]     `json:"system,omitzero"`
	Counters   Fact[Counters]   `json:"counters,omitzero"`
	Load       Fact[Load]       `json:"load,omitzero"`
	Usage      Fact[Usage]      `json:"usage,omitzero"`
	GDS        Fact[GDS]        `json:"gds,omitzero"`
	Storage    Fact[Storage]    `json:"storage,omitzero"`
	RAS        Fact[RAS]        `json:"ras,omitzero"`
	Builds     Fact[Builds]     `json:"builds,omitzero"`
	// Logs are those found on it, in the Snapshot of a whole job. The Snapshot's own are then those read from elsewhere.
	Logs Fact[Logs] `json:"logs,omitzero"`
	// Networks is keyed by Job.Namespace.
	Networks map[uint64]Network `json:"networks,omitempty"`
}

// Network holds the facts of one network namespace.
type Network struct {
	Links    Fact[Links]    `json:"links,omitzero"`
	Sockets  Fact[Sockets]  `json:"sockets,omitzero"`
	Firewall Fact[Firewall] `json:"firewall,omitzero"`
}

// Merge returns s with the update applied. It changes neither, so a Snapshot can be shared once made.
func (s Snapshot) Merge(update Snapshot) Snapshot {
	if update.Now.After(s.Now) {
		s.Now = update.Now
	}
	s.Logs, s.Cluster = s.Logs.merge(update.Logs), s.Cluster.merge(update.Cluster)
	s.Contacts = mergeMaps(s.Contacts, update.Contacts, func(_, contact Contact) Contact { return contact })
	s.Answers = mergeMaps(s.Answers, update.Answers, func(_, answer string) string { return answer })
	s.Tried, s.Dictated, s.Aliased = slices.Concat(s.Tried, update.Tried), s.Dictated || update.Dictated, s.Aliased || update.Aliased
	known := len(s.Nodes)
	if s.Nodes = mergeNodes(s.Nodes, update.Nodes); len(s.Nodes) > known && s.Whole() {
		// Which node stands for the others must not depend on which answered first.
		slices.SortFunc(s.Nodes, func(a, b Node) int { return cmp.Compare(a.Host, b.Host) })
	}
	return s
}

func mergeNodes(old, update []Node) []Node {
	if len(update) == 0 {
		return old
	}
	nodes := append(make([]Node, 0, len(old)+len(update)), old...)
	places := make(map[Host]int, cap(nodes))
	for i := range slices.Backward(old) {
		places[old[i].Host] = i
	}
	for _, node := range update {
		i, known := places[node.Host]
		if !known {
			i, places[node.Host], nodes = len(nodes), len(nodes), append(nodes, Node{Host: node.Host})
		}
		nodes[i] = nodes[i].merge(node)
	}
	return nodes
}

func (n Node) merge(update Node) Node {
	n.Jobs = n.Jobs.merge(update.Jobs)
	n.Settings = n.Settings.merge(update.Settings)
	n.Rendezvous = n.Rendezvous.merge(update.Rendezvous)
	n.RDMA = n.RDMA.merge(update.RDMA)
	n.GPUs = n.GPUs.merge(update.GPUs)
	n.Kernel = n.Kernel.merge(update.Kernel)
	n.PCIe = n.PCIe.merge(update.PCIe)
	n.System = n.System.merge(update.System)
	n.Counters = n.Counters.keeping(keptReadings, update.Counters)
	n.Load = n.Load.keeping(keptReadings, update.Load)
	n.Usage = n.Usage.keeping(keptReadings, update.Usage)
	n.GDS = n.GDS.merge(update.GDS)
	n.Storage = n.Storage.merge(update.Storage)
	n.RAS = n.RAS.merge(update.RAS)
	n.Builds = n.Builds.merge(update.Builds)
	n.Logs = n.Logs.merge(update.Logs)
	n.Networks = mergeMaps(n.Networks, update.Networks, Network.merge)
	return n
}

func (n Network) merge(update Network) Network {
	return Network{n.Links.merge(update.Links), n.Sockets.merge(update.Sockets), n.Firewall.merge(update.Firewall)}
}

func mergeMaps[K comparable, V any](old, update map[K]V, merge func(old, update V) V) map[K]V {
	if len(update) == 0 {
		return old
	}
	merged := make(map[K]V, len(old)+len(update))
	maps.Copy(merged, old)
	for key, value := range update {
		merged[key] = merge(merged[key], value)
	}
	return merged
}

// Subject says whose facts are meant.
type Subject struct {
	Host      Host   `json:"host"`
	Namespace uint64 `json:"namespace,omitempty"`
}

// OfNode wraps facts of the subject's node as an update.
func (at Subject) OfNode(node Node) Snapshot {
	node.Host = at.Host
	return Snapshot{Nodes: []Node{node}}
}

// OfNetwork wraps facts of the subject's network namespace as an update.
func (at Subject) OfNetwork(network Network) Snapshot {
	return at.OfNode(Node{Networks: map[uint64]Network{at.Namespace: network}})
}

// statusIn points at the status of one kind of fact, in whichever of the three holds it.
func statusIn(s *Snapshot, node *Node, network *Network, kind Kind) *Status {
	switch kind {
	case KindJobs:
		return &node.Jobs.Status
	case KindSettings:
		return &node.Settings.Status
	case KindRendezvous:
		return &node.Rendezvous.Status
	case KindRDMA:
		return &node.RDMA.Status
	case KindGPUs:
		return &node.GPUs.Status
	case KindKernel:
		return &node.Kernel.Status
	case KindPCIe:
		return &node.PCIe.Status
	case KindSystem:
		return &node.System.Status
	case KindCounters:
		return &node.Counters.Status
	case KindLoad:
		return &node.Load.Status
	case KindUsage:
		return &node.Usage.Status
	case KindGDS:
		return &node.GDS.Status
	case KindStorage:
		return &node.Storage.Status
	case KindRAS:
		return &node.RAS.Status
	case KindBuilds:
		return &node.Builds.Status
	case KindLinks:
		return &network.Links.Status
	case KindSockets:
		return &network.Sockets.Status
	case KindFirewall:
		return &network.Firewall.Status
	case KindLogs:
		return &s.Logs.Status
	}
	return &Status{}
}

// Mark is an update that only sets the status of one fact.
func (at Subject) Mark(kind Kind, status Status) Snapshot {
	var update Snapshot
	var node Node
	var network Network
	*statusIn(&update, &node, &network, kind) = status
	if kind == KindLogs {
		return update
	}
	if kind == KindLinks || kind == KindSockets || kind == KindFirewall {
		return at.OfNetwork(network)
	}
	return at.OfNode(node)
}

// Node returns the facts of one machine; they are all "not collected" if it is not there.
func (s Snapshot) Node(host Host) Node {
	return *s.find(host)
}

// find spares a copy of each Node, which is large.
func (s Snapshot) find(host Host) *Node {
	for i := range s.Nodes {
		if s.Nodes[i].Host == host {
			return &s.Nodes[i]
		}
	}
	return &Node{}
}

// Status returns the status of one of the subject's facts.
func (s Snapshot) Status(at Subject, kind Kind) Status {
	node := s.find(at.Host)
	network := node.Networks[at.Namespace]
	return *statusIn(&s, node, &network, kind)
}
