package rules

import (
	"cmp"
	"fmt"
	"maps"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"unstick/diagnose/verdict"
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
	// Separate has the node with rank 0 of each job, if the nodes run more than one. They are then not held to agree.
	Separate []string

	files       [][]int            // by node: where each file of its Case is among the joined ones
	sharedFiles []int              // likewise, for the logs that were read from elsewhere
	byName      map[facts.Host]int // every name of a node, to its index
	// compared gives the differences, and how many nodes have a sibling. It works them out once.
	compared func() ([]difference, int)
}

// NewFleet arranges a whole Snapshot.
func NewFleet(book *playbooks.Book, snapshot facts.Snapshot, symptom string) *Fleet {
	n, signatures := len(snapshot.Nodes), signaturesByID(book)
	f := &Fleet{Snapshot: snapshot, Symptom: symptom, Nodes: make([]*Case, n), files: make([][]int, n), byName: namesOfNodes(snapshot)}
	arrange := func(part facts.Snapshot) *Case {
		c := newCase(book, signatures, part, symptom != "")
		if cluster := snapshot.Cluster.Latest(); cluster != nil && cluster.Slurm != nil {
			c.launcher, c.slurmJob = facts.Slurm, cluster.Slurm.ID
		} else if cluster != nil && cluster.Via == facts.ViaKube {
			c.launcher = facts.Kubernetes
		}
		return c
	}
	about, borrows := sharedLogs(snapshot), make([]bool, n)
	f.EachNode(func(i int) {
		own := snapshot.Alone(snapshot.Nodes[i])
		for _, name := range snapshot.Nodes[i].Names() {
			if logs, named := about[name]; named && !own.Logs.Latest().Recognised() {
				own.Logs, borrows[i] = logs, true
			}
		}
		f.Nodes[i] = arrange(own)
	})
	f.Joined = arrange(facts.Snapshot{Now: snapshot.Now, Logs: f.joinLogs(borrows), Answers: snapshot.Answers, Aliased: snapshot.Aliased})
	f.Complete, f.compared = f.allAnswered() && f.allNamed(), sync.OnceValues(f.compare)
	f.Separate = f.asPeers().separateJobs()
	return f
}

// addressesOf gives what RAS may call a node.
func addressesOf(node *facts.Node) (names []facts.Host) {
	for _, network := range node.Networks {
		for _, link := range cmp.Or(network.Links.Latest(), &facts.Links{}).List {
			for _, address := range link.Addresses {
				if address.Address.IsGlobalUnicast() {
					names = append(names, facts.Host(address.Address.String()))
				}
			}
		}
	}
	return names
}

// namesOfNodes leaves out a short name or an address that several nodes have.
func namesOfNodes(snapshot facts.Snapshot) map[facts.Host]int {
	byName, repeated := map[facts.Host]int{}, map[facts.Host]bool{}
	for i := range snapshot.Nodes {
		for _, name := range append(snapshot.Nodes[i].Names(), addressesOf(&snapshot.Nodes[i])...) {
			owner, taken := byName[name]
			byName[name], repeated[name] = i, repeated[name] || taken && owner != i
		}
	}
	maps.DeleteFunc(byName, func(name facts.Host, _ int) bool { return repeated[name] })
	for i := range snapshot.Nodes {
		byName[snapshot.Nodes[i].Host] = i
	}
	for name, contact := range snapshot.Contacts {
		_, taken := byName[name]
		if i, answered := byName[contact.Host]; answered && !taken {
			byName[name] = i
		}
	}
	return byName
}

func (f *Fleet) hangs() bool { return f.Symptom == initHang || f.Symptom == runHang }

// working gives the nodes that run the job.
func (f *Fleet) working() []*Case { return filter(f.Nodes, func(c *Case) bool { return c.Job != nil }) }

// Find gives the index of the node that a log, a launcher or the node itself calls so.
func (f *Fleet) Find(name string) (int, bool) {
	i, found := f.byName[facts.Host(name)]
	return i, found
}

// EachNode calls do with every index of Nodes, on all processors. A panic is raised again in the caller, who can
// restore the terminal and give the right exit status.
func (f *Fleet) EachNode(do func(i int)) {
	var group sync.WaitGroup
	var taken atomic.Int64
	var fault atomic.Pointer[string]
	for range min(runtime.GOMAXPROCS(0), len(f.Nodes)) {
		group.Go(func() {
			defer func() {
				if cause := recover(); cause != nil {
					fault.Store(new(fmt.Sprintf("%v\n%s", cause, debug.Stack())))
				}
			}()
			for i := int(taken.Add(1)) - 1; i < len(f.Nodes); i = int(taken.Add(1)) - 1 {
				do(i)
			}
		})
	}
	group.Wait()
	if text := fault.Load(); text != nil {
		panic(*text)
	}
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

// RankMap is that of the joined logs, with every node's live ranks.
func (f *Fleet) RankMap(cause verdict.Cause, outcomes []Outcome, starting bool) *verdict.RankMap {
	all := *f.Joined
	all.ranks = slices.Clone(all.ranks)
	for i, r := range all.ranks {
		if at, answered := f.byName[r.host]; answered {
			all.ranks[i].host = f.Nodes[at].Subject.Host
		}
	}
	for _, c := range f.Nodes {
		for _, r := range c.ranks {
			if r.live != nil {
				all.ranks = append(all.ranks, r) // a later entry replaces an earlier one of its number
			}
		}
	}
	return all.RankMap(cause, outcomes, starting)
}

// Describe says in one line what is being examined.
func (f *Fleet) Describe() string {
	var parts []string
	if f.Joined.slurmJob != "" {
		parts = append(parts, "Slurm job "+f.Joined.slurmJob)
	}
	if n := max(len(f.Snapshot.Contacts), len(f.Nodes)); len(f.Nodes) == n && n > 0 {
		parts = append(parts, verdict.Count(n, "node"))
	} else if n > 0 {
		parts = append(parts, verdict.Thousands(len(f.Nodes))+" of "+verdict.Count(n, "node"))
	}
	working := f.working()
	if len(working) == 0 {
		return strings.Join(filter(append(parts, f.Joined.Describe()), func(part string) bool { return part != "" }), ", ")
	}
	if f.Separate != nil {
		return strings.Join(append(parts, verdict.Count(len(f.Separate), "separate job")), ", ")
	}
	live, world := f.liveRanks()
	ranks := verdict.Count(live, "rank")
	if world > live {
		ranks = verdict.Thousands(live) + " of " + verdict.Count(world, "rank")
	}
	parts = append(parts, fmt.Sprintf("%s (%s)", working[0].Job.Command, working[0].Job.User), ranks)
	if version := working[0].version(); version.Known() && !slices.ContainsFunc(working, func(c *Case) bool { return c.version().Known() && c.version() != version }) {
		parts = append(parts, "NCCL "+version.String())
	}
	return strings.Join(parts, ", ")
}

// liveRanks counts the job's processes on the nodes that answered, and gives the size that they say it has, or 0.
func (f *Fleet) liveRanks() (live, world int) {
	for _, c := range f.Nodes {
		if c.Job != nil {
			live, world = live+len(c.Job.Ranks), max(world, c.world())
		}
	}
	return live, world
}

// AllRanksSeen reports whether the nodes that answered hold the whole job, so that any other node has no part in it.
func (f *Fleet) AllRanksSeen() bool {
	live, world := f.liveRanks()
	return world > 0 && live >= world
}
