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
	Bundle *Bundle
	// Unpack stands in for Bundle, so that a screen can be drawn meanwhile. It gives the same answer each time.
	Unpack func() (*Bundle, error)
	sent   atomic.Bool
}

func (s *Source) saved() (*Bundle, error) {
	if s.Unpack != nil {
		return s.Unpack()
	}
	return s.Bundle, nil
}

// Collect sends the Snapshot once. Merged a second time, it would double samples and attempts, and undo new answers.
func (s *Source) Collect(ctx context.Context, pid int, send func(facts.Snapshot)) error {
	if pid != 0 {
		return fmt.Errorf("a bundle holds only the job that was captured: ask for one from unstick capture --pid %d", pid)
	}
	saved, err := s.saved()
	if err == nil && !s.sent.Load() {
		send(saved.Snapshot)
		s.sent.Store(ctx.Err() == nil)
	}
	return err
}

// TableOf gives the fingerprint for a new bundle: ours, unless the source is a bundle that has aliases already.
func TableOf(source any, ours string) string {
	if s, is := source.(*Source); is {
		if saved, err := s.saved(); err == nil && saved.Snapshot.Aliased {
			return saved.Table
		}
	}
	return ours
}

// Excerpt always fails, which leaves the log view with the Snapshot's excerpts.
func (*Source) Excerpt(context.Context, facts.LogFile, int) (facts.Excerpt, error) {
	return facts.Excerpt{}, errors.New("a bundle holds only excerpts")
}
