package runbook

import (
	"fmt"
	"strings"
	"unicode"

	"unstick/diagnose/prose"
	"unstick/playbooks"
)

// diagram draws the steps as a block of Mermaid. Nodes are named by their place, since a step's number may be anything.
func diagram(steps []Step) string {
	nodes := map[string]string{playbooks.End: "done"} // "end" is one of Mermaid's keywords
	lines := []string{"flowchart TD"}
	for i, step := range steps {
		nodes[step.Number] = fmt.Sprintf("s%d", i+1)
		lines = append(lines, nodes[step.Number]+"["+label(step.Number+" "+step.Title)+"]")
	}
	lines = append(lines, `done(["End"])`)
	for _, step := range steps {
		lines = append(lines, nodes[step.Number]+" --> "+nodes[step.Next])
		for _, branch := range step.Branches {
			lines = append(lines, nodes[step.Number]+" -.->|"+label(branch.If)+"| "+nodes[branch.To])
		}
	}
	return prose.Fence("mermaid", strings.Join(lines, "\n  "))
}

// label quotes text. Even between quotes Mermaid reads HTML, Markdown, icons and directives, so all but the plainest
// characters become its entity codes.
func label(text string) string {
	var quoted strings.Builder
	var last rune
	for _, r := range oneLine(text) {
		// A full stop is kept for steps' numbers. Elsewhere it could make a link.
		if unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune(" ,?'/-", r) || r == '.' && unicode.IsDigit(last) {
			quoted.WriteRune(r)
		} else {
			fmt.Fprintf(&quoted, "#%d;", r)
		}
		last = r
	}
	return `"` + quoted.String() + `"`
}
