package playbooks

import (
	"strings"
	"testing"
	"testing/fstest"
)

const soundBook = `
-- trees
- symptom: init-hang
  title: A tree
  steps:
    - {id: "1", title: t, checks: c, why: w, rule: first, facts: [logs], causes: [a.b], commands: [ls], next: "2",
       branches: {out: {to: end, because: b}}}
    - {id: "2", title: t, checks: c, why: w, rule: first, commands: [ls], next: end}
-- causes
- id: a.b
  title: A cause
  advice: [{kind: fix, text: Mend it.}]
  signatures:
    - {id: s, literals: [a long enough literal], pattern: enough, example: a long enough literal, confidence: likely, summaries: [S.]}
`

func validate(book string) error {
	trees, causes, _ := strings.Cut(strings.TrimPrefix(book, "\n-- trees"), "-- causes")
	loaded, err := LoadFS(fstest.MapFS{"trees/t.yaml": {Data: []byte(trees)}, "causes/c.yaml": {Data: []byte(causes)}})
	if err != nil {
		return err
	}
	return loaded.Validate(map[string][]string{"first": {"out"}})
}

func TestValidate(t *testing.T) {
	if err := validate(soundBook); err != nil {
		t.Fatal(err)
	}
	for _, test := range []struct{ from, to, want string }{
		{"rule: first, facts", "rule: second, facts", `step 1: unknown rule "second"`},
		{"  advice: [{kind: fix, text: Mend it.}]\n", "", "cause a.b: has no advice"},
		{"Mend it.", `"Mend {it}."`, "cause a.b: has no advice"},
		{`next: "2"`, "next: end", "step 2: is unreachable"},
		{"[ls], next: end", `[ls], next: "1"`, "not a later step"},
		{"{out:", "{elsewhere:", "never takes the branch"},
		{"causes: [a.b]", "causes: [a.c]", `unknown cause "a.c"`},
		{"facts: [logs]", "facts: [tea]", `unknown fact "tea"`},
		{`id: "2"`, `id: "1"`, "defined twice"},
		{"[a long enough literal]", "[enough]", "shorter than 11 bytes"},
		{"pattern: enough", "pattern: plenty", "does not match the example"},
		{"pattern: enough", `pattern: "("`, "missing closing )"},
		{"confidence: likely", "confidence: sure", "needs a confidence"},
		{"title: A cause", "titel: A cause", "field titel not found"},
		{"confidence: likely", "confidence: likely, level: loud", `unknown level "loud"`},
		{"confidence: likely", "confidence: possible, likely_with: [t]", `unknown signature "t"`},
		{"confidence: likely", "confidence: likely, likely_with: [s]", "only a possible cause"},
	} {
		if err := validate(strings.Replace(soundBook, test.from, test.to, 1)); err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("with %q: got %v, want %q", test.to, err, test.want)
		}
	}
}
