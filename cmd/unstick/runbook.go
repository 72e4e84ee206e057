package main

import (
	"fmt"
	"io"

	"unstick/diagnose/runbook"
	"unstick/playbooks"
)

// printRunbook writes a symptom's tree in a.format, which is text or markdown.
func (a *app) printRunbook(w io.Writer, book *playbooks.Book, symptom string) error {
	if runbook.Formats[a.format] == nil {
		return fmt.Errorf("a runbook cannot be printed as %s: use --format text or markdown", a.format)
	}
	steps, err := runbook.New(book, symptom)
	if err != nil {
		return err
	}
	return runbook.Formats[a.format](w, steps)
}
