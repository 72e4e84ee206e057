package bundle

import (
	"bytes"
	"iter"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/txtar"

	"unstick/playbooks"
	"unstick/probes/facts"
	"unstick/probes/logs"
	"unstick/probes/nodetest"
)

const testdata = "../../testdata/"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

var (
	book    = sync.OnceValue(func() *playbooks.Book { return must(playbooks.Load()) })
	scanner = sync.OnceValue(func() *logs.Scanner { return must(logs.NewScanner(book().ForScanner())) })
)

func scanned(t *testing.T, inputs ...logs.Input) facts.Snapshot {
	t.Helper()
	const smallChunks = 64 << 10 // which spares a thousand scans their megabytes
	found, err := scanner().Scan(t.Context(), inputs, logs.Options{ChunkSize: smallChunks})
	found.Supplied = true
	now := time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)
	return facts.Snapshot{Now: now, Logs: facts.Read("the logs given", now, found, err)}
}

func recorded(path string) (snapshot facts.Snapshot) {
	for update, err := range facts.Decode(bytes.NewReader(must(os.ReadFile(path)))) {
		snapshot = snapshot.Merge(must(update, err))
	}
	return snapshot
}

func glob(patterns ...string) (paths []string) {
	for _, pattern := range patterns {
		paths = append(paths, must(filepath.Glob(testdata+pattern))...)
	}
	return paths
}

func logCases() (cases []txtar.File) {
	for _, path := range glob("logs/*.txtar") {
		cases = append(cases, must(txtar.ParseFile(path)).Files...)
	}
	return cases
}

// corpus yields every recording, node and dump of the project, and one of every few log cases.
func corpus(t *testing.T, few int) iter.Seq2[string, facts.Snapshot] {
	t.Helper()
	return func(yield func(string, facts.Snapshot) bool) {
		more := true
		for _, path := range glob("h100/*.jsonl", "../playbooks/incidents/*.jsonl") {
			more = more && yield(path, recorded(path))
		}
		for _, name := range []string{"aws-p5", "cloud-vm", "dgx-a100", "grace", "h100-roce", "hgx-h100-ib", "workstation"} {
			more = more && yield(name, nodetest.Snapshot(t, name))
		}
		for _, path := range glob("dumps/*", "checkpoints/*", "h100/rank-*[^l]") {
			more = more && yield(path, scanned(t, logs.Input{Name: filepath.Base(path), Path: path}))
		}
		for i, test := range logCases() {
			more = more && (i%few > 0 || yield(test.Name, scanned(t, logs.Input{Name: "log", Stream: bytes.NewReader(test.Data)})))
		}
	}
}

// inLab chooses between what plain go test has time for, and the whole.
func inLab(whole, quick int) int {
	if os.Getenv("UNSTICK_LAB") != "" {
		return whole
	}
	return quick
}

func reopened(t *testing.T, snapshot facts.Snapshot) (*Bundle, error) {
	t.Helper()
	data, err := Encode(snapshot, "", "")
	if err != nil {
		t.Fatal(err)
	}
	return Read("b", bytes.NewReader(data))
}
