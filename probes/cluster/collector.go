package cluster

import (
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"unstick/probes"
	"unstick/probes/facts"
	"unstick/probes/logs"
)

// Collector gathers the facts of a whole job. It probes this machine only if the launcher names it.
type Collector struct {
	Launcher   Launcher
	Paths      []string  // more logs: files, folders or "-"
	Stdin      io.Reader // for "-"
	Storage    string
	Timeout    time.Duration // for the probes on each node, once it runs them
	Parallel   int
	Signatures []logs.Signature

	turn     sync.Mutex // a round that was cancelled may still be leaving
	aimed    atomic.Pointer[string]
	names    names
	here     *probes.Collector // reads the logs that need no node
	readHere atomic.Pointer[[]facts.LogFile]
	listed   []facts.Host // in any round so far
	asked    facts.Host   // the target that last asked RAS
}

// Collect sends updates one at a time, and returns when every node has answered or failed to, and no launcher is left.
func (c *Collector) Collect(ctx context.Context, _ int, send func(facts.Snapshot)) error {
	c.turn.Lock()
	defer c.turn.Unlock()
	plan, err := c.Launcher.Plan(ctx)
	if err != nil {
		return err
	}
	r := &round{Collector: c, plan: plan, poll: rasPoll{vetoed: len(plan.Absent) > 0}, rejoined: make(chan bool, 1)}
	r.plan.Targets = plan.Callable()
	first := r.opening()
	r.updates = newBatch(first.Contacts)
	send(first)
	done := make(chan struct{})
	var running sync.WaitGroup
	running.Go(func() {
		defer close(done)
		err = r.run(ctx)
	})
	running.Go(func() { r.updates.reportProgress(ctx, done) })
	r.updates.sendUntil(done, len(plan.Targets), send)
	running.Wait()
	return err
}

// Aim names the directory for the rounds to come.
func (c *Collector) Aim(directory string) { c.aimed.Store(&directory) }

// Excerpt reads a log again if it was read from here. A node's path would mean another file on this machine.
func (c *Collector) Excerpt(ctx context.Context, file facts.LogFile, line int) (facts.Excerpt, error) {
	same := func(ours facts.LogFile) bool { return ours.Name == file.Name && ours.Via == file.Via }
	if files := c.readHere.Load(); files == nil || !slices.ContainsFunc(*files, same) {
		return facts.Excerpt{}, errors.New("a node sends only excerpts of its logs")
	}
	return (&probes.Collector{Timeout: c.Timeout}).Excerpt(ctx, file, line)
}

// round is one pass over the job.
type round struct {
	*Collector
	plan    Plan
	updates *batch
	poll    rasPoll
	// rejoined gets the answer of the witness of a restart, and is closed when no more can come.
	rejoined chan bool
}

func (r *round) run(ctx context.Context) (err error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	var reading sync.WaitGroup
	reading.Go(func() {
		if err = r.readLogs(ctx); err != nil {
			stop()
		}
	})
	// Each step of a call has a limit. This one is for a job in which every node takes nearly all of each.
	parallel := cmp.Or(r.Parallel, DefaultParallel)
	waves := 1 + len(r.plan.Targets)/min(parallel, mostLaunchers())
	calling, cancel := context.WithTimeout(ctx, copyLimit+time.Duration(waves)*(r.patience()+r.Timeout+answerMargin))
	defer cancel()
	inTurns(calling, r.plan.Targets, parallel, func(target facts.Host, answered func()) { r.visit(calling, target, answered) })
	close(r.rejoined)
	reading.Wait()
	r.askRAS(ctx)
	return err
}

func (r *round) hasLogs() bool { return len(r.Paths)+len(r.plan.Logs) > 0 }

