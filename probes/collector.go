// Package probes collects the facts of a diagnosis. Whatever touches the live node runs in a worker, which is this
// binary run again: a sick node can block a read even against SIGKILL, and a worker can be left behind.
package probes

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"unstick/probes/facts"
	"unstick/probes/host"
	"unstick/probes/job"
	"unstick/probes/logs"
)

// Collector gathers facts from this node and from files.
type Collector struct {
	Paths      []string  // files, folders or "-"; with none, the job's own logs are found
	Stdin      io.Reader // for "-"
	Root       string    // where /proc, /sys, /etc and /dev are; empty for this machine
	Storage    string    // the directory to judge; with none, that of the job's open files
	Offline    bool      // read Paths only
	Timeout    time.Duration
	Signatures []logs.Signature
	SlurmJob   string // chooses among the node's jobs
	// OneOfMany means that other nodes of the job are probed too. RAS answers for them all, so it is not asked:
	// its fact is the obstacle that this node sees, or an empty answer if there is none.
	OneOfMany bool

	mu       sync.Mutex
	aimed    atomic.Pointer[string] // in place of Storage
	asked    rasMemory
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
	here := c.here()
	find := request{Subject: here, Choice: job.Choice{PID: pid, SlurmJob: c.SlurmJob}}
	if len(c.Paths) > 0 {
		emit(here.Mark(facts.KindLogs, facts.Status{State: facts.Pending}))
		found, err := c.ScanWith(ctx, nil)
		if err != nil {
			return err
		}
		// A laptop is never blamed for a cluster's log, nor today's job for yesterday's.
		for _, process := range found.Processes {
			if process.Host == here.Host.Short() {
				find.Choice.LoggedPIDs = append(find.Choice.LoggedPIDs, process.PID)
			}
		}
		update := facts.Snapshot{Logs: facts.Read("the logs given", time.Now(), found, nil)}
		aboutThisNode := pid != 0 || c.Root != "" || c.directory() != "" || find.Choice.LoggedPIDs != nil
		if c.Offline || !aboutThisNode {
			emit(update)
			return nil
		}
		find.Logged = cluesIn(found)
		emit(update.Merge(here.Mark(facts.KindJobs, facts.Status{State: facts.Pending})))
	}
	c.probeNode(ctx, find, emit)
	return nil
}

// Aim names the directory for the rounds to come.
func (c *Collector) Aim(directory string) { c.aimed.Store(&directory) }

func (c *Collector) directory() string { return *cmp.Or(c.aimed.Load(), &c.Storage) }

func (c *Collector) here() facts.Subject {
	return facts.Subject{Host: facts.Host(facts.Printable(c.hostName()))}
}

func (c *Collector) hostName() string {
	if c.Root == "" {
		name, _ := os.Hostname()
		return name
	}
	// A debug pod has its own name, and the kernel gives it that one whichever /proc it asks.
	name, _ := host.Within(c.Timeout/10, func() (string, error) { return host.Text(host.At(c.Root).Path("etc/hostname")), nil })
	return cmp.Or(name, c.Root)
}

// ScanWith reads the Paths and more logs as one, and probes nothing.
func (c *Collector) ScanWith(ctx context.Context, more []logs.Input) (facts.Logs, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.fromPipe != nil {
		return *c.fromPipe, nil
	}
	inputs := make([]logs.Input, len(c.Paths))
	for i, path := range c.Paths {
		inputs[i] = logs.Input{Name: path, Path: path}
		if path == "-" {
			inputs[i] = logs.Input{Name: "stdin", Stream: c.Stdin}
		}
	}
	found, err := scanSupplied(ctx, c.Signatures, append(inputs, more...), c.Timeout)
	if err != nil {
		return found, err
	}
	for _, file := range found.Files {
		if file.Via == "" && !slices.ContainsFunc(more, func(in logs.Input) bool { return strings.HasPrefix(string(file.Name), in.Name) }) {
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
func (c *Collector) probeNode(ctx context.Context, find request, emit func(facts.Snapshot)) {
	ctx, cancel := context.WithTimeout(ctx, c.Timeout)
	defer cancel()
	deadline, _ := ctx.Deadline()
	var others sync.WaitGroup
	defer others.Wait()
	started := false
	find.Kinds, find.Deadline, find.Root = []facts.Kind{facts.KindJobs}, deadline, c.Root
	emit(find.mark(facts.Status{State: facts.Pending}))
	runWorker(ctx, find, func(update facts.Snapshot) {
		// With no time left nothing more is tried, or it would be taken for a read that hangs.
		if started || ctx.Err() != nil {
			emit(update)
			return
		}
		started = true
		jobs := update.Node(find.Subject.Host).Jobs.Latest()
		requests := c.followUps(find, jobs)
		if jobs.Job() != nil {
			if answers, resting := c.asked.recall(jobs.Chosen, time.Now()); resting {
				update = update.Merge(answers)
			} else {
				requests[0].Kinds = append(requests[0].Kinds, facts.KindRAS)
			}
		}
		for _, next := range requests {
			update = update.Merge(next.mark(facts.Status{State: facts.Pending}))
		}
		emit(update)
		for _, next := range requests {
			others.Go(func() {
				runWorker(ctx, next, func(update facts.Snapshot) {
					c.asked.note(next.Subject, update)
					emit(update)
				})
			})
		}
	})
}

// followUps gives NVML a worker of its own, because a driver can end the process that calls it.
func (c *Collector) followUps(find request, jobs *facts.Jobs) []request {
	rest := request{Subject: find.Subject, Deadline: find.Deadline, Root: c.Root, Job: jobs.Job(), Storage: c.directory(), Logged: find.Logged, Consent: c.OneOfMany}
	rest.Kinds = []facts.Kind{
		facts.KindSettings, facts.KindLinks, facts.KindRDMA, facts.KindKernel, facts.KindPCIe, facts.KindSystem,
		facts.KindCounters, facts.KindGDS, facts.KindStorage,
	}
	if rest.Job != nil {
		rest.Subject.Namespace = rest.Job.Namespace
		rest.Kinds = append(rest.Kinds, facts.KindSockets, facts.KindFirewall, facts.KindRendezvous, facts.KindUsage, facts.KindBuilds)
		if len(c.Paths) == 0 {
			rest.Kinds, rest.Signatures = append(rest.Kinds, facts.KindLogs), c.Signatures
		}
	} else if jobs != nil && len(jobs.List) > 0 && !c.OneOfMany {
		return nil // the user must choose, or the log is about a job other than those that run now
	}
	gpus := request{Kinds: []facts.Kind{facts.KindGPUs, facts.KindLoad}, Subject: rest.Subject, Deadline: rest.Deadline, Root: c.Root, Job: rest.Job}
	return []request{rest, gpus}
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
