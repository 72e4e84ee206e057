package tui

import (
	"regexp"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"

	"unstick/probes/facts"
	"unstick/probes/nodetest"
)

func TestHealthyNodesAreDrawnUnmarkedAtAnyWidth(t *testing.T) {
	for _, name := range nodetest.Names {
		snapshot := nodetest.Snapshot(t, name)
		for _, width := range []int{0, 1, 20, 40, 76, 80, 160} {
			for _, line := range Topology(snapshot, width) {
				if ansi.StringWidth(line) > width || strings.Contains(line, "✗") || width >= 80 && strings.Contains(line, "… ") {
					t.Errorf("%s at %d: %s", name, width, line)
				}
			}
		}
	}
}

func TestABadPathIsMarkedInWords(t *testing.T) {
	snapshot := nodetest.Snapshot(t, "hgx-h100-ib")
	snapshot.Nodes[0].PCIe.Latest().At("0000:18:00.0").Link.Width = 8
	drawing := ansi.Strip(strings.Join(Topology(snapshot, 80), "\n"))
	for _, want := range []string{
		`mlx5_0 ibp24s0 .* Gen5 x8 +32 GB/s\n.*✗ degraded link, should be Gen5 x16`, `\nmlx5_0 +PXB✗ +PHB `, `\nmlx5_3 +PHB +PXB\* `,
		`✗ +its nearest, by a bad path`, `pcie\.link-degraded`, `\nSocket 1, NUMA node 1  CPUs 56-`,
	} {
		if !regexp.MustCompile(want).MatchString(drawing) {
			t.Errorf("no %s in\n%s", want, drawing)
		}
	}
}

func TestLogsAloneHaveNothingToDraw(t *testing.T) {
	if drawing := ansi.Strip(strings.Join(Topology(facts.Snapshot{}, 200), "\n")); !strings.Contains(drawing, "needs the live node") {
		t.Error(drawing)
	}
}
