package tui

import (
	"strings"

	tea "charm.land/bubbletea/v2"

	"unstick/probes/facts"
	"unstick/probes/logs"
	"unstick/probes/redact"
)

const forwards, backwards = 1, -1

// logSearch looks for a text, or for errors.
type logSearch struct {
	text    string
	errors  bool
	matches *logs.Window // those around the last place asked for, so that most steps read nothing
}

func (s logSearch) active() bool { return s.errors || s.text != "" }

// wanted looks at lines as they are drawn, so that a search cannot confirm a secret or a hidden name.
func (s logSearch) wanted(alias func(string) string) func([]byte) bool {
	if s.errors {
		return logs.IsError
	}
	// Only lines that have some of the text as they are written are worth rewriting.
	written := s.text
	if alias != nil || strings.Contains(s.text, "*") {
		written = redact.Unchanged(s.text)
	}
	mayShow, shows := logs.Containing(written), logs.Containing(s.text)
	return func(line []byte) bool {
		if !mayShow(line) {
			return false
		}
		text := facts.Clean(string(line))
		if alias != nil {
			text = alias(text)
		}
		return shows([]byte(text))
	}
}

// step gives the match next to a place, if it is among those at hand.
func (s logSearch) step(from logs.Place, direction int) (row logs.Row, found bool) {
	if s.matches == nil {
		return row, false
	}
	at, exact := s.matches.Find(from)
	if !exact && (at == 0 && !s.matches.AtStart || at == len(s.matches.Rows) && !s.matches.AtEnd) {
		return row, false
	}
	if exact || direction == backwards {
		at += direction
	}
	if at < 0 || at >= len(s.matches.Rows) {
		return row, false
	}
	return s.matches.Rows[at], true
}

func (s *logScreen) searchText(m *model, text string) tea.Cmd {
	if s.search = (logSearch{text: text}); text == "" {
		return nil
	}
	from := s.current().Place
	from.Line-- // the cursor's own line counts
	return s.seek(m, from, forwards)
}

// seek goes round at either end of the input.
func (s *logScreen) seek(m *model, from logs.Place, direction int) tea.Cmd {
	if row, found := s.search.step(from, direction); found {
		s.reader.stop()
		return s.goTo(m, s.showing, row)
	}
	query := s.showing.query(from)
	query.Wanted = s.search.wanted(s.alias)
	return s.reader.browse(m, query, func(m *model, matches logs.Window) tea.Cmd {
		s.search.matches = &matches
		row, found := s.search.step(from, direction)
		switch {
		case found:
			return s.goTo(m, s.showing, row)
		case len(matches.Rows) == 0 && s.search.errors:
			m.notice = "No line looks like an error."
		case len(matches.Rows) == 0:
			m.notice = "No line has " + s.search.text
		case direction == forwards:
			m.notice = "No more below, so from the top."
			return s.seek(m, logs.Place{}, direction)
		default:
			m.notice = "No more above, so from the end."
			return s.seek(m, logEnd, direction)
		}
		return nil
	})
}
