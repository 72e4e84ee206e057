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

func TestHandoverOfADictation(t *testing.T) {
	prompt := func(number, text, given string) verdict.Prompt {
		return verdict.Prompt{Number: number, Command: "dmesg | tail", Question: verdict.Question{
			Text: text, Given: given, Answers: []verdict.Answer{{ID: "none", Label: "None of these"}},
		}}
	}
	var out strings.Builder
	if err := Markdown(&out, verdict.Result{Verdict: verdict.Inconclusive, Dictation: &verdict.Dictation{
		Prompts: []verdict.Prompt{prompt("1.2a", "What does it say?", "none"), prompt("2.1", "Never asked?", "")}, Remaining: []string{"a.b", "c.d"},
	}}); err != nil {
		t.Fatal(err)
	}
	for text, want := range map[string]bool{`| 1.2a | dmesg \| tail | What does it say? | None of these |`: true, "first: a.b, c.d.": true, "Never asked?": false} {
		if strings.Contains(out.String(), text) != want {
			t.Errorf("has %q: want %v, in:\n%s", text, want, &out)
		}
	}
}
