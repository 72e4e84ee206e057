package tui

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"unstick/diagnose/report"
	"unstick/diagnose/verdict"
)

// card is what the guided walk has to say at one time, in words alone.
type card struct {
	label, title, aside string
	rows                []row
	aliased             bool // whether aliases were in use when it was written
	undoable            bool
}

type row struct {
	label, text string
	kind        rowKind
	spare       bool // it may be cut or left out where room is short; the last go first
}

type rowKind int

const (
	prose    rowKind = iota
	loud             // what the eye should find first
	literal          // a command, which is never cut
	quoted           // evidence
	dictated         // a command that stands alone
	reply            // a numbered answer
	spelling         // a command in words
)

// awaiting is false while a paste is read. That takes a moment, so a card for it would only flash.
func (m *model) awaiting() bool { return m.probing && !m.dictating() }

func (g *guide) card(m *model) card {
	switch here := g.here(m); {
	case m.awaiting():
		return card{label: "CHECKING", title: "Please wait", rows: []row{{text: "The results come together, in a few seconds. A large log takes longer."}}}
	case g.news != nil:
		return *g.news
	case here.number == theVerdict:
		return verdictCard(m)
	case here.prompt != nil:
		return g.marked(promptCard(m, here))
	default:
		return g.marked(stepCard(m, here))
	}
}

func (g *guide) marked(c card) card {
	if g.fix != nil {
		c.aside = "ASK AGAIN, after the fix"
	}
	return c
}

func sentence(text string) string {
	if text == "" || strings.ContainsAny(text[len(text)-1:], ".?!") {
		return text
	}
	return text + "."
}

func stepCard(m *model, here stop) card {
	step, steps := here.step, m.result.Steps
	place := slices.IndexFunc(steps, func(s verdict.Step) bool { return s.ID == step.ID })
	c := card{label: "STEP " + step.ID, title: step.Title, aside: fmt.Sprintf("%d of %d", place+1, len(steps))}
	c.rows = []row{{label: "We check", text: step.Checks}, {label: "Why", text: step.Why}}
	if !here.unanswered() {
		c.rows = append(c.rows, row{label: "Result", text: strings.ToUpper(statusWords[step.Status]) + ". " + sentence(step.Detail), kind: loud})
	}
	if len(step.Found) > 0 {
		c.rows = append(c.rows, row{label: "Points to", text: m.titles(step.Found), spare: true})
	}
	c.rows = append(c.rows, questionRows(here.question)...)
	byHand := []row{{label: "By hand", text: step.Command, kind: literal, spare: true}}
	if step.Command == "" || step.Status == verdict.Skipped {
		byHand = nil
	}
	proof := evidenceRows(step.Evidence)
	first := min(2, len(proof))
	c.rows = slices.Concat(c.rows, proof[:first], byHand)
	if len(step.RuledOut) > 0 {
		c.rows = append(c.rows, row{label: "Rules out", text: m.titles(step.RuledOut), spare: true})
	}
	return c
}

func (m *model) titles(causes []string) string {
	titles := make([]string, len(causes))
	for i, id := range causes {
		titles[i] = sentence(m.Book.Cause(id).Title)
	}
	return strings.Join(titles, " ")
}

func evidenceRows(evidence []verdict.Evidence) (rows []row) {
	label := "Evidence"
	for _, item := range evidence {
		rows, label = append(rows, row{label: label, text: brief(item), kind: quoted, spare: true}), ""
	}
	return rows
}

func questionRows(question *verdict.Question) []row {
	if question == nil {
		return nil
	}
	rows := []row{{label: "Question", text: question.Text, kind: loud}}
	for i, answer := range question.Answers {
		if answer.ID == question.Given {
			answer.Label += " (YOUR ANSWER)"
		}
		rows = append(rows, row{label: fmt.Sprint(i + 1), text: answer.Label, kind: reply})
	}
	return rows
}

func (m *model) remaining() string {
	if n := len(m.result.Dictation.Remaining); n != 1 {
		return fmt.Sprint(n, " causes remain")
	}
	return "1 cause remains"
}

func promptCard(m *model, here stop) card {
	c := card{label: "STEP " + here.number, title: here.step.Title, aside: m.remaining()}
	if command := here.prompt.Command; command != "" {
		c.rows = []row{{label: "Run", text: command, kind: dictated}, {label: "Say", text: spelled(command), kind: spelling, spare: true}}
	}
	if here.prompt.Look != "" {
		c.rows = append(c.rows, row{label: "Look for", text: here.prompt.Look})
	}
	c.rows = append(append(c.rows, questionRows(here.question)...), row{label: "Why", text: here.step.Why, spare: true})
	return c
}

func where(cause verdict.Cause) string {
	return cmp.Or(cause.Where(), "not narrowed to a node or rank")
}

func verdictCard(m *model) card {
	result := m.result
	c := card{label: "VERDICT", title: report.Headline(result), rows: []row{{label: "Finding", text: sentence(result.Title), kind: loud}}}
	add := func(r row) {
		if r.text != "" {
			c.rows = append(c.rows, r)
		}
	}
	add(row{text: result.Summary})
	cause := report.Leading(result)
	if cause != nil {
		if c.aside = cause.ID; cause.OnAnswers {
			c.title += ", on answers alone"
		}
		add(row{label: "Where", text: cause.Where()})
		add(row{label: "Who acts", text: whoActs(*cause)})
	} else if m.dictating() {
		c.aside = m.remaining()
	}
	if result.Next != nil {
		add(row{label: "Next", text: result.Next.Text, kind: loud})
		add(row{label: "Command", text: result.Next.Command, kind: literal})
	}
	if cause == nil {
		var open []string
		for _, possible := range result.Causes {
			open = append(open, possible.ID)
		}
		add(row{label: "Possible", text: m.titles(open), spare: true})
	}
	c.rows = append(c.rows, m.nodeRows()...)
	proof := evidenceRows(report.Clues(result))
	c.rows = append(c.rows, proof[:min(2, len(proof))]...)
	if cause != nil && cause.Cost != nil {
		add(row{label: "Cost", text: cause.Cost.Text, spare: true})
	}
	if len(result.Meanwhile) > 0 {
		add(row{label: "Meanwhile", text: strings.TrimSpace(result.Meanwhile[0].Text + " " + result.Meanwhile[0].Command), spare: true})
	}
	if result.Unseen != nil {
		add(row{label: "Not seen", text: strings.TrimSpace(strings.TrimPrefix(result.Unseen.Text, "Not seen: ") + " " + result.Unseen.Command), spare: true})
	}
	if len(result.Unread) > 0 {
		add(row{label: "Not read", text: result.Unread[0], spare: true})
	}
	return c
}

// standing keeps the verdict in sight during the walk, with the step to go to for it.
func (g *guide) standing(m *model) string {
	if m.awaiting() || g.news != nil || g.here(m).number == theVerdict || m.dictating() && len(m.result.Causes) == 0 {
		return ""
	}
	text := strings.ToUpper(string(m.result.Verdict))
	if cause := report.Leading(m.result); cause != nil && m.finder(cause.ID).ID != "" {
		text += " at step " + m.finder(cause.ID).ID
	}
	return text + ": " + sentence(m.result.Title)
}

// outline has a row for each stop.
func (g *guide) outline(m *model) (rows []row) {
	for _, s := range m.stops() {
		rows = append(rows, row{label: s.number, text: s.step.Title + " " + g.state(s)})
	}
	return rows
}
