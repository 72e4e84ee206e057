package diagnose

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"unstick/probes/facts"
	"unstick/probes/logtest"
)

func TestLogsOfSeveralNodesAreReadAsOne(t *testing.T) {
	for _, fault := range logtest.Faults[1:] {
		dir := t.TempDir()
		if err := (logtest.Job{Ranks: 24, Steps: 3, Shape: logtest.Collectives, Fault: fault, Culprit: 13}).Folder(dir); err != nil {
			t.Fatal(err)
		}
		texts := map[string]string{}
		for rank := range 24 {
			text, err := os.ReadFile(filepath.Join(dir, fmt.Sprintf("task-%d.out", rank)))
			if err != nil {
				t.Fatal(err)
			}
			texts[logtest.Host(rank)] += string(text)
		}
		var nodes []facts.Snapshot
		for host, text := range texts {
			node := scanned(t, []byte(text))
			node.Nodes = []facts.Node{{Host: facts.Host(host)}}
			nodes = append(nodes, node)
		}
		whole := facts.Join(nodes)
		result, files := Walk(loadBook(t), whole, ""), whole.AllLogs().Latest().Files
		if firstFault(result) != string(fault) || !slices.Equal(result.Causes[0].Ranks, []int{13}) || len(files) != 3 {
			t.Fatalf("%s: got %s from %v", fault, outline(result), files)
		}
		for _, item := range result.Causes[0].Evidence {
			host, _, _ := strings.Cut(string(files[item.File].Name), ":")
			if item.Line > 0 && !strings.Contains(strings.Split(texts[host], "\n")[item.Line-1], item.Text) {
				t.Errorf("%s: %s is not line %d on %s", fault, item.Text, item.Line, host)
			}
		}
		whole.Logs = whole.Nodes[1].Logs
		if all := whole.AllLogs().Latest(); len(all.Files) != 3 || len(all.Processes) != 24 {
			t.Errorf("%s: a file seen twice gives %d files and %d processes", fault, len(all.Files), len(all.Processes))
		}
	}
}
