package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/term"

	"unstick/diagnose/report"
	"unstick/diagnose/verdict"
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

// progressOnStderr draws a line on a terminal once a scan under the context has kept someone waiting.
// It is in ASCII, which suits any terminal. It names no node, since the screen may be shared.
func progressOnStderr(ctx context.Context) (_ context.Context, erase func()) {
	return drawProgress(ctx, false)
}

func drawProgress(ctx context.Context, named bool) (_ context.Context, erase func()) {
	const patience, eraseLine = 500 * time.Millisecond, "\r\x1b[K"
	columns, _, err := term.GetSize(os.Stderr.Fd())
	if err != nil || columns == 0 || os.Getenv("TERM") == "dumb" {
		return ctx, func() {}
	}
	var mu sync.Mutex
	var nodes, reading string
	drawn := false
	draw := func(part *string, text string) {
		mu.Lock()
		defer mu.Unlock()
		*part, drawn = text, true
		fmt.Fprintf(os.Stderr, "%s%s", eraseLine, ansi.Truncate(tui.ToASCII(cmp.Or(nodes, reading)), columns-1, ""))
	}
	ctx = logs.WithProgress(ctx, func(progress facts.Progress) {
		// With nothing read, someone may be about to paste a log, or ssh may be asking for a password.
		if progress.Elapsed > patience && progress.Bytes > 0 {
			draw(&reading, report.Reading(progress))
		}
	})
	ctx = cluster.WithProgress(ctx, func(progress cluster.Progress) {
		if progress.Elapsed > patience {
			draw(&nodes, contacting(progress, named))
		}
	})
	return ctx, func() {
		mu.Lock()
		defer mu.Unlock()
		if drawn {
			_, _ = os.Stderr.WriteString(eraseLine)
		}
	}
}

// contacting is empty once no node is awaited.
func contacting(progress cluster.Progress, named bool) string {
	total := 0
	for _, hosts := range progress.Nodes {
		total += len(hosts)
	}
	done, failed := len(progress.Nodes[facts.ContactDone]), len(progress.Nodes[facts.ContactFailed])
	if done+failed == total {
		return ""
	}
	parts := []string{fmt.Sprintf("%d of %d nodes answered", done, total)}
	if failed > 0 {
		parts = append(parts, fmt.Sprint(failed, " failed"))
	}
	for _, state := range []facts.ContactState{facts.ContactConnecting, facts.ContactCopying, facts.ContactProbing} {
		hosts := progress.Nodes[state]
		if folded := verdict.FoldHosts(hosts); len(hosts) > 0 && named && len(folded) <= 24 {
			parts = append(parts, fmt.Sprintf("%s %s", folded, state))
		} else if len(hosts) > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", len(hosts), state))
		}
	}
	return fmt.Sprintf("%s (%d s)", strings.Join(parts, ", "), int(progress.Elapsed.Seconds()))
}
