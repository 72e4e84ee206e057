package tui

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"

	"unstick/diagnose/lesson"
	"unstick/playbooks"
)

// What 80x24 leaves within a lesson's frame.
const leafWidth, leafHeight = 76, 20

// everyChoice lists each way to set the controls.
func everyChoice(controls []lesson.Control) [][]int {
	all := [][]int{nil}
	for _, control := range controls {
		var longer [][]int
		for _, choices := range all {
			for i := range control.Choices {
				longer = append(longer, append(slices.Clone(choices), i))
			}
		}
		all = longer
	}
	return all
}

func mustBeWhole(t *testing.T, where string, lines []string) {
	t.Helper()
	text := ansi.Strip(strings.Join(lines, "\n"))
	if len(lines) > leafHeight || slices.ContainsFunc(lines, func(line string) bool { return ansi.StringWidth(line) > leafWidth }) {
		t.Fatalf("%s has %d lines, and must fit %dx%d:\n%s", where, len(lines), leafWidth, leafHeight, text)
	}
	if strings.Count(ToASCII(text), "?") != strings.Count(text, "?") {
		t.Fatalf("%s has a glyph that ascii.go lacks:\n%s", where, ToASCII(text))
	}
}

func mustFill(t *testing.T, text string, values map[string]string) {
	t.Helper()
	if _, ok := playbooks.Fill(text, values, nil); !ok || strings.TrimSpace(text) == "" {
		t.Fatalf("%q is empty, or has a placeholder that is not in %v", text, values)
	}
}

func validPage(t *testing.T, page playbooks.LessonPage, figure lesson.Figure) {
	t.Helper()
	leaf := newFigureLeaf(page.Text, figure)
	for _, leaf.choices = range everyChoice(figure.Controls) {
		for leaf.step = range leaf.lastStep() + 1 {
			frame, where := figure.At(leaf.choices, leaf.step, leafWidth), fmt.Sprintf("%q with %v at step %d", page.Figure, leaf.choices, leaf.step)
			if mustFill(t, page.Text, frame.Values); len(frame.Lines) > lesson.MaxLines {
				t.Fatalf("%s has %d lines", where, len(frame.Lines))
			}
			lines, _ := leaf.draw(leafWidth, leafHeight)
			mustBeWhole(t, where, lines)
		}
	}
}

func validQuiz(t *testing.T, quiz playbooks.Quiz, figure lesson.Figure) {
	t.Helper()
	leaf, right := newQuizLeaf(quiz, figure), 0
	mustFill(t, quiz.Text, leaf.values)
	for i, reply := range quiz.Replies {
		mustFill(t, reply.Label, leaf.values)
		if mustFill(t, reply.Why, leaf.values); reply.Right {
			right++
		}
		leaf.cursor, leaf.given[i] = i, true
		lines, _ := leaf.draw(leafWidth, leafHeight)
		mustBeWhole(t, reply.Label, lines)
	}
	if right != 1 || len(quiz.Replies) < 2 {
		t.Errorf("%d of %d replies are right: %s", right, len(quiz.Replies), quiz.Text)
	}
}

func validSteps(t *testing.T, book *playbooks.Book, l playbooks.Lesson) {
	t.Helper()
	steps := map[string]playbooks.Step{}
	for _, tree := range book.Trees {
		for _, step := range tree.Steps {
			steps[tree.Symptom+" "+step.ID] = step
		}
	}
	for _, name := range l.Steps {
		if playbooks.FillFirst(steps[name].Commands, nil, nil) == "" {
			t.Errorf("there is no step %q, or it has no command that needs no job", name)
		}
	}
	for name, step := range steps {
		if slices.Contains(l.Steps, step.Like) && !slices.Contains(l.Steps, name) {
			t.Errorf("%q is like %q, so list it too", name, step.Like)
		}
	}
}

func TestEveryLessonIsValid(t *testing.T) {
	lessons, err := playbooks.Lessons()
	if err != nil {
		t.Fatal(err)
	}
	book, figures, seen := opened(t, &source{}).Book, lesson.Figures(), map[string]bool{}
	for _, l := range lessons {
		t.Run(l.ID, func(t *testing.T) {
			figure := func(name string) lesson.Figure {
				if name != "" && figures[name].Draw == nil {
					t.Fatalf("there is no figure %q", name)
				}
				return figures[name]
			}
			if seen[l.ID] || l.Title == "" || len(l.Quizzes) == 0 || len(l.Steps) == 0 ||
				!slices.ContainsFunc(l.Pages, func(p playbooks.LessonPage) bool { return p.Figure != "" }) {
				t.Error("a lesson needs an id of its own, a title, a figure, a quiz and a step")
			}
			seen[l.ID] = true
			validSteps(t, book, l)
			for _, page := range l.Pages {
				validPage(t, page, figure(page.Figure))
			}
			for _, quiz := range l.Quizzes {
				validQuiz(t, quiz, figure(quiz.Figure))
			}
		})
	}
}
