package diagnose

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"unstick/diagnose/verdict"
)

var runsUnstick = regexp.MustCompile(`(?i)run (sudo )?unstick|unstick (check|test|topology|--)`)

// checkDictated holds of every frame of a call.
func checkDictated(t *testing.T, result verdict.Result) {
	t.Helper()
	if result.Verdict == verdict.Clear || result.Provisional || result.Title == "" || result.Summary == "" || result.Next == nil {
		t.Fatalf("%s, provisional %t: %q, %q, then %v", result.Verdict, result.Provisional, result.Title, result.Summary, result.Next)
	}
	words := []string{result.Summary, result.Next.Text, result.Next.Command}
	for _, cause := range slices.Concat(result.Causes, result.Notes) {
		if cause.OnAnswers != strings.Contains(cause.Summary, onAnswerAlone) || cause.OnAnswers && cause.Confidence == verdict.Confirmed {
			t.Fatalf("%s is %s, on answers %t: %s", cause.ID, cause.Confidence, cause.OnAnswers, cause.Summary)
		}
		for _, advice := range cause.Advice {
			words = append(words, advice.Text, advice.Command)
		}
	}
	for _, step := range result.Steps {
		if words = append(words, step.Detail, step.Command); step.Status == "" || step.Status == verdict.Pending {
			t.Fatalf("step %s is %q", step.ID, step.Status)
		}
	}
	for _, text := range words {
		if strings.Contains(text, "unstick") && runsUnstick.MatchString(text) {
			t.Fatalf("the customer cannot do this: %s", text)
		}
	}
}
