package drill

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"unstick/playbooks"
)

// A rule that is renamed would otherwise lose its sheets without a word.
func TestSheetsNameRulesThatStepsUse(t *testing.T) {
	book, err := playbooks.Load()
	if err != nil {
		t.Fatal(err)
	}
	used := map[string]bool{}
	for _, tree := range book.Trees {
		for _, step := range tree.Steps {
			used[step.Rule] = true
		}
	}
	searched := strings.Fields(strings.Join(slices.Collect(maps.Keys(searches)), " "))
	if len(slices.Compact(slices.Sorted(slices.Values(searched)))) != len(searched) {
		t.Error("a rule has two searches, so the order of a map picks one")
	}
	named := slices.AppendSeq(searched, maps.Keys(records))
	for _, tool := range tools {
		named = append(named, strings.Fields(tool.rules)...)
	}
	for _, rule := range named {
		if !used[rule] {
			t.Errorf("no step has the rule %s", rule)
		}
	}
}
