package main

import (
	"slices"
	"strings"
	"testing"

	"unstick/diagnose/verdict"
)

// One command on the login node settles hangs of the real libnccl that neither node can settle alone.
func TestLabWholeJob(t *testing.T) {
	needLab(t)
	const bySSH, bySlurm = "--ssh node-a,node-b", "--slurm-job $JOB"
	for _, test := range []struct {
		scenario, nodes, options string
		want, culprit            string
		unreached                string
	}{
		{"firewall-one-way", bySSH, "LAB_QUIET=1", "confirmed net.firewall", "node-b", ""},
		{"wrong-interface-silent", bySlurm, "LAB_QUIET=1 LAB_USER=ada LAB_AS=ada", "confirmed net.wrong-interface", "node-a", ""},
		{"missing-rank-cluttered", bySlurm, "", "confirmed launch.missing-ranks 3", "node-b", ""},
		{"ib-disabled-on-one", bySSH, "", "confirmed rdma.disabled", "node-b", ""},
		{"wrong-interface-one-node", bySSH, "", "confirmed net.wrong-interface", "node-b", ""},
		{"mixed-families", bySSH, "", "confirmed net.address-family", "", ""},
		{"ib-against-roce", bySSH, "", "confirmed rdma.wrong-device", "", ""},
		{"ib-no-device-on-one", bySSH, "", "confirmed rdma.no-device", "node-a", ""},
		{"missing-rank", bySSH, "LAB_UNREACHABLE=a", "confirmed launch.missing-ranks 3", "node-b", "node-a"},
		{"healthy-cluttered", bySSH, "LAB_QUIET=1", "clear", "", ""},
	} {
		t.Run(test.scenario, func(t *testing.T) {
			t.Parallel()
			env := append(strings.Fields(test.options), "LAB_INSTALLED=1", followAdvice)
			if test.nodes == bySlurm {
				env = append(env, "LAB_SLURM=1")
			}
			result := nodeResult(t, runCluster(t, test.scenario, "unstick check --format json "+test.nodes, env...), "login")
			if got := answerOf(result, false); got != test.want {
				t.Fatalf("got %q, want %q\n%s", got, test.want, result.Summary)
			}
			if test.culprit != "" && !slices.Equal(result.Causes[0].Hosts, []string{test.culprit}) {
				t.Errorf("it blames %q, not %s", result.Causes[0].Hosts, test.culprit)
			}
			var unreached []string
			for _, group := range result.Nodes {
				if group.State == verdict.NodeUnreached {
					unreached = append(unreached, group.Hosts...)
				}
			}
			if !slices.Equal(unreached, strings.Fields(test.unreached)) {
				t.Errorf("%q did not answer, want %q", unreached, test.unreached)
			}
		})
	}
}
