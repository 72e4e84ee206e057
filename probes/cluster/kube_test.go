package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"unstick/probes/cluster/kubetest"
	"unstick/probes/facts"
)

func planKube(ctx context.Context, options KubeOptions) (Launcher, Plan, error) {
	launcher, err := NewKube(options)
	if err != nil {
		return nil, Plan{}, err
	}
	plan, err := launcher.Plan(ctx)
	return launcher, plan, err
}

func kubePods(t *testing.T, objects ...[]string) []kubePod {
	t.Helper()
	return kubeItems[kubePod](t, objects...)
}

func kubeItems[T any](t *testing.T, objects ...[]string) []T {
	t.Helper()
	var list struct{ Items []T }
	if err := json.Unmarshal([]byte(kubetest.List(t, objects...)), &list); err != nil {
		t.Fatal(err)
	}
	return list.Items
}

const kubeForbidden = `Error from server (Forbidden): events is forbidden: User "ada" cannot list resource "events" in API group "" in the namespace "vision"`

func TestKubePlan(t *testing.T) {
	const secrets = `{metadata: {labels: {owner: hunter2}, annotations: {note: hunter2}},
		spec: {containers: [{name: istio-proxy}, {name: trainer, command: [hunter2], env: [{name: A, value: hunter2}]}]}}`
	calls := kubetest.Files{
		"pods.json": kubetest.List(t,
			kubetest.Pod("w-1", 2, kubetest.State("Running", "restartCount: 1, state: {running: {startedAt: 1m ago}}, lastState: {terminated: {exitCode: 1, finishedAt: 2m ago, message: hunter2}}")),
			kubetest.Pod("w-0", 1, secrets),
			kubetest.Pod("w-2", 3, kubetest.Unscheduled("Unschedulable", "0/3 nodes are available")),
			kubetest.Pod("w-3", 4, kubetest.State("Running", "restartCount: 1, state: {running: {startedAt: 40m ago}}, lastState: {terminated: {exitCode: 1, finishedAt: 41m ago}}")),
			kubetest.Pod("w-4", 5, kubetest.State("Running", "restartCount: 9, state: {waiting: {reason: CrashLoopBackOff}}, lastState: {terminated: {exitCode: 1, finishedAt: 2m ago}}")),
			kubetest.Pod("w-5", 6, kubetest.State("Succeeded", "state: {terminated: {reason: Completed, finishedAt: 2m ago}}")),
			kubetest.Pod("w-old", 7, "metadata: {creationTimestamp: 3h ago}", kubetest.State("Failed", "state: {terminated: {exitCode: 1, finishedAt: 2h ago}}"))),
		"events.err": kubeForbidden, "w-0.log": "zero\n", "w-1.previous.log": "before\n", "w-3.err": kubeForbidden,
	}.Serve(t)
	launcher, plan, err := planKube(t.Context(), KubeOptions{Selector: "job=train", Context: "-east"})
	if err != nil {
		t.Fatal(err)
	}
	got := []string{fmt.Sprint(plan.Targets, " ", plan.Cluster.Kube.Events.State, " ", plan.Cluster.Kube.Policies.State, " ", plan.Cluster.Kube.Pod("w-1").NodeName)}
	got = append(got, slices.Sorted(slices.Values(calls()))...) // no log has been asked for yet
	for _, pod := range plan.Cluster.Kube.Pods {
		if contact, absent := plan.Absent[pod.Name]; absent {
			got = append(got, fmt.Sprint(pod.Name, " ", contact.Barrier, ": ", contact.Detail))
		}
	}
	for _, input := range append(plan.Logs, plan.Restart.Before...) {
		text, err := io.ReadAll(input.Stream)
		got = append(got, fmt.Sprintf("%s %q %v", input.Name, text, err))
	}
	got = append(got, strings.Join(launcher.Command("w-0", "true"), " "))
	want := []string{
		"[w-0 w-1 w-3] denied ok machine-2",
		"get --context=-east --namespace=vision events --field-selector=type=Warning --output=json",
		"get --context=-east --namespace=vision networkpolicies.networking.k8s.io --output=json",
		"get --context=-east pods --selector=job=train --output=json",
		"w-2 not-running: Pending: Unschedulable", "w-4 not-running: Running: CrashLoopBackOff", "w-5 not-running: Completed, exit code 0",
		`w-0 "zero\n" <nil>`, `w-1 "" <nil>`, `w-3 "" you may not get pods/log in this namespace`, `w-5 "" <nil>`,
		`w-4.previous "" <nil>`, `w-1.previous "before\n" <nil>`,
		"kubectl exec --context=-east --namespace=vision w-0 --container=trainer -i -- sh -c true",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	if kept, _ := json.Marshal(plan.Cluster); strings.Contains(string(kept), "hunter2") {
		t.Errorf("the facts hold a secret: %s", kept)
	}
}

func TestKubeRefusals(t *testing.T) {
	job, pods := KubeOptions{Selector: "job=train"}, kubetest.List(t, kubetest.Pod("w-0", 1))
	for _, c := range []struct {
		options KubeOptions
		files   kubetest.Files
		want    string
	}{
		{KubeOptions{Selector: " "}, nil, "an empty one would match every pod"},
		{KubeOptions{Selector: "-A"}, nil, `"-A" looks like a flag`},
		{KubeOptions{Selector: "job=x", Namespace: "vision"}, nil, `no pod in namespace vision matches "job=x"`},
		{KubeOptions{Selector: "job=train", Container: "main"}, kubetest.Files{"pods.json": "Welcome\n" + pods}, `no pod has a container "main"; pod "w-0" has container "trainer"`},
		{job, kubetest.Files{"pods.err": "E0102 14:00:00.1 7 memcache.go:265] noise\nThe connection to the server localhost:8080 was refused"}, "give --context): The connection"},
		{job, kubetest.Files{"pods.err": kubeForbidden}, "cannot list the pods: Error from server (Forbidden)"},
		{job, kubetest.Files{"pods.json": pods[:99]}, "not the JSON"},
		{job, kubetest.Files{"pods.json": `{"items": [{"metadata": {"name": "--help"}}]}`}, "which is not a pod"},
	} {
		c.files.Serve(t)
		if _, _, err := planKube(t.Context(), c.options); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
	t.Setenv("PATH", t.TempDir())
	if _, err := NewKube(job); err == nil || !strings.Contains(err.Error(), "not on PATH") {
		t.Errorf("without kubectl: %v", err)
	}
}

func TestKubectlThatHangsIsStopped(t *testing.T) {
	kubetest.Files{"w-0.log": "so far\n", "w-0.hang": ""}.Serve(t)
	command := []string{"kubectl", "logs", "w-0"}
	if _, err := runKubectl(t.Context(), 50*time.Millisecond, command); kubeStatus("", err).State != facts.TimedOut {
		t.Errorf("got %v", err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	pods := slices.Repeat([]facts.Pod{{Name: "w-0", Main: facts.PodContainer{Running: time.Now()}}}, 5*logsAhead)
	inputs, _ := new(kube).logInputs(ctx, pods, time.Now())
	for i, input := range inputs {
		_, err := io.ReadAll(input.Stream)
		if i == 0 && !errors.Is(err, context.DeadlineExceeded) || i == len(pods)-1 && !errors.Is(err, errLogsSilent) {
			t.Errorf("log %d ends with %v", i, err)
		}
	}
}

func TestKubeContainerChoice(t *testing.T) {
	const all = `spec: {containers: [{name: istio-proxy}, {name: board}, {name: mig, resources: {limits: {nvidia.com/mig-1g.10gb: "1"}}}, {name: other}]}`
	byDefault := func(name string) string {
		return "metadata: {annotations: {kubectl.kubernetes.io/default-container: " + name + "}}"
	}
	for _, c := range []struct {
		flag, want string
		changes    []string
	}{
		{"", "mig", []string{all}},
		{"", "other", []string{all, byDefault("other")}},
		{"", "mig", []string{all, byDefault("istio-proxy")}},
		{"board", "board", []string{all, byDefault("other")}},
		{"", "first", []string{"spec: {containers: [{name: linkerd-proxy}, {name: first}, {name: second}]}"}},
	} {
		if got := kubePods(t, kubetest.Pod("w", 1, c.changes...))[0].mainContainer(c.flag).Name; got != c.want {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
}

func TestKubeBarriers(t *testing.T) {
	for said, want := range map[string]facts.Barrier{
		kubeForbidden: facts.NotAllowed,
		"error: You must be logged in to the server (Unauthorized)":                                     facts.NotAllowed,
		"error: cannot exec into a container in a completed pod; current phase is Failed":               facts.NotRunning,
		`Error from server (NotFound): pods "w-0" not found`:                                            facts.NotRunning,
		`error: unable to upgrade connection: container not found ("trainer")`:                          facts.NotRunning,
		`OCI runtime exec failed: exec: "sh": executable file not found in $PATH: unknown`:              facts.OtherProblem,
		"Error from server: error dialing backend: dial tcp 192.0.2.1:10250: i/o timeout":               facts.Silent,
		"Error from server: error dialing backend: dial tcp 192.0.2.1:10250: connect: no route to host": facts.Unreachable,
		// These say nothing of the pod's node.
		"Error from server: error dialing backend: No agent available":                facts.OtherProblem,
		"Unable to connect to the server: dial tcp 192.0.2.9:443: i/o timeout":        facts.OtherProblem,
		"Error from server: error dialing backend: remote error: tls: internal error": facts.OtherProblem,
	} {
		if got := new(kube).Barrier(1, said); got != want {
			t.Errorf("%s: got %s, want %s", said, got, want)
		}
	}
}

func TestKubeMeshes(t *testing.T) {
	const (
		istio   = "spec: {containers: [{name: trainer}, {name: istio-proxy}]}"
		linkerd = "spec: {containers: [{name: linkerd-proxy}, {name: trainer}]}"
	)
	for _, c := range []struct {
		spec, annotations string
		want              facts.Mesh
	}{
		{istio, "", facts.Istio},
		{"spec: {initContainers: [{name: istio-proxy, restartPolicy: Always}]}", "", facts.Istio},
		{istio, `traffic.sidecar.istio.io/includeInboundPorts: ""`, facts.Istio},
		{istio, `traffic.sidecar.istio.io/includeInboundPorts: "", traffic.sidecar.istio.io/excludeOutboundIPRanges: 10.0.0.0/8`, ""},
		{istio, `traffic.sidecar.istio.io/includeInboundPorts: "80", traffic.sidecar.istio.io/includeOutboundIPRanges: 10.96.0.0/12`, ""},
		{linkerd, `config.linkerd.io/skip-inbound-ports: "29500"`, facts.Linkerd},
		{linkerd, `config.linkerd.io/skip-inbound-ports: "25,1024-65535", config.linkerd.io/skip-outbound-ports: 1024-65535`, ""},
		{"{}", "ambient.istio.io/redirection: enabled", facts.IstioAmbient},
		{"{}", `sidecar.istio.io/inject: "true"`, ""},
	} {
		if got := kubePods(t, kubetest.Pod("w", 1, c.spec, "metadata: {annotations: {"+c.annotations+"}}"))[0].mesh(); got != c.want {
			t.Errorf("%s %s: got %q, want %q", c.spec, c.annotations, got, c.want)
		}
	}
}

func TestKubePolicies(t *testing.T) {
	pods := kubePods(t,
		kubetest.Pod("a", 1, "metadata: {labels: {role: master}}", "spec: {containers: [{name: trainer, ports: [{name: store, containerPort: 29500}]}]}"),
		kubetest.Pod("b", 2), kubetest.Pod("on-host", 3, "spec: {hostNetwork: true}"))
	const deny, closed = "podSelector: {}", "in [a b] [a b] "
	for _, c := range []struct {
		specs []string
		want  string
	}{
		{[]string{deny}, closed},
		{[]string{"policyTypes: [Egress]"}, "out [a b] [a b] "},
		{[]string{"ingress: [{}]"}, ""},
		{[]string{"ingress: [{}], egress: [{ports: [{port: 53, protocol: UDP}, {port: 443}]}]"}, "out [a b] [a b] 443"},
		{[]string{"policyTypes: [Ingress], ingress: [{}], egress: [{ports: [{port: 443}]}]"}, ""},
		{[]string{"podSelector: {matchLabels: {job: web}}"}, ""},
		{[]string{deny, "ingress: [{from: [{podSelector: {matchLabels: {job: train}}}]}]"}, ""},
		{[]string{"podSelector: {matchExpressions: [{key: role, operator: Exists}]}"}, "in [a] [b] "},
		{[]string{"podSelector: {matchExpressions: [{key: role, operator: DoesNotExist}]}"}, "in [b] [a] "},
		{[]string{"podSelector: {matchExpressions: [{key: role, operator: NotIn, values: [master]}]}"}, "in [b] [a] "},
		{[]string{"ingress: [{from: [{podSelector: {matchExpressions: [{key: role, operator: In, values: [master]}]}}]}]"}, "in [a b] [b] "},
		{[]string{"ingress: [{ports: [{port: store}, {port: nameless}, {port: 30000, endPort: 30100}]}]"}, closed + "29500, 30000-30100"},
		{[]string{"ingress: [{ports: [{protocol: TCP}]}]"}, ""},
		{[]string{"ingress: [{ports: [{protocol: UDP}]}]"}, closed},
		{[]string{"ingress: [{ports: [{port: 40000, endPort: 65535}]}]", "ingress: [{ports: [{port: 1024, endPort: 39999}]}]"}, ""},
		{[]string{"ingress: [{from: [{ipBlock: {cidr: 10.0.0.0/8}}]}]"}, ""},
		{[]string{"ingress: [{from: [{ipBlock: {cidr: 0.0.0.0/0, except: [10.0.0.0/8]}}]}]"}, closed},
		{[]string{"ingress: [{from: [{namespaceSelector: {}}]}]"}, ""},
		{[]string{"ingress: [{from: [{namespaceSelector: {}, podSelector: {matchLabels: {job: web}}}]}]"}, closed},
		{[]string{"ingress: [{from: [{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: vision}}}]}]"}, ""},
		{[]string{"ingress: [{from: [{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: metrics}}}]}]"}, closed},
		{[]string{"ingress: [{from: [{namespaceSelector: {matchLabels: {team: ml}}}]}]"}, ""},
		{[]string{"ingress: [{from: [{namespaceSelector: {matchLabels: {team: web}}}]}]"}, closed},
	} {
		var policies [][]string
		for i, spec := range c.specs {
			policies = append(policies, kubetest.Policy(fmt.Sprint("p", i), spec))
		}
		var got []string
		for _, fence := range fences(pods, kubeItems[kubePolicy](t, policies...), func() labels { return labels{"team": "ml"} }) {
			got = append(got, fmt.Sprint(map[bool]string{false: "in ", true: "out "}[fence.Egress], fence.Pods, fence.Peers, " ", fence.Open))
		}
		if strings.Join(got, "; ") != c.want {
			t.Errorf("%s: got %q, want %q", c.specs, got, c.want)
		}
	}
	byTeam := kubeItems[kubePolicy](t, kubetest.Policy("p", "ingress: [{from: [{namespaceSelector: {matchLabels: {team: web}}}]}]"))
	if got := fences(pods, byTeam, func() labels { return nil }); got != nil {
		t.Errorf("without the namespace's labels: %v", got)
	}
}
