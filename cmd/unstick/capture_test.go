package main

import (
	"strings"
	"testing"
	"time"

	"unstick/playbooks"
	"unstick/probes/bundle"
	"unstick/probes/facts"
)

func TestCaptureAsksWhichJobIsMeant(t *testing.T) {
	book, err := playbooks.Load()
	if err != nil {
		t.Fatal(err)
	}
	list := []facts.Job{{PID: 7, Ranks: []facts.Process{{PID: 7}}}, {PID: 9, Ranks: []facts.Process{{PID: 9}}}}
	for _, chosen := range []int{0, 9} {
		node := facts.Node{Jobs: facts.Read("/proc", time.Now(), facts.Jobs{List: list, Chosen: chosen}, nil)}
		source := &bundle.Source{Bundle: &bundle.Bundle{Snapshot: facts.Snapshot{Now: time.Now(), Nodes: []facts.Node{node}}}}
		_, err := (&capture{app: &app{timeout: defaultTimeout}}).collect(t.Context(), book, source)
		if (err != nil) != (chosen == 0) || err != nil && !strings.Contains(err.Error(), "--pid 7 or --pid 9") {
			t.Errorf("with %d chosen: %v", chosen, err)
		}
	}
}
