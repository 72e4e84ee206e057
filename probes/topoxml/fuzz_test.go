package topoxml

import (
	"strings"
	"testing"

	"unstick/diagnose/topology"
	"unstick/probes/facts"
	"unstick/probes/fuzztest"
)

func FuzzTopology(f *testing.F) {
	f.Add(dump)
	f.Add(strings.Replace(dump, "16 GT/s", "NaN GT/s", 1))
	f.Fuzz(func(t *testing.T, text string) {
		node, _, err := Read(strings.NewReader(text))
		if err != nil {
			return
		}
		fuzztest.Storable(t, node)
		fuzztest.Storable(t, topology.Survey(facts.Snapshot{Nodes: []facts.Node{node}}))
	})
}
