package main

import (
	"slices"
	"strings"
	"testing"

	"unstick/diagnose/verdict"
)

func TestLabRDMA(t *testing.T) {
	needLab(t)
	for _, test := range []struct {
		scenario, nccl, option string
		a, b                   string // as in expected.tsv
		note                   string // of a clear verdict
		says                   string // on node b, in the summary or the next action
	}{
		{scenario: "ib-healthy", nccl: "2.30.7", a: "clear", b: "clear"},
		{scenario: "roce-healthy", nccl: "2.22.3", a: "clear", b: "clear"},
		{scenario: "roce-healthy", nccl: "2.30.7", option: "quiet", a: "clear", b: "clear"},
		{scenario: "ib-disabled", nccl: "2.30.7", a: "clear", b: "clear", note: "rdma.disabled"},
		{scenario: "ib-hca-prefix", nccl: "2.30.7", a: "clear", b: "clear", note: "rdma.wrong-device"},
		{scenario: "ib-port-down", nccl: "2.30.7", a: "fault", b: "likely rdma.port-down", says: "ibstat mlx5_0"},
		{scenario: "ib-no-subnet-manager", nccl: "2.22.3", a: "likely rdma.no-subnet-manager", b: "likely rdma.no-subnet-manager", says: "sminfo -C mlx5_0 -P 1"},
		{scenario: "ib-no-device-file", nccl: "2.30.7", a: "confirmed rdma.no-device", b: "confirmed rdma.no-device", says: "/dev/infiniband/uverbs0"},
		{scenario: "ib-memlock", nccl: "2.30.7", a: "confirmed rdma.memlock", b: "confirmed rdma.memlock", says: "64 KiB"},
		{scenario: "roce-empty-gid", nccl: "2.30.7", a: "confirmed rdma.wrong-gid", b: "confirmed rdma.wrong-gid", says: "GID 3 (10.2.0.2, RoCE v2)"},
		{scenario: "roce-link-local-gid", nccl: "2.22.3", a: "likely rdma.wrong-gid", b: "likely rdma.wrong-gid", says: "NCCL_IB_GID_INDEX=-1"},
		{scenario: "roce-cross-rail", nccl: "2.30.7", a: "confirmed rdma.cross-rail", b: "confirmed rdma.cross-rail", says: "NCCL_CROSS_NIC=0"},
	} {
		t.Run(strings.TrimSpace(test.scenario+" "+test.nccl+" "+test.option), func(t *testing.T) {
			t.Parallel()
			out := runLab(t, test.scenario, test.nccl, binary+" check --format json", append([]string{followAdvice}, labOptions[test.option]...)...)
			for node, want := range map[string]string{"a": test.a, "b": test.b} {
				result := nodeResult(t, out, node)
				if got := answerOf(result, !strings.Contains(want, " ")); got != want {
					t.Errorf("node %s: got %q, want %q\n%s: %s", node, got, want, answerOf(result, false), result.Summary)
				}
				if got := rdmaNotes(result); want == "clear" && got != test.note {
					t.Errorf("node %s: the notes are %q, want %q", node, got, test.note)
				}
				if node == "b" && result.Next != nil && !strings.Contains(result.Summary+result.Next.Command, test.says) {
					t.Errorf("%q is not in %q or %q", test.says, result.Summary, result.Next.Command)
				}
			}
		})
	}
}

// rdmaNotes leaves out GPUDirect RDMA, which these nodes do lack.
func rdmaNotes(result verdict.Result) string {
	var ids []string
	for _, note := range result.Notes {
		ids = append(ids, note.ID)
	}
	return strings.Join(slices.DeleteFunc(ids, func(id string) bool { return !strings.HasPrefix(id, "rdma.") || id == "rdma.gpudirect-off" }), " ")
}

// runLab fails if a rank dies. With no log, only node b's sockets show that a's start-up may have failed.
func TestLabRASSparesARankWhoseStartFailed(t *testing.T) {
	needLab(t)
	out := runLab(t, "ib-port-down", "2.30.7", binary+" check --symptom run-hang --format json", labOptions["quiet"]...)
	for _, node := range []string{"a", "b"} {
		if !slices.ContainsFunc(nodeResult(t, out, node).Steps, func(s verdict.Step) bool { return strings.Contains(s.Detail, "start-up failed") }) {
			t.Errorf("node %s: RAS was not refused", node)
		}
	}
}
