package tui

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"unstick/playbooks"
	"unstick/probes/bundle"
	"unstick/probes/facts"
	"unstick/probes/redact"
)

func TestTheBundleKeySavesAnswersAndAttemptsWithAliases(t *testing.T) {
	book, err := playbooks.Load()
	if err != nil {
		t.Fatal(err)
	}
	m := newModel(t.Context(), Options{Book: book, Source: incident(t, "firewall"), Symptom: playbooks.InitHang, Aliases: redact.New()})
	settle(m, m.Init())
	m.known = m.known.Merge(facts.Snapshot{Answers: map[string]string{"other-nodes": "all"}, Tried: []facts.Attempt{{Outcome: "Nothing changed."}}})
	gone, fallback := t.TempDir(), t.TempDir()
	t.Setenv("TMPDIR", fallback)
	if t.Chdir(gone); os.Remove(gone) != nil {
		t.Fatal("the working directory must be of no use")
	}
	settle(m, m.saveBundle())
	paths, _ := filepath.Glob(fallback + "/*")
	if len(paths) != 1 || !strings.Contains(m.notice, paths[0]) {
		t.Fatalf("%q, and there is %v", m.notice, paths)
	}
	saved, err := bundle.Open(paths[0])
	if err != nil {
		t.Fatal(err)
	}
	if s := saved.Snapshot; s.Answers["other-nodes"] != "all" || len(s.Tried) != 1 || saved.Symptom != playbooks.InitHang || !saved.Aliased || s.Nodes[0].Host == m.known.Nodes[0].Host {
		t.Errorf("got %+v with %v, %v on %s", saved.Header, s.Answers, s.Tried, s.Nodes[0].Host)
	}
}
