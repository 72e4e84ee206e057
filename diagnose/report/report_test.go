package report

import (
	"strings"
	"testing"

	"unstick/diagnose/verdict"
)

func TestMarkdownKeepsLogTextAsText(t *testing.T) {
	const hostile = "``` <img src=x> [a](http://example.org) | @team"
	cause := verdict.Cause{ID: "a.b", Confidence: verdict.Likely, Summary: hostile, Evidence: []verdict.Evidence{{Source: "log:1", Text: hostile}}}
	var out strings.Builder
	err := Markdown(&out, verdict.Result{Verdict: verdict.Fault, Summary: hostile, Causes: []verdict.Cause{cause}, Steps: []verdict.Step{{Detail: hostile}}})
	fenced := "\n````\nlog:1: " + hostile + "\n````\n"
	if err != nil || !strings.Contains(out.String(), fenced) {
		t.Fatalf("the quotation is not fenced:\n%s", &out)
	}
	prose := strings.Replace(out.String(), fenced, "", 1)
	for _, markup := range []string{" <img", " [a]", "http://", " @team", "```", ") | "} {
		if strings.Contains(prose, markup) {
			t.Errorf("%q is live in:\n%s", markup, prose)
		}
	}
}
