package report

import (
	"fmt"
	"strings"
	"time"

	"unstick/diagnose/cost"
	"unstick/probes/facts"
)

// Progress shows a storage test while it runs: on a terminal as one line that is drawn again, elsewhere as a line for each stage.
type Progress struct {
	Line *StatusLine

	stage  string // the last that was printed, without a terminal
	passes int
}

// Show takes each state of the test.
func (p *Progress) Show(trial facts.Trial) {
	for _, pass := range trial.Passes[min(p.passes, len(trial.Passes)):] {
		outcome := fmt.Sprintf("write %9s   read %9s", cost.FormatRate(pass.Write), cost.FormatRate(pass.Read))
		if pass.Refused {
			outcome = "refused by the kernel"
		}
		p.Line.Erase()
		fmt.Fprintf(p.Line.Out, "%-18s%s\n", pass.Mode, outcome)
		p.passes++
	}
	if p.Line.Columns > 0 {
		p.Line.Draw(progressLine(trial))
	} else if trial.Doing != p.stage {
		fmt.Fprintln(p.Line.Out, trial.Doing+"...")
		p.stage = trial.Doing
	}
}

func progressLine(trial facts.Trial) string {
	const cells = 16
	line := trial.Doing
	if trial.Share > 0 {
		line += fmt.Sprintf("  %s %2.0f%%", bar(trial.Share, cells), 100*trial.Share)
	}
	if trial.Silent >= 2*time.Second {
		line += fmt.Sprintf("  no answer for %v", trial.Silent.Truncate(time.Second))
	}
	return line
}

func bar(share float64, cells int) string {
	full := min(int(share*float64(cells)), cells)
	return strings.Repeat("█", full) + strings.Repeat("░", cells-full)
}

// End makes way for the verdict.
func (p *Progress) End() {
	p.Line.Erase()
	if p.passes > 0 || p.stage != "" {
		fmt.Fprintln(p.Line.Out)
	}
}
