package report

import (
	"fmt"
	"io"
	"strings"
	"time"

	"unstick/diagnose/cost"
	"unstick/probes/facts"
)

// Progress shows a storage test while it runs: on a terminal as one line that is drawn again, elsewhere as a line for each stage.
type Progress struct {
	Out     io.Writer
	Columns int // of the terminal; 0 if there is none

	last   string
	passes int
}

// Show takes each state of the test.
func (p *Progress) Show(trial facts.Trial) {
	for _, pass := range trial.Passes[min(p.passes, len(trial.Passes)):] {
		outcome := fmt.Sprintf("write %9s   read %9s", cost.FormatRate(pass.Write), cost.FormatRate(pass.Read))
		if pass.Refused {
			outcome = "refused by the kernel"
		}
		p.erase()
		fmt.Fprintf(p.Out, "%-18s%s\n", pass.Mode, outcome)
		p.passes++
	}
	line := trial.Doing
	if p.Columns > 0 {
		line = progressLine(trial, p.Columns-1)
	}
	if line == p.last {
		return
	}
	p.erase()
	if p.Columns > 0 {
		fmt.Fprintf(p.Out, "%s", line)
	} else {
		fmt.Fprintln(p.Out, line+"...")
	}
	p.last = line
}

func progressLine(trial facts.Trial, width int) string {
	const cells = 16
	line := trial.Doing
	if trial.Share > 0 {
		line += fmt.Sprintf("  %s %2.0f%%", bar(trial.Share, cells), 100*trial.Share)
	}
	if trial.Silent >= 2*time.Second {
		line += fmt.Sprintf("  no answer for %v", trial.Silent.Truncate(time.Second))
	}
	return fmt.Sprintf("%.*s", width, line)
}

func bar(share float64, cells int) string {
	full := min(int(share*float64(cells)), cells)
	return strings.Repeat("█", full) + strings.Repeat("░", cells-full)
}

func (p *Progress) erase() {
	if p.Columns > 0 && p.last != "" {
		fmt.Fprintf(p.Out, "\r\x1b[K")
		p.last = ""
	}
}

// End makes way for the verdict.
func (p *Progress) End() {
	p.erase()
	if p.passes > 0 || p.last != "" {
		fmt.Fprintln(p.Out)
	}
}
