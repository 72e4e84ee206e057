package main

import (
	"encoding/json"
	"os/exec"
	"strings"
	"sync"
	"testing"

	"unstick/diagnose/verdict"
)

// torchScenarios gives the answer that is due on each node while the job hangs, and from its logs afterwards.
var torchScenarios = map[string]map[string]string{
	"healthy":              {"a": "clear", "b": "clear", "logs": "inconclusive"},
	"port-in-use":          {"a": "likely rendezvous.port-in-use", "logs": "confirmed rendezvous.port-in-use"},
	"bad-name":             {"b": "confirmed rendezvous.name-resolution", "logs": "confirmed rendezvous.name-resolution"},
	"name-on-loopback":     {"waiter": "likely rendezvous.name-resolution", "logs": "likely rendezvous.name-resolution"},
	"master-absent":        {"b": "likely rendezvous.unreachable", "logs": "likely rendezvous.unreachable"},
	"port-dropped":         {"a": "likely net.firewall", "b": "likely net.firewall", "logs": "likely rendezvous.unreachable"},
	"missing-node":         {"a": "likely launch.missing-ranks", "b": "possible launch.missing-ranks", "logs": "likely launch.missing-ranks"},
	"wrong-gloo-interface": {"b": "likely net.no-interface", "logs": "confirmed net.no-interface"},
}

func TestTorchLab(t *testing.T) {
	needLab(t)
	// The jobs mostly wait, so more can run at once than there are cores, which t.Parallel would not allow.
	slots := make(chan struct{}, 4)
	var running sync.WaitGroup
	for scenario, wants := range torchScenarios {
		running.Go(func() {
			slots <- struct{}{}
			defer func() { <-slots }()
			t.Run(scenario, func(t *testing.T) { checkTorchScenario(t, scenario, wants) })
		})
	}
	running.Wait()
}

func checkTorchScenario(t *testing.T, scenario string, wants map[string]string) {
	out := t.TempDir()
	runScript(t, nil, "../../testdata/lab/torch/run.sh", scenario, out, binary+" check --format json")
	for where, want := range wants {
		var result verdict.Result
		if where != "logs" {
			result = nodeResult(t, out, where)
		} else if said, _ := exec.Command(binary, "check", "--offline", "--format", "json", out+"/logs").Output(); json.Unmarshal(said, &result) != nil {
			t.Fatalf("no result from the logs: %s", said)
		}
		if got := answerOf(result, !strings.Contains(want, " ")); got != want {
			t.Errorf("%s: got %q, want %q\n%s", where, got, want, result.Summary)
		}
	}
}
