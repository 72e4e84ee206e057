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
}

// Collect sends updates one at a time, and returns when every node has answered or failed to, and no launcher is left.
func (c *Collector) Collect(ctx context.Context, _ int, send func(facts.Snapshot)) error {
	c.turn.Lock()
	defer c.turn.Unlock()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	plan, err := c.Launcher.Plan(ctx)
	if err != nil {
		return err
	}
	r := &round{Collector: c, plan: plan}
	r.plan.Targets = slices.DeleteFunc(slices.Clone(plan.Targets), func(target facts.Host) bool { _, absent := plan.Absent[target]; return absent })
	send(r.opening())
	done := make(chan struct{})
	go func() {
		defer close(done)
		var reading sync.WaitGroup
		reading.Go(func() {
			if err = r.readLogs(ctx); err != nil {
				stop()
			}
		})
		inTurns(ctx, r.plan.Targets, cmp.Or(c.Parallel, DefaultParallel), func(target facts.Host, answered func()) { r.visit(ctx, target, answered) })
		reading.Wait()
	}()
	r.updates.sendUntil(done, len(plan.Targets), send)
	return err
}

// Aim names the directory for the rounds to come.
func (c *Collector) Aim(directory string) { c.aimed.Store(&directory) }

// Excerpt reads a log again if it was read from here. A node's path would mean another file on this machine.
func (c *Collector) Excerpt(ctx context.Context, file facts.LogFile, line int) (facts.Excerpt, error) {
	if files := c.readHere.Load(); files == nil || !slices.ContainsFunc(*files, func(ours facts.LogFile) bool { return ours.Name == file.Name && ours.Via == file.Via }) {
		return facts.Excerpt{}, errors.New("a node sends only excerpts of its logs")
	}
	return (&probes.Collector{Timeout: c.Timeout}).Excerpt(ctx, file, line)
}

// round is one pass over the job.
type round struct {
	*Collector
	plan    Plan
	updates batch
}

func (r *round) hasLogs() bool { return len(r.Paths)+len(r.plan.Logs) > 0 }

func (r *round) opening() facts.Snapshot {
	now := time.Now()
	first := facts.Snapshot{Now: now, Cluster: facts.Read(string(r.plan.Cluster.Via), now, r.plan.Cluster, nil), Contacts: map[facts.Host]facts.Contact{}}
	for _, target := range r.plan.Targets {
		first.Contacts[target] = facts.Contact{State: facts.ContactQueued}
	}
	maps.Copy(first.Contacts, r.plan.Absent)
	r.names.expect(slices.Collect(maps.Keys(first.Contacts)))
	if r.hasLogs() {
		first.Logs.State = facts.Pending
	}
	return first
}

// readLogs fails only for the user's own PATHs. A job's output that cannot be read is a fact like any other.
func (r *round) readLogs(ctx context.Context) error {
	if !r.hasLogs() {
		return nil
	}
	if r.here == nil {
		r.here = &probes.Collector{Paths: r.Paths, Stdin: r.Stdin, Timeout: r.Timeout, Signatures: r.Signatures}
	}
	found, err := r.here.ScanWith(ctx, r.plan.Logs)
	if err != nil && len(r.Paths) > 0 && ctx.Err() == nil {
		return err
	}
	r.readHere.Store(&found.Files)
	r.updates.add(facts.Snapshot{Logs: facts.Read("the job's logs", time.Now(), found, err)})
	return nil
}

func (r *round) order() probeOrder {
	return probeOrder{Timeout: r.Timeout, Storage: *cmp.Or(r.aimed.Load(), &r.Storage), SlurmJob: r.plan.SlurmJob, Signatures: r.Signatures}
}

func (r *round) newCall(progress func(facts.Contact)) *call {
	// A short budget for the probes must not make a slow login look like a dead node.
	return &call{launcher: r.Launcher, binary: self(), patience: max(2*r.Timeout, usualPatience/2), progress: progress}
}

func (r *round) visit(ctx context.Context, target facts.Host, answered func()) {
	var nodes []facts.Node
	c := r.newCall(func(contact facts.Contact) {
		if contact.State != facts.ContactConnecting {
			answered()
		}
		r.updates.add(facts.Snapshot{Contacts: map[facts.Host]facts.Contact{target: contact}, Nodes: nodes})
	})
	if c.dial(ctx, target, AgentCommand) != nil {
		return
	}
	defer c.Close()
	var node facts.Node
	err := c.compareClocks()
	if err == nil {
		node, err = c.probe(r.order())
	}
	if err != nil {
		_ = c.fail(ctx, err) // the contact tells
		return
	}
	node.Host = r.names.key(target, node.Host)
	nodes, c.contact.Host = []facts.Node{node}, node.Host
	c.report(facts.ContactDone)
}
