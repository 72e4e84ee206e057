package tui

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"charm.land/bubbles/v2/key"
	tea "charm.land/bubbletea/v2"

	"unstick/diagnose/drill"
	"unstick/playbooks"
)

// allLessons parses them when they are first wanted. They are embedded, and a test shows that they parse.
var allLessons = sync.OnceValue(func() []playbooks.Lesson {
	lessons, _ := playbooks.Lessons()
	return lessons
})

// lessonsOfStep lists the lessons that a step of a tree uses.
func lessonsOfStep(tree, stepID string) []playbooks.Lesson {
	return slices.DeleteFunc(slices.Clone(allLessons()), func(l playbooks.Lesson) bool { return !slices.Contains(l.Steps, tree+" "+stepID) })
}

// stepForLesson finds the step of the top screen, or of the one that it was opened from.
func (m *model) stepForLesson() (tree, id string) {
	for _, s := range slices.Backward(m.screens) {
		switch s := s.(type) {
		case *guidedScreen:
			return m.result.Tree, m.guide.here(m).step.ID
		case *walkScreen:
			if len(m.result.Steps) > 0 {
				return m.result.Tree, m.result.Steps[s.cursor(m.result)].ID
			}
		}
	}
	return "", ""
}

// openLessonOfStep opens the lesson of the step at hand, or a menu if it has several.
func (m *model) openLessonOfStep() tea.Cmd {
	switch m.top().(type) {
	case *treeStepScreen, *lessonMenu:
		return nil
	}
	tree, id := m.stepForLesson()
	switch lessons := lessonsOfStep(tree, id); {
	case id == "":
		m.notice = "There is no step here. `unstick learn` lists every lesson."
	case len(lessons) == 0:
		m.notice = "Step " + id + " has no lesson. `unstick learn` lists them all."
	case len(lessons) == 1:
		m.openLesson(lessons[0])
	default:
		menu := &lessonMenu{menuScreen{title: "Step " + id + " has several lessons. Which one?"}}
		for _, l := range lessons {
			menu.items = append(menu.items, menuItem{name: l.Title, detail: quiet.Render("unstick learn " + l.ID), choose: func(m *model) tea.Cmd {
				m.openLesson(l)
				return nil
			}})
		}
		m.open(menu)
	}
	return nil
}

type lessonMenu struct{ menuScreen }

func (*lessonMenu) subject() string { return "Lessons" }

func (*lessonMenu) hints(*model) []key.Binding {
	return []key.Binding{bind("↑↓", "move"), relabel(keys.enter, "choose"), keys.back}
}

// linksLeaf ends a lesson with where to go from it.
type linksLeaf struct {
	links  []lessonLink
	cursor int
}

type lessonLink struct {
	section, text string
	follow        func(*model) tea.Cmd
}

func (m *model) newLinksLeaf(l playbooks.Lesson) *linksLeaf {
	var links []lessonLink
	path := m.course().Path
	next := m.course().place(drill.Stop{Lesson: &l}.Key()) + 1
	if _, onThePath := m.top().(*learnScreen); onThePath && next < len(path) {
		links = append(links, lessonLink{"Next on the path", "The " + path[next].Kind() + ": " + oneLine(path[next].Title()), func(m *model) tea.Cmd {
			m.close()
			return m.openStop(path[next])
		}})
	}
	for _, stop := range path {
		if stop.Drill != nil && slices.Contains(stop.Drill.Lessons, l.ID) {
			links = append(links, lessonLink{"Drills that practise it", oneLine(stop.Title()), func(m *model) tea.Cmd { return m.openDrill(stop.Name()) }})
		}
	}
	for _, tree := range m.Book.Trees {
		for _, step := range tree.Steps {
			if slices.Contains(l.Steps, tree.Symptom+" "+step.ID) {
				links = append(links, lessonLink{"Steps that use it", fmt.Sprintf("%-14s %s %s", tree.Symptom, step.ID, step.Title), func(m *model) tea.Cmd {
					m.open(&treeStepScreen{newPage(func(_ *model, width int) page { return treeStepPage(step, width) }), tree.Title})
					return nil
				}})
			}
		}
	}
	return &linksLeaf{links: links}
}

// treeStepScreen is a step as its tree has it, with no job to judge and so no log to show.
type treeStepScreen struct {
	*pageScreen
	tree string
}

func (s *treeStepScreen) subject() string { return s.tree }

func (*treeStepScreen) hints(*model) []key.Binding {
	return []key.Binding{keys.back, relabel(keys.copy, "copy the command")}
}

func treeStepPage(step playbooks.Step, width int) page {
	p := page{title: step.ID + " " + step.Title, commands: []string{playbooks.FillFirst(step.Commands, nil, nil)}}
	p.add(heading.Render("What it checks"))
	p.add(wrap(strings.TrimSpace(step.Checks), width)...)
	p.section("Why that matters")
	p.add(wrap(strings.TrimSpace(step.Why), width)...)
	p.section("See it yourself")
	p.add(field(quiet.Render("$ "), p.commands[0], command, width, 0)...)
	return p
}

func (l *linksLeaf) press(m *model, msg tea.KeyPressMsg) (tea.Cmd, bool) {
	if key.Matches(msg, lessonKeys.reply) && len(l.links) > 0 {
		return l.links[l.cursor].follow(m), true
	}
	before := l.cursor
	l.cursor = moved(l.cursor, len(l.links), msg)
	return nil, l.cursor != before
}

func (l *linksLeaf) draw(width, height int) (lines []string, corner string) {
	rows, cursorRow := wrap("That is the lesson. In a diagnosis, L opens it from any of these steps.", width), 0
	for i, link := range l.links {
		if i == 0 || link.section != l.links[i-1].section {
			rows = append(rows, "", heading.Render(link.section))
		}
		row := "  " + link.text
		if i == l.cursor {
			row, cursorRow = "▸ "+selected.Render(link.text), len(rows)
		}
		rows = append(rows, row)
	}
	first := window(cursorRow, len(rows), height)
	return markScrolled(rows[first:min(len(rows), first+height)], first > 0, first+height < len(rows), width), "the end"
}

func (*linksLeaf) hints() []key.Binding {
	return []key.Binding{bind("↑↓", "move"), bind("enter", "open")}
}
