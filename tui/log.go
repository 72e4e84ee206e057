package tui

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"charm.land/bubbles/v2/key"
	tea "charm.land/bubbletea/v2"

	"unstick/diagnose/verdict"
	"unstick/probes/facts"
	"unstick/probes/logs"
)

// logScreen shows a window of rows from the whole input: at once from the Snapshot's excerpts, then from the files.
type logScreen struct {
	// Rows and quotes have the real names, and get their aliases as they are drawn.
	known  *facts.Logs
	name   func(file int) string
	alias  func(string) string // nil while nothing is hidden
	quotes []logs.Row          // the evidence
	quote  int

	reader  logReader
	showing logChoice // what the window's rows were chosen by
	window  logs.Window
	cursor  int
	top     int // the first row on the screen
	page    int // how many were on it
	shift   int // columns scrolled off to the left
	unwrap  bool

	search logSearch
	prompt *logPrompt
}

// logChoice says which lines have a row.
type logChoice struct {
	fold   bool
	filter string
	group  *logs.Row // the folded row that has been opened
}

type logPrompt struct {
	label, typed string
	accept       func(m *model, typed string) tea.Cmd
}

var logKeys = struct{ search, next, previous, firstError, filter, fold, group, quote, wrap, left, right key.Binding }{
	search:     bind("/", "search; a capital makes case matter", "/"),
	next:       bind("n N", "the next or previous match", "n"),
	previous:   bind("N", "", "N"),
	firstError: bind("e", "the first error; n and N then go to the others", "e"),
	filter:     bind("f", "only some ranks or hosts: 3, 0-7, node-b, gpu04*", "f"),
	fold:       bind("u", "unfold or fold all; enter opens one folded row", "u"),
	group:      bind("enter", "", "enter"),
	quote:      bind("tab", "the next piece of evidence", "tab"),
	wrap:       bind("w", "wrap long lines, or scroll them with ← →", "w"),
	left:       bind("←", "", "left"),
	right:      bind("→", "", "right"),
}

// logHelp gives the keys that only the log has, for the help page.
func logHelp() []key.Binding {
	return []key.Binding{logKeys.search, logKeys.next, logKeys.firstError, logKeys.filter, logKeys.fold, logKeys.quote, logKeys.wrap}
}

var logEnd = logs.Place{File: math.MaxInt32}

func (m *model) hasLog() bool {
	found := m.logsInView()
	return found != nil && slices.ContainsFunc(found.Files, func(file facts.LogFile) bool { return file.Lines > 0 })
}

// logHint offers the key only if it leads somewhere.
func (m *model) logHint() []key.Binding {
	if !m.hasLog() {
		return nil
	}
	return []key.Binding{relabel(keys.log, "log")}
}

// openLog shows the end of the logs when none of the evidence is a line of one.
func (m *model) openLog(evidence []verdict.Evidence) tea.Cmd {
	if !m.hasLog() {
		m.notice = "There is no log to show."
		return nil
	}
	found := m.logsInView()
	s, withQuotes := &logScreen{showing: logChoice{fold: true}}, *found
	s.known, withQuotes.Excerpts = &withQuotes, slices.Clone(found.Excerpts)
	s.name = func(file int) string { return m.aliasedPath(s.known.Files[file].Name) }
	s.rename(m)
	written := quotedLines(m.realResult())
	for _, item := range evidence {
		item.Text = cmp.Or(written[logs.Place{File: item.File, Line: item.Line}], item.Text)
		quote := logs.Row{Place: logs.Place{File: item.File, Line: item.Line}, Text: item.Text}
		if item.Line > 0 && item.File < len(found.Files) && !s.isQuote(quote.Place) {
			s.quotes = append(s.quotes, quote)
			s.known.Excerpts = append(s.known.Excerpts, facts.Excerpt{File: item.File, First: item.Line, Lines: []string{item.Text}})
		}
	}
	m.open(s)
	if len(s.quotes) == 0 {
		return s.begin(m, logs.Row{Place: logEnd})
	}
	return s.begin(m, s.quotes[0])
}

func quotedLines(result verdict.Result) map[logs.Place]string {
	lines := map[logs.Place]string{}
	keep := func(evidence ...verdict.Evidence) {
		for _, item := range evidence {
			lines[logs.Place{File: item.File, Line: item.Line}] = item.Text
		}
	}
	for _, event := range result.Timeline {
		keep(event.Evidence)
	}
	for _, step := range result.Steps {
		keep(step.Evidence...)
	}
	for _, cause := range slices.Concat(result.Notes, result.Causes) {
		keep(cause.Evidence...)
	}
	return lines
}

// rename forgets the search, and a filter on hosts: what was typed for them may be a name that is now hidden.
func (s *logScreen) rename(m *model) tea.Cmd {
	s.alias, s.search = m.aliaser(), logSearch{}
	s.reader.stop()
	if filter, _ := logs.ParseFilter(s.showing.filter); filter.ByHost() {
		s.showing.filter = ""
	}
	if s.reader.browser == nil {
		return nil
	}
	return s.show(m, s.showing, s.current())
}

func (s *logScreen) shown(text string) string {
	if s.alias == nil {
		return text
	}
	return s.alias(text)
}

func (s *logScreen) isQuote(place logs.Place) bool {
	return slices.ContainsFunc(s.quotes, func(quote logs.Row) bool { return quote.Place == place })
}

func (s *logScreen) current() logs.Row {
	if s.cursor >= len(s.window.Rows) {
		return logs.Row{}
	}
	return s.window.Rows[s.cursor]
}

func (s *logScreen) typing() bool { return s.prompt != nil }

func (s *logScreen) write(text string) {
	s.prompt.typed += facts.Printable(strings.Trim(text, "\r\n"))
}

