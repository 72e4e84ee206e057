package diagnose

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"unstick/diagnose/verdict"
	"unstick/playbooks"
	"unstick/probes/facts"
	"unstick/probes/nodetest"
	"unstick/probes/redact"
)

// conclusions is what aliases must not change.
func conclusions(result verdict.Result) string {
	text := string(result.Verdict)
	for _, cause := range slices.Concat(result.Causes, result.Notes) {
		text += fmt.Sprintf("; %s %s at ranks %v of %d hosts", cause.Confidence, cause.ID, cause.Ranks, len(cause.Hosts))
	}
	return text
}

func savedAndOpened(t *testing.T, snapshot facts.Snapshot) (opened facts.Snapshot) {
	t.Helper()
	var stream bytes.Buffer
	encoder, err := facts.NewEncoder(&stream)
	if err != nil || encoder.Encode(snapshot) != nil {
		t.Fatal("cannot encode the Snapshot")
	}
	for update, err := range facts.Decode(&stream) {
		if err != nil {
			t.Fatal(err)
		}
		opened = opened.Merge(update)
	}
	return opened
}

func expectSameWithAliases(t *testing.T, name string, s *scene) {
	t.Helper()
	want := conclusions(s.walk(t))
	aliased := redact.New().Snapshot(s.Snapshot)
	for form, snapshot := range map[string]facts.Snapshot{"with aliases": aliased, "saved with aliases": savedAndOpened(t, aliased)} {
		if got := conclusions(Walk(loadBook(t), snapshot, s.symptom)); got != want {
			t.Errorf("%s, %s:\n got %s\nwant %s", name, form, got, want)
		}
	}
}

func TestAliasesKeepTheCausesOfRecordings(t *testing.T) {
	incidents, err := playbooks.Incidents()
	if err != nil {
		t.Fatal(err)
	}
	for _, incident := range incidents {
		s := recorded(t, incident.Name)
		s.symptom = incident.Symptom
		expectSameWithAliases(t, incident.Name, s)
	}
	recordings, _ := filepath.Glob("../testdata/h100/*.jsonl")
	for _, path := range recordings {
		name, symptom := strings.TrimSuffix(filepath.Base(path), ".jsonl"), playbooks.Slow
		if strings.HasPrefix(name, "rank-") {
			symptom = "run-hang"
		}
		expectSameWithAliases(t, path, onH100(t, name, symptom))
	}
}

func TestAliasesKeepTheCausesOfEveryCase(t *testing.T) {
	// Each of the cases is walked three times, so a plain run takes a sample.
	every, n := 32, 0
	if os.Getenv("UNSTICK_LAB") != "" {
		every = 1
	}
	try := func(name string, build func() *scene, change func(*scene)) {
		if n++; n%every == 0 {
			s := build()
			change(s)
			expectSameWithAliases(t, name, s)
		}
	}
	for _, test := range logCases(t) {
		_, about, _ := strings.Cut(test.Name, ": ")
		try(test.Name, func() *scene { return &scene{Snapshot: scanned(t, test.Data)} }, func(s *scene) {
			if symptom, _, _ := strings.Cut(about, ", "); slices.Contains(playbooks.Symptoms, symptom) {
				s.symptom = symptom
			}
		})
	}
	for _, node := range nodetest.Names {
		try(node, func() *scene { return slowScene(t, node) }, func(*scene) {})
	}
	for _, test := range liveCases {
		try(test.name, func() *scene { return recorded(t, test.incident) }, test.change)
	}
	for _, test := range slices.Concat(slowCases, fabricCases) {
		try(test.name, func() *scene { return slowScene(t, test.node) }, test.change)
	}
	for _, test := range gdsCases {
		try(test.name, func() *scene { return gdsScene(t) }, test.change)
	}
	t.Logf("%d of %d cases", n/every, n)
}
