package tui

import (
	"fmt"
	"slices"

	"charm.land/bubbles/v2/key"
	tea "charm.land/bubbletea/v2"

	"unstick/diagnose/report"
	"unstick/diagnose/verdict"
)

// timelineScreen lists the events, above the line that the selected one rests on.
type timelineScreen struct{ at int }

func (s *timelineScreen) press(m *model, msg tea.KeyPressMsg) tea.Cmd {
	events := m.result.Timeline
	if s.at = moved(s.at, len(events), msg); key.Matches(msg, keys.enter, keys.log) {
		var evidence []verdict.Evidence
		for i := range events {
			evidence = append(evidence, events[(s.at+i)%len(events)].Evidence)
		}
		return m.openLog(evidence)
	}
	return nil
}

// timelineHint offers the key only if it leads somewhere.
func (m *model) timelineHint() []key.Binding {
	if len(m.result.Timeline) == 0 {
		return nil
	}
	return []key.Binding{relabel(keys.timeline, "timeline")}
}

func (*timelineScreen) hints(m *model) []key.Binding {
	if len(m.result.Timeline) == 0 {
		return []key.Binding{keys.back}
	}
	return []key.Binding{keys.back, bind("↑↓", "event"), relabel(keys.enter, "the log there"), relabel(keys.explain, "explain"), relabel(keys.ranks, "ranks")}
}

func (s *timelineScreen) view(m *model, width, height int) []string {
	events, title, inner := m.result.Timeline, strong.Render("Timeline"), width-4
	if len(events) == 0 {
		return frame(fit(wrap("There is no timeline. It needs the errors in the log of a job that is stuck or has failed.", inner), height-2), title, "", quiet, width)
	}
	s.at = min(s.at, len(events)-1)
	detailHeight := min(8, (height-2)/3+1)
	room, clockWidth := height-2-detailHeight, 0
	for _, event := range events {
		clock, _ := report.When(event)
		clockWidth = max(clockWidth, len(clock))
	}
	var rows []string
	cursorRow := 0
	for i, event := range events {
		if rows = append(rows, eventRows(event, i == s.at, clockWidth, inner, room/len(events))...); i == s.at {
			cursorRow = len(rows) - 1
		}
	}
	first := window(cursorRow, len(rows), room)
	rows = markScrolled(rows[first:min(len(rows), first+room)], first > 0, first+room < len(rows), inner)
	lines := slices.Concat(fit(rows, room), eventDetail(events[s.at], inner, detailHeight))
	return frame(fit(lines, height-2), title, fmt.Sprintf("%d of %d", s.at+1, len(events)), quiet, width)
}

// eventRows takes a second row for long words if the height allows, and then another for the source.
func eventRows(event verdict.Event, current bool, clockWidth, width, height int) []string {
	pointer, mark, style, clockStyle := " ", quiet.Render("•"), plain, plain
	if event.Fault {
		mark, style = bad.Bold(true).Render("✗"), strong
	}
	if current {
		pointer, clockStyle = "▸", selected
	}
	clock, offset := report.When(event)
	label := pointer + " " + clockStyle.Render(pad(clock, clockWidth)) + " " + accent.Render(fmt.Sprintf("%7s", offset)) + " " + mark + " "
	rows := field(label, report.Happening(event), style, width, max(1, min(2, height)))
	if len(rows) < height {
		rows = append(rows, quiet.Render(fmt.Sprintf("%*s %s", clockWidth+12, "│", brief(event.Evidence))))
	}
	return rows
}

func eventDetail(event verdict.Event, width, height int) []string {
	about := event.Time
	switch {
	case event.Time == "":
		about = "The line has no time."
	case event.Offset == nil:
		about += ", by a clock that cannot be compared with the others."
	default:
		about += "."
	}
	if event.Lines > 1 {
		about += " The first of " + verdict.Count(event.Lines, "such line")
		if event.Lasted > 0 {
			about += " in " + report.Seconds(event.Lasted)
		}
		about += "."
	}
	lines := slices.Concat([]string{"", heading.Render(event.Source)}, field("", about, quiet, width, 2))
	return append(lines, field("", event.Text, plain, width, max(1, height-len(lines)))...)
}
