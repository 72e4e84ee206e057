package cluster

import (
	"context"
	"time"

	"unstick/probes/facts"
)

// Progress is how far the contacts of a round have come.
type Progress struct {
	Elapsed time.Duration
	Nodes   map[facts.ContactState][]string // in no order
}

type progressKey struct{}

// WithProgress makes a Collector under the context call watch several times a second.
func WithProgress(ctx context.Context, watch func(Progress)) context.Context {
	return context.WithValue(ctx, progressKey{}, watch)
}

// reportProgress returns when done closes.
func (b *batch) reportProgress(ctx context.Context, done <-chan struct{}) {
	watch, _ := ctx.Value(progressKey{}).(func(Progress))
	for began := time.Now(); watch != nil; {
		select {
		case <-done:
			return
		case <-time.After(2 * shortestGap):
		}
		progress := Progress{time.Since(began), map[facts.ContactState][]string{}}
		b.mu.Lock()
		for target, state := range b.states {
			progress.Nodes[state] = append(progress.Nodes[state], string(target))
		}
		b.mu.Unlock()
		watch(progress)
	}
}
