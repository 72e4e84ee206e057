package cluster

import (
	"strings"
	"testing"
	"time"

	"unstick/probes/facts"
	"unstick/probes/logs"
)

func TestSocketsShowThatAQuietJobHasRecovered(t *testing.T) {
	answer := func(pastBootstrap ...int) []facts.Node {
		return facts.Subject{Host: "w-1"}.OfNetwork(facts.Network{Sockets: facts.Read("", time.Now(), facts.Sockets{PastBootstrap: pastBootstrap}, nil)}).Nodes
	}
	for name, test := range map[string]struct {
		nodes []facts.Node
		logs  int
	}{"past bootstrap": {answer(7), 0}, "still waiting": {answer(), 1}, "not entered": {nil, 1}} {
		restart := &Restart{Before: make([]logs.Input, 1), Witness: "w-1", WitnessLog: logs.Input{Name: "w-1", Stream: strings.NewReader("hello\n")}}
		r := &round{Collector: &Collector{Timeout: time.Second}, plan: Plan{Restart: restart}, rejoined: make(chan bool, 1)}
		r.hearWitness("w-0", answer(7))
		r.hearWitness("w-1", test.nodes)
		if got := r.currentLogs(t.Context()); len(got) != test.logs {
			t.Errorf("%s: %d logs are read, want %d", name, len(got), test.logs)
		}
	}
}
