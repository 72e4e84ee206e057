// Package probes collects the facts of a diagnosis. Whatever touches the live node runs in a worker, which is this
// binary run again: a sick node can block a read even against SIGKILL, and a worker can be left behind.
package probes

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"unstick/probes/facts"
	"unstick/probes/job"
	"unstick/probes/logs"
)

// Collector gathers facts from this node and from files.
type Collector struct {
	Paths      []string  // files, folders or "-"; with none, the job's own logs are found
	Stdin      io.Reader // for "-"
	Offline    bool      // read Paths only
	Timeout    time.Duration
	Signatures []logs.Signature

	mu       sync.Mutex
	fromPipe *facts.Logs // what cannot be read a second time
}

// Collect sends each update as it arrives, one at a time, and returns when no fact is pending. pid names a process
// of the job, or is 0. The error is for input that cannot be used at all.
func (c *Collector) Collect(ctx context.Context, pid int, send func(facts.Snapshot)) error {
	var mu sync.Mutex
	emit := func(update facts.Snapshot) {
		mu.Lock()
		defer mu.Unlock()
		if update.Now.IsZero() {
			update.Now = time.Now()
		}
		send(update)
	}
	name, _ := os.Hostname()
	here := facts.Subject{Host: facts.Host(facts.Printable(name))}
	choice := job.Choice{PID: pid}
	if len(c.Paths) > 0 {
		emit(here.Mark(facts.KindLogs, facts.Status{State: facts.Pending}))
		found, err := c.scan(ctx)
		if err != nil {
			return err
		}
		// A laptop is never blamed for a cluster's log, nor today's job for yesterday's.
		for _, process := range found.Processes {
			if process.Host == here.Host.Short() {
				choice.LoggedPIDs = append(choice.LoggedPIDs, process.PID)
			}
		}
		update := facts.Snapshot{Logs: facts.Read("the logs given", time.Now(), found, nil)}
		if c.Offline || pid == 0 && choice.LoggedPIDs == nil {
			emit(update)
			return nil
		}
		emit(update.Merge(here.Mark(facts.KindJobs, facts.Status{State: facts.Pending})))
	}
	c.probeNode(ctx, here, choice, emit)
	return nil
}

func (c *Collector) scan(ctx context.Context) (facts.Logs, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.fromPipe != nil {
		return *c.fromPipe, nil
	}
	inputs := make([]logs.Input, len(c.Paths))
	for i, path := range c.Paths {
		if inputs[i] = (logs.Input{Name: path, Path: path}); path == "-" {
			inputs[i] = logs.Input{Name: "stdin", Stream: c.Stdin}
		}
	}
	scanner, err := logs.NewScanner(c.Signatures)
	if err != nil {
		return facts.Logs{}, err
	}
	found, err := scanner.Scan(ctx, inputs, logs.Options{Stall: c.Timeout})
	if err = errors.Join(err, ctx.Err(), nothingReadable(found.Files)); err != nil {
		return found, err
	}
	found.Supplied = true
	for _, file := range found.Files {
		if file.Via == "" {
			c.fromPipe = &found
		}
	}
	return found, nil
}

func nothingReadable(files []facts.LogFile) error {
	for _, file := range files {
		if file.State == facts.OK || file.Bytes > 0 {
			return nil
		}
	}
	if len(files) == 0 {
		return nil
	}
	return fmt.Errorf("cannot read %s: %s", files[0].Name, files[0].Problem)
}

// probeNode finds the job, and as soon as it is known starts the probes that need it.
func (c *Collector) probeNode(ctx context.Context, here facts.Subject, choice job.Choice, emit func(facts.Snapshot)) {
	ctx, cancel := context.WithTimeout(ctx, c.Timeout)
	defer cancel()
	deadline, _ := ctx.Deadline()
	var others sync.WaitGroup
	defer others.Wait()
	started := false
	find := request{Kinds: []facts.Kind{facts.KindJobs}, Subject: here, Deadline: deadline, Choice: choice}
	emit(find.mark(facts.Status{State: facts.Pending}))
	runWorker(ctx, find, func(update facts.Snapshot) {
		chosen := update.Node(here.Host).Jobs.Latest().Job()
		if chosen == nil || started {
			emit(update)
			return
		}
		started = true
		probe := request{
			Kinds:   []facts.Kind{facts.KindSettings, facts.KindLinks, facts.KindSockets, facts.KindFirewall},
			Subject: facts.Subject{Host: here.Host, Namespace: chosen.Namespace}, Deadline: deadline, Job: *chosen,
		}
		if len(c.Paths) == 0 {
			probe.Kinds, probe.Signatures = append(probe.Kinds, facts.KindLogs), c.Signatures
		}
		emit(update.Merge(probe.mark(facts.Status{State: facts.Pending})))
		others.Go(func() { runWorker(ctx, probe, emit) })
	})
}

func (r request) mark(status facts.Status) (update facts.Snapshot) {
	for _, kind := range r.Kinds {
		update = update.Merge(r.Subject.Mark(kind, status))
	}
	return update
}

// Excerpt reads the lines around one line of a log again.
func (c *Collector) Excerpt(ctx context.Context, file facts.LogFile, line int) (facts.Excerpt, error) {
	ctx, cancel := context.WithTimeout(ctx, c.Timeout)
	defer cancel()
	var got facts.Snapshot
	if file.Via != "" {
		runWorker(ctx, request{Excerpt: &excerptRequest{file, line}}, func(update facts.Snapshot) { got = got.Merge(update) })
	}
	if found := got.Logs.Latest(); found != nil {
		return found.Excerpts[0], nil
	}
	return facts.Excerpt{}, fmt.Errorf("%s cannot be read again", file.Name)
}
