package facts

import (
	"cmp"
	"slices"
)

// Join makes a whole job of the Snapshots that its nodes saved, in linear time. Of two from one node, the later counts.
func Join(snapshots []Snapshot) Snapshot {
	whole := Snapshot{Contacts: map[Host]Contact{}}
	places, shared := map[Host]int{}, []sourcedLogs{}
	for _, s := range slices.SortedStableFunc(slices.Values(snapshots), func(a, b Snapshot) int { return a.Now.Compare(b.Now) }) {
		nodes := s.Nodes
		if !s.Whole() && len(nodes) == 1 {
			nodes = []Node{nodes[0]}
			nodes[0].Logs, s.Logs = s.Logs, Fact[Logs]{}
			whole.Contacts[nodes[0].Host] = Contact{State: ContactDone, Host: nodes[0].Host}
		}
		for _, node := range nodes {
			if i, known := places[node.Host]; known {
				whole.Nodes[i] = node
			} else {
				places[node.Host], whole.Nodes = len(whole.Nodes), append(whole.Nodes, node)
			}
		}
		for name, contact := range s.Contacts {
			if contact.State == ContactDone || whole.Contacts[name].State != ContactDone {
				whole.Contacts[name] = contact
			}
		}
		shared = append(shared, sourcedLogs{fact: s.Logs})
		whole = whole.Merge(Snapshot{Now: s.Now, Answers: s.Answers, Tried: s.Tried, Aliased: s.Aliased, Cluster: s.Cluster})
	}
	slices.SortFunc(whole.Nodes, func(a, b Node) int { return cmp.Compare(a.Host, b.Host) })
	whole.Logs, _ = joinFacts(shared)
	if whole.Cluster.Latest() == nil {
		whole.Cluster = Read("the nodes' bundles", whole.Now, Cluster{Via: ViaBundles}, nil)
	}
	return whole
}

// AllLogs gives the logs that a Result's evidence points into: for a whole job, those read from here and on every node.
func (s Snapshot) AllLogs() Fact[Logs] {
	all, _ := s.JoinLogs(nil)
	return all
}

// JoinLogs is AllLogs, and also says where each file went: files[0] is for the Snapshot's own logs, and files[1+i] for Nodes[i].
// Where stale is set, by the index of a node, its files are listed and what they say is left out.
func (s Snapshot) JoinLogs(stale map[int]bool) (all Fact[Logs], files [][]int) {
	if !s.Whole() {
		return s.Logs, nil
	}
	sources := append(make([]sourcedLogs, 0, 1+len(s.Nodes)), sourcedLogs{fact: s.Logs})
	for i := range s.Nodes {
		sources = append(sources, sourcedLogs{s.Nodes[i].Host, s.Nodes[i].Logs, stale[i]})
	}
	return joinFacts(sources)
}

// Of gives what unstick would have known had it run on that node alone. If the node has no logs of its own, it gets
// those read from elsewhere, provided that they are about it.
func (s Snapshot) Of(host Host) Snapshot {
	node := s.Node(host)
	own := s.Alone(node)
	if shared := s.Logs.Latest(); !own.Logs.Latest().Recognised() && shared != nil && slices.ContainsFunc(node.Names(), shared.Hosts().Has) {
		own.Logs = s.Logs
	}
	return own
}

// Alone gives one of the Snapshot's nodes with no logs but its own.
func (s Snapshot) Alone(node Node) Snapshot {
	own := Snapshot{Now: s.Now, Logs: node.Logs, Answers: s.Answers, Aliased: s.Aliased}
	if n := len(node.Jobs.Samples); n > 0 {
		own.Now = node.Jobs.Samples[n-1].At // its files' ages are by its own clock
	}
	node.Logs = Fact[Logs]{}
	own.Nodes = []Node{node}
	return own
}

// Names lists what a log may call the node.
func (n Node) Names() []Host {
	names := []Host{n.Host.Short()}
	if job := n.Jobs.Latest().Job(); job != nil && job.Pod != "" && job.Pod.Short() != names[0] {
		names = append(names, job.Pod.Short())
	}
	return names
}

// HostSet holds short names.
type HostSet map[Host]bool

// Has reports whether the host is among them.
func (h HostSet) Has(host Host) bool { return h[host.Short()] }

// Hosts gives those that NCCL's lines name.
func (l *Logs) Hosts() HostSet {
	hosts := HostSet{}
	for i := range l.Processes {
		hosts[l.Processes[i].Host.Short()] = true
	}
	for i := range l.Matches {
		hosts[l.Matches[i].Host.Short()] = true
	}
	delete(hosts, "")
	return hosts
}

// ByHost splits off what each host's processes said through NCCL. All parts share Files.
func (l *Logs) ByHost() map[Host]*Logs {
	parts, places := map[Host]*Logs{}, make([]int, len(l.Processes))
	of := func(host Host) *Logs {
		if host = host.Short(); parts[host] == nil {
			parts[host] = &Logs{Files: l.Files, Deduplicated: l.Deduplicated}
		}
		return parts[host]
	}
	for i, process := range l.Processes {
		part := of(process.Host)
		places[i], part.Processes = len(part.Processes), append(part.Processes, process)
	}
	for _, match := range l.Matches {
		part := of(match.Host)
		if match.Process != Unknown {
			part, match.Process = of(l.Processes[match.Process].Host), places[match.Process]
		}
		part.Matches = append(part.Matches, match)
	}
	for _, remark := range l.Remarks {
		own := map[*Logs][]int{}
		for _, process := range remark.Processes {
			part := of(l.Processes[process].Host)
			own[part] = append(own[part], places[process])
		}
		for part, processes := range own {
			remark.Processes = processes
			part.Remarks = append(part.Remarks, remark)
		}
	}
	delete(parts, "")
	return parts
}
