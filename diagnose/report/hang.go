package report

import (
	"cmp"
	"fmt"
	"math"
	"path"
	"slices"
	"strings"

	"unstick/diagnose/verdict"
)

// rankSummary counts the ranks by state, and names all but the crowd. It is empty unless some wait and some do not.
func rankSummary(m *verdict.RankMap) string {
	if m == nil || len(m.Tallies) < 2 || m.Count(verdict.Waiting) == 0 {
		return ""
	}
	crowd := slices.MaxFunc(m.Tallies, func(a, b verdict.Tally) int { return a.Count - b.Count })
	var parts []string
	for _, tally := range m.Tallies {
		part := verdict.Thousands(tally.Count) + " " + string(tally.State)
		if tally.State == verdict.Culprit {
			part = verdict.Count(tally.Count, "culprit")
		} else if tally.State != crowd.State {
			part += " (" + tally.Ranks.Name() + ")"
		}
		parts = append(parts, part)
	}
	return strings.Join(parts, ", ")
}

// Seconds gives "0.4s", "33s", "10m00s" or "2h05m".
func Seconds(seconds float64) string {
	switch whole := int(math.Round(seconds)); {
	case seconds < 9.95:
		return strings.TrimSuffix(fmt.Sprintf("%.1f", seconds), ".0") + "s"
	case whole < 60:
		return fmt.Sprintf("%ds", whole)
	case whole < 3600:
		return fmt.Sprintf("%dm%02ds", whole/60, whole%60)
	default:
		return fmt.Sprintf("%dh%02dm", whole/3600, whole/60%60)
	}
}

// When gives an event's time of day, and its offset: "?" if its clock is not the others'.
func When(event verdict.Event) (clock, offset string) {
	_, clock, _ = strings.Cut(event.Time, " ")
	switch clock = cmp.Or(clock[:min(len(clock), len("15:04:05"))], event.Time); {
	case clock == "":
		return "no time", ""
	case event.Offset == nil:
		return clock, "?"
	}
	return clock, "+" + Seconds(*event.Offset)
}

// Happening says who did what.
func Happening(event verdict.Event) string {
	switch {
	case event.Who != "":
		return event.Who + ": " + event.What
	case event.Lines > 1:
		return verdict.Count(event.Lines, "time") + ": " + event.What
	}
	return event.What
}

// printedEvents keeps the text report short. The screen and the JSON have them all.
const printedEvents = 6

// worthPrinting is false of what the evidence alone tells as well.
func worthPrinting(events []verdict.Event) bool {
	return len(events) > 1 && slices.ContainsFunc(events, func(e verdict.Event) bool { return e.Time != "" })
}

func (p *page) timeline(events []verdict.Event) {
	if !worthPrinting(events) {
		return
	}
	p.WriteString("\nTimeline\n")
	for _, event := range events[:min(len(events), printedEvents)] {
		clock, offset := When(event)
		p.wrap(fmt.Sprintf("  %-8s %7s  ", clock, offset), Happening(event)+" ("+path.Base(event.Source)+")")
	}
	if more := len(events) - printedEvents; more > 0 {
		p.wrap("  ", "and "+verdict.Count(more, "later event"))
	}
}

func (m *markdown) timeline(events []verdict.Event) {
	if !worthPrinting(events) {
		return
	}
	m.line("\n## Timeline\n\n| Time | Offset | Who | What | Source |\n|---|---|---|---|---|")
	for _, event := range events {
		_, offset := When(event)
		m.line("| %s | %s | %s | %s | %s |", event.Time, offset, event.Who, event.What, event.Source)
	}
}
