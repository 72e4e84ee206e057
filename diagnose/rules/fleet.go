package rules

import (
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"unstick/playbooks"
	"unstick/probes/facts"
)

// Fleet is a whole job, for the rules that compare its nodes.
type Fleet struct {
	Snapshot facts.Snapshot
	Symptom  string  // stated, or seen in the logs or on any node
	Nodes    []*Case // of those that answered, each with its own logs, in the order of Snapshot.Nodes
	Joined   *Case   // of all logs together, and no node
	// Complete means that every node of the job was named, and has answered. Only then does absence prove anything.
	Complete bool
}

// NewFleet arranges a whole Snapshot. Whichever Case quotes a line, its File is an index into Snapshot.AllLogs.
func NewFleet(book *playbooks.Book, snapshot facts.Snapshot, symptom string) *Fleet {
	all, files := snapshot.JoinLogs()
	f := &Fleet{Snapshot: snapshot, Symptom: symptom, Nodes: make([]*Case, len(snapshot.Nodes))}
	f.Joined = NewCase(book, facts.Snapshot{Now: snapshot.Now, Logs: all, Answers: snapshot.Answers, Aliased: snapshot.Aliased}, symptom != "")
	var named facts.HostSet
	if shared := snapshot.Logs.Latest(); shared != nil {
		named = shared.Hosts()
	}
	f.EachNode(func(i int) {
		own, source := snapshot.Alone(snapshot.Nodes[i]), 1+i
		if !own.Logs.Latest().Recognised() && slices.ContainsFunc(snapshot.Nodes[i].Names(), named.Has) {
			own.Logs, source = snapshot.Logs, 0
		}
		f.Nodes[i] = NewCase(book, own, symptom != "")
		if f.Joined.Logs != nil {
			f.Nodes[i].joinedFiles, f.Nodes[i].joined = files[source], f.Joined.Logs
		}
	})
	f.Complete = f.allAnswered() && f.allNamed()
	return f
}

// EachNode calls do with every index of Nodes, on all processors.
func (f *Fleet) EachNode(do func(i int)) {
	var group sync.WaitGroup
	var taken atomic.Int64
	for range min(runtime.GOMAXPROCS(0), len(f.Nodes)) {
		group.Go(func() {
			for i := int(taken.Add(1)) - 1; i < len(f.Nodes); i = int(taken.Add(1)) - 1 {
				do(i)
			}
		})
	}
	group.Wait()
}

func (f *Fleet) allAnswered() bool {
	for _, contact := range f.Snapshot.Contacts {
		if contact.State != facts.ContactDone {
			return false
		}
	}
	return len(f.Nodes) > 0 && !slices.ContainsFunc(f.Nodes, func(c *Case) bool { return c.Jobs == nil })
}

// allNamed trusts a scheduler. A list that a person gave must have as many nodes, or ranks, as the job says it has.
func (f *Fleet) allNamed() bool {
	if cluster := f.Snapshot.Cluster.Latest(); cluster != nil && (cluster.Via == facts.ViaSlurm || cluster.Via == facts.ViaKube) {
		return true
	}
	return len(f.Nodes) >= f.Spans()
}

// Spans gives the number of nodes that the job says it has, or 0.
func (f *Fleet) Spans() int {
	var nodes, world, most int
	for _, c := range f.Nodes {
		if c.Job != nil {
			most = max(most, len(c.Job.Ranks))
			for i := range c.Job.Ranks {
				place := c.Job.Ranks[i].Placement
				nodes, world, most = max(nodes, place.Nodes), max(world, place.World), max(most, place.LocalWorld)
			}
		}
	}
	for i := range f.Joined.processes {
		nodes, world = max(nodes, f.Joined.processes[i].Nodes), max(world, f.Joined.processes[i].World)
	}
	if nodes == 0 && most > 0 {
		return (world + most - 1) / most
	}
	return nodes
}

// FleetRules are the steps of a whole job, by name.
var FleetRules = map[string]func(*Fleet) Outcome{
	"contacts": contacts, "slurm": slurmSays, "pods": podsSay, "all-ranks": allRanks, "peers": peersAgree, "calls-arrive": callsArrive, "odd-node": oddNode,
}

func contacts(*Fleet) Outcome { return skipped("") }
