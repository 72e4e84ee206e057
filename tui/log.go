package tui

import (
	"fmt"
	"slices"
	"strings"

	"charm.land/bubbles/v2/key"
	"charm.land/bubbles/v2/viewport"
	tea "charm.land/bubbletea/v2"

	"unstick/diagnose/verdict"
	"unstick/probes/facts"
)

// logScreen shows a log around a piece of evidence: at once from the Snapshot's excerpt, then from the file itself.
type logScreen struct {
	logs     *facts.Logs
	quotes   []verdict.Evidence
	at       int
	excerpt  facts.Excerpt
	viewport viewport.Model
	drawnFor int // the width that the viewport's lines were wrapped to; 0 when they are out of date
}

type excerptMsg struct {
	screen  *logScreen
	at      int
	excerpt facts.Excerpt
}

// openLog shows the end of the first log when none of the evidence is a line of one.
func (m *model) openLog(evidence []verdict.Evidence) tea.Cmd {
	s := &logScreen{logs: m.snapshot.Logs.Latest(), viewport: viewport.New()}
	if s.logs == nil {
		s.logs = &facts.Logs{}
	}
	for _, item := range evidence {
		if item.Line > 0 && item.File < len(s.logs.Files) && !slices.Contains(s.quotes, item) {
			s.quotes = append(s.quotes, item)
		}
	}
	if len(s.quotes) == 0 {
		for i, file := range s.logs.Files {
			if file.Lines > 0 {
				s.quotes = append(s.quotes, verdict.Evidence{File: i, Line: file.Lines})
			}
		}
	}
	if len(s.quotes) == 0 {
		m.notice = "There is no log to show."
		return nil
	}
	m.open(s)
	return s.show(m, 0)
}

func (s *logScreen) show(m *model, at int) tea.Cmd {
	quote := s.quotes[at]
	s.at, s.drawnFor, s.excerpt = at, 0, facts.Excerpt{First: quote.Line, Lines: []string{quote.Text}}
	for _, excerpt := range s.logs.Excerpts {
		holds := excerpt.File == quote.File && quote.Line >= excerpt.First && quote.Line < excerpt.First+len(excerpt.Lines)
		if holds && len(excerpt.Lines) >= len(s.excerpt.Lines) {
			s.excerpt = excerpt
		}
	}
	ctx, source, file := m.ctx, m.Source, s.logs.Files[quote.File]
	return func() tea.Msg {
		excerpt, err := source.Excerpt(ctx, file, quote.Line)
		if err != nil {
			return nil // the Snapshot's excerpt stays
		}
		return excerptMsg{s, at, excerpt}
	}
}

func (msg excerptMsg) deliver(*model) tea.Cmd {
	if s := msg.screen; msg.at == s.at {
		s.excerpt, s.drawnFor = msg.excerpt, 0
	}
	return nil
}

// logKeys are the keys that only the log has, for the help page.
var logKeys = struct{ nextQuote key.Binding }{
	nextQuote: bind("n", "in the log, the next piece of evidence", "n"),
}

func logHelp() []key.Binding { return []key.Binding{logKeys.nextQuote} }

func (*logScreen) claims(msg tea.KeyPressMsg) bool { return key.Matches(msg, logHelp()...) }

func (s *logScreen) press(m *model, msg tea.KeyPressMsg) tea.Cmd {
	switch {
	case key.Matches(msg, logKeys.nextQuote):
		return s.show(m, (s.at+1)%len(s.quotes))
	case key.Matches(msg, keys.log):
		m.close()
	default:
		scroll(&s.viewport, msg)
	}
	return nil
}

func (s *logScreen) view(_ *model, width, height int) []string {
	quote := s.quotes[s.at]
	s.viewport.SetWidth(width - 4)
	s.viewport.SetHeight(height - 2)
	if s.drawnFor != width {
		s.drawnFor = width
		s.draw(quote.Line, width-4)
	}
	name := string(s.logs.Files[quote.File].Name)
	if over := len([]rune(name)) - (width - 30); over > 0 {
		name = "…" + string([]rune(name)[over:])
	}
	title := strong.Render(fmt.Sprintf("%s:%d", name, quote.Line))
	return frame(strings.Split(s.viewport.View(), "\n"), title, fmt.Sprintf("%d of %d", s.at+1, len(s.quotes)), quiet, width)
}

func (s *logScreen) draw(marked, width int) {
	digits := len(fmt.Sprint(s.excerpt.First + len(s.excerpt.Lines)))
	var rows []string
	markedRow := 0
	for i, text := range s.excerpt.Lines {
		gutter, style := quiet.Render(fmt.Sprintf(" %*d ", digits, s.excerpt.First+i)), plain
		if s.excerpt.First+i == marked {
			gutter, style, markedRow = heading.Render(fmt.Sprintf("▸%*d ", digits, marked)), heading, len(rows)
		}
		rows = append(rows, field(gutter, text, style, width, 0)...)
	}
	s.viewport.SetContentLines(rows)
	s.viewport.SetYOffset(window(markedRow, len(rows), s.viewport.Height()))
}

func (s *logScreen) hints(*model) []key.Binding {
	hints := []key.Binding{keys.back, bind("↑↓", "scroll"), bind("pgup pgdn", "page")}
	if len(s.quotes) > 1 {
		hints = append(hints, relabel(logKeys.nextQuote, "next"))
	}
	return hints
}
