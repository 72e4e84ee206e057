package diagnose_test

import (
	"strings"
	"testing"

	"unstick/diagnose"
	"unstick/diagnose/report"
	"unstick/playbooks"
	"unstick/probes/facts"
)

func TestAStorageTestSaysWhoActs(t *testing.T) {
	book, err := playbooks.Load()
	if err != nil {
		t.Fatal(err)
	}
	for _, kind := range []facts.FailureKind{facts.NoRoom, facts.Forbidden, facts.DataLost} {
		trial := facts.Trial{Directory: "/scratch", Doing: "writing"}
		trial.Failure.Kind = kind
		var text strings.Builder
		err := report.Formats["text"](&text, diagnose.JudgeTrial(book, trial, facts.Snapshot{}))
		if err != nil || !strings.Contains(text.String(), "\n  For    the ") {
			t.Errorf("%s: %v\n%s", kind, err, &text)
		}
	}
}
