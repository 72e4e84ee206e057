package tui

import (
	"fmt"

	"charm.land/bubbles/v2/key"
	tea "charm.land/bubbletea/v2"

	"unstick/diagnose/lesson"
	"unstick/playbooks"
)

// quizLeaf asks a question and explains the reply under the cursor, once that has been given. Any number may be tried.
type quizLeaf struct {
	playbooks.Quiz
	values map[string]string
	cursor int
	given  []bool
}

func newQuizLeaf(quiz playbooks.Quiz, figure lesson.Figure) *quizLeaf {
	return &quizLeaf{Quiz: quiz, values: figure.At(figure.Defaults(), 0, 0).Values, given: make([]bool, len(quiz.Replies))}
}

func (l *quizLeaf) press(m *model, msg tea.KeyPressMsg) (tea.Cmd, bool) {
	switch {
	case key.Matches(msg, keys.up, keys.down):
		l.cursor = moved(l.cursor, len(l.Replies), msg)
	case key.Matches(msg, keys.number) && numberOf(msg.String()) < len(l.Replies):
		l.cursor = numberOf(msg.String())
		l.given[l.cursor] = true
	case !key.Matches(msg, lessonKeys.reply) || l.solved():
		return nil, false
	case l.given[l.cursor]:
		m.notice = "Try another reply, or press n for the next page."
	default:
		l.given[l.cursor] = true
	}
	return nil, true
}

// solved holds once the right reply has been given, unless the cursor has moved on to one that has not.
func (l *quizLeaf) solved() bool {
	for i, reply := range l.Replies {
		if reply.Right && l.given[i] {
			return l.given[l.cursor]
		}
	}
	return false
}

var replyLooks = map[bool]look{true: {"✓", "Right.", good}, false: {"✗", "Not so.", bad}}

func (l *quizLeaf) draw(width, _ int) (lines []string, corner string) {
	lines = append(paragraphs(filled(l.Text, l.values), width), "")
	for i, reply := range l.Replies {
		pointer, mark, style := " ", " ", plain
		if i == l.cursor {
			pointer, style = "▸", strong
		}
		if result := replyLooks[reply.Right]; l.given[i] {
			mark = result.style.Render(result.mark)
		}
		label := fmt.Sprintf("%s %s %s ", pointer, mark, heading.Render(fmt.Sprint(i+1)))
		lines = append(lines, field(label, filled(reply.Label, l.values), style, width, 0)...)
	}
	if reply := l.Replies[l.cursor]; l.given[l.cursor] {
		result := replyLooks[reply.Right]
		lines = append(lines, "", result.style.Bold(true).Render(result.mark+" "+result.word))
		lines = append(lines, paragraphs(filled(reply.Why, l.values), width)...)
	}
	return lines, "question"
}

func (l *quizLeaf) hints() []key.Binding {
	switch {
	case l.solved():
		return []key.Binding{bind("enter", "next page"), numberKeys(len(l.Replies), "why not the others")}
	case l.given[l.cursor]:
		return []key.Binding{numberKeys(len(l.Replies), "try again"), bind("n", "next page")}
	}
	return []key.Binding{numberKeys(len(l.Replies), "reply"), bind("n", "skip")}
}
