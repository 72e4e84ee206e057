// Package tui is the interactive walk. It draws a Result and decides nothing.
package tui

import (
	"cmp"
	"context"

	"unstick/diagnose/verdict"
	"unstick/playbooks"
	"unstick/probes/facts"
	"unstick/probes/redact"
)

// Source supplies facts: a live collector, or a recording.
type Source interface {
	// Collect sends updates one at a time, and returns when none is left to come.
	Collect(ctx context.Context, pid int, send func(facts.Snapshot)) error
	// Excerpt reads the lines around one line of a log.
	Excerpt(ctx context.Context, file facts.LogFile, line int) (facts.Excerpt, error)
}

// Demo is a recorded incident to choose.
type Demo struct {
	Name, Story, Symptom string
	Source               Source
}

// Options say what to walk.
type Options struct {
	Book     *playbooks.Book
	Source   Source
	Follower Follower // nil unless the verdict is to keep up with the logs
	Symptom  string
	PID      int
	Demos    []Demo // when Source is one of them
	Demo     int
	// Aliases is the table for whatever is redacted. Redact starts with it in use on every screen.
	Aliases *redact.Table
	Redact  bool
	ASCII   bool
	Guided  bool
	// Course is what there is to learn. With no Source, the program opens at its menu and probes nothing.
	Course *Course
}

// Run shows the walk until the user leaves, and returns the last Result as it was shown.
func Run(options Options) (verdict.Result, error) {
	ctx, stop := untilEnded()
	m := newModel(ctx, options)
	err := show(ctx, &bursts{model: m})
	stop()
	m.awaitSaves()
	return m.result, cmp.Or(err, m.failure)
}
