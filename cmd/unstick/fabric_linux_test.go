package main

import (
	"bytes"
	"encoding/json"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"unstick/diagnose/verdict"
)

// TestLabFabric judges the kernel's own TCP, from outside the job's network namespace.
func TestLabFabric(t *testing.T) {
	needLab(t)
	for _, test := range []struct{ scenario, want, request string }{
		{"clean", "", ""},
		{"once-lossy", "", ""},
		{"crowded", "", ""},
		{"lossy", "likely net.link-errors", "segments, to 192.0.2.2"},
		{"flapping", "confirmed rdma.link-flap", "carrier_changes"},
	} {
		t.Run(test.scenario, func(t *testing.T) {
			var said bytes.Buffer
			lab := exec.Command("../../testdata/lab/tcp/run.sh", test.scenario, binary, "check", "--symptom", "slow", "--format", "json")
			lab.Stderr = &said
			out, _ := lab.Output() // the exit status is the verdict's
			var result verdict.Result
			if err := json.Unmarshal(out, &result); err != nil {
				t.Fatalf("%v\n%s", err, &said)
			}
			if got := causesIn(result, "net.link-") + causesIn(result, "rdma."); got != test.want {
				t.Fatalf("got %q, want %q\n%s", got, test.want, result.Summary)
			}
			if test.want == "" {
				if !slices.Contains(result.RuledOut, "net.link-errors") {
					t.Errorf("errors are not ruled out: %+v", result.Steps)
				}
				return
			}
			request := strings.Join(result.Causes[0].Request, "\n")
			for _, part := range []string{"Host node-a, port eth0", "MAC ", "address 192.0.2.1", " UTC", test.request} {
				if !strings.Contains(request, part) {
					t.Errorf("%q is not in:\n%s", part, request)
				}
			}
		})
	}
}
