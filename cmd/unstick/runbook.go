package main

import (
	"io"

	"unstick/playbooks"
)

// printRunbook writes a symptom's tree in a.format. TODO runbook
func (a *app) printRunbook(io.Writer, *playbooks.Book, string) error { return nil }
