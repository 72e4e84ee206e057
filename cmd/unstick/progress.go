package main

import (
	"cmp"
	"context"
	"io"
	"os"
	"sync"
	"time"

	"github.com/charmbracelet/x/term"

	"unstick/diagnose/report"
	"unstick/probes"
	"unstick/probes/cluster"
	"unstick/probes/facts"
	"unstick/probes/logs"
	"unstick/tui"
)

// showingProgress tells the screen how far a scan has come, as the reason why the logs are pending.
type showingProgress struct {
	*probes.Collector
	source tui.Source
}

func (s showingProgress) Collect(ctx context.Context, pid int, send func(facts.Snapshot)) error {
	return s.source.Collect(logs.WithProgress(ctx, func(progress facts.Progress) {
		send(facts.Subject{}.Mark(facts.KindLogs, facts.Status{State: facts.Pending, Reason: report.Reading(progress)}))
	}), pid, send)
}

// statusLine draws only if standard error is a terminal.
func statusLine(stderr io.Writer) *report.StatusLine {
	line := &report.StatusLine{Out: stderr}
	if columns, _, err := term.GetSize(os.Stderr.Fd()); err == nil && os.Getenv("TERM") != "dumb" {
		line.Columns = columns
	}
	return line
}

// gather merges all that a source sends.
func gather(ctx context.Context, source tui.Source, pid int) (snapshot facts.Snapshot, err error) {
	err = source.Collect(ctx, pid, func(update facts.Snapshot) { snapshot = snapshot.Merge(update) })
	return snapshot, err
}

// gatherWithProgress draws a line once it has kept someone waiting. The line is in ASCII, which suits any terminal.
func gatherWithProgress(ctx context.Context, source tui.Source, pid int, nameNodes bool) (facts.Snapshot, error) {
	const patience = 500 * time.Millisecond
	line := statusLine(os.Stderr)
	if line.Columns == 0 {
		return gather(ctx, source, pid)
	}
	defer line.Erase()
	var mu sync.Mutex
	var nodes, reading string
	draw := func(part *string, text string) {
		mu.Lock()
		defer mu.Unlock()
		*part = text
		line.Draw(tui.ToASCII(cmp.Or(nodes, reading)))
	}
	ctx = logs.WithProgress(ctx, func(progress facts.Progress) {
		// With nothing read, someone may be about to paste a log, or ssh may be asking for a password.
		if progress.Elapsed > patience && progress.Bytes > 0 {
			draw(&reading, report.Reading(progress))
		}
	})
	ctx = cluster.WithProgress(ctx, func(progress cluster.Progress) {
		if progress.Elapsed > patience {
			draw(&nodes, report.Contacting(progress.Nodes, progress.Elapsed, nameNodes))
		}
	})
	return gather(ctx, source, pid)
}
