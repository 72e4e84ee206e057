package tui

import (
	"fmt"
	"reflect"
	"slices"

	"charm.land/bubbles/v2/key"
	tea "charm.land/bubbletea/v2"

	"unstick/diagnose/explain"
	"unstick/diagnose/report"
	"unstick/diagnose/verdict"
)

// topic is what there is to explain on a screen. It is taken from what is shown, so aliases hold.
type topic struct {
	evidence []verdict.Evidence
	causes   []verdict.Cause
}

func (t topic) empty() bool { return len(t.evidence)+len(t.causes) == 0 }

// explainable is a screen with evidence at hand.
type explainable interface {
	topic(m *model) topic
}

func (m *model) stepTopic(step verdict.Step) topic {
	causes := slices.DeleteFunc(slices.Concat(m.result.Causes, m.result.Notes), func(c verdict.Cause) bool { return !slices.Contains(step.Found, c.ID) })
	return topic{step.Evidence, causes}
}

func (m *model) verdictTopic() topic {
	t := topic{report.Clues(m.result), m.result.Causes}
	if report.Leading(m.result) != nil {
		t.causes = t.causes[:1]
	}
	return t
}

func (s *walkScreen) topic(m *model) topic {
	if len(m.result.Steps) == 0 {
		return topic{}
	}
	return m.stepTopic(m.result.Steps[s.cursor(m.result)])
}

func (*guidedScreen) topic(m *model) topic {
	if here := m.guide.here(m); here.number != theVerdict {
		return m.stepTopic(here.step)
	}
	return m.verdictTopic()
}

func (s *pageScreen) topic(m *model) topic { return s.write(m, readableWidth).topic }

func (*rankScreen) topic(m *model) topic { return m.verdictTopic() }

func (s *timelineScreen) topic(m *model) topic {
	if s.at >= len(m.result.Timeline) {
		return topic{}
	}
	return topic{evidence: []verdict.Evidence{m.result.Timeline[s.at].Evidence}}
}

func (s *logScreen) topic(*model) topic {
	if row := s.current(); row.Text != "" {
		return topic{evidence: []verdict.Evidence{{Text: s.shown(row.Text), File: row.File, Line: row.Line}}}
	}
	return topic{}
}

// explainHint offers the key only if it leads somewhere.
func explainHint(t topic) []key.Binding {
	if t.empty() {
		return nil
	}
	return []key.Binding{relabel(keys.explain, "explain")}
}

const nothingToExplain = "There is no evidence here to explain."

// explain opens an explanation of the evidence or the log line at hand.
func (m *model) explain() tea.Cmd {
	switch s := m.top().(type) {
	case *explanationScreen:
		m.close()
	case explainable:
		m.openExplanation(s.topic)
	default:
		m.notice = nothingToExplain
	}
	return nil
}

// explanationScreen is a page, and a type of its own so that the key that opened it can close it.
type explanationScreen struct{ *pageScreen }

// openExplanation asks for the topic anew with each frame, as aliases come and go, and works only when it has changed.
func (m *model) openExplanation(about func(*model) topic) {
	last := about(m)
	answer := explain.Findings(m.shownBook(), last.evidence, last.causes)
	if len(report.Sections(answer)) == 0 {
		if m.notice = nothingToExplain; !last.empty() {
			m.notice = "This is a reading, with no message or code to explain."
		}
		return
	}
	m.explainIn(func(m *model) (verdict.Explanation, []verdict.Evidence) {
		if now := about(m); !reflect.DeepEqual(now, last) {
			last, answer = now, explain.Findings(m.shownBook(), now.evidence, now.causes)
		}
		return answer, last.evidence
	})
}

func (m *model) explainIn(current func(*model) (verdict.Explanation, []verdict.Evidence)) {
	m.open(&explanationScreen{newPage(func(m *model, width int) page {
		answer, evidence := current(m)
		p := explanationPage(answer, width)
		p.evidence = evidence
		return p
	})})
}

func explanationPage(answer verdict.Explanation, width int) page {
	p := page{title: "What it means"}
	sections := report.Sections(answer)
	if len(sections) == 0 {
		p.add(nothingToExplain)
	}
	for i, section := range sections {
		if i > 0 {
			p.add("")
		}
		p.add(field("", section.Title, heading, width, 0)...)
		for _, line := range section.Quote {
			p.add(field(quiet.Render("> "), line, quiet, width, 4)...)
		}
		indent := 0
		for _, row := range section.Rows {
			style := plain
			if row.Label == report.RoleLabel {
				style = strong
			}
			if row.Label != "" {
				indent = report.LabelWidth
			}
			p.add(field(strong.Render(fmt.Sprintf("%-*s", indent, row.Label)), row.Text, style, width, 0)...)
			p.command(row.Command, indent, width)
		}
	}
	return p
}

// explainPlainly says the same line by line: of the text, or with none of the stop at hand.
func (p *plainWalk) explainPlainly(text string) {
	at := (&guidedScreen{}).topic(p.model)
	answer := explain.Findings(p.shownBook(), at.evidence, at.causes)
	if text != "" {
		answer, _ = explain.Text(p.shownBook(), p.aliased(text)) // one line is never too long
	}
	sections := report.Sections(answer)
	if len(sections) == 0 {
		p.notice = nothingToExplain
	}
	for _, section := range sections {
		p.write("\n")
		p.say("EXPLAIN: ", section.Title)
		for _, line := range section.Quote {
			p.sayRows([]row{{label: "Line", text: line, kind: literal}})
		}
		for _, r := range section.Rows {
			if p.sayRows([]row{{label: r.Label, text: r.Text}}); r.Command != "" {
				p.sayRows([]row{{label: "Command", text: r.Command, kind: literal}})
			}
		}
	}
}
