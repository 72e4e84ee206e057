package diagnose

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"unstick/diagnose/report"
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

func TestTheTimelineAllowsForTheNodesClocks(t *testing.T) {
	// The kernel's line is first, but node b's clock is a minute fast.
	const xid = "[Sat Mar  1 10:50:58 2025] NVRM: Xid (PCI:0000:3b:00): 79, pid=0, GPU has fallen off the bus.\n"
	const corrected, asWritten = "10:50:58 +0s, 10:50:01 +3.2s, 11:00:01 +10m03s", "10:50:01 +0s, 10:50:58 +57s, 11:00:01 +10m00s"
	for _, test := range []struct {
		name        string
		a, b, doubt time.Duration
		want        string
	}{
		{"one is fast", 0, time.Minute, time.Millisecond, corrected},
		{"ours is wrong too", time.Hour, time.Hour + time.Minute, time.Millisecond, corrected},
		{"only ours is wrong", time.Hour, time.Hour, time.Millisecond, asWritten},
		{"the logins were too slow to tell", 0, time.Second, time.Second, asWritten},
	} {
		a, b := scanned(t, []byte(timedOut(0, "301 11:00:01"))), scanned(t, []byte(xid))
		a.Nodes, b.Nodes = []facts.Node{{Host: "a"}}, []facts.Node{{Host: "b"}}
		whole := facts.Join([]facts.Snapshot{a, b})
		for host, ahead := range map[facts.Host]time.Duration{"a": test.a, "b": test.b} {
			whole.Contacts[host] = facts.Contact{State: facts.ContactDone, Host: host, Ahead: ahead, Doubt: test.doubt}
		}
		var got []string
		for _, event := range Walk(loadBook(t), whole, "").Timeline {
			clock, offset := report.When(event)
			got = append(got, clock+" "+offset)
		}
		if strings.Join(got, ", ") != test.want {
			t.Errorf("%s: got %q", test.name, got)
		}
	}
}
