package main

import "io"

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
