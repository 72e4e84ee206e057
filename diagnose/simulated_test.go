package diagnose

import (
	"bytes"
	"flag"
	"os"
	"testing"

	"unstick/playbooks"
	"unstick/probes/facts"
	"unstick/probes/nodetest"
)

var simulate = flag.Bool("simulate", false, "write the demo's simulated incident anew")

// No lab has eight GPUs, so the demo's slow job is a test node with one GPU that is too hot.
func TestTheSimulatedIncident(t *testing.T) {
	if *simulate {
		if err := os.WriteFile("../playbooks/incidents/hot-gpu.jsonl", hotGPU(t), 0o644); err != nil {
			t.Fatal(err)
		}
		return
	}
	s := recorded(t, "hot-gpu")
	s.symptom = playbooks.Slow
	if result := s.walk(t); !meets(result, "confirmed gpu.throttled at hgx-01, rank 3") || len(result.Rates[0].Values) < 10 {
		t.Errorf("got %s, with %v", outline(result), result.Rates)
	}
}

func hotGPU(t *testing.T) []byte {
	t.Helper()
	s := &scene{Snapshot: nodetest.Watched(t, hgxNode, 13)}
	s.gpuLoads(func(sample, gpu int, g *facts.GPULoad) {
		if gpu == oddGPU {
			g.Clock, g.Watts, g.Celsius, g.Reasons = 720-45*(sample%4), 340-20*(sample%4), 91, facts.ClockHardwareSlow|facts.ClockHardwareThermal
		}
	})
	node := s.Nodes[0]
	first := &s.Nodes[0]
	first.Counters.Samples, first.Load.Samples, first.Usage.Samples = node.Counters.Samples[:2], node.Load.Samples[:2], node.Usage.Samples[:2]
	s.Now = node.Load.Samples[1].At
	updates := []facts.Snapshot{s.Snapshot}
	for i := 2; i < len(node.Load.Samples); i++ {
		reading := facts.Node{Host: node.Host, Counters: node.Counters, Load: node.Load}
		reading.Counters.Samples, reading.Load.Samples = node.Counters.Samples[i:i+1], node.Load.Samples[i:i+1]
		updates = append(updates, facts.Snapshot{Now: node.Load.Samples[i].At, Nodes: []facts.Node{reading}})
	}
	var stream bytes.Buffer
	encoder, err := facts.NewEncoder(&stream)
	for _, update := range updates {
		if err == nil {
			err = encoder.Encode(update)
		}
	}
	if err != nil {
		t.Fatal(err)
	}
	return stream.Bytes()
}
