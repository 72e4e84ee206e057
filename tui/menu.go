package tui

import (
	"fmt"
	"slices"

	"charm.land/bubbles/v2/key"
	tea "charm.land/bubbletea/v2"

	"unstick/playbooks"
)

// menuScreen offers a choice.
type menuScreen struct {
	title   string
	verdict bool // whether the verdict stays above it
	items   []menuItem
	cursor  int
}

type menuItem struct {
	name, detail string
	choose       func(*model) tea.Cmd
}

func symptomMenu(m *model) *menuScreen {
	state := func(symptom string) func(*model) tea.Cmd {
		return func(m *model) tea.Cmd {
			m.Symptom = symptom
			m.guide.rewind()
			m.walkThen(m.askIfNeeded)
			return nil
		}
	}
	menu := &menuScreen{title: "What is the symptom?", verdict: !m.snapshot.Dictated}
	for _, tree := range m.Book.Trees {
		if tree.Symptom == playbooks.NodeCheck {
			continue
		}
		if tree.Symptom == m.Symptom {
			menu.cursor = len(menu.items)
		}
		menu.items = append(menu.items, menuItem{tree.Title, tree.Signs, state(tree.Symptom)})
	}
	if !m.snapshot.Dictated {
		menu.items = append(menu.items, menuItem{"I don't know", "Let the facts decide.", state("")})
	}
	return menu
}

func jobMenu(m *model) *menuScreen {
	menu := &menuScreen{title: "This node runs several jobs. Which one?"}
	for _, job := range m.result.Jobs {
		menu.items = append(menu.items, menuItem{fmt.Sprint("Process ", job.PID), job.Summary, func(m *model) tea.Cmd {
			m.PID = job.PID
			return m.restart()
		}})
	}
	return menu
}

func demoMenu(m *model) *menuScreen {
	menu := &menuScreen{title: "Recorded incidents", cursor: m.Demo}
	for i, demo := range m.Demos {
		menu.items = append(menu.items, menuItem{demo.Name, demo.Story, func(m *model) tea.Cmd {
			m.Demo, m.Source, m.Symptom = i, demo.Source, demo.Symptom
			return m.restart()
		}})
	}
	return menu
}

func (s *menuScreen) press(m *model, msg tea.KeyPressMsg) tea.Cmd {
	switch {
	case key.Matches(msg, keys.number) && numberOf(msg.String()) < len(s.items):
		s.cursor = numberOf(msg.String())
		fallthrough
	case key.Matches(msg, keys.enter):
		m.close()
		return s.items[s.cursor].choose(m)
	}
	s.cursor = moved(s.cursor, len(s.items), msg)
	return nil
}

func (s *menuScreen) view(m *model, width, height int) []string {
	var above []string
	if s.verdict && height >= 20 {
		above = slices.Concat(m.verdictBox(width, min(height/2, max(5, height-2*len(s.items)-3))), unseenLines(m.result, width))
	}
	rowsPerItem := 3
	if height-len(above) < 3*len(s.items)+3 {
		rowsPerItem = 2
	}
	rows := []string{""}
	for i, item := range s.items {
		pointer, style := "  ", strong
		if i == s.cursor {
			pointer, style = "▸ ", selected
		}
		rows = append(rows, fmt.Sprintf("%s%d %s", pointer, i+1, style.Render(" "+item.name+" ")), "     "+item.detail, "")
		rows = rows[:len(rows)-3+rowsPerItem]
	}
	room := height - len(above) - 2
	if len(rows) > room {
		rows = rows[1:]
	}
	first := window(s.cursor*rowsPerItem+1, len(rows), room)
	return append(above, frame(markScrolled(fit(rows[first:], room), first > 0, first+room < len(rows), width-4), strong.Render(s.title), "", quiet, width)...)
}

func (*menuScreen) hints(m *model) []key.Binding {
	if m.needsSymptom() {
		return []key.Binding{bind("↑↓", "move"), relabel(keys.enter, "choose"), bind("1-5", "choose at once")}
	}
	return []key.Binding{bind("↑↓", "move"), relabel(keys.enter, "choose"), keys.back, relabel(keys.probe, "probe")}
}
