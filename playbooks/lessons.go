package playbooks

import (
	"embed"
)

//go:embed lessons
var embeddedLessons embed.FS

// Lesson teaches one idea. Its texts take their numbers from its figures, as {placeholders}.
type Lesson struct {
	ID      string       `yaml:"id"`
	Title   string       `yaml:"title"`
	Steps   []string     `yaml:"steps"` // that use it, each as "SYMPTOM ID". A drill names its own lessons
	Pages   []LessonPage `yaml:"pages"`
	Quizzes []Quiz       `yaml:"quizzes"`
}

// LessonPage is a few sentences above a figure, if it has one. It fits 80x24.
type LessonPage struct {
	Text   string `yaml:"text"`
	Figure string `yaml:"figure"` // a name in lesson.Figures
}

// Quiz is a question with one right answer.
type Quiz struct {
	Text    string  `yaml:"text"`
	Figure  string  `yaml:"figure"` // whose values, at its defaults, fill the placeholders
	Replies []Reply `yaml:"replies"`
}

// Reply is an answer to a quiz, with the reason that it is right or wrong.
type Reply struct {
	Label string `yaml:"label"`
	Right bool   `yaml:"right"`
	Why   string `yaml:"why"`
}

// Lessons lists them in the order of their files.
func Lessons() ([]Lesson, error) { return readLists[Lesson](embeddedLessons, "lessons/*.yaml") }
