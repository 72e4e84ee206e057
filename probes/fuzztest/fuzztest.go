// Package fuzztest holds what the fuzz targets of several parsers share.
package fuzztest

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"runtime/metrics"
	"strings"
	"testing"

	"unstick/probes/facts"
)

// Storable fails unless the value can be sent by a worker, as a NaN cannot, and all its text is fit for a terminal.
func Storable(t *testing.T, value any) {
	t.Helper()
	data, err := json.Marshal(value)
	if err != nil {
		t.Fatal(err)
	}
	for tokens := json.NewDecoder(bytes.NewReader(data)); ; {
		token, err := tokens.Token()
		if err != nil {
			return
		}
		if text, isText := token.(string); isText {
			Printable(t, text)
		}
	}
}

// Printable fails for a control character other than the end of a line.
func Printable(t *testing.T, text string) {
	t.Helper()
	for line := range strings.SplitSeq(text, "\n") {
		if line != facts.Printable(line) {
			t.Fatalf("unfit for a terminal: %.300q", line)
		}
	}
}

// Frugal fails a test that by its end has allocated far more than any small input can need.
func Frugal(t *testing.T) {
	const most = 1 << 30
	allocated := func() uint64 {
		sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
		metrics.Read(sample)
		return sample[0].Value.Uint64()
	}
	before := allocated()
	t.Cleanup(func() {
		if spent := allocated() - before; spent > most {
			t.Errorf("it allocated %d MiB", spent>>20)
		}
	})
}

// Put writes the same text to each of the files below root.
func Put(t testing.TB, root, text string, names ...string) {
	t.Helper()
	for _, name := range names {
		path := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

// Seeds gives the files that match a pattern, of which there must be some.
func Seeds(t testing.TB, pattern string) (contents [][]byte) {
	t.Helper()
	paths, _ := filepath.Glob(pattern)
	if len(paths) == 0 {
		t.Fatal("no seeds match", pattern)
	}
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		contents = append(contents, data)
	}
	return contents
}
