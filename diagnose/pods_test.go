package diagnose

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"unstick/diagnose/rules"
	"unstick/probes/cluster"
	"unstick/probes/cluster/kubetest"
	"unstick/probes/facts"
	"unstick/probes/logs"
	"unstick/probes/redact"
)

// podCase is a job of two pods, node-a and node-b, as kubectl lists it.
type podCase struct {
	name, symptom          string
	a, b                   []string // changes to the healthy pods
	more, events, policies [][]string
	inside                 string // what node-a answers: a recorded incident, or "calling" for one whose call to node-b is dropped
	want, says             string // the rule's findings and notes, and words of the first one's summary
}

func (c podCase) snapshot(t *testing.T) facts.Snapshot {
	t.Helper()
	kubetest.Files{
		"pods.json":   kubetest.List(t, append(c.more, kubetest.Pod("node-a", 1, c.a...), kubetest.Pod("node-b", 2, c.b...))...),
		"events.json": kubetest.List(t, c.events...), "networkpolicies.json": kubetest.List(t, c.policies...),
	}.Serve(t)
	launcher, err := cluster.NewKube(cluster.KubeOptions{Selector: "job=train"})
	if err != nil {
		t.Fatal(err)
	}
	plan, err := launcher.Plan(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	var whole facts.Snapshot
	if c.inside != "" {
		node := recorded(t, strings.Replace(c.inside, "calling", "firewall", 1))
		if c.inside == "calling" {
			each(node.network().Sockets, func(sockets *facts.Sockets) {
				to := facts.Endpoint{Address: facts.ParseAddress("10.0.0.2"), Port: 40123}
				sockets.List = append(sockets.List, facts.Socket{State: facts.Connecting, Local: sockets.List[0].Local, Remote: to, Resends: 5})
			})
		}
		whole = facts.Join([]facts.Snapshot{node.Snapshot})
	}
	return whole.Merge(facts.Snapshot{Now: time.Now(), Cluster: facts.Read("kube", time.Now(), plan.Cluster, nil), Contacts: plan.Absent})
}

func podCases() []podCase {
	const hang = "init-hang"
	one := func(changes ...string) []string { return changes }
	list := func(objects ...[]string) [][]string { return objects }
	unscheduled := func(message string) []string { return one(kubetest.Unscheduled("Unschedulable", message)) }
	waiting := func(reason string) string { return kubetest.State("Pending", "state: {waiting: {reason: "+reason+"}}") }
	failed := func(reason string, code int, when string) string {
		return kubetest.State("Failed", fmt.Sprintf("state: {terminated: {reason: %s, exitCode: %d, finishedAt: %s ago}}", reason, code, when))
	}
	restarted := func(times int, when string) []string {
		return one(kubetest.State("Running", fmt.Sprintf(
			"restartCount: %d, state: {running: {startedAt: %[2]s ago}}, lastState: {terminated: {reason: OOMKilled, exitCode: 137, finishedAt: %[2]s ago}}", times, when)))
	}
	evicted := func(message string) []string {
		return one(failed("Error", 137, "5m"), fmt.Sprintf("status: {reason: Evicted, message: %q}", message))
	}
	const (
		young     = "metadata: {creationTimestamp: 5m ago}"
		noGPUs    = "spec: {containers: [{name: trainer}]}"
		inInit    = "{spec: {initContainers: [{name: wait}]}, status: {initContainerStatuses: [{name: wait, state: {running: {startedAt: 1h ago}}}]}}"
		pendingB  = "confirmed launch.pod-pending [node-b]"
		unproven  = "note: possible net.firewall []"
		lacksGPUs = "0/5 nodes are available: 1 node(s) had untolerated taint {control-plane: }, 4 Insufficient nvidia.com/gpu."
	)
	istio, ambient := one("spec: {initContainers: [{name: istio-proxy, restartPolicy: Always}]}"), one("metadata: {annotations: {ambient.istio.io/redirection: enabled}}")
	storeOnly := list(kubetest.Policy("store", "ingress: [{ports: [{port: 29500}]}]"))
	return []podCase{
		{name: "healthy", symptom: hang},
		{name: "no GPUs", b: unscheduled(lacksGPUs), want: pendingB, says: "node-b has not started in 61 min: no node has enough free GPUs"},
		{name: "taints", b: unscheduled("0/2 nodes are available: 2 node(s) had untolerated taint {gpu: true}."), want: pendingB, says: "taints"},
		{name: "gang", b: unscheduled("pod group is not ready, 2 Pending, 2 minAvailable"), want: pendingB, says: "gang"},
		{name: "gated", b: one(kubetest.Unscheduled("SchedulingGated", "")), want: pendingB, says: "queue"},
		{name: "claim", b: unscheduled("0/2 nodes are available: pod has unbound immediate PersistentVolumeClaims."), want: pendingB, says: "volume"},
		{name: "a volume's place", b: unscheduled("0/2 nodes are available: 2 node(s) didn't match PersistentVolume's node affinity."), want: pendingB, says: "volume"},
		{name: "a selector", b: unscheduled("0/2 nodes are available: 2 node(s) didn't match Pod's node affinity/selector."), want: pendingB, says: "selector"},
		{name: "claimed GPUs", b: unscheduled("0/3 nodes are available: 1 node(s) had untolerated taint(s), 2 cannot allocate all claims."), want: pendingB, says: "devices"},
		{name: "claimed devices", b: one(waiting("ContainerCreating")), events: list(kubetest.Warning("node-b", "FailedPrepareDynamicResources", "")), want: pendingB, says: "prepare"},
		{name: "image", b: one(waiting("ImagePullBackOff")), want: pendingB, says: "image"},
		{name: "mount", b: one(waiting("ContainerCreating")), events: list(kubetest.Warning("node-b", "FailedMount", "")), want: pendingB, says: "mounted"},
		{
			name: "a slow pull, with an old warning and a namesake's", b: one(waiting("ContainerCreating"), "metadata: {creationTimestamp: 12m ago}"),
			events: list(kubetest.Warning("node-b", "FailedMount", "", "lastTimestamp: 11m ago"), kubetest.Warning("earlier", "FailedMount", "")),
			want:   "possible launch.pod-pending [node-b]", says: "still setting it up",
		},
		{name: "just made", b: append(unscheduled(lacksGPUs), "metadata: {creationTimestamp: 5s ago}"), want: "possible launch.pod-pending [node-b]"},
		{name: "a worker waits for its master", a: one(waiting("PodInitializing"), inInit), b: unscheduled(lacksGPUs), want: pendingB},
		{name: "init container", b: one(waiting("PodInitializing"), inInit), want: "likely launch.pod-pending [node-b]", says: "init container wait"},
		{name: "an elastic job's spare", inside: "healthy", b: unscheduled(lacksGPUs), want: "note: " + pendingB},
		{name: "quota", events: list(kubetest.Warning("job", "FailedCreate", "exceeded quota")), want: "likely launch.pod-pending []"},
		{name: "quota, since freed", events: list(kubetest.Warning("job", "FailedCreate", "exceeded quota", "lastTimestamp: 70m ago"))},
		{name: "another job's quota", events: list(kubetest.Warning("other", "FailedCreate", "exceeded quota"))},

		{name: "OOM, and its victim", a: one(failed("Error", 1, "305s")), b: one(failed("OOMKilled", 137, "5m")), want: "confirmed job.host-oom [node-b]"},
		{name: "evicted for memory", b: evicted("The node was low on resource: memory."), want: "confirmed job.host-oom [node-b]", says: "evicted"},
		{name: "evicted for disk", b: evicted("The node was low on resource: ephemeral-storage."), want: "confirmed job.killed [node-b]"},
		{
			name: "preempted", b: one(`status: {conditions: [{type: DisruptionTarget, status: "True", reason: PreemptionByScheduler, lastTransitionTime: 9s ago}]}`),
			want: "likely job.killed [node-b]", says: "preempted",
		},
		{name: "probe", b: one(failed("Error", 137, "1m")), events: list(kubetest.Warning("node-b", "Unhealthy", "Liveness probe failed")), want: "confirmed job.killed [node-b]", says: "probe"},
		{
			name: "a probe failed long before", b: one(failed("Error", 137, "1m")), want: "likely job.killed [node-b]", says: "signal 9",
			events: list(kubetest.Warning("node-b", "Unhealthy", "Startup probe failed: refused", "lastTimestamp: 55m ago")),
		},
		{name: "lost", b: one(failed("ContainerStatusUnknown", 137, "1m")), want: "likely job.killed [node-b]", says: "does not know why"},
		{name: "exit code", b: one(failed("Error", 3, "5m")), want: "likely job.rank-crashed [node-b]", says: "code 3, 5 min ago"},
		{name: "all exit alike", a: one(failed("Error", 1, "5m")), b: one(failed("Error", 1, "6m")), want: "likely job.rank-crashed []"},
		{
			name: "crash loop", b: one(kubetest.State("Running", "restartCount: 7, state: {waiting: {reason: CrashLoopBackOff}}, lastState: {terminated: {exitCode: 1, finishedAt: 1m ago}}")),
			want: "likely job.rank-crashed [node-b]", says: "restarted 7 times",
		},
		{name: "between two crashes", b: restarted(5, "20s"), want: "likely job.host-oom [node-b]"},
		{name: "restarted behind its peers' backs", symptom: "run-hang", b: restarted(1, "30m"), want: "likely job.host-oom [node-b]"},
		{name: "restarted, and joined them", symptom: "run-hang", inside: "healthy", a: restarted(1, "30m"), want: "note: likely job.host-oom [node-a]"},
		{name: "restarted before this run", symptom: hang, b: restarted(1, "2h"), want: "note: likely job.host-oom [node-b]"},
		{
			name: "an earlier attempt", symptom: hang, more: list(kubetest.Pod("old", 3, "metadata: {creationTimestamp: 3h ago}", failed("OOMKilled", 137, "62m"))),
			want: "note: likely job.host-oom [old]",
		},
		{name: "failed before a slow peer ran", a: one(kubetest.State("Running", "state: {running: {startedAt: 1m ago}}"), young), b: one(failed("OOMKilled", 137, "4m"), young), want: "confirmed job.host-oom [node-b]"},
		{name: "a dashboard died", inside: "healthy", more: list(kubetest.Pod("board", 3, noGPUs, failed("Error", 1, "5m"))), want: "note: likely job.rank-crashed [board]"},
		{name: "completed too soon", symptom: hang, b: one(kubetest.State("Succeeded", "state: {terminated: {finishedAt: 5m ago}}")), want: "likely launch.missing-ranks [node-b]"},
		{name: "completed first", inside: "healthy", b: one(kubetest.State("Succeeded", "state: {terminated: {finishedAt: 5s ago}}"))},

		{name: "policy drops a call", symptom: hang, inside: "calling", policies: storeOnly, want: "confirmed net.firewall []", says: "store allows only TCP 29500"},
		{name: "egress policy", symptom: hang, inside: "calling", policies: list(kubetest.Policy("out", "policyTypes: [Egress]")), want: "confirmed net.firewall []", says: "no TCP"},
		{
			name: "policy on one pod", symptom: hang, inside: "calling", b: one("metadata: {labels: {zone: closed}}"),
			policies: list(kubetest.Policy("zone", "podSelector: {matchLabels: {zone: closed}}")), want: "confirmed net.firewall [node-b]",
		},
		{name: "policy allows that call", symptom: hang, inside: "calling", policies: list(kubetest.Policy("high", "ingress: [{ports: [{port: 29500, endPort: 61000}]}]"))},
		{name: "allow-all", symptom: hang, inside: "calling", policies: append(list(kubetest.Policy("all", "ingress: [{}]")), storeOnly...)},
		{name: "policy, sockets unseen", symptom: hang, policies: storeOnly, want: "likely net.firewall []"},
		{name: "policy not enforced", inside: "healthy", policies: storeOnly, want: unproven},
		{name: "policy, hang in mid-run", symptom: "run-hang", inside: "healthy", policies: storeOnly, want: unproven},

		{name: "sidecar", symptom: hang, a: istio, b: istio, want: "likely net.mesh-sidecar []"},
		{name: "ambient", symptom: hang, b: ambient, want: "possible net.mesh-sidecar [node-b]"},
		{name: "sidecar, healthy", inside: "healthy", a: istio, b: istio, want: "note: possible net.mesh-sidecar []"},
		{name: "sidecar, pod pending", symptom: hang, a: istio, b: unscheduled(lacksGPUs), want: pendingB + "; note: possible net.mesh-sidecar [node-a]"},
		{name: "sidecar on a dashboard", symptom: hang, more: list(kubetest.Pod("board", 3, noGPUs, istio[0]))},
	}
}

func TestPods(t *testing.T) {
	for _, c := range podCases() {
		t.Run(c.name, func(t *testing.T) {
			outcome := rules.FleetRules["pods"](rules.NewFleet(loadBook(t), c.snapshot(t), c.symptom))
			var got, summaries []string
			for i, finding := range append(outcome.Findings, outcome.Notes...) {
				text := fmt.Sprint(finding.Confidence, " ", finding.Cause, " ", finding.Hosts)
				if i >= len(outcome.Findings) {
					text = "note: " + text
				}
				got, summaries = append(got, text), append(summaries, finding.Summary)
			}
			if strings.Join(got, "; ") != c.want || c.says != "" && !strings.Contains(summaries[0], c.says) {
				t.Errorf("got %q, want %q with %q\n%q", got, c.want, c.says, summaries)
			}
		})
	}
}

func TestACrashBeforeARestartIsNoFaultByItself(t *testing.T) {
	state := func(restarts int, now string) []string {
		return []string{kubetest.State("Running", fmt.Sprintf("restartCount: %d, state: {%s}, lastState: {terminated: {exitCode: 1, finishedAt: 5m ago}}", restarts, now))}
	}
	const running = "running: {startedAt: 5m ago}"
	for _, test := range []struct {
		name, symptom string
		b             []string
		peerSays      string
		want          string
	}{
		{"it runs again", "", state(1, running), "step 9\n", "possible job.gpu-oom"},
		{"the job is said to hang", "run-hang", state(1, running), "step 9\n", "confirmed job.gpu-oom"},
		{"its peer has timed out", "", state(1, running), slurmStall, "confirmed job.gpu-oom"},
		{"it keeps crashing", "", state(5, running), "step 9\n", "confirmed job.gpu-oom"},
		{"it is down", "", state(1, "waiting: {reason: CrashLoopBackOff}"), "step 9\n", "confirmed job.gpu-oom"},
	} {
		scanner, err := logs.NewScanner(loadBook(t).ForScanner())
		if err != nil {
			t.Fatal(err)
		}
		found, err := scanner.Scan(t.Context(), []logs.Input{
			{Name: "node-a", Stream: strings.NewReader(test.peerSays)}, {Name: "node-b.previous", Stream: strings.NewReader(slurmFullGPU)},
		}, logs.Options{})
		snapshot := podCase{b: test.b}.snapshot(t)
		snapshot.Logs = facts.Read("kubectl logs", snapshot.Now, found, err)
		for _, shown := range []facts.Snapshot{snapshot, redact.New().Snapshot(snapshot)} {
			if result := Walk(loadBook(t), shown, test.symptom); !meets(result, test.want) {
				t.Errorf("%s, aliased %t: got %s\n%s", test.name, shown.Aliased, outline(result), result.Summary)
			}
		}
	}
}
