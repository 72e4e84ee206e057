package diagnose

import (
	"bytes"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/txtar"

	"unstick/diagnose/rules"
	"unstick/diagnose/verdict"
	"unstick/playbooks"
	"unstick/probes/facts"
	"unstick/probes/logs"
)

var bookOnce = sync.OnceValues(playbooks.Load)

func loadBook(t testing.TB) *playbooks.Book {
	t.Helper()
	book, err := bookOnce()
	if err != nil {
		t.Fatal(err)
	}
	return book
}

func TestThePlaybooksAreValid(t *testing.T) {
	if err := loadBook(t).Validate(rules.Branches()); err != nil {
		t.Error(err)
	}
}

func outline(result verdict.Result) string {
	text := string(result.Verdict)
	for _, cause := range slices.Concat(result.Causes, result.Notes) {
		text += fmt.Sprintf(", %s %s %s", cause.Confidence, cause.ID, cause.Where())
	}
	return text
}

// meets understands a verdict, "CONFIDENCE CAUSE [at WHERE]" for the first cause, "note CAUSE" and "not CAUSE".
func meets(result verdict.Result, want string) bool {
	want, where, placed := strings.Cut(want, " at ")
	kind, id, _ := strings.Cut(want, " ")
	named := func(c verdict.Cause) bool { return c.ID == id }
	switch kind {
	case "note":
		return slices.ContainsFunc(result.Notes, named)
	case "not":
		return !slices.ContainsFunc(result.Notes, named) &&
			!slices.ContainsFunc(result.Causes, func(c verdict.Cause) bool { return named(c) && c.Confidence != verdict.Possible })
	case string(result.Verdict):
		return true
	}
	if len(result.Causes) == 0 {
		return false
	}
	first := result.Causes[0]
	return named(first) && string(first.Confidence) == kind && (!placed || first.Where() == where) && len(first.Evidence) > 0 && len(first.Advice) > 0
}

// logCases gives the sections of testdata/logs/*.txtar. Each is named "WANT: what it is about", and the second part
// begins with "SYMPTOM, " if the user states one.
func logCases(t *testing.T) (cases []txtar.File) {
	t.Helper()
	paths, _ := filepath.Glob("../testdata/logs/*.txtar")
	for _, path := range paths {
		archive, err := txtar.ParseFile(path)
		if err != nil {
			t.Fatal(err)
		}
		cases = append(cases, archive.Files...)
	}
	return cases
}

func walkLog(t testing.TB, log []byte) verdict.Result {
	t.Helper()
	return Walk(loadBook(t), scanned(t, log), "")
}

func scanned(t testing.TB, log []byte) facts.Snapshot {
	t.Helper()
	scanner, err := logs.NewScanner(loadBook(t).ForScanner())
	if err != nil {
		t.Fatal(err)
	}
	found, err := scanner.Scan(context.Background(), []logs.Input{{Name: "log", Stream: bytes.NewReader(log)}}, logs.Options{})
	found.Supplied = true
	return facts.Snapshot{Now: time.Unix(1, 0), Logs: facts.Read("log", time.Unix(1, 0), found, err)}
}

func TestLogCases(t *testing.T) {
	for _, test := range logCases(t) {
		want, about, _ := strings.Cut(test.Name, ": ")
		symptom, _, _ := strings.Cut(about, ", ")
		if !slices.Contains(playbooks.Symptoms, symptom) {
			symptom = ""
		}
		if result := Walk(loadBook(t), scanned(t, test.Data), symptom); !meets(result, want) {
			t.Errorf("%s: got %s\n%s", test.Name, outline(result), result.Summary)
		}
	}
}

func TestEveryCauseHasACaseThatFiresAndALookAlike(t *testing.T) {
	var wants []string
	for _, test := range liveCases {
		wants = append(wants, test.want)
	}
	for _, test := range slurmCases {
		wants = append(wants, test.want)
	}
	for _, test := range gdsCases {
		wants = append(wants, test.want)
	}
	for _, test := range podCases() { // in which a guess or a note is what a look-alike gives
		wants = append(wants, strings.NewReplacer("note: possible", "not", "possible", "not").Replace(test.want))
	}
	for _, test := range wholeCases {
		wants = append(wants, test.want)
	}
	for _, test := range slices.Concat(slowCases, fabricCases) {
		wants = append(wants, test.want)
	}
	for _, test := range logCases(t) {
		want, _, _ := strings.Cut(test.Name, ": ")
		wants = append(wants, want)
	}
	fires, lookAlike := map[string]bool{}, map[string]bool{}
	for _, want := range wants {
		if words := strings.Fields(want); len(words) > 1 {
			lookAlike[words[1]] = lookAlike[words[1]] || words[0] == "not"
			fires[words[1]] = fires[words[1]] || words[0] != "not"
		}
	}
	for _, cause := range loadBook(t).Causes {
		if !fires[cause.ID] || !lookAlike[cause.ID] {
			t.Errorf("%s: fires in a test: %v; has a look-alike: %v", cause.ID, fires[cause.ID], lookAlike[cause.ID])
		}
	}
}

func FuzzWalk(f *testing.F) {
	paths, _ := filepath.Glob("../testdata/logs/*.txtar")
	for _, path := range paths {
		archive, _ := txtar.ParseFile(path)
		for _, file := range archive.Files {
			f.Add(file.Data)
		}
	}
	f.Fuzz(func(t *testing.T, log []byte) {
		for _, symptom := range append([]string{""}, playbooks.Symptoms...) {
			if result := Walk(loadBook(t), scanned(t, log), symptom); result.Verdict == verdict.Fault && len(result.Causes[0].Evidence) == 0 {
				t.Errorf("a fault without evidence: %s", outline(result))
			}
		}
	})
}
