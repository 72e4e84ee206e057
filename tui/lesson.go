package tui

import (
	"fmt"
	"strings"

	"charm.land/bubbles/v2/key"
	tea "charm.land/bubbletea/v2"

	"unstick/diagnose/lesson"
	"unstick/playbooks"
)

// lessonScreen turns the leaves of a lesson: its pages, its quizzes, and the links that end it. Only a key changes it.
type lessonScreen struct {
	lesson   playbooks.Lesson
	leaves   []leaf
	at       int
	finished bool
	// In a window that is too small for the leaf: how many of its lines are out of sight, and how many of those are above.
	hidden, scrolled int
}

// leaf is one screenful of a lesson. It keeps its state when the page is turned.
type leaf interface {
	// press reports whether the key was the leaf's own.
	press(m *model, msg tea.KeyPressMsg) (cmd tea.Cmd, took bool)
	// draw gives the lines within the frame, and the words for its corner.
	draw(width, height int) (lines []string, corner string)
	hints() []key.Binding
}

var lessonKeys = struct{ forwards, backwards, ends, control, vary, next, previous, reply key.Binding }{
	forwards:  bind("→ space", "the figure's next step", "right", "space", "l"),
	backwards: bind("←", "its previous step", "left", "h"),
	ends:      bind("g G", "its first or its last step"),
	control:   bind("1-9", "change the setting with that number, or reply to a question"),
	vary:      bind("↑ ↓", "change the marked setting either way, or move in a list"),
	next:      bind("enter n", "the next page", "enter", "n", "pgdown"),
	previous:  bind("b", "the previous page", "b", "p", "pgup", "backspace"),
	reply:     bind("enter", "reply", "enter"),
}

// lessonWidth keeps a lesson's sentences easy to follow in a wide window.
const lessonWidth = 110

// openLesson puts a lesson on top of whatever is open.
func (m *model) openLesson(l playbooks.Lesson) {
	s, figures := &lessonScreen{lesson: l}, lesson.Figures()
	for _, page := range l.Pages {
		s.leaves = append(s.leaves, newFigureLeaf(page.Text, figures[page.Figure]))
	}
	for _, quiz := range l.Quizzes {
		s.leaves = append(s.leaves, newQuizLeaf(quiz, figures[quiz.Figure]))
	}
	s.leaves = append(s.leaves, m.newLinksLeaf(l))
	m.open(s)
}

func (s *lessonScreen) subject() string { return "Lesson: " + s.lesson.Title }

func (*lessonScreen) claims(msg tea.KeyPressMsg) bool {
	return key.Matches(msg, lessonKeys.backwards, lessonKeys.previous, keys.help, keys.explain, keys.lesson)
}

func (s *lessonScreen) press(m *model, msg tea.KeyPressMsg) tea.Cmd {
	switch {
	case key.Matches(msg, keys.help):
		m.open(newHelp(lessonHelp))
		return nil
	case key.Matches(msg, keys.down) && s.hidden > 0:
		s.scrolled = min(s.hidden, s.scrolled+1)
		return nil
	case key.Matches(msg, keys.up) && s.hidden > 0:
		s.scrolled = max(0, s.scrolled-1)
		return nil
	}
	cmd, took := s.leaves[s.at].press(m, msg)
	switch {
	case took:
	case key.Matches(msg, lessonKeys.next, lessonKeys.forwards):
		return s.turn(m, 1)
	case key.Matches(msg, lessonKeys.previous, lessonKeys.backwards):
		return s.turn(m, -1)
	}
	return cmd
}

func (s *lessonScreen) turn(m *model, by int) tea.Cmd {
	last := len(s.leaves) - 1
	if s.at, s.scrolled = min(max(s.at+by, 0), last), 0; s.at < last || s.finished {
		return nil
	}
	s.finished = true
	return m.finishedLesson(s.lesson.ID)
}

func (s *lessonScreen) view(_ *model, width, height int) []string {
	boxWidth, room := min(width, lessonWidth+4), max(1, height-2)
	lines, corner := s.leaves[s.at].draw(boxWidth-4, room)
	s.hidden = max(0, len(lines)-room)
	if s.scrolled = min(s.scrolled, s.hidden); s.scrolled < s.hidden {
		corner = strings.TrimSpace(corner + "  more ↓")
	}
	title := strong.Render(fmt.Sprintf("Page %d of %d", s.at+1, len(s.leaves)))
	box := frame(fit(lines[s.scrolled:], room), title, corner, quiet, boxWidth)
	for i := range box {
		box[i] = strings.Repeat(" ", (width-boxWidth)/2) + box[i]
	}
	return box
}

func (s *lessonScreen) hints(*model) []key.Binding {
	hints := s.leaves[s.at].hints()
	if s.at > 0 {
		hints = append(hints, relabel(lessonKeys.previous, "back"))
	}
	return append(hints, relabel(keys.back, "leave"))
}

// numberKeys labels the keys of so many numbered things.
func numberKeys(count int, help string) key.Binding {
	if count == 1 {
		return bind("1", help)
	}
	return bind(fmt.Sprint("1-", count), help)
}

func lessonHelp(_ *model, width int) page {
	p, k := page{title: "Help"}, lessonKeys
	p.listKeys(9, width, k.forwards, k.backwards, k.ends, k.control, k.vary, k.next, k.previous, relabel(keys.back, "leave the lesson"), keys.quit)
	p.add("")
	p.add(wrap("Times and sizes are estimates from the cost model, not measurements. `unstick model` works them out for your own hardware.", width)...)
	return p
}
