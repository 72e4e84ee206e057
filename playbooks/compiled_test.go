package playbooks

import (
	"bytes"
	"encoding/gob"
	"flag"
	"os"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

var update = flag.Bool("update", false, "rewrite book.gob")

func TestCompiledBookIsTheYAML(t *testing.T) {
	parsed, err := LoadFS(embedded)
	if err != nil {
		t.Fatal(err)
	}
	if *update {
		encoded := bytes.NewBuffer(checksum())
		if err := gob.NewEncoder(encoded).Encode(parsed); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile("book.gob", encoded.Bytes(), 0o644); err != nil {
			t.Fatal(err)
		}
		return
	}
	if !bytes.HasPrefix(compiled, checksum()) {
		const stale = "the YAML has changed, so start-up is slow until you run: go generate ./playbooks"
		if os.Getenv("UNSTICK_LAB") == "" {
			t.Skip(stale)
		}
		t.Fatal(stale)
	}
	loaded, err := Load()
	if err != nil {
		t.Fatal(err)
	}
	if difference := cmp.Diff(parsed, loaded, cmpopts.EquateEmpty()); difference != "" {
		t.Errorf("run: go generate ./playbooks\n%s", difference)
	}
}

// Every run loads the playbooks before its first frame.
func BenchmarkLoad(b *testing.B) {
	for b.Loop() {
		if _, err := Load(); err != nil {
			b.Fatal(err)
		}
	}
}
