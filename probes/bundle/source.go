package bundle

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	"unstick/probes/facts"
)

// Source stands in for a collector. It touches neither this machine nor any path that the bundle names.
type Source struct {
	*Bundle
	sent atomic.Bool
}

// Collect sends the Snapshot once. Merged a second time, it would double samples and attempts, and undo new answers.
func (s *Source) Collect(ctx context.Context, pid int, send func(facts.Snapshot)) error {
	if pid != 0 {
		return fmt.Errorf("a bundle holds only the job that was captured: ask for one from unstick capture --pid %d", pid)
	}
	if !s.sent.Load() {
		send(s.Snapshot)
		s.sent.Store(ctx.Err() == nil)
	}
	return nil
}

// TableOf gives the fingerprint for a new bundle: ours, unless the source is a bundle that has aliases already.
func TableOf(source any, ours string) string {
	if saved, is := source.(*Source); is && saved.Snapshot.Aliased {
		return saved.Table
	}
	return ours
}

// Excerpt always fails, which leaves the log view with the Snapshot's excerpts.
func (*Source) Excerpt(context.Context, facts.LogFile, int) (facts.Excerpt, error) {
	return facts.Excerpt{}, errors.New("a bundle holds only excerpts")
}
