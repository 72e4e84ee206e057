package tui

import (
	"fmt"
	"strings"

	"charm.land/bubbles/v2/key"
	"charm.land/bubbles/v2/viewport"
	tea "charm.land/bubbletea/v2"

	"unstick/diagnose/report"
	"unstick/diagnose/verdict"
)

// page is scrolling text, with the commands that it numbers and the evidence that it quotes.
type page struct {
	title    string
	lines    []string
	commands []string
	evidence []verdict.Evidence
	topic    topic // to explain
	lessons  bool  // it names some
}

func (p *page) add(lines ...string) { p.lines = append(p.lines, lines...) }

func (p *page) section(title string) { p.add("", heading.Render(title)) }

func (p *page) advise(advice verdict.Advice, width int) {
	p.add(field(strong.Render(fmt.Sprintf("%-11s", advice.Kind)), advice.Text, plain, width, 0)...)
	p.command(advice.Command, 11, width)
}

// command numbers one, if there is one, so that its prompt stands at the indent.
func (p *page) command(text string, indent, width int) {
	if text != "" {
		p.commands = append(p.commands, text)
		p.add(field(quiet.Render(fmt.Sprintf("%*s $ ", max(0, indent-1), fmt.Sprintf("[%d]", len(p.commands)))), text, command, width, 0)...)
	}
}

// request numbers a message like a command, so that it can be copied whole.
func (p *page) request(lines []string, width int) {
	if len(lines) == 0 {
		return
	}
	p.commands = append(p.commands, strings.Join(lines, "\n"))
	p.add(strong.Render(report.RequestTitle) + quiet.Render(fmt.Sprintf(" [%d]", len(p.commands))))
	for _, line := range lines {
		p.add(field("  "+report.Indent(line), strings.TrimSpace(line), command, width, 0)...)
	}
}

// pageScreen writes its page anew for each frame, so that it follows the facts and the window.
type pageScreen struct {
	write    func(m *model, width int) page
	page     page
	viewport viewport.Model
	isHelp   bool
	isRates  bool
}

func newPage(write func(m *model, width int) page) *pageScreen {
	return &pageScreen{write: write, viewport: viewport.New()}
}

func (s *pageScreen) view(m *model, width, height int) []string {
	s.page = s.write(m, min(width-4, readableWidth))
	s.viewport.SetWidth(width - 4)
	s.viewport.SetHeight(height - 2)
	s.viewport.SetContentLines(s.page.lines)
	return frame(strings.Split(s.viewport.View(), "\n"), strong.Render(s.page.title), position(s.viewport), quiet, width)
}

// readableWidth is where lines of prose become hard to follow.
const readableWidth = 130

func position(v viewport.Model) string {
	if v.AtTop() && v.AtBottom() {
		return ""
	}
	if v.AtBottom() {
		return "end"
	}
	return "more ↓"
}

func scroll(v *viewport.Model, msg tea.KeyPressMsg) {
	switch {
	case key.Matches(msg, keys.first):
		v.GotoTop()
	case key.Matches(msg, keys.last):
		v.GotoBottom()
	default:
		*v, _ = v.Update(msg)
	}
}

func (s *pageScreen) press(m *model, msg tea.KeyPressMsg) tea.Cmd {
	switch {
	case key.Matches(msg, keys.copy):
		return m.copy(nth(s.page.commands, 0))
	case key.Matches(msg, keys.number):
		return m.copy(nth(s.page.commands, numberOf(msg.String())))
	case key.Matches(msg, keys.log):
		return m.openLog(s.page.evidence)
	}
	scroll(&s.viewport, msg)
	return nil
}

func nth(list []string, i int) string {
	if i < len(list) {
		return list[i]
	}
	return ""
}

func (s *pageScreen) hints(m *model) []key.Binding {
	hints := []key.Binding{keys.back}
	if position(s.viewport) != "" {
		hints = append(hints, bind("↑↓", "scroll"))
	}
	switch {
	case len(s.page.commands) > 1:
		hints = append(hints, bind(fmt.Sprint("1-", min(9, len(s.page.commands))), "copy a command"))
	case len(s.page.commands) == 1:
		hints = append(hints, relabel(keys.copy, "copy"))
	}
	if hints = append(hints, explainHint(s.page.topic)...); s.page.lessons {
		hints = append(hints, relabel(keys.lesson, "lesson"))
	}
	if !s.isHelp {
		hints = append(append(hints, m.logHint()...), relabel(keys.save, "save"))
	}
	return hints
}

// stepPage explains one step: its result, what it checks, why that matters, the evidence and the command.
func stepPage(step verdict.Step, width int) page {
	l := statusLooks[step.Status]
	p := page{title: step.ID + " " + step.Title, evidence: step.Evidence}
	p.add(field(l.style.Render(l.mark+" "+l.word)+"  ", step.Detail, strong, width, 0)...)
	if outcome := report.Outcome(step); outcome != "" {
		p.add(field("→ ", outcome, plain, width, 0)...)
	}
	p.section("What it checks")
	p.add(wrap(step.Checks, width)...)
	p.section("Why that matters")
	p.add(wrap(step.Why, width)...)
	p.section("See it yourself")
	p.add(field(quiet.Render("$ "), step.Command, command, width, 0)...)
	if p.commands = []string{step.Command}; len(step.Evidence) > 0 {
		p.section("Evidence")
		p.add(evidenceLines(step.Evidence, width)...)
	}
	return p
}

// openedStepPage adds what the keys lead to. The walk's own panel does without, so that no first frame waits for the lessons.
func (m *model) openedStepPage(step verdict.Step, width int) page {
	p, lessons := stepPage(step, width), lessonsOfStep(m.result.Tree, step.ID)
	if p.topic, p.lessons = m.stepTopic(step), len(lessons) > 0; p.lessons {
		p.section("Learn more (L)")
	}
	for _, lesson := range lessons {
		p.add(wrap(lesson.Title, width)...)
	}
	return p
}
