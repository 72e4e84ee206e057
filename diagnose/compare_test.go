package diagnose

import (
	"slices"
	"strings"
	"testing"
	"time"

	"unstick/diagnose/report"
	"unstick/diagnose/verdict"
	"unstick/probes/facts"
	"unstick/probes/nodetest"
)

func TestCompare(t *testing.T) {
	book := loadBook(t)
	firstOf := func(n *facts.Node, role facts.PCIRole) *facts.PCIDevice {
		devices := n.PCIe.Latest().Devices
		return &devices[slices.IndexFunc(devices, func(d facts.PCIDevice) bool { return d.Role == role })]
	}
	conf := func(n *facts.Node, name, value string) {
		n.Settings = facts.Read("", time.Time{}, facts.Settings{Files: []facts.ConfFile{{Values: map[string]string{name: value}}}}, nil)
	}
	for _, test := range []struct {
		name   string
		change func(old, now *facts.Node)
		want   string // the start of the only change
	}{
		{"nothing", func(_, _ *facts.Node) {}, ""},
		{"a driver update", func(_, n *facts.Node) { n.GPUs.Latest().Module = "999.1" }, "versions: GPU driver was"},
		{"new firmware", func(_, n *facts.Node) { n.RDMA.Latest().Adapters[0].Firmware = "1.2" }, "versions: mlx5_0 firmware was"},
		{"a new setting", func(o, n *facts.Node) { conf(o, "OTHER", "1"); conf(n, "NCCL_IB_DISABLE", "1") }, "settings: NCCL_IB_DISABLE in nccl.conf is new: 1"},
		{"a slower port", func(_, n *facts.Node) { n.RDMA.Latest().Adapters[0].Ports[0].Rate = "100 Gb/sec" }, "links: mlx5_0 port 1 was"},
		{"a narrower link", func(_, n *facts.Node) { firstOf(n, facts.PCIGPU).Link.Width = 8 }, "topology: GPU 0000:1b:00.0 link was x16"},
		{"a GPU off the bus", func(_, n *facts.Node) { firstOf(n, facts.PCIGPU).Role = "" }, "topology: GPU 0000:1b:00.0 is gone"},
		{"an idle GPU", func(_, n *facts.Node) { firstOf(n, facts.PCIGPU).Link.Speed = 2.5 }, ""},
		{"a drive asleep", func(_, n *facts.Node) { firstOf(n, facts.PCINVMe).Link = facts.PCILink{} }, ""},
		{"ports that were not read", func(_, n *facts.Node) { n.RDMA = facts.Fact[facts.RDMA]{} }, ""},
		{"a path beside its alias", func(o, n *facts.Node) {
			conf(o, "NCCL_TOPO_FILE", "/dir-1/t.xml")
			conf(n, "NCCL_TOPO_FILE", "/lab/t.xml")
		}, ""},
	} {
		t.Run(test.name, func(t *testing.T) {
			old, now := nodetest.Snapshot(t, "hgx-h100-ib"), nodetest.Snapshot(t, "hgx-h100-ib")
			old.Aliased = true
			test.change(&old.Nodes[0], &now.Nodes[0])
			var got []string
			for _, change := range Compare(book, old, now).Changes {
				got = append(got, change.Area+": "+change.String())
			}
			if len(got) != min(1, len(test.want)) || !strings.HasPrefix(strings.Join(got, ""), test.want) {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}

func TestHandoverReport(t *testing.T) {
	book := loadBook(t)
	for _, cause := range book.Causes {
		if verdict.Owner(cause.Owner).Words() == "" {
			t.Errorf("%s has the owner %q", cause.ID, cause.Owner)
		}
	}
	snapshot := nodetest.Snapshot(t, "hgx-h100-ib")
	snapshot.Nodes[0].GPUs.Latest().List[0].Error = 15 // lost
	snapshot.Tried = []facts.Attempt{{At: time.Date(2026, 3, 1, 3, 4, 0, 0, time.UTC), Cause: "gpu.fault", Outcome: "Nothing changed."}}
	var out strings.Builder
	if err := report.Markdown(&out, Walk(book, snapshot, "")); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{
		"**Symptom:**", "**Who should act:** the hardware vendor", "## Causes", "## Ruled out", "## Not checked", "## Software stack\n\n- **OS:**",
		"## What was tried\n\n- 2026-03-01 03:04 UTC: A fix for \"" + book.Cause("gpu.fault").Title + "\". Nothing changed.",
	} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("no %q in:\n%s", want, &out)
		}
	}
}
