package report

import (
	"fmt"
	"strings"
	"testing"

	"unstick/diagnose/verdict"
)

func TestNodes(t *testing.T) {
	result := verdict.Result{Verdict: verdict.Inconclusive, Nodes: []verdict.NodeGroup{
		{State: verdict.NodeUnreached, Hosts: []string{"gpu03", "gpu04"}, Title: "No answer in time"},
	}}
	for i := range 20 {
		change := verdict.Change{What: "Kernel", Old: "6.8", New: fmt.Sprint("5.", i, "|x")}
		result.Nodes = append(result.Nodes, verdict.NodeGroup{State: verdict.NodeOdd, Hosts: []string{fmt.Sprint("odd", i)}, Differences: []verdict.Change{change}})
	}
	for format, wanted := range map[string][]string{
		"text":     {"\nNodes\n  unreached gpu[03-04] (2 nodes)\n  odd       odd0\n", "Kernel: 5.0|x. Others: 6.8.", "The rest: 9 odd.", "Not checked\n  gpu[03-04] (2 nodes): No answer in time."},
		"markdown": {"**Nodes:** 2 unreached, 20 odd", `| odd | odd0 | Kernel: 5.0\|x. Others: 6.8. |`, "The rest: 9 odd.", "## Not checked\n\n- gpu", "(2 nodes): No answer in time."},
	} {
		var out strings.Builder
		if err := Formats[format](&out, result); err != nil {
			t.Fatal(err)
		}
		for _, text := range wanted {
			if !strings.Contains(out.String(), text) {
				t.Errorf("%s lacks %q:\n%s", format, text, out.String())
			}
		}
	}
}
