package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"unstick/playbooks"
	"unstick/probes/bundle"
	"unstick/probes/host"
	"unstick/tui"
)

// openBundle gives nil unless the paths are a bundle. It also takes the bundle's symptom, if none is stated.
func (a *app) openBundle(paths []string) (tui.Source, error) {
	at := slices.IndexFunc(paths, func(path string) bool {
		head, _ := host.Within(a.timeout, func() ([]byte, error) { return host.Head(path, bundle.HeadSize) })
		return bundle.Is(head)
	})
	switch {
	case at < 0:
		return nil, nil
	case len(paths) > 1:
		return nil, fmt.Errorf("%s is a bundle, which opens by itself: leave the other paths out", paths[at])
	case a.follow:
		return nil, errors.New("a bundle does not grow: leave --follow out")
	case a.pid != 0 || a.root != "" || a.storage != "":
		return nil, errors.New("--pid, --root and --storage probe a machine, which a bundle never does: leave them out")
	}
	saved, err := bundle.Open(paths[0])
	if err != nil {
		return nil, err
	}
	if slices.Contains(playbooks.Symptoms, saved.Symptom) {
		a.symptom = cmp.Or(a.symptom, saved.Symptom)
	}
	return &bundle.Source{Bundle: saved}, nil
}
