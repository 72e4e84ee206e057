package report

import (
	"fmt"
	"io"
	"sync"
)

const eraseLine = "\r\x1b[K"

// StatusLine is one line of a terminal that is drawn again and again. It is safe for concurrent use.
type StatusLine struct {
	Out     io.Writer
	Columns int // of the terminal; with 0 there is none, and nothing is drawn

	mu    sync.Mutex
	shown string
}

// Draw replaces the line. It spares the last column, at which some terminals wrap.
func (l *StatusLine) Draw(text string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.Columns > 0 && text != l.shown {
		fmt.Fprintf(l.Out, "%s%.*s", eraseLine, l.Columns-1, text)
		l.shown = text
	}
}

// Erase makes way for other output.
func (l *StatusLine) Erase() { l.Draw("") }
