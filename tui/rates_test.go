package tui

import (
	"context"
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"

	"unstick/playbooks"
	"unstick/probes/facts"
	"unstick/probes/nodetest"
)

// watched is a node that has more readings to give once it is asked to.
type watched struct {
	source
	readings []facts.Snapshot
	watches  int
}

func (w *watched) Watch(_ context.Context, _ facts.Snapshot, send func(facts.Snapshot)) bool {
	w.watches++
	for _, reading := range w.readings {
		send(reading)
	}
	return false
}

// stallingRail is a node on which one port stops sending after the first of its further readings.
func stallingRail(t *testing.T, node, adapter string) *watched {
	t.Helper()
	const seconds = 6
	w := &watched{source: source{updates: []facts.Snapshot{nodetest.Snapshot(t, node)}}}
	later := nodetest.Watched(t, node, seconds).Nodes[0]
	for i := 2; i < len(later.Counters.Samples); i++ {
		for j, port := range later.Counters.Samples[i].Value.Ports {
			if port.Adapter == adapter && i > 2 {
				later.Counters.Samples[i].Value.Ports[j].Traffic = later.Counters.Samples[2].Value.Ports[j].Traffic
			}
		}
		reading := facts.Node{Host: later.Host, Counters: later.Counters, Load: later.Load}
		reading.Counters.Samples, reading.Load.Samples = later.Counters.Samples[i:i+1], later.Load.Samples[i:i+1]
		w.readings = append(w.readings, facts.Snapshot{Nodes: []facts.Node{reading}})
	}
	return w
}

func TestRatesAreWatchedOnlyWhileShown(t *testing.T) {
	node := stallingRail(t, "hgx-h100-ib", "mlx5_4")
	m := walked(t, node)
	if typed(m, "j v esc"); node.watches != 0 {
		t.Errorf("the start-up tree began %d watches", node.watches)
	}
	screen := typed(m, "m j esc m")
	if shows(t, screen, "Sent by each rail", "mlx5_11", "GPU power", "GPU clock", "Sent over NVLink"); node.watches != 1 || strings.Contains(screen, "more ↓") {
		t.Errorf("%d watches:\n%s", node.watches, screen)
	}
	if _, odd, _ := strings.Cut(screen, "mlx5_4"); strings.Count(screen, "◂") != 1 || !strings.Contains(strings.Split(odd, "\n")[0], "▇▁▁▁▁▁     0 ◂") {
		t.Errorf("the rail that stopped does not stand out:\n%s", screen)
	}
}

func TestTheSlowTreeShowsTheOddRail(t *testing.T) {
	m := opened(t, stallingRail(t, "hgx-h100-ib", "mlx5_4"))
	m.Symptom = playbooks.Slow
	settle(m, m.Init())
	shows(t, typed(m, ""), "Sent by each rail ▇▇▃▇▇▇▇▇ mlx5_4 ", "m rates")
	m.Update(tea.WindowSizeMsg{Width: 160, Height: 50})
	shows(t, typed(m, ""), "Rates", "▇▁▁▁▁▁     0 ◂", "What it checks")
}

func TestSlowScreensFitEveryWindow(t *testing.T) {
	for _, node := range []string{"hgx-h100-ib", "aws-p5"} {
		m := opened(t, stallingRail(t, node, "mlx5_4"))
		m.Symptom = playbooks.Slow
		settle(m, m.Init())
		fitsEveryWindow(t, m, "", "m", "G", "p", "G", "esc v")
	}
}
