package bundle

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"unstick/diagnose"
	"unstick/probes/facts"
	"unstick/probes/logs"
	"unstick/probes/nodetest"
	"unstick/probes/redact"
)

func textLog(t *testing.T, name, text string) facts.Fact[facts.Logs] {
	t.Helper()
	found := scanned(t, logs.Input{Name: name, Stream: strings.NewReader(text)}).Logs
	found.Latest().Supplied = false
	return found
}

// sickFleet has a failing GPU on its second node.
func sickFleet(t *testing.T, size int) []facts.Snapshot {
	t.Helper()
	fleet := nodetest.Fleet(t, "cloud-vm", size)
	rank := fleet[1].Nodes[0].Jobs.Latest().Job().Ranks[0]
	fleet[1].Logs = textLog(t, "/scratch/moonshot/out.log", fmt.Sprintf(
		"gpu0002:%d:%[1]d [0] NCCL INFO Bootstrap : Using eth0:10.0.0.2<0>\nreading from osprey9.acme.com\ngpu0002:%[1]d:%[1]d [0] enqueue.cc:1402 NCCL WARN Cuda failure 'uncorrectable ECC error encountered'\n",
		rank.InnerPID))
	fleet[1].Logs.Latest().Files[0].Modified = fleet[1].Now // or it would be an earlier job's
	return fleet
}

func savedWith(t *testing.T, table *redact.Table, snapshot facts.Snapshot) *Bundle {
	t.Helper()
	fingerprint := ""
	if table != nil {
		snapshot, fingerprint = table.Snapshot(snapshot), table.Fingerprint()
	}
	return must(Read("b", bytes.NewReader(must(Encode(snapshot, "", fingerprint)))))
}

// causesOf gives each with its hosts, after rename.
func causesOf(snapshot facts.Snapshot, rename func(string) string) (causes []string) {
	for _, cause := range diagnose.Walk(book(), snapshot, "run-hang").Causes {
		var hosts []string
		for _, host := range cause.Hosts {
			hosts = append(hosts, rename(host))
		}
		causes = append(causes, fmt.Sprint(cause.Confidence, " ", cause.ID, slices.Sorted(slices.Values(hosts))))
	}
	return causes
}

func TestAWholeJobKeepsItsCausesAndLosesItsNames(t *testing.T) {
	whole := facts.Join(sickFleet(t, 3))
	whole.Contacts["falcon3"] = facts.Contact{State: facts.ContactFailed, Barrier: facts.NotAllowed, Detail: "zebulon@falcon3: Permission denied (publickey)."}
	whole.Contacts["heron-mgmt"] = whole.Contacts["gpu0003"]
	delete(whole.Contacts, "gpu0003")
	whole.Cluster = facts.Read("kubectl", whole.Now, facts.Cluster{Via: facts.ViaKube, Kube: &facts.KubeJob{
		Context: "wombat-prod", Namespace: "quokka",
		Pods: []facts.Pod{{
			Name: "gpu0001", NodeName: "ibis12", Phase: facts.PodRunning, Main: facts.PodContainer{Name: "narwhal", Running: whole.Now},
			Warnings: []facts.KubeEvent{{Reason: "Unhealthy", Message: "container narwhal in quokka on ibis12 failed its probe"}},
		}},
	}}, nil)
	table := redact.New()
	opened := savedWith(t, table, whole).Snapshot

	before, after := string(must(json.Marshal(whole))), string(must(json.Marshal(opened)))
	for _, name := range []string{"gpu000", "falcon", "zebulon", "heron", "wombat", "quokka", "ibis", "narwhal", "moonshot", "osprey", "acme", "10.0.0.2"} {
		if at := strings.Index(after, name); at >= 0 {
			t.Errorf("%s survives: %s", name, after[max(0, at-60):min(len(after), at+30)])
		} else if !strings.Contains(before, name) {
			t.Errorf("%s was never planted", name)
		}
	}
	live, later := causesOf(whole, table.Text), causesOf(opened, strings.Clone)
	if !slices.Equal(live, later) || len(live) == 0 || !strings.Contains(live[0], "gpu.fault["+table.Text("gpu0002")) {
		t.Errorf("live: %v\nfrom the bundle: %v", live, later)
	}
}

func TestEachNodesLinesPointIntoItsOwnLogs(t *testing.T) {
	whole := facts.Join(sickFleet(t, 3))
	whole.Nodes[0].Logs = facts.Read("", whole.Now, facts.Logs{}, nil)
	if _, err := reopened(t, whole); err != nil {
		t.Fatal(err)
	}
	whole.Nodes[1].Logs.Latest().Processes[0].PhaseLine.File = 1
	if _, err := reopened(t, whole); err == nil || !strings.Contains(err.Error(), "File is out of range") {
		t.Errorf("a line of a file that the node lacks: %v", err)
	}
}

func TestJoiningNodesBundles(t *testing.T) {
	fleet, table := sickFleet(t, 2), redact.New()
	file := t.TempDir() + "/names.json"
	if err := table.Save(file); err != nil {
		t.Fatal(err)
	}
	a, plainA := savedWith(t, table, fleet[0]), savedWith(t, nil, fleet[0])
	unsigned := savedWith(t, table, fleet[1])
	unsigned.Table = ""
	for name, test := range map[string]struct {
		a, b    *Bundle
		refusal string
	}{
		"a copy of the table": {a, savedWith(t, must(redact.Load(file)), fleet[1]), ""},
		"no aliases":          {plainA, savedWith(t, nil, fleet[1]), ""},
		"another table":       {a, savedWith(t, redact.New(), fleet[1]), "different tables"},
		"only one has any":    {plainA, unsigned, "only one has aliases"},
		"no fingerprint":      {a, unsigned, "b does not say which table"},
		"one node twice":      {plainA, plainA, "a and b both hold the node gpu0001"},
	} {
		joined, err := Join([]string{"a", "b"}, []*Bundle{test.a, test.b})
		if err != nil || test.refusal != "" {
			if test.refusal == "" || !strings.Contains(fmt.Sprint(err), test.refusal) {
				t.Errorf("%s: %v", name, err)
			}
			continue
		}
		rename := strings.Clone
		if joined.Snapshot.Aliased {
			rename = table.Text
		}
		table.Snapshot(fleet[1])
		if got, want := causesOf(joined.Snapshot, strings.Clone), causesOf(facts.Join(fleet), rename); !slices.Equal(got, want) || len(got) == 0 {
			t.Errorf("%s: got %v, want %v", name, got, want)
		}
	}
}

func BenchmarkWholeJob(b *testing.B) {
	for _, size := range []int{256, 2048} {
		var whole, aliased facts.Snapshot
		var data []byte
		for _, stage := range []struct {
			name string
			run  func()
		}{
			{"aliases", func() { aliased = redact.New().Snapshot(whole) }},
			{"save", func() { data = must(Encode(aliased, "", "")) }},
			{"open", func() { must(Read("b", bytes.NewReader(data))) }},
		} {
			b.Run(fmt.Sprint(size, "/", stage.name), func(b *testing.B) {
				if whole.Nodes == nil {
					whole = facts.Join(nodetest.Fleet(b, "hgx-h100-ib", size))
				}
				for b.Loop() {
					stage.run()
				}
				b.ReportMetric(float64(len(data))/1e6, "MB")
			})
		}
	}
}
