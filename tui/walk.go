package tui

import (
	"fmt"
	"slices"
	"strings"

	"charm.land/bubbles/v2/key"
	tea "charm.land/bubbletea/v2"

	"unstick/diagnose/report"
	"unstick/diagnose/verdict"
	"unstick/playbooks"
	"unstick/probes/facts"
)

const (
	// wideWidth leaves room for the selected step beside the list.
	wideWidth  = 120
	titleWidth = 30
)

// walkScreen is the verdict above the path through the tree.
type walkScreen struct {
	chosen string // the step that the user moved to; until then the selection follows the evidence
}

// cursor gives the index of the selected step.
func (s *walkScreen) cursor(result verdict.Result) int {
	steps, leading := result.Steps, report.Leading(result)
	for _, wanted := range []func(verdict.Step) bool{
		func(step verdict.Step) bool { return step.ID == s.chosen },
		func(step verdict.Step) bool {
			return step.Status == verdict.Fail && leading != nil && slices.Contains(step.Found, leading.ID)
		},
		func(step verdict.Step) bool { return step.Status == verdict.Fail },
		func(step verdict.Step) bool { return step.Question != nil },
		func(step verdict.Step) bool { return step.Found != nil },
	} {
		if i := slices.IndexFunc(steps, wanted); i >= 0 {
			return i
		}
	}
	return 0
}

// question gives the one on offer: that of the step that the user moved to, or else the first that is still open.
func (s *walkScreen) question(result verdict.Result) *verdict.Step {
	for _, wanted := range []func(verdict.Step) bool{
		func(step verdict.Step) bool { return step.ID == s.chosen },
		func(step verdict.Step) bool { return step.Question.Given == "" },
		func(verdict.Step) bool { return true },
	} {
		if i := slices.IndexFunc(result.Steps, func(step verdict.Step) bool { return step.Question != nil && wanted(step) }); i >= 0 && !result.Provisional {
			return &result.Steps[i]
		}
	}
	return nil
}

func (s *walkScreen) press(m *model, msg tea.KeyPressMsg) tea.Cmd {
	steps := m.result.Steps
	switch {
	case key.Matches(msg, keys.verdict):
		m.open(verdictPage())
	case key.Matches(msg, keys.copy) && m.result.Next != nil:
		return m.copy(m.result.Next.Command)
	case len(steps) > 0:
		return s.pressOnStep(m, msg, s.cursor(m.result))
	}
	return nil
}

func (s *walkScreen) pressOnStep(m *model, msg tea.KeyPressMsg, at int) tea.Cmd {
	steps := m.result.Steps
	switch {
	case key.Matches(msg, keys.up, keys.down, keys.first, keys.last, keys.pageUp, keys.pageDown):
		s.chosen = steps[moved(at, len(steps), msg)].ID
	case key.Matches(msg, keys.enter):
		m.open(newPage(func(m *model, width int) page {
			return m.openedStepPage(m.result.Steps[min(at, len(m.result.Steps)-1)], width)
		}))
	case key.Matches(msg, keys.copy):
		return m.copy(steps[at].Command)
	case key.Matches(msg, keys.log):
		return m.openLog(slices.Concat(steps[at].Evidence, report.Clues(m.result)))
	case key.Matches(msg, keys.number):
		if asked, i := s.question(m.result), numberOf(msg.String()); asked != nil && i < len(asked.Question.Answers) {
			m.known = m.known.Merge(facts.Snapshot{Answers: map[string]string{asked.Question.ID: asked.Question.Answers[i].ID}})
			m.walk()
		}
	}
	return nil
}

func (s *walkScreen) hints(m *model) []key.Binding {
	hints := []key.Binding{relabel(keys.enter, "step"), relabel(keys.verdict, "verdict")}
	if m.known.Whole() {
		hints = append(hints, relabel(keys.nodes, "nodes"))
	}
	hints = append(hints, explainHint(s.topic(m))...)
	if m.result.RankMap != nil {
		hints = append(hints, relabel(keys.ranks, "ranks"))
	}
	hints = append(hints, m.timelineHint()...)
	if m.result.Tree == playbooks.Slow && len(m.result.Rates)+len(m.result.Benchmarks) > 0 {
		hints = append(hints, relabel(keys.rates, "rates"))
	}
	if _, can := m.Source.(Aimer); can && len(m.result.Chain) > 0 {
		hints = append(hints, relabel(keys.directory, "directory"))
	}
	if m.Demos != nil {
		hints = append(hints, relabel(keys.choose, "incidents"))
	} else if len(m.result.Jobs) > 0 {
		hints = append(hints, relabel(keys.choose, "jobs"))
	}
	return append(append(hints, m.logHint()...), relabel(keys.save, "save"), relabel(keys.copy, "copy"),
		relabel(keys.probe, "probe"), relabel(keys.guided, "guided"), relabel(keys.symptom, "symptom"))
}

