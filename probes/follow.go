package probes

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"time"

	"unstick/probes/facts"
	"unstick/probes/host"
	"unstick/probes/logs"
)

// ErrEnded means that nothing more can come to be followed.
var ErrEnded = errors.New("ended")

// Follower collects again as logs grow. Each round gives what a new Collector would, and what rotation has moved away.
type Follower struct {
	*Collector

	turn    sync.Mutex // a round that was cancelled may still be leaving
	growing *logs.Follower
	outputs []string // the job's logs, by names that will outlive it
	gone    bool     // the job has ended, and its logs have become the Paths
	took    time.Duration
	slow    int // rounds in a row in which the probes ran out of time
}

// NewFollower takes the Collector over.
func NewFollower(c *Collector) *Follower { return &Follower{Collector: c} }

// Collect is one round.
func (f *Follower) Collect(ctx context.Context, pid int, send func(facts.Snapshot)) error {
	f.turn.Lock()
	defer f.turn.Unlock()
	if len(f.Paths) > 0 {
		send(facts.Subject{}.Mark(facts.KindLogs, facts.Status{State: facts.Pending}))
		if err := f.rescan(ctx); err != nil {
			return err
		}
	}
	if f.gone {
		pid = 0
	}
	began := time.Now()
	err := f.Collector.Collect(ctx, pid, func(update facts.Snapshot) {
		if found := update.Logs.Latest(); found != nil && found.Following == "" {
			found.Following = "Following the job and its logs"
			// The job may have ended since they were read, and the last names then stand.
			if names, _ := host.Within(f.Timeout/10, func() ([]string, error) { return lastingNames(found.Files), nil }); names != nil {
				f.outputs = names
			}
		}
		send(update)
	})
	if f.slow++; time.Since(began) < f.Timeout {
		f.slow = 0
	}
	return err
}

func (f *Follower) rescan(ctx context.Context) error {
	first := f.growing == nil
	if first {
		scanner, err := logs.NewScanner(f.Signatures)
		if err != nil {
			return err
		}
		f.growing = logs.NewFollower(scanner, f.Paths, f.Stdin, f.Timeout)
		f.growing.AwaitBacklog(ctx)
	}
	began := time.Now()
	found, err := f.growing.Scan(ctx)
	if err = cmp.Or(err, ctx.Err()); err == nil && first && !f.gone {
		err = nothingReadable(found.Files)
	}
	if err != nil {
		return err
	}
	if found.Supplied = true; f.gone {
		found.Following = "The job has ended. " + found.Following
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.fromPipe, f.took = &found, time.Since(began)
	return nil
}

// Next waits until the verdict may have changed, and gives the facts that replace known. cited are the logs that prove
// its fault: if one has been lost, what they showed stands until a new run begins in it.
func (f *Follower) Next(ctx context.Context, pid int, known facts.Snapshot, cited []int) (facts.Snapshot, error) {
	job := jobsIn(known).Job()
	if err := f.await(ctx, known, job != nil); err != nil {
		return known, err
	}
	next, err := f.round(ctx, pid)
	if jobs := jobsIn(next); err == nil && job != nil && jobs != nil && jobs.Job() == nil {
		// If it is still there, a second job has started.
		if !slices.ContainsFunc(jobs.List, func(other facts.Job) bool { return other.PID == job.PID }) {
			if err := f.outlive(); err != nil {
				return known, err
			}
		}
		next, err = f.round(ctx, job.PID)
	}
	f.turn.Lock()
	defer f.turn.Unlock()
	if before := known.Logs.Latest(); err == nil && before != nil && f.growing != nil {
		if held, lost := f.growing.Hold(*before, cited); lost {
			next.Logs = facts.Read(known.Logs.Source, next.Now, held, nil)
		}
	}
	return next, err
}

func jobsIn(snapshot facts.Snapshot) *facts.Jobs {
	if len(snapshot.Nodes) == 0 {
		return nil
	}
	return snapshot.Nodes[0].Jobs.Latest()
}

func (f *Follower) round(ctx context.Context, pid int) (whole facts.Snapshot, err error) {
	err = f.Collect(ctx, pid, func(update facts.Snapshot) { whole = whole.Merge(update) })
	return whole, cmp.Or(err, ctx.Err())
}

// await keeps scanning to a tenth of the time. A node is probed less often, and ever less while probes are left behind.
func (f *Follower) await(ctx context.Context, known facts.Snapshot, hasJob bool) error {
	const restPerWork, mostDoublings = 9, 8
	f.turn.Lock()
	defer f.turn.Unlock()
	pause := restPerWork * f.took
	if len(known.Nodes) > 0 {
		pause = max(pause, 2*f.Timeout<<min(f.slow, mostDoublings))
	}
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(pause):
	}
	// A job that hangs writes nothing, so it is probed whether its logs have grown or not.
	if f.growing == nil || hasJob || f.growing.Await(ctx) {
		return nil
	}
	return cmp.Or(ctx.Err(), fmt.Errorf("the input has %w", ErrEnded))
}

// lastingNames leaves out a name that means another file here than it does in the job's container.
func lastingNames(files []facts.LogFile) (names []string) {
	for _, file := range files {
		if file.State != facts.OK {
			continue
		}
		open, openErr := os.Stat(string(file.Via))
		if named, err := os.Stat(string(file.Name)); err == nil && openErr == nil && os.SameFile(open, named) {
			names = append(names, string(file.Name))
		}
	}
	return names
}

// outlive turns to the logs of a job that has ended: they say why, and the node without it would look clear.
func (f *Follower) outlive() error {
	f.turn.Lock()
	defer f.turn.Unlock()
	if len(f.Paths) == 0 {
		f.Paths = f.outputs
	}
	if f.gone = true; len(f.Paths) == 0 {
		return fmt.Errorf("the job has %w, and left no log to follow", ErrEnded)
	}
	return nil
}
