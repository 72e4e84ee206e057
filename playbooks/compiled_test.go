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
	loaded, err := Load()
	difference := cmp.Diff(parsed, loaded, cmpopts.EquateEmpty())
	const stale = "the YAML has changed, so start-up is slow until you run: go generate ./..."
	switch current := bytes.HasPrefix(compiled, checksum()); {
	case current && err == nil && difference == "": // gob writes maps in any order, so a current copy is left alone
	case *update:
		encoded := bytes.NewBuffer(checksum())
		if err := gob.NewEncoder(encoded).Encode(parsed); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile("book.gob", encoded.Bytes(), 0o644); err != nil {
			t.Fatal(err)
		}
	case current:
		t.Errorf("book.gob is not the YAML (error: %v): run go generate ./...\n%s", err, difference)
	case os.Getenv("UNSTICK_LAB") == "":
		t.Skip(stale)
	default:
		t.Fatal(stale)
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
