package main

import (
	"io"
	"unicode/utf8"

	"unstick/probes/redact"
	"unstick/tui"
)

// checkedWriter remembers a failure, so that no command can claim success for output that was lost.
type checkedWriter struct {
	io.Writer
	err error
}

func (w *checkedWriter) Write(data []byte) (int, error) {
	n, err := w.Writer.Write(data)
	if err != nil {
		w.err = err
	}
	return n, err
}

func (w *checkedWriter) failure() error { return w.err }

// asciiWriter holds back a character that a write ends in the middle of.
type asciiWriter struct {
	out     io.Writer
	pending []byte
}

func (w *asciiWriter) Write(data []byte) (int, error) {
	w.pending = append(w.pending, data...)
	whole := len(w.pending)
	for i := max(0, whole-utf8.UTFMax+1); i < whole; i++ {
		if !utf8.FullRune(w.pending[i:]) {
			whole = i
		}
	}
	_, err := io.WriteString(w.out, tui.ToASCII(string(w.pending[:whole])))
	w.pending = append(w.pending[:0], w.pending[whole:]...)
	return len(data), err
}

// aliasWriter replaces the names in each write, which must hold them whole.
type aliasWriter struct {
	out   io.Writer
	table *redact.Table
}

func (w aliasWriter) Write(text []byte) (int, error) {
	_, err := io.WriteString(w.out, w.table.Text(string(text)))
	return len(text), err
}
