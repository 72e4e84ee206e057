package redact

import (
	"testing"

	"unstick/probes/facts"
	"unstick/probes/fuzztest"
)

func FuzzAliasFile(f *testing.F) {
	const text = "node-b (10.0.0.2) reads /home/ada/data"
	dir, table := f.TempDir(), seeded(1)
	table.Snapshot(facts.Snapshot{Nodes: []facts.Node{{Host: "node-b.example.org"}}})
	table.Text(text)
	if err := table.Save(dir + "/seed"); err != nil {
		f.Fatal(err)
	}
	f.Add(string(fuzztest.Seeds(f, dir+"/seed")[0]))
	f.Fuzz(func(t *testing.T, saved string) {
		fuzztest.Put(t, dir, saved, "table")
		loaded, err := Load(dir + "/table")
		if err != nil {
			return
		}
		fuzztest.Printable(t, loaded.Text(text))
	})
}
