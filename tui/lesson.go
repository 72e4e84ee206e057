package tui

import (
	tea "charm.land/bubbletea/v2"

	"unstick/playbooks"
)

// openLesson puts a lesson on top of whatever is open. TODO lessons
func (m *model) openLesson(playbooks.Lesson) {}

// openLessonOfStep is for the step at hand. TODO lessons
func (m *model) openLessonOfStep() tea.Cmd { return nil }
