package main

import (
	"errors"
	"fmt"

	"unstick/diagnose"
	"unstick/diagnose/verdict"
	"unstick/probes/bundle"
	"unstick/probes/facts"
	"unstick/tui"
)

// baseline opens the capture that --compare names, if any. It comes before the probes, so that a mistake costs no wait.
func (a *app) baseline() (*bundle.Bundle, error) {
	switch {
	case a.compare == "":
		return nil, nil
	case a.follow:
		return nil, errors.New("--compare looks once, so it cannot go with --follow")
	}
	old, err := bundle.Open(a.compare)
	if err != nil {
		return nil, fmt.Errorf("--compare: %w", err)
	}
	return old, nil
}

func compareWith(old *bundle.Bundle, options tui.Options, now facts.Snapshot) *verdict.Comparison {
	if old == nil {
		return nil
	}
	before := old.Snapshot
	if options.Redact {
		before, now = options.Aliases.Snapshot(before), options.Aliases.Snapshot(now)
	}
	return new(diagnose.Compare(options.Book, before, now))
}
