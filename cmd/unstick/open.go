package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"unstick/playbooks"
	"unstick/probes/bundle"
	"unstick/probes/bundle/form"
	"unstick/probes/host"
	"unstick/probes/redact"
	"unstick/tui"
)

// openBundle gives nil unless the paths are bundles, or folders of them. It also takes their symptom, if none is stated.
// For a screen, they are unpacked behind its first frame.
func (a *app) openBundle(paths []string, forScreen bool) (tui.Source, error) {
	if i := slices.Index(paths, "-"); i >= 0 && slices.Contains(paths[i+1:], "-") {
		return nil, errors.New("standard input can be read only once: give - once")
	}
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
	packed, symptom := make([]bundle.Packed, len(names)), ""
	for i, name := range names {
		var err error
		if packed[i], err = a.loadBundle(name); err != nil {
			return nil, err
		}
		names[i], symptom = inputName(name), cmp.Or(symptom, packed[i].Symptom())
	}
	if slices.Contains(playbooks.Symptoms, symptom) {
		a.symptom = cmp.Or(a.symptom, symptom)
	}
	unpack := sync.OnceValues(func() (_ *bundle.Bundle, err error) {
		bundles := make([]*bundle.Bundle, len(packed))
		for i := range packed {
			if bundles[i], err = packed[i].Unpack(); err != nil {
				return nil, err
			}
		}
		return bundle.Join(names, bundles)
	})
	if !forScreen {
		if _, err := unpack(); err != nil {
			return nil, err
		}
	}
	return &bundle.Source{Unpack: unpack}, nil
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

func (a *app) loadBundle(path string) (bundle.Packed, error) {
	if path == "-" {
		return bundle.Load(inputName(path), a.stdin())
	}
	file, err := os.Open(path)
	if err != nil {
		return bundle.Packed{}, err
	}
	defer file.Close()
	return bundle.Load(path, file)
}
