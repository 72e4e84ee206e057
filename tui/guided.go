package tui

import (
	"fmt"
	"slices"
	"strings"

	"charm.land/bubbles/v2/key"
	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"unstick/diagnose/report"
)

const (
	labelWidth = 11
	// outlineWidth holds the list of stops beside the card, in a wide window.
	outlineWidth = 54
	// longestNumber is more than any stop has.
	longestNumber = 8
)

// guidedScreen draws the guide's card. It uses bold and reverse video alone, which survive a video call's compression.
type guidedScreen struct {
	entering bool // a number
	goingTo  bool // it is a step's, even if an answer has the same
	typed    string
	scrolled int // only in a window that is too small for the card
}

var guidedKeys = struct{ goTo, details key.Binding }{
	goTo:    bind("2.3", "type a step's or an answer's number, then enter; 0 takes an answer back", "g", "0", "1", "2", "3", "4", "5", "6", "7", "8", "9"),
	details: bind("i", "this step or the verdict in full", "i"),
}

// guidedHelp gives the keys of guided mode, for the help page.
func guidedHelp() (bindings []key.Binding) {
	for _, move := range moves() {
		bindings = append(bindings, bind(move.keys[0], move.about))
	}
	return append(bindings, guidedKeys.goTo, guidedKeys.details)
}

// toggleGuided stops whatever would change the screen by itself, or lets it go on.
func (m *model) toggleGuided() tea.Cmd {
	if list, was := m.screens[0].(*walkScreen); was && list.chosen != "" && !m.dictating() {
		m.guide.goTo(m, list.chosen)
	}
	m.Guided = !m.Guided
	if m.screens = []screen{m.firstScreen()}; m.probing {
		return nil
	}
	m.newRound()
	return m.afterWalk(m.follow)
}

func (m *model) firstScreen() screen {
	if m.Guided {
		return &guidedScreen{}
	}
	return &walkScreen{chosen: m.stopAt(m.guide.at).step.ID}
}

func (s *guidedScreen) typing() bool { return s.entering }

func (*guidedScreen) write(string) {}

func moveFor(name string) *move {
	all := moves()
	if i := slices.IndexFunc(all, func(move move) bool { return slices.Contains(move.keys, name) }); i >= 0 {
		return &all[i]
	}
	return nil
}

// moveHint gives the key of a move, by its word.
func moveHint(word, help string) key.Binding {
	all := moves()
	return bind(all[slices.IndexFunc(all, func(move move) bool { return move.word == word })].keys[0], help)
}

func (*guidedScreen) claims(msg tea.KeyPressMsg) bool { return moveFor(msg.String()) != nil }

func (s *guidedScreen) press(m *model, msg tea.KeyPressMsg) tea.Cmd {
	g := &m.guide
	switch move := moveFor(msg.String()); {
	case m.probing:
		m.notice = "Still checking. Please wait."
	case s.entering:
		s.enter(m, msg)
	case move != nil:
		s.scrolled = 0
		return move.do(g, m)
	case key.Matches(msg, guidedKeys.goTo):
		s.entering, s.goingTo, s.typed = true, msg.String() == "g", strings.TrimPrefix(msg.String(), "g")
	case key.Matches(msg, guidedKeys.details):
		m.open(detailsPage(m))
	case key.Matches(msg, keys.copy):
		return m.copy(g.toCopy(m))
	case key.Matches(msg, keys.log):
		return m.openLog(slices.Concat(g.here(m).step.Evidence, report.Clues(m.result)))
	case key.Matches(msg, keys.down):
		s.scrolled++
	case key.Matches(msg, keys.up):
		s.scrolled--
	}
	return nil
}

func (s *guidedScreen) enter(m *model, msg tea.KeyPressMsg) {
	switch name := msg.String(); {
	case name == "enter" && s.typed != "" && s.goingTo:
		m.guide.goTo(m, s.typed)
		*s = guidedScreen{}
	case name == "enter" && s.typed != "":
		m.guide.number(m, s.typed)
		*s = guidedScreen{}
	case name == "enter", name == "esc", name == "backspace" && len(s.typed) <= 1:
		*s = guidedScreen{}
	default:
		if typed := strings.TrimSpace(edited(s.typed, msg)); len(typed) <= longestNumber {
			s.typed = typed
		}
	}
}