func (s *walkScreen) view(m *model, width, height int) []string {
	opening := meanwhileLines(m.result, width)
	if height < 18 {
		opening = nil
	}
	box := slices.Concat(opening, m.verdictBox(width, max(5, height*11/22)), m.nodesLine(width), chainLine(m.result.Chain, width))
	below := slices.Concat(questionLines(s.question(m.result), width), unseenLines(m.result, width))
	room := height - len(box) - len(below)
	above, rates := gauges(m.result, width, room)
	box, room = append(box, above...), room-len(above)
	if len(m.result.Steps) == 0 || room < 1 {
		return box
	}
	at := s.cursor(m.result)
	if width < wideWidth || room < 8 {
		return slices.Concat(box, fit(m.stepRows(at, width, room, false), room), below)
	}
	listWidth := width / 2
	list := frame(fit(m.stepRows(at, listWidth-4, room-2, true), room-2), strong.Render(m.Book.Tree(m.result.Tree).Title), "", quiet, listWidth)
	p, more := stepPage(m.result.Steps[at], width-listWidth-4), ""
	if len(rates) > 0 {
		rates = frame(rates, strong.Render("Rates"), "", quiet, width-listWidth)
	}
	if len(p.lines) > room-2-len(rates) {
		more = "enter for more"
	}
	for i, line := range append(rates, frame(fit(p.lines, room-2-len(rates)), strong.Render(p.title), more, quiet, width-listWidth)...) {
		list[i] += line
	}
	return slices.Concat(box, list, below)
}

// stepRows draws the path. Where every step does not fit, a run of skipped ones folds into a row, and the list scrolls.
func (m *model) stepRows(at, width, height int, beside bool) []string {
	steps := m.result.Steps
	roomy := beside && height >= 2*len(steps)
	var rows []string
	cursorRow := 0
	for _, group := range report.Path(steps) {
		holdsCursor := slices.ContainsFunc(group, func(step verdict.Step) bool { return step.ID == steps[at].ID })
		if len(group) > 1 && len(steps) > height && !holdsCursor {
			rows = append(rows, quiet.Render(fmt.Sprintf("  ┊ %-*s %s", titleWidth+4, report.Numbers(group), group[0].Detail)))
			continue
		}
		for _, step := range group {
			if step.ID == steps[at].ID {
				cursorRow = len(rows)
			}
			rows = append(rows, m.stepRow(step, step.ID == steps[at].ID, roomy, width)...)
		}
	}
	first := window(cursorRow, len(rows), height)
	return markScrolled(rows[first:min(len(rows), first+height)], first > 0, first+height < len(rows), width)
}

func (m *model) stepRow(step verdict.Step, current, roomy bool, width int) []string {
	l, pointer, titleStyle, detailStyle := statusLooks[step.Status], " ", plain, quiet
	switch step.Status {
	case verdict.Pending:
		l.mark = m.spinner.View()
	case verdict.Skipped:
		titleStyle = quiet
	case verdict.Fail:
		titleStyle, detailStyle = strong, bad
	case verdict.Suspect:
		detailStyle = doubtful
	}
	if current {
		pointer, titleStyle = "▸", selected
	}
	row := pointer + " " + l.style.Render(l.mark) + " " + titleStyle.Render(pad(step.ID+" "+step.Title, titleWidth+4)) + " "
	if !roomy {
		return []string{row + detailStyle.Render(step.Detail)}
	}
	outcome := ""
	if len(step.RuledOut) > 0 {
		outcome = quiet.Render("rules out " + strings.Join(step.RuledOut, ", "))
	}
	rail := "│"
	if step.Status == verdict.Skipped {
		rail = l.mark
	}
	return []string{row + outcome, "  " + quiet.Render(rail) + "     " + detailStyle.Render(clip(step.Detail, width-8))}
}

func questionLines(asked *verdict.Step, width int) []string {
	if asked == nil {
		return nil
	}
	var answers []string
	for i, answer := range asked.Question.Answers {
		label := answer.Label
		if answer.ID == asked.Question.Given {
			label = selected.Render("[" + label + "]")
		}
		answers = append(answers, heading.Render(fmt.Sprint(i+1))+" "+label)
	}
	return append(field(" ", asked.Question.Text, heading, width, 1), "   "+strings.Join(answers, "   "))
}

// unseenLines is the one line that stands for everything that could not be read.
func unseenLines(result verdict.Result, width int) []string {
	switch unseen := result.Unseen; {
	case unseen != nil && unseen.Command != "":
		return []string{spread(" "+doubtful.Render(unseen.Text), quiet.Render("$ ")+command.Render(clip(unseen.Command, width*2/3)), width-1)}
	case unseen != nil:
		return []string{" " + doubtful.Render(unseen.Text)}
	case len(result.Unread) > 0:
		return []string{" " + doubtful.Render("Not read in full: "+result.Unread[0])}
	}
	return nil
}