func (s *logScreen) claims(msg tea.KeyPressMsg) bool {
	return key.Matches(msg, append(logHelp(), logKeys.previous, keys.pageUp, keys.back)...)
}

func (s *logScreen) press(m *model, msg tea.KeyPressMsg) tea.Cmd {
	const columns = 20
	choice := s.showing
	switch {
	case s.prompt != nil:
		return s.edit(m, msg)
	case key.Matches(msg, logKeys.left) && s.unwrap:
		s.shift = max(0, s.shift-columns)
	case key.Matches(msg, logKeys.right):
		s.unwrap, s.shift = true, min(s.shift+columns, len(s.shown(s.current().Text)))
	case key.Matches(msg, logKeys.wrap):
		s.unwrap, s.shift = !s.unwrap, 0
	case key.Matches(msg, keys.back) && s.reader.busy():
		s.reader.stop()
		m.notice = "Stopped."
	case key.Matches(msg, keys.back, logKeys.group) && choice.group != nil:
		return s.show(m, logChoice{fold: true, filter: choice.filter}, *choice.group)
	case key.Matches(msg, keys.back) && choice.filter != "":
		return s.setFilter(m, "")
	case key.Matches(msg, keys.back, keys.log):
		s.reader.stop()
		m.close()
	case key.Matches(msg, logKeys.group) && s.current().Count > 1:
		return s.show(m, logChoice{filter: choice.filter, group: new(s.current())}, s.current())
	case key.Matches(msg, logKeys.fold):
		return s.show(m, logChoice{fold: !choice.fold && choice.group == nil, filter: choice.filter}, s.current())
	case key.Matches(msg, logKeys.search):
		s.prompt = &logPrompt{label: "Search for: ", accept: s.searchText}
	case key.Matches(msg, logKeys.filter):
		s.prompt = &logPrompt{label: "Ranks or hosts (3, 0-7, node-b, gpu04*): ", accept: s.setFilter}
	case key.Matches(msg, logKeys.firstError):
		s.search = logSearch{errors: true}
		return s.seek(m, logs.Place{}, forwards)
	case key.Matches(msg, logKeys.next) && s.search.active():
		return s.seek(m, s.current().Place, forwards)
	case key.Matches(msg, logKeys.previous) && s.search.active():
		return s.seek(m, s.current().Place, backwards)
	case key.Matches(msg, logKeys.next, logKeys.quote):
		return s.nextQuote(m, forwards)
	case key.Matches(msg, logKeys.previous):
		return s.nextQuote(m, backwards)
	default:
		return s.scroll(m, msg)
	}
	return nil
}

func (s *logScreen) edit(m *model, msg tea.KeyPressMsg) tea.Cmd {
	switch prompt := s.prompt; msg.String() {
	case "enter":
		s.prompt = nil
		return prompt.accept(m, prompt.typed)
	case "esc":
		s.prompt = nil
	default:
		prompt.typed = edited(prompt.typed, msg)
	}
	return nil
}

// setFilter unfolds, since a rank's lines are read as a story, and folds again when the filter goes.
func (s *logScreen) setFilter(m *model, text string) tea.Cmd {
	filter, err := logs.ParseFilter(text)
	if err != nil {
		m.notice = err.Error()
		return nil
	}
	if !filter.Any() {
		text = ""
	}
	return s.show(m, logChoice{fold: text == "", filter: text}, s.current())
}

func (s *logScreen) nextQuote(m *model, step int) tea.Cmd {
	if len(s.quotes) == 0 {
		m.notice = "None of the evidence is a line of a log."
		return nil
	}
	s.quote = (s.quote + step + len(s.quotes)) % len(s.quotes)
	return s.goTo(m, logChoice{fold: s.showing.fold}, s.quotes[s.quote])
}

func (s *logScreen) scroll(m *model, msg tea.KeyPressMsg) tea.Cmd {
	switch {
	case key.Matches(msg, keys.first) && s.window.AtStart:
		s.cursor = 0
	case key.Matches(msg, keys.first):
		return s.show(m, s.showing, logs.Row{})
	case key.Matches(msg, keys.last): // the file may have grown
		return s.show(m, s.showing, logs.Row{Place: logEnd})
	case key.Matches(msg, keys.up):
		s.cursor--
	case key.Matches(msg, keys.down):
		s.cursor++
	case key.Matches(msg, keys.pageUp):
		s.cursor, s.top = s.top-1, s.top-s.page
	case key.Matches(msg, keys.pageDown):
		s.cursor, s.top = s.top+s.page, s.top+s.page
	}
	s.cursor = max(0, min(s.cursor, len(s.window.Rows)-1))
	return s.readAhead(m)
}

func (s *logScreen) hints(*model) []key.Binding {
	if s.prompt != nil {
		return []key.Binding{bind("enter", "go"), bind("esc", "cancel")}
	}
	hints := []key.Binding{keys.back, relabel(logKeys.search, "search")}
	if s.reader.busy() {
		hints[0] = relabel(keys.back, "stop")
	}
	if s.search.active() {
		hints = append(hints, relabel(logKeys.next, "next"))
	}
	fold := relabel(logKeys.fold, "unfold")
	if !s.showing.fold && s.showing.group == nil {
		fold = relabel(logKeys.fold, "fold")
	}
	hints = append(hints, relabel(keys.explain, "explain"), relabel(logKeys.firstError, "error"), relabel(logKeys.filter, "filter"), fold)
	if len(s.quotes) > 1 {
		hints = append(hints, relabel(logKeys.quote, "proof"))
	}
	return append(hints, relabel(logKeys.wrap, "wrap"), relabel(logKeys.group, "open a fold"))
}
