package main

import (
	"fmt"
	"regexp"
	"testing"

	"unstick/probes/cluster/kubetest"
)

// The lab's nodes stand for pods that lack unstick, and a firewall in one for the network plugin.
func TestLabKube(t *testing.T) {
	needLab(t)
	pods := [][]string{kubetest.Pod("node-a", 1), kubetest.Pod("node-b", 2, "metadata: {labels: {role: worker}}")}
	pending := kubetest.Pod("node-c", 3, kubetest.Unscheduled("Unschedulable", "0/2 nodes are available: 2 Insufficient nvidia.com/gpu."))
	policy := kubetest.Policy("workers", "podSelector: {matchLabels: {role: worker}}, ingress: [{ports: [{port: 29500}]}]")
	for scenario, c := range map[string]struct {
		pods, policies [][]string
		want, says     string
	}{
		"firewall-one-way": {pods, [][]string{policy}, "confirmed net.firewall [node-b]", "Network policy workers"},
		"missing-rank":     {append(pods, pending), nil, "confirmed launch.pod-pending [node-c]", "free GPUs"},
		"healthy":          {pods, [][]string{policy}, "clear", ""},
	} {
		t.Run(scenario, func(t *testing.T) {
			t.Parallel()
			fixtures := kubetest.Files{"pods.json": kubetest.List(t, c.pods...), "networkpolicies.json": kubetest.List(t, c.policies...)}.Write(t)
			out := runCluster(t, scenario, "export KUBE_FIXTURES="+fixtures+`
				for pod in node-a node-b; do on-node $pod sh -c 'cat *.log' >$KUBE_FIXTURES/$pod.log; done
				unstick check --kube job=train -n vision --format json`, "LAB_KUBECTL="+kubetest.StandIn(t))
			result := nodeResult(t, out, "login")
			got := string(result.Verdict)
			if len(result.Causes) > 0 {
				got = fmt.Sprint(result.Causes[0].Confidence, " ", result.Causes[0].ID, " ", result.Causes[0].Hosts)
			}
			if got != c.want || !regexp.MustCompile(c.says).MatchString(nodeFile(t, out, "login.out")) {
				t.Errorf("got %s, want %s with %q: %s", got, c.want, c.says, result.Summary)
			}
			calls := nodeFile(t, fixtures, "calls")
			if execs := len(regexp.MustCompile(`(?m)^exec `).FindAllString(calls, -1)); execs < 2 || execs > 3 {
				t.Errorf("want one exec for each running pod, and at most one more to ask RAS:\n%s", calls)
			}
		})
	}
}
