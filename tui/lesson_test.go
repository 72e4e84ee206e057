package tui

import (
	"slices"
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"

	"unstick/diagnose/drill"
	"unstick/diagnose/verdict"
	"unstick/playbooks"
)

func inLesson(t *testing.T, id string) *model {
	t.Helper()
	m := opened(t, &source{})
	m.openLesson(allLessons()[slices.IndexFunc(allLessons(), func(l playbooks.Lesson) bool { return l.ID == id })])
	return m
}

// twoLinks keeps the last page apart from the real lists, which grow.
func twoLinks(m *model) {
	m.openLesson(playbooks.Lesson{ID: "sample", Title: "A sample", Steps: []string{"slow 5.1", "run-hang 3.1"}, Pages: []playbooks.LessonPage{{Text: "Only this."}}})
}

func TestLessonScreens(t *testing.T) {
	m := inLesson(t, "ring")
	golden(t, "../lessons/steps", typed(m, "right right right"))
	golden(t, "../lessons/estimate", typed(m, "enter 1"))
	golden(t, "../lessons/text", typed(m, "enter enter"))
	golden(t, "../lessons/wrong", typed(m, "enter 2"))
	golden(t, "../lessons/right", typed(m, "3"))
	golden(t, "../lessons/help", typed(m, "?"))
	golden(t, "../lessons/calls", ToASCII(typed(inLesson(t, "peer-to-peer"), "enter 2 right right")))

	m = inLesson(t, "trees")
	m.Update(tea.WindowSizeMsg{Width: 160, Height: 50})
	golden(t, "../lessons/wide", typed(m, "1 right right"))

	m = opened(t, &source{})
	twoLinks(m)
	golden(t, "../lessons/links", typed(m, "enter"))
	golden(t, "../lessons/step", typed(m, "enter"))
}

func TestSteeringALesson(t *testing.T) {
	m := inLesson(t, "ring")
	for _, move := range [][2]string{
		{"left b", "step 0 of 6"}, {"right right left", "step 1 of 6"}, {"1", "step 1 of 8"}, {"G right", "That was the last step"},
		{"1", "step 10 of 10"}, {"k k", "step 6 of 6"}, {"9 r s t w L", "step 6 of 6"}, {"enter b", "step 6 of 6"}, {"g", "step 0 of 6"},
		{"? ?", "Page 1 of"}, {"n right left", "Page 2 of"}, {"n n n enter", "Not so."}, {"enter", "Try another reply"},
		{"j j enter", "Right."}, {"2", "Not so."}, {"enter", "Page 6 of"}, {"n n n", "the end"}, {"b", "Page 6 of"}, {"esc", "CHECKING"},
	} {
		shows(t, typed(m, move[0]), move[1])
	}
}

func TestALessonLinksToItsStepsAndDrills(t *testing.T) {
	m := opened(t, &source{})
	twoLinks(m)
	shows(t, typed(m, "enter G enter"), "5.1 Are ports at full rate?", "What it checks", "Why that matters", "$ ")
	shows(t, typed(m, "c"), "Copied: ")
	shows(t, typed(m, "s L esc"), "Steps that use it")

	m = inLesson(t, "promise")
	shows(t, typed(m, strings.Repeat("n ", 9)), "Drills that practise it")
	if typed(m, "enter"); len(m.screens) != 3 {
		t.Fatalf("no drill opened:\n%s", typed(m, ""))
	}
	shows(t, typed(m, "esc"), "Drills that practise it")
}

func TestTheEndOfALessonIsRecordedAndLeadsOn(t *testing.T) {
	m := opened(t, nil)
	course := m.course()
	at := slices.IndexFunc(course.Path, func(stop drill.Stop) bool { return stop.Name() == "ring" })
	course.Start = &course.Path[at]
	settle(m, m.Init())
	if typed(m, "n n"); len(course.Progress) > 0 {
		t.Errorf("half a lesson gives %v", course.Progress)
	}
	shows(t, typed(m, strings.Repeat("n ", 9)), "Next on the path", course.Path[at+1].Title())
	shows(t, typed(m, "enter"), course.Path[at+1].Title())
	shows(t, typed(m, "esc"), "1 of 12 lessons")
}

func TestAStepLeadsToItsLessons(t *testing.T) {
	m := walked(t, incident(t, "missing-rank"))
	shows(t, typed(m, "L"), "Lesson: What a collective promises")
	shows(t, typed(m, "esc enter L"), "Lesson: What a collective promises")
	shows(t, typed(m, "esc"), "3.1 Did every rank start?", "What it checks")
	shows(t, typed(m, "esc j L L"), "Step 3.2 has several lessons", "Deadlocks and mismatched calls")
	shows(t, typed(m, "2"), "Lesson: Trees")
	shows(t, typed(m, "esc w L"), "Step 3.2 has several lessons")
	shows(t, typed(m, "esc v L"), "There is no step here")

	bare := slices.IndexFunc(m.result.Steps, func(step verdict.Step) bool { return len(lessonsOfStep(m.result.Tree, step.ID)) == 0 })
	shows(t, typed(m, "w g "+strings.Repeat("j ", bare)+"L"), "Step "+m.result.Steps[bare].ID+" has no lesson")
}

func TestALessonInAnyWindow(t *testing.T) {
	m := inLesson(t, "ring")
	fitsEveryWindow(t, m, "", "G", "n n n n 1", "n n", "G enter")

	m = inLesson(t, "ring")
	m.Update(tea.WindowSizeMsg{Width: 80, Height: 14})
	shows(t, typed(m, ""), "more ↓")
	shows(t, typed(m, strings.Repeat("j ", 5)), "Nothing has been sent yet", "step 0 of 6")
}
