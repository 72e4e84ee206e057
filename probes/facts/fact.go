// Package facts defines the Snapshot: plain typed data about a job, its nodes and its logs.
// A live node, a demo and a test all become a Snapshot, and diagnosis reads nothing else.
package facts

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"
	"time"
)

// State says how the attempt to read a fact ended.
type State string

// The states of a fact.
const (
	NotCollected State = ""
	Pending      State = "pending"
	OK           State = "ok"
	Absent       State = "absent"
	Denied       State = "denied"
	TimedOut     State = "timed-out"
	Failed       State = "failed"
)

// StateOf classes the error of a read.
func StateOf(err error) State {
	switch {
	case err == nil:
		return OK
	case errors.Is(err, fs.ErrPermission):
		return Denied
	case errors.Is(err, fs.ErrNotExist):
		return Absent
	case errors.Is(err, context.DeadlineExceeded), errors.Is(err, os.ErrDeadlineExceeded):
		return TimedOut
	}
	return Failed
}

// Kind names a fact, so that a step can declare what it needs and a worker what it owes.
type Kind string

// The kinds of fact.
const (
	KindJobs       Kind = "jobs"
	KindSettings   Kind = "settings"
	KindLogs       Kind = "logs"
	KindLinks      Kind = "links"
	KindSockets    Kind = "sockets"
	KindFirewall   Kind = "firewall"
	KindRendezvous Kind = "rendezvous"
	KindRDMA       Kind = "rdma"
	KindGPUs       Kind = "gpus"
	KindKernel     Kind = "kernel"
	KindPCIe       Kind = "pcie"
	KindSystem     Kind = "system"
	KindCounters   Kind = "counters"
	KindLoad       Kind = "load"
	KindGDS        Kind = "gds"
	KindStorage    Kind = "storage"
	KindUsage      Kind = "usage"
	KindRAS        Kind = "ras"
	KindBuilds     Kind = "builds"
)

// Kinds lists every kind of fact.
var Kinds = []Kind{
	KindJobs, KindSettings, KindLogs, KindLinks, KindSockets, KindFirewall,
	KindRendezvous, KindRDMA, KindGPUs, KindKernel, KindPCIe, KindSystem, KindCounters, KindLoad, KindUsage, KindGDS, KindStorage,
	KindRAS, KindBuilds,
}

const (
	// keptSamples is enough to tell what moves from what stands still, and bounds a long session.
	keptSamples = 2
	// keptReadings is for the facts that a screen follows each second.
	keptReadings = 30
)

// Status is the part of a fact that does not depend on its type.
type Status struct {
	State  State  `json:"state,omitempty"`
	Source string `json:"source,omitempty"` // what was read
	Reason string `json:"reason,omitempty"` // why the state is not ok
}

// Fact is a value with its timed samples, oldest first.
// A pending fact may hold samples already: another one is on its way.
type Fact[T any] struct {
	Status
	Samples []Sample[T] `json:"samples,omitempty"`
}

// Sample is one reading of a fact.
type Sample[T any] struct {
	At    time.Time `json:"at"`
	Value T         `json:"value"`
}

// Read makes a fact from the outcome of reading source.
func Read[T any](source string, at time.Time, value T, err error) Fact[T] {
	if err != nil {
		return Fact[T]{Status: Status{State: StateOf(err), Source: source, Reason: Clean(err.Error())}}
	}
	return Fact[T]{Status: Status{State: OK, Source: source}, Samples: []Sample[T]{{At: at, Value: value}}}
}

// Latest returns the newest sample's value, or nil.
func (f Fact[T]) Latest() *T { return f.fromEnd(1) }

// Previous returns the value before the newest, or nil.
func (f Fact[T]) Previous() *T { return f.fromEnd(2) }

func (f Fact[T]) fromEnd(n int) *T {
	if len(f.Samples) < n {
		return nil
	}
	return &f.Samples[len(f.Samples)-n].Value
}

// Interval is the time between the two newest samples, or zero.
func (f Fact[T]) Interval() time.Duration {
	n := len(f.Samples)
	if n < 2 {
		return 0
	}
	return f.Samples[n-1].At.Sub(f.Samples[n-2].At)
}

// Span gives the oldest and the newest value and the time between them. Without two samples, all are zero.
func (f Fact[T]) Span() (first, last *T, elapsed time.Duration) {
	n := len(f.Samples)
	if n < 2 || !f.Samples[n-1].At.After(f.Samples[0].At) {
		return nil, nil, 0
	}
	return &f.Samples[0].Value, &f.Samples[n-1].Value, f.Samples[n-1].At.Sub(f.Samples[0].At)
}

// Growth gives how far a counter rose, or 0 if it was reset.
func Growth(before, after uint64) uint64 { return after - min(before, after) }

func (f Fact[T]) merge(update Fact[T]) Fact[T] { return f.keeping(keptSamples, update) }

// keeping keeps the old samples while a new one is pending. Once a read has failed they would be stale.
func (f Fact[T]) keeping(kept int, update Fact[T]) Fact[T] {
	switch update.State {
	case NotCollected:
		return f
	case OK, Pending:
		samples := slices.Concat(f.Samples, update.Samples)
		update.Samples = samples[max(0, len(samples)-kept):]
		if update.Source == "" {
			update.Source = f.Source
		}
	}
	return update
}