func detailsPage(m *model) *pageScreen {
	if m.guide.news == nil && m.guide.here(m).number == theVerdict {
		return verdictPage()
	}
	return newPage(func(m *model, width int) page {
		if here := m.guide.here(m); m.guide.news == nil && here.prompt == nil && here.number != theVerdict {
			return m.openedStepPage(here.step, width)
		}
		c := m.guide.card(m)
		return page{title: c.label + " " + c.title, lines: drawRows(c.rows, width, 0, true), commands: []string{m.guide.toCopy(m)}}
	})
}

func (s *guidedScreen) hints(m *model) []key.Binding {
	hints := s.moveHints(m)
	if m.known.Whole() && !s.entering && hints != nil {
		return slices.Insert(hints, 2, relabel(keys.nodes, "nodes"))
	}
	return hints
}

func (s *guidedScreen) moveHints(m *model) []key.Binding {
	g := &m.guide
	back, skip, fixed, toVerdict, goTo := moveHint("back", "back"), moveHint("skip", "skip"), moveHint("fixed", "I fixed it"), moveHint("verdict", "verdict"), bind("g", "go to")
	switch here := g.here(m); {
	case m.awaiting():
		return nil
	case s.entering:
		return []key.Binding{bind("enter", "do it"), bind("esc", "cancel")}
	case g.news != nil && g.news.undoable:
		return []key.Binding{bind("enter", "go on"), moveHint("undo", "undo the paste"), toVerdict}
	case g.news != nil:
		return []key.Binding{bind("enter", "go on"), toVerdict, relabel(guidedKeys.details, "in full")}
	case here.number == theVerdict:
		return slices.Concat([]key.Binding{back, fixed, relabel(guidedKeys.details, "in full")}, explainHint(s.topic(m)),
			[]key.Binding{relabel(keys.save, "save"), relabel(keys.copy, "copy"), relabel(keys.bundle, "bundle"), goTo, relabel(keys.guided, "all steps")})
	case here.prompt != nil:
		return []key.Binding{back, skip, relabel(keys.copy, "copy"), relabel(guidedKeys.details, "spell out"), goTo, toVerdict, fixed}
	}
	return slices.Concat([]key.Binding{bind("enter", "next"), back, skip}, explainHint(s.topic(m)),
		[]key.Binding{fixed, toVerdict, goTo, relabel(guidedKeys.details, "in full"), relabel(keys.log, "log"), relabel(keys.guided, "all steps")})
}

func (s *guidedScreen) view(m *model, width, height int) []string {
	beside := width >= wideWidth+20 && height >= 30 && !m.awaiting()
	if beside {
		width -= outlineWidth
	}
	c := m.guide.card(m)
	rule := strings.Repeat("─", width-1)
	top := []string{spread(strong.Reverse(true).Render(" "+c.label+" ")+" "+strong.Render(c.title), c.aside, width-1), rule}
	bottom := s.bottom(m, width-1, height)
	room := max(1, height-len(top)-len(bottom)-1)
	body, whole := fitRows(c.rows, width-1, room)
	s.scrolled = max(0, min(s.scrolled, len(body)-room))
	note := ""
	if len(body) > room {
		note = " ↑↓ scroll"
	} else if !whole {
		note = " i shows more"
	}
	rule = strings.Repeat("─", width-1-ansi.StringWidth(note)) + note
	lines := slices.Concat(top, fit(body[s.scrolled:], room), []string{rule}, bottom)
	if beside {
		for i, line := range frame(fit(m.outlineLines(height-2), height-2), strong.Render(m.Book.Tree(m.result.Tree).Title), "", plain, outlineWidth) {
			lines[i] = pad(lines[i], width) + line
		}
	}
	return lines
}

func (m *model) outlineLines(height int) (lines []string) {
	here, at := m.guide.here(m).number, 0
	for i, s := range m.stops() {
		line := fmt.Sprintf("%-5s %s %s", s.number, pad(s.step.Title, titleWidth), m.guide.state(s))
		if s.number == here {
			line, at = strong.Reverse(true).Render(pad(line, outlineWidth-4)), i
		} else if s.prompt == nil && needsAttention(s) {
			line = strong.Render(line)
		}
		lines = append(lines, line)
	}
	return lines[window(at, len(lines), height):]
}

