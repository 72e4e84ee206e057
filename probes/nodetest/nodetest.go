// Package nodetest gives tests the healthy nodes of testdata/nodes, as files or as facts. The binary never imports it.
package nodetest

import (
	"encoding/json"
	"sync"
	"testing"

	"unstick/probes/facts"
)

// Names lists the nodes.
var Names = []string{"dgx-a100", "hgx-h100-ib", "h100-roce", "aws-p5", "cloud-vm", "grace", "workstation"}

// Write unpacks the node, without a job, into a temporary folder that suits --root.
func Write(t testing.TB, name string) (root string) {
	t.Helper()
	return write(t, describe(t, name))
}

// Snapshot gives what "unstick check" collects on the node under a healthy job. The caller may change all of it.
func Snapshot(t testing.TB, name string) facts.Snapshot {
	t.Helper()
	return Watched(t, name, 0)
}

type observation struct {
	name    string
	seconds int
}

// encoded keeps each observation as JSON, so that no two callers, and no two samples, share memory.
var encoded sync.Map

// Watched is Snapshot after so many further readings of the counters, load and usage, a second apart.
func Watched(t testing.TB, name string, seconds int) (snapshot facts.Snapshot) {
	t.Helper()
	key := observation{name, seconds}
	data, known := encoded.Load(key)
	if !known {
		n := describe(t, name)
		var err error
		data, err = json.Marshal(n.observe(write(t, n), seconds))
		must(t, err)
		encoded.Store(key, data)
	}
	must(t, json.Unmarshal(data.([]byte), &snapshot))
	return snapshot
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