func (r *round) opening() facts.Snapshot {
	now, contacts := time.Now(), map[facts.Host]facts.Contact{}
	first := facts.Snapshot{Now: now, Cluster: facts.Read(string(r.plan.Cluster.Via), now, r.plan.Cluster, nil), Contacts: contacts}
	for _, target := range r.listed {
		contacts[target] = facts.Contact{State: facts.ContactFailed, Barrier: facts.NotRunning, Detail: "it is no longer part of the job"}
	}
	for _, target := range r.plan.Targets {
		contacts[target] = facts.Contact{State: facts.ContactQueued}
	}
	maps.Copy(contacts, r.plan.Absent)
	r.listed = slices.Sorted(maps.Keys(contacts))
	r.names.expect(r.listed)
	for _, target := range r.listed {
		update := r.updateOf(target, contacts[target])
		contacts[target], first.Nodes = update.Contacts[target], append(first.Nodes, update.Nodes...)
	}
	if r.hasLogs() {
		first.Logs.State = facts.Pending
	}
	return first
}

// updateOf tells of a contact. If it has failed, what the node said in an earlier round no longer holds.
func (r *round) updateOf(target facts.Host, contact facts.Contact) facts.Snapshot {
	contact.Host = r.names.known(target)
	update := facts.Snapshot{Contacts: map[facts.Host]facts.Contact{target: contact}}
	if contact.State != facts.ContactFailed {
		return update
	}
	if contact.Host != "" {
		lost := facts.Status{State: facts.Failed, Reason: "the node no longer answers"}
		for _, namespace := range r.names.namespacesOf(target) {
			for _, kind := range facts.Kinds {
				update = update.Merge(facts.Subject{Host: contact.Host, Namespace: namespace}.Mark(kind, lost))
			}
		}
		update.Nodes[0].Logs, update.Logs = update.Logs, facts.Fact[facts.Logs]{}
	}
	return update
}

// readLogs fails only for the user's own PATHs. A job's output that cannot be read is a fact like any other.
func (r *round) readLogs(ctx context.Context) error {
	if !r.hasLogs() {
		return nil
	}
	if r.here == nil {
		r.here = &probes.Collector{Paths: r.Paths, Stdin: r.Stdin, Timeout: r.Timeout, Signatures: r.Signatures}
	}
	found, err := r.here.ScanWith(ctx, r.currentLogs(ctx))
	if err != nil && len(r.Paths) > 0 && ctx.Err() == nil {
		return err
	}
	r.readHere.Store(&found.Files)
	read := facts.Read("the job's logs", time.Now(), found, err)
	r.poll.read(read)
	r.updates.add(facts.Snapshot{Logs: read})
	return nil
}

// patience has a floor, so that a short budget for the probes does not make a slow login look like a dead node.
func (r *round) patience() time.Duration { return max(2*r.Timeout, usualPatience/2) }

func (r *round) newCall(progress func(facts.Contact)) *call {
	return &call{launcher: r.Launcher, binary: self(), patience: r.patience(), progress: progress}
}

func (r *round) visit(ctx context.Context, target facts.Host, answered func()) {
	var nodes []facts.Node
	defer func() { r.hearWitness(target, nodes) }()
	c := r.newCall(func(contact facts.Contact) {
		if contact.State != facts.ContactConnecting {
			answered()
		}
		update := r.updateOf(target, contact)
		update.Nodes = append(update.Nodes, nodes...)
		r.updates.add(update)
	})
	if c.dial(ctx, target, AgentCommand) != nil {
		return
	}
	defer c.end()
	var node facts.Node
	err := c.compareClocks()
	if err == nil {
		node, err = c.askForNode(question{Probe: &probeOrder{r.Timeout, *cmp.Or(r.aimed.Load(), &r.Storage), r.plan.SlurmJob, r.Signatures}})
	}
	if err != nil {
		_ = c.fail(ctx, err) // the contact tells
		return
	}
	node.Host = r.names.key(target, node)
	r.poll.vote(target, &node)
	nodes = []facts.Node{node}
	c.report(facts.ContactDone)
}
