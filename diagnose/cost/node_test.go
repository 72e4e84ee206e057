package cost

import (
	"fmt"
	"strings"
	"testing"

	"unstick/probes/facts"
	"unstick/probes/nodetest"
)

func describe(node facts.Node) string {
	p, err := PresetOf(node)
	if err != nil {
		return err.Error()
	}
	return fmt.Sprintf("%d %s at %s, %d of %.0f %s. %s", p.GPUs, p.GPU.Name, FormatRate(p.Cluster(1).Local.Rate), p.Rails, p.Rail/Gb, p.Fabric.Name, strings.Join(p.Notes, " "))
}

func TestPresetOfANode(t *testing.T) {
	eachGPU := func(change func(*facts.GPU)) func(*facts.Node) {
		return func(node *facts.Node) {
			for i := range node.GPUs.Latest().List {
				change(&node.GPUs.Latest().List[i])
			}
		}
	}
	for _, test := range []struct {
		node   string
		change func(*facts.Node)
		want   string
	}{
		{"dgx-a100", nil, "8 A100 SXM at 300 GB/s, 8 of 200 InfiniBand"},
		{"hgx-h100-ib", nil, "8 H100 SXM at 450 GB/s, 8 of 400 InfiniBand"},
		{"h100-roce", nil, "8 H100 SXM at 450 GB/s, 8 of 400 RoCE"},
		{"aws-p5", nil, "8 H100 SXM at 450 GB/s, 32 of 100 EFA"},
		{"cloud-vm", nil, "4 A100 SXM at 300 GB/s, 1 of 50 TCP"},
		{"grace", nil, "4 GH200 at 450 GB/s, 4 of 200 InfiniBand"},
		{"workstation", nil, "3 RTX 6000 Ada at 31.5 GB/s, 1 of 1 TCP"},
		{"hgx-h100-ib", eachGPU(func(g *facts.GPU) { g.NVLinks = facts.NVLinks{} }), "8 H100 SXM at 63 GB/s"},
		{"hgx-h100-ib", eachGPU(func(g *facts.GPU) { g.NVLinks, g.Seen = facts.NVLinks{}, false }), "8 H100 SXM at 450 GB/s"},
		{"hgx-h100-ib", eachGPU(func(g *facts.GPU) { g.Name = "NVIDIA Z1\x1b[2J" }), "its compute and its link are guesses"},
		{"hgx-h100-ib", func(n *facts.Node) { n.GPUs.Latest().List[0].Name = "" }, "8 H100 SXM"},
		{"hgx-h100-ib", func(n *facts.Node) { n.GPUs.Latest().List[0].Name = "NVIDIA T400" }, "7 H100 SXM"},
		{"hgx-h100-ib", func(n *facts.Node) { n.RDMA, n.Networks = facts.Fact[facts.RDMA]{}, nil }, "1 of 10 TCP. No port gives its speed"},
		{"hgx-h100-ib", func(n *facts.Node) { n.GPUs.Latest().List = nil }, "shows no NVIDIA GPUs"},
		{"hgx-h100-ib", func(n *facts.Node) { n.GPUs = facts.Fact[facts.GPUs]{Status: facts.Status{State: facts.TimedOut}} }, "could not be read (timed-out)"},
	} {
		node := nodetest.Snapshot(t, test.node).Nodes[0]
		if test.change != nil {
			test.change(&node)
		}
		if got := describe(node); !strings.Contains(got, test.want) || strings.Contains(got, "\x1b") {
			t.Errorf("%s gives %q, want %q", test.node, got, test.want)
		}
	}
}
