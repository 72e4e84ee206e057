package nodetest

import (
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"testing"

	"unstick/probes/counters"
	"unstick/probes/fuzztest"
	"unstick/probes/gds"
	"unstick/probes/host"
)

// FuzzNodeFiles replaces one file of a node's /sys, /proc or /etc, as a damaged capture might.
func FuzzNodeFiles(f *testing.F) {
	root := Write(f, "grace")
	byName := map[string]string{} // a rare file is chosen as often as a common one
	_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			byName[entry.Name()] = path
		}
		return err
	})
	names := slices.Sorted(maps.Keys(byName))
	for name, text := range map[string]string{"current_link_speed": "NaN GT/s", "rate": "\x1b[2J", "numa_node": "-9"} {
		f.Add(uint8(slices.Index(names, name)), text)
	}
	f.Fuzz(func(t *testing.T, file uint8, text string) {
		path := byName[names[int(file)%len(names)]]
		defer fuzztest.Put(t, "/", string(fuzztest.Seeds(t, path)[0]), path)
		fuzztest.Put(t, "/", text, path)
		fuzztest.Frugal(t)
		node, m := readFiles(root), host.At(root)
		node.Counters, node.GDS = read("", m, counters.Read), read("", m, gds.Read)
		t.Log(path)
		fuzztest.Storable(t, node)
	})
}
