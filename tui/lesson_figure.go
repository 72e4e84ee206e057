package tui

import (
	"fmt"
	"slices"
	"strings"

	"charm.land/bubbles/v2/key"
	tea "charm.land/bubbletea/v2"
	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/x/ansi"

	"unstick/diagnose/lesson"
	"unstick/playbooks"
)

var toneStyles = map[lesson.Tone]lipgloss.Style{lesson.Quiet: quiet, lesson.Active: heading, lesson.Good: good, lesson.Bad: bad}

// figureLeaf is a page of a lesson: its text, and its figure's controls, picture and caption.
type figureLeaf struct {
	text    string
	figure  lesson.Figure
	choices []int
	marked  int // the control that the up and down keys change
	step    int
}

func newFigureLeaf(text string, figure lesson.Figure) *figureLeaf {
	return &figureLeaf{text: text, figure: figure, choices: figure.Defaults()}
}

func (l *figureLeaf) lastStep() int { return max(0, l.figure.At(l.choices, 0, 0).Steps-1) }

func (l *figureLeaf) press(m *model, msg tea.KeyPressMsg) (tea.Cmd, bool) {
	switch last := l.lastStep(); {
	case key.Matches(msg, keys.number) && numberOf(msg.String()) < len(l.choices):
		l.marked = numberOf(msg.String())
		l.vary(1)
	case key.Matches(msg, keys.down) && len(l.choices) > 0:
		l.vary(1)
	case key.Matches(msg, keys.up) && len(l.choices) > 0:
		l.vary(-1)
	case last == 0:
		return nil, false
	case key.Matches(msg, lessonKeys.forwards) && l.step == last:
		m.notice = "That was the last step. Enter turns the page, and g starts again."
	case key.Matches(msg, lessonKeys.forwards):
		l.step++
	case key.Matches(msg, lessonKeys.backwards):
		l.step = max(0, l.step-1)
	case key.Matches(msg, keys.first):
		l.step = 0
	case key.Matches(msg, keys.last):
		l.step = last
	default:
		return nil, false
	}
	return nil, true
}

// vary goes round the marked control's choices. A figure that was at its end stays there, so that outcomes can be compared.
func (l *figureLeaf) vary(by int) {
	ended, count := l.step > 0 && l.step == l.lastStep(), len(l.figure.Controls[l.marked].Choices)
	l.choices[l.marked] = (l.choices[l.marked] + by + count) % count
	if last := l.lastStep(); ended || l.step > last {
		l.step = last
	}
}

func (l *figureLeaf) draw(width, height int) (lines []string, corner string) {
	now := l.figure.At(l.choices, l.step, width)
	text := paragraphs(filled(l.text, now.Values), width)
	if len(now.Lines) == 0 {
		return text, ""
	}
	// The tallest step decides the layout, so that nothing jumps while the learner steps.
	pictureHeight, captionHeight := 0, 0
	for step := range max(1, now.Steps) {
		frame := l.figure.At(l.choices, step, width)
		pictureHeight, captionHeight = max(pictureHeight, len(frame.Lines)), max(captionHeight, len(wrap(frame.Caption, width)))
	}
	const gaps = 3
	spare := height - len(text) - pictureHeight - captionHeight
	controls := l.controlLines(width, spare-gaps+1)
	spare -= len(controls)
	// The gaps that matter most are the last to go.
	gap := func(rank int) []string { return make([]string, min(1, max(0, spare-rank))) }
	if len(controls) > 0 {
		controls = append(gap(2), controls...)
	}
	if now.Steps > 1 {
		corner = fmt.Sprintf("step %d of %d", l.step, now.Steps-1)
	}
	return slices.Concat(text, controls, gap(0), fit(pictureLines(now.Lines), pictureHeight), gap(1), field("", now.Caption, strong, width, 0)), corner
}

func pictureLines(picture []lesson.Line) []string {
	lines := make([]string, len(picture))
	for i, line := range picture {
		for _, span := range line {
			if style, toned := toneStyles[span.Tone]; toned {
				span.Text = style.Render(span.Text)
			}
			lines[i] += span.Text
		}
	}
	return lines
}

// controlLines shows every choice if there is room for that, and else only those that are made.
func (l *figureLeaf) controlLines(width, room int) []string {
	var whole, brief []string
	for i, control := range l.figure.Controls {
		label := " "
		if i == l.marked && len(l.choices) > 1 {
			label = "▸"
		}
		label += heading.Render(fmt.Sprint(i+1)) + " " + control.Name + ": "
		choices, chosen := slices.Clone(control.Choices), l.choices[i]
		choices[chosen] = selected.Render("[" + choices[chosen] + "]")
		whole, brief = append(whole, label+strings.Join(choices, "  ")), append(brief, label+choices[chosen])
		if ansi.StringWidth(whole[i]) > width {
			whole[i] = brief[i]
		}
	}
	if len(whole) < room {
		return whole
	}
	if lines := sideBySide(whole, width); len(lines) <= max(1, room) {
		return lines
	}
	return sideBySide(brief, width)
}

// sideBySide puts as many parts on each line as fit.
func sideBySide(parts []string, width int) (lines []string) {
	for _, part := range parts {
		if last := len(lines) - 1; last >= 0 && ansi.StringWidth(lines[last]+"  "+part) <= width {
			lines[last] += "  " + part
		} else {
			lines = append(lines, part)
		}
	}
	return lines
}

func (l *figureLeaf) hints() (hints []key.Binding) {
	if l.lastStep() > 0 {
		hints = append(hints, bind("←→", "step"))
	}
	if len(l.choices) > 0 {
		hints = append(hints, numberKeys(len(l.choices), "change"))
	}
	return append(hints, bind("enter", "next page"))
}

func filled(template string, values map[string]string) string {
	text, _ := playbooks.Fill(template, values, nil)
	return text
}

// paragraphs wraps each line of a text. A line that is indented, as a command is, stays so.
func paragraphs(text string, width int) (lines []string) {
	for line := range strings.SplitSeq(strings.TrimSpace(text), "\n") {
		words := strings.TrimLeft(line, " ")
		indent, style := line[:len(line)-len(words)], plain
		if rest, isItem := strings.CutPrefix(words, "- "); isItem {
			indent, words = indent+"• ", rest
		} else if strings.HasPrefix(words, "$ ") {
			style = command
		}
		lines = append(lines, field(indent, words, style, width, 0)...)
	}
	return lines
}
