package tui

import (
	"fmt"
	"slices"

	"charm.land/bubbles/v2/key"
	tea "charm.land/bubbletea/v2"

	"unstick/diagnose/drill"
	"unstick/diagnose/explain"
	"unstick/diagnose/verdict"
)

// answerScreen asks for the causes, or for the fixes. It always takes several, so that a double fault does not show.
type answerScreen struct {
	*practice
	title   string
	options []drill.Option
	withIDs bool
	ticked  []int
	cursor  int
	accept  func(m *model, picked []int) tea.Cmd
}

func (p *practice) causeQuestion() *answerScreen {
	fix := &answerScreen{practice: p, title: "And what is the fix?", options: p.Fixes, accept: func(m *model, picked []int) tea.Cmd {
		p.Chosen = picked
		return p.debrief(m)
	}}
	return &answerScreen{practice: p, title: "What is the cause?", options: p.Suspects, withIDs: true, accept: func(m *model, picked []int) tea.Cmd {
		p.Named = picked
		return opening(fix)(m)
	}}
}

func (*answerScreen) claims(msg tea.KeyPressMsg) bool {
	return key.Matches(msg, keys.explain, keys.lesson)
}

func (s *answerScreen) press(m *model, msg tea.KeyPressMsg) tea.Cmd {
	switch {
	case key.Matches(msg, keys.number) && numberOf(msg.String()) < len(s.options):
		s.cursor = numberOf(msg.String())
		s.tick()
	case key.Matches(msg, drillKeys.tick):
		s.tick()
	case key.Matches(msg, keys.enter) && len(s.ticked) == 0:
		s.tick() // and a second enter confirms it, so that one too many answers nothing
	case key.Matches(msg, keys.enter):
		return s.accept(m, slices.Sorted(slices.Values(s.ticked)))
	case key.Matches(msg, keys.explain) && s.options[s.cursor].Cause != "" && s.withIDs:
		answer, _ := explain.Text(m.Book, s.options[s.cursor].Cause) // an id is never too long
		m.explainIn(func(*model) (verdict.Explanation, []verdict.Evidence) { return answer, nil })
	default:
		s.cursor = moved(s.cursor, len(s.options), msg)
	}
	return nil
}

// tick keeps the last option, which says that nothing is wrong, apart from all others.
func (s *answerScreen) tick() {
	nothing, was := len(s.options)-1, slices.Contains(s.ticked, s.cursor)
	s.ticked = slices.DeleteFunc(s.ticked, func(i int) bool { return i == s.cursor || i == nothing || s.cursor == nothing })
	if !was {
		s.ticked = append(s.ticked, s.cursor)
	}
}

func (s *answerScreen) view(_ *model, width, height int) []string {
	var rows []string
	at := 0
	for i, option := range s.options {
		pointer, box, style, text := " ", " ", plain, oneLine(option.Text)
		if slices.Contains(s.ticked, i) {
			box = "x"
		}
		if i == s.cursor {
			at, pointer, style = len(rows)+1, "▸", selected
		}
		if s.withIDs && option.Cause != "" {
			text += " (" + option.Cause + ")"
		}
		rows = append(append(rows, ""), field(fmt.Sprintf("%s %d [%s] ", pointer, i+1, box), text, style, min(width-6, readableWidth), 0)...)
	}
	return listAbove(rows, at, s.title, "", field(" ", "Tick each one that holds, then press enter.", quiet, width, 1), width, height)
}

func (s *answerScreen) hints(*model) []key.Binding {
	hints := []key.Binding{bind(fmt.Sprintf("1-%d space", min(9, len(s.options))), "tick"), relabel(keys.enter, "confirm"), keys.back}
	if s.withIDs {
		hints = append(hints, relabel(keys.explain, "explain a cause"))
	}
	return hints
}
