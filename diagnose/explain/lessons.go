package explain

import (
	"slices"
	"strings"
	"sync"

	"unstick/playbooks"
)

var loadLessons = sync.OnceValue(func() []playbooks.Lesson {
	lessons, _ := playbooks.Lessons() // they are embedded, and tested
	return lessons
})

// lessonNamed takes a lesson's name in the singular or the plural, with any case and punctuation.
func lessonNamed(text string) (playbooks.Lesson, bool) {
	singular := func(name string) string { return strings.TrimSuffix(letters(name), "s") }
	wanted := singular(text)
	return find(loadLessons(), func(l playbooks.Lesson) bool { return singular(l.ID) == wanted })
}

// lessonsOf gives a few, first from the steps with the fewest causes, whose lessons are most likely to be about this one.
func lessonsOf(steps []placedStep) (found []playbooks.Lesson) {
	const enough = 2
	for _, step := range slices.SortedStableFunc(slices.Values(steps), func(a, b placedStep) int { return len(a.Causes) - len(b.Causes) }) {
		for _, lesson := range loadLessons() {
			listed := slices.ContainsFunc(found, func(l playbooks.Lesson) bool { return l.ID == lesson.ID })
			if !listed && slices.Contains(lesson.Steps, step.symptom+" "+step.ID) {
				found = append(found, lesson)
			}
		}
	}
	return found[:min(len(found), enough)]
}
