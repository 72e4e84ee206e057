package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/x/term"

	"unstick/playbooks"
	"unstick/probes/bundle"
	"unstick/probes/bundle/form"
	"unstick/probes/host"
	"unstick/probes/redact"
	"unstick/tui"
)

// openBundle gives nil unless the paths are bundles, or folders of them. It also takes their symptom, if none is stated.
func (a *app) openBundle(paths []string) (tui.Source, error) {
	var names, others []string
	for _, path := range paths {
		if found := a.bundlesAt(path); found != nil {
			names = append(names, found...)
		} else {
			others = append(others, path)
		}
	}
	switch {
	case names == nil:
		return nil, nil
	case others != nil:
		return nil, fmt.Errorf("%s is a bundle, which opens by itself or with other bundles: leave %s out", inputName(names[0]), inputName(others[0]))
	case a.follow:
		return nil, errors.New("a bundle does not grow: leave --follow out")
	case a.pid != 0 || a.root != "" || a.storage != "":
		return nil, errors.New("--pid, --root and --storage probe a machine, which a bundle never does: leave them out")
	}
	budgetForNodes()
	bundles := make([]*bundle.Bundle, len(names))
	for i, name := range names {
		var err error
		if bundles[i], err = readBundle(name); err != nil {
			return nil, err
		}
		names[i] = inputName(name)
	}
	saved, err := bundle.Join(names, bundles)
	if err != nil {
		return nil, err
	}
	if slices.Contains(playbooks.Symptoms, saved.Symptom) {
		a.symptom = cmp.Or(a.symptom, saved.Symptom)
	}
	return &bundle.Source{Bundle: saved}, nil
}

// bundlesAt gives the path if it is a bundle, or the files of a folder that holds no log beside them.
func (a *app) bundlesAt(path string) []string {
	if path == "-" {
		if form.Is(a.peekStdin()) {
			return []string{path}
		}
		return nil
	}
	switch head, err := a.headOf(path); {
	case form.Is(head):
		return []string{path}
	case errors.Is(err, context.DeadlineExceeded):
		return nil
	}
	entries, _ := host.Within(a.timeout, func() ([]os.DirEntry, error) { return os.ReadDir(path) })
	var found []string
	for _, entry := range entries {
		name := filepath.Join(path, entry.Name())
		if strings.HasPrefix(entry.Name(), ".") {
			continue
		}
		switch head, _ := a.headOf(name); {
		case form.Is(head):
			found = append(found, name)
		case !redact.IsTable(head):
			return nil
		}
	}
	return found
}

func (a *app) headOf(path string) ([]byte, error) {
	return host.Within(a.timeout, func() ([]byte, error) { return host.Head(path, form.HeadSize) })
}

func (a *app) namesBundle(path string) bool {
	head, _ := a.headOf(path)
	return form.Is(head)
}

func inputName(path string) string {
	if path == "-" {
		return "stdin"
	}
	return path
}

func readBundle(path string) (*bundle.Bundle, error) {
	if path == "-" {
		return bundle.Read(inputName(path), os.Stdin)
	}
	return bundle.Open(path)
}

// peekStdin gives the first bytes of standard input, and leaves them there. It gives up on a pipe that stays silent.
func (a *app) peekStdin() []byte {
	const patience = 3 * time.Second // for "ssh NODE unstick capture -o -"
	head, in := make([]byte, form.HeadSize), os.Stdin
	if a.follow || term.IsTerminal(in.Fd()) {
		return nil
	}
	if at, err := in.Seek(0, io.SeekCurrent); err == nil {
		n, _ := in.ReadAt(head, at)
		return head[:n]
	}
	r, w, err := os.Pipe()
	if err != nil {
		return nil
	}
	os.Stdin = r
	first := make(chan []byte, 1)
	go func() {
		defer w.Close()
		n, _ := in.Read(head)
		first <- head[:n]
		_, _ = w.Write(head[:n]) // these fail only once nobody reads
		_, _ = io.Copy(w, in)
	}()
	select {
	case got := <-first:
		return got
	case <-time.After(patience):
		return nil
	}
}
