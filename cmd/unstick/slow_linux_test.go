package main

import (
	"strings"
	"testing"
)

func TestLabSlow(t *testing.T) {
	needLab(t)
	for _, test := range []struct {
		scenario, nccl, option string
		want                   string // as in expected.tsv
		cost                   string
	}{
		{scenario: "ib-gpudirect", nccl: "2.30.7", want: "inconclusive"},
		{scenario: "healthy", nccl: "2.22.3", want: "inconclusive"},
		{scenario: "ib-disabled", nccl: "2.22.3", want: "confirmed rdma.disabled"},
		{scenario: "ib-disabled", nccl: "2.30.7", option: "quiet", want: "likely rdma.disabled"},
		{scenario: "ib-no-peermem", nccl: "2.30.7", want: "confirmed rdma.gpudirect-off"},
		{scenario: "ib-far", nccl: "2.30.7", want: "confirmed pcie.gpu-nic-distance"},
		{scenario: "ib-forced-protocol", nccl: "2.30.7", want: "likely collective.forced-algorithm", cost: "At most 12.5 GB/s with LL"},
	} {
		t.Run(strings.TrimSpace(test.scenario+" "+test.nccl+" "+test.option), func(t *testing.T) {
			t.Parallel()
			out := runLab(t, test.scenario, test.nccl, binary+" check --symptom slow --format json", labOptions[test.option]...)
			result := nodeResult(t, out, "a")
			if got := answerOf(result, !strings.Contains(test.want, " ")); got != test.want {
				t.Fatalf("got %q, want %q\n%s: %s", got, test.want, answerOf(result, false), result.Summary)
			}
			if test.cost != "" && (result.Causes[0].Cost == nil || !strings.Contains(result.Causes[0].Cost.Text, test.cost)) {
				t.Errorf("the cost is %v, want %q", result.Causes[0].Cost, test.cost)
			}
		})
	}
}
