package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"github.com/charmbracelet/x/term"

	"unstick/playbooks"
	"unstick/probes/bundle"
	"unstick/probes/bundle/form"
	"unstick/probes/host"
	"unstick/tui"
)

// openBundle gives nil unless the paths are a bundle. It also takes the bundle's symptom, if none is stated.
func (a *app) openBundle(paths []string) (tui.Source, error) {
	at := slices.IndexFunc(paths, func(path string) bool {
		if path == "-" {
			return form.Is(a.peekStdin())
		}
		head, _ := host.Within(a.timeout, func() ([]byte, error) { return host.Head(path, form.HeadSize) })
		return form.Is(head)
	})
	switch {
	case at < 0:
		return nil, nil
	case len(paths) > 1:
		return nil, fmt.Errorf("%s is a bundle, which opens by itself: leave the other paths out", inputName(paths[at]))
	case a.follow:
		return nil, errors.New("a bundle does not grow: leave --follow out")
	case a.pid != 0 || a.root != "" || a.storage != "":
		return nil, errors.New("--pid, --root and --storage probe a machine, which a bundle never does: leave them out")
	}
	saved, err := readBundle(paths[0])
	if err != nil {
		return nil, err
	}
	if slices.Contains(playbooks.Symptoms, saved.Symptom) {
		a.symptom = cmp.Or(a.symptom, saved.Symptom)
	}
	return &bundle.Source{Bundle: saved}, nil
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
