package main

import (
	"context"
	"fmt"
	"os"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/term"

	"unstick/diagnose/report"
	"unstick/probes"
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

// progressOnStderr draws a line on a terminal once a scan under the context has kept someone waiting.
// It is in ASCII, which suits any terminal.
func progressOnStderr(ctx context.Context) (_ context.Context, erase func()) {
	const patience, eraseLine = 500 * time.Millisecond, "\r\x1b[K"
	columns, _, err := term.GetSize(os.Stderr.Fd())
	if err != nil || columns == 0 || os.Getenv("TERM") == "dumb" {
		return ctx, func() {}
	}
	drawn := false
	draw := func(progress facts.Progress) {
		// With nothing read, someone may be about to paste a log, or ssh may be asking for a password.
		if progress.Elapsed > patience && progress.Bytes > 0 {
			drawn = true
			fmt.Fprintf(os.Stderr, "%s%s", eraseLine, ansi.Truncate(tui.ToASCII(report.Reading(progress)), columns-1, ""))
		}
	}
	return logs.WithProgress(ctx, draw), func() {
		if drawn {
			_, _ = os.Stderr.WriteString(eraseLine)
		}
	}
}