// latestStops shortens a trail by whole stops, so that no answer is left without its step's number.
func latestStops(trail string, width, lines int) string {
	for len(wrap(trail, width)) > lines {
		end := strings.IndexAny(trail, ",;")
		if end < 0 {
			break
		}
		trail = "…" + trail[end+1:]
	}
	return trail
}

// bottom has the trail, and under it the number that is being typed or else how things stand.
func (s *guidedScreen) bottom(m *model, width, height int) []string {
	g := &m.guide
	trail := "The walk begins here."
	if parts := g.trailWords(m); len(parts) > 0 {
		trail = strings.Join(parts, "; ") + "."
	}
	limit := max(1, height/15)
	trail = latestStops(trail, width-labelWidth, limit)
	lines := fit(field(rowLabel("Trail"), trail, plain, width, limit), limit)
	last := ""
	switch standing := g.standing(m); {
	case m.awaiting():
		lines = make([]string, limit)
	case s.entering:
		last = rowLabel("Number") + strong.Reverse(true).Render(" "+s.typed+" ") + " " + s.meaning(m)
	case g.news == nil && g.here(m).prompt != nil && standing == "":
		last = rowLabel("Answer") + "Type its number, then enter."
		if _, can := m.Source.(Paster); can {
			last += " Or paste a log from the chat."
		}
	case g.news == nil && g.here(m).unanswered():
		last = rowLabel("Answer") + "Type its number, then enter."
	case standing != "":
		last = rowLabel("Verdict") + standing
	}
	return append(lines, clip(last, width))
}

// meaning says what enter will do with the number, so that a misheard one is seen before it counts.
func (s *guidedScreen) meaning(m *model) string {
	if answer, is := m.guide.choice(m, s.typed); is && !s.goingTo {
		return "answers: " + answer.Label
	}
	if to := m.stopFor(s.typed); to.number != theVerdict && (s.goingTo || !m.guide.takesAsAnswer(m, s.typed)) {
		return "goes to: " + to.number + " " + to.step.Title
	}
	return "Type a step's number, such as 2.1."
}

func rowLabel(text string) string { return strong.Render(fmt.Sprintf(" %-*s", labelWidth-1, text)) }

// fitRows gives up the gaps first, then the ends of long evidence, and then the spare rows, from the last.
func fitRows(all []row, width, height int) (lines []string, whole bool) {
	for rows := slices.Clone(all); ; {
		for _, gaps := range []bool{true, false} {
			if lines = drawRows(rows, width, 0, gaps); len(lines) <= height {
				return lines, len(rows) == len(all)
			}
		}
		last := len(rows) - 1
		for last >= 0 && !rows[last].spare {
			last--
		}
		if lines = drawRows(rows, width, 2, false); len(lines) <= height || last < 0 {
			return lines, false
		}
		rows = slices.Delete(rows, last, last+1)
	}
}

// drawRows cuts evidence to limit lines, unless that is 0.
func drawRows(rows []row, width, limit int, gaps bool) (lines []string) {
	for i, r := range rows {
		if gaps && i > 0 && r.kind != reply && r.label != rows[i-1].label && (r.label != "" || rows[i-1].label == "" && r.kind == prose) && rows[i-1].kind != dictated {
			lines = append(lines, "")
		}
		switch r.kind {
		case dictated:
			lines = slices.Concat(lines, []string{rowLabel("Have them run"), ""}, field("   ", "  "+r.text+"  ", strong.Reverse(true), width, 0), []string{""})
		case reply:
			lines = append(lines, field(strings.Repeat(" ", labelWidth-4)+strong.Reverse(true).Render(" "+r.label+" ")+" ", r.text, plain, width, 0)...)
		case loud:
			lines = append(lines, field(rowLabel(r.label), r.text, strong, width, 0)...)
		case quoted:
			lines = append(lines, field(rowLabel(r.label), r.text, plain, width, limit)...)
		default:
			lines = append(lines, field(rowLabel(r.label), r.text, plain, width, 0)...)
		}
	}
	return lines
}
