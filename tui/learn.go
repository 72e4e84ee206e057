package tui

import (
	"fmt"
	"slices"
	"strings"

	"charm.land/bubbles/v2/key"
	tea "charm.land/bubbletea/v2"

	"unstick/diagnose/drill"
	"unstick/playbooks"
	"unstick/probes/facts"
)

// Course is what there is to learn, and how far the learner has come.
type Course struct {
	Path     []drill.Stop
	Start    *drill.Stop // to open at once
	Progress drill.Progress
	Save     func(drill.Progress) error // nil if progress is not kept. It may block
	Notice   string                     // for the first screen
}

// course gives the built-in one to a walk that reaches a drill through a lesson.
func (m *model) course() *Course {
	if m.Course == nil {
		drills, _ := playbooks.Drills() // embedded, and tested
		lessons, _ := playbooks.Lessons()
		m.Course = &Course{Path: drill.FirstDay(drills, lessons)}
	}
	return m.Course
}

func (c *Course) lessons() (lessons []playbooks.Lesson) {
	for _, stop := range c.Path {
		if stop.Lesson != nil {
			lessons = append(lessons, *stop.Lesson)
		}
	}
	return lessons
}

func (c *Course) place(key string) int {
	return slices.IndexFunc(c.Path, func(stop drill.Stop) bool { return stop.Key() == key })
}

// next gives the first stop from that place on that is wanted and not done, going round. It is -1 if there is none.
func (c *Course) next(from int, wanted func(drill.Stop) bool) int {
	for i := range c.Path {
		if at := (from + i) % len(c.Path); wanted(c.Path[at]) && c.Progress[c.Path[at].Key()] != drill.Done {
			return at
		}
	}
	return -1
}

func (m *model) startCourse() tea.Cmd {
	course := m.course()
	menu := &learnScreen{cursor: max(0, course.next(0, func(drill.Stop) bool { return true }))}
	m.screens, m.notice = []screen{menu}, course.Notice
	if course.Start == nil {
		return nil
	}
	return m.openStop(*course.Start)
}

func (m *model) openStop(stop drill.Stop) tea.Cmd {
	if menu, is := m.top().(*learnScreen); is {
		menu.cursor, menu.opened = max(0, m.course().place(stop.Key())), m.course().Progress[stop.Key()] != drill.Done
	}
	if stop.Lesson != nil {
		m.openLesson(*stop.Lesson)
		return nil
	}
	return m.openDrill(stop.Name())
}

// finishedLesson records progress, if any is kept.
func (m *model) finishedLesson(id string) tea.Cmd {
	return m.record(drill.Stop{Lesson: &playbooks.Lesson{ID: id}}, drill.Done)
}

func (m *model) record(stop drill.Stop, grade drill.Grade) tea.Cmd {
	course := m.course()
	if grade <= course.Progress[stop.Key()] {
		return nil
	}
	course.Progress = course.Progress.Merge(drill.Progress{stop.Key(): grade})
	if course.Save == nil {
		return nil
	}
	save, progress := course.Save, course.Progress
	return m.save(func() tea.Msg {
		if err := save(progress); err != nil {
			return noticeMsg("Progress is not saved: " + facts.Clean(err.Error()))
		}
		return nil
	})
}

// learnScreen is the suggested path through the drills and lessons.
type learnScreen struct {
	cursor int
	opened bool // the stop under the cursor, which moves on once that is done
}

func (*learnScreen) subject() string { return "Learn: a path for your first day" }

func (*learnScreen) claims(msg tea.KeyPressMsg) bool { return key.Matches(msg, keys.lesson) }

func (s *learnScreen) catchUp(course *Course) {
	if s.opened {
		if next := course.next(s.cursor, func(drill.Stop) bool { return true }); next >= 0 {
			s.cursor = next
		}
	}
	s.opened = false
}

func (s *learnScreen) press(m *model, msg tea.KeyPressMsg) tea.Cmd {
	course := m.course()
	if s.catchUp(course); key.Matches(msg, keys.enter) {
		return m.openStop(course.Path[s.cursor])
	}
	s.cursor = moved(s.cursor, len(course.Path), msg)
	return nil
}

var gradeLooks = map[drill.Grade]look{
	drill.Untried: {" ", "", plain},
	drill.Tried:   {"·", "tried", doubtful},
	drill.Done:    {"✓", "done", good},
}

func (s *learnScreen) view(m *model, width, height int) []string {
	course := m.course()
	s.catchUp(course)
	inner := min(width-4, 100)
	var rows []string
	at, done, all := 0, map[string]int{}, map[string]int{}
	for i, stop := range course.Path {
		if i == 0 || stop.Part != course.Path[i-1].Part {
			rows = append(rows, heading.Render(stop.Part))
		}
		grade := course.Progress[stop.Key()]
		if all[stop.Kind()]++; grade == drill.Done {
			done[stop.Kind()]++
		}
		l, pointer, style := gradeLooks[grade], " ", plain
		if stop.Lesson != nil {
			style = strong
		}
		if i == s.cursor {
			at, pointer, style = len(rows), "▸", selected
		}
		row := fmt.Sprintf("%s %s %-6s %s", pointer, l.style.Render(l.mark), stop.Kind(), style.Render(facts.Printable(stop.Title())))
		if stop.Drill != nil && inner > 60 {
			row = spread(row, quiet.Render(pad(stop.Level(), 7)+pad(facts.Printable(stop.Tree()), 14)), inner-2)
		}
		rows = append(rows, row)
	}
	count := fmt.Sprintf("%d of %d drills, %d of %d lessons", done["drill"], all["drill"], done["lesson"], all["lesson"])
	return listAbove(rows, at, "Start at the top, or anywhere", count, preview(course.Path[s.cursor], width-1), width, height)
}

func preview(stop drill.Stop, width int) []string {
	text := "A few pages with figures to step through or change, and then a question or two."
	if stop.Drill != nil {
		text = "“" + oneLine(stop.Drill.Page) + "”"
	}
	return append(fit(field(" ", text, plain, width, 3), 3), quiet.Render(" unstick learn "+facts.Printable(stop.Name())))
}

// oneLine makes the words of a drill, which may be a site's, fit to draw.
func oneLine(text string) string { return facts.Printable(strings.Join(strings.Fields(text), " ")) }

// listAbove frames a list that scrolls with its cursor, over a few lines that a low window goes without.
func listAbove(rows []string, cursor int, title, corner string, below []string, width, height int) []string {
	if height < len(below)+7 {
		below = nil
	}
	room := min(len(rows), height-len(below)-2)
	first := window(cursor, len(rows), room)
	shown := markScrolled(rows[first:first+room], first > 0, first+room < len(rows), width-4)
	return append(frame(shown, strong.Render(title), corner, quiet, width), below...)
}

func (*learnScreen) hints(*model) []key.Binding {
	return []key.Binding{bind("↑↓", "move"), relabel(keys.enter, "start")}
}
