// Package lesson works out the figures of the lessons. Their numbers come from the cost model.
package lesson

// Figure is a picture to step through, to change, or both.
type Figure struct {
	Controls []Control
	// Draw takes a choice for each control, a step from 0, and a width of at least 76 columns. A step past the last gives the last.
	Draw func(choices []int, step, width int) Frame
}

// Control is something that the learner changes.
type Control struct {
	Name    string
	Choices []string
	Default int
}

// MaxLines leaves room at 80x24 for a page's text, the controls and a caption of two lines.
const MaxLines = 10

// Frame is a figure at one step.
type Frame struct {
	Lines   []Line
	Caption string            // what has just happened, or what to notice
	Steps   int               // how many there are with these choices; 0 or 1 for a still picture
	Values  map[string]string // for the placeholders of the lesson's texts
}

// Line is a row of a picture.
type Line []Span

// Span is text in one tone. A picture must read without its tones too.
type Span struct {
	Text string
	Tone Tone
}

// Tone says what a span means, and the screen chooses its colour.
type Tone int

// The tones.
const (
	Plain Tone = iota
	Quiet
	Active
	Good
	Bad
)

// Defaults gives the choice that each control starts with.
func (f Figure) Defaults() []int {
	choices := make([]int, len(f.Controls))
	for i, control := range f.Controls {
		choices[i] = control.Default
	}
	return choices
}

// leastWidth is what a window of 80 columns leaves.
const leastWidth = 76

// At draws the figure no narrower than it can be. The zero Figure, of a page without one, gives an empty Frame.
func (f Figure) At(choices []int, step, width int) Frame {
	if f.Draw == nil {
		return Frame{}
	}
	return f.Draw(choices, step, max(width, leastWidth))
}
