package cluster

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"unstick/probes/cluster/kubetest"
	"unstick/probes/facts"
)

// mockAPI answers as much of Kubernetes' API as kubectl needs for our calls. Each exec fails in its pod's own way.
func mockAPI(t *testing.T) *httptest.Server {
	t.Helper()
	mux := http.NewServeMux()
	serve := func(path string, code int, body string) {
		mux.HandleFunc(path, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			w.WriteHeader(code)
			fmt.Fprint(w, body)
		})
	}
	refuse := func(path string, code int, reason, message string) {
		serve(path, code, fmt.Sprintf(`{"apiVersion": "v1", "kind": "Status", "status": "Failure", "code": %d, "reason": %q, "message": %q}`, code, reason, message))
	}
	const core, resource = "/api/v1/namespaces/vision/", `{"name": %q, "singularName": %q, "kind": %q, "namespaced": %t, "verbs": ["get", "list"]}`
	serve("/api", 200, `{"versions": ["v1"]}`)
	serve("/apis", 200, `{"groups": [{"name": "networking.k8s.io", "versions": [{"groupVersion": "networking.k8s.io/v1", "version": "v1"}]}]}`)
	serve("/api/v1", 200, fmt.Sprintf(`{"groupVersion": "v1", "resources": [`+resource+","+resource+","+resource+"]}",
		"pods", "pod", "Pod", true, "events", "event", "Event", true, "namespaces", "namespace", "Namespace", false))
	serve("/apis/networking.k8s.io/v1", 200, fmt.Sprintf(`{"groupVersion": "networking.k8s.io/v1", "resources": [`+resource+"]}", "networkpolicies", "networkpolicy", "NetworkPolicy", true))
	serve("/api/v1/namespaces/vision", 200, `{"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "vision", "labels": {"team": "ml"}}}`)
	serve("/apis/networking.k8s.io/v1/namespaces/vision/networkpolicies", 200,
		kubetest.List(t, kubetest.Policy("web", "ingress: [{from: [{namespaceSelector: {matchLabels: {team: web}}}]}]")))
	pods := map[string][]string{
		"barred": kubetest.Pod("barred", 1, kubetest.State("Running", "state: {running: {startedAt: 1m ago}}, lastState: {terminated: {finishedAt: 1m ago}}")),
		"cut":    kubetest.Pod("cut", 2), "done": kubetest.Pod("done", 3, "status: {phase: Succeeded}"),
	}
	serve(core+"pods", 200, kubetest.List(t, pods["barred"], pods["cut"], pods["done"]))
	for name, pod := range pods {
		_, object, _ := strings.Cut(kubetest.List(t, pod), "[")
		serve(core+"pods/"+name, 200, strings.TrimSuffix(object, "]}"))
	}
	mux.HandleFunc(core+"pods/barred/log", func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, r.URL.RawQuery) })
	refuse(core+"pods/cut/log", 403, "Forbidden", `pods "cut" is forbidden`)
	refuse(core+"events", 403, "Forbidden", "events is forbidden")
	refuse(core+"pods/barred/exec", 403, "Forbidden", `pods "barred" is forbidden: User "ada" cannot create resource "pods/exec"`)
	refuse(core+"pods/cut/exec", 500, "", "error dialing backend: dial tcp 192.0.2.2:10250: connect: no route to host")
	refuse(core+"pods/gone", 404, "NotFound", `pods "gone" not found`)
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	return server
}

func TestRealKubectl(t *testing.T) {
	kubectl := os.Getenv("UNSTICK_KUBECTL")
	if kubectl == "" {
		t.Skip("set UNSTICK_KUBECTL to the path of a real kubectl; it is given only a mock server")
	}
	server := mockAPI(t)
	home := kubetest.Files{"config": fmt.Sprintf(`{apiVersion: v1, kind: Config, clusters: [{name: mock, cluster: {server: %q}}],
  contexts: [{name: mock, context: {cluster: mock, namespace: vision}}]}`, server.URL)}.Write(t)
	t.Setenv("HOME", home)
	t.Setenv("KUBECONFIG", filepath.Join(home, "config"))
	t.Setenv("PATH", filepath.Dir(kubectl))
	options := KubeOptions{Selector: "job in (train)", Context: "mock"}
	launcher, plan, err := planKube(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	job := plan.Cluster.Kube
	got := fmt.Sprintln(plan.Targets, job.Namespace, job.Events.State, job.Policies.State, len(job.Fences))
	for _, input := range append(plan.Logs, plan.Restart.Before...) {
		text, err := io.ReadAll(input.Stream)
		got += fmt.Sprintln(input.Name, string(text), err)
	}
	if want := `[barred cut] vision denied ok 1
barred container=trainer&limitBytes=33554432 <nil>
cut  you may not get pods/log in this namespace
barred.previous container=trainer&limitBytes=33554432&previous=true <nil>
`; got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
	for pod, want := range map[facts.Host]facts.Barrier{"barred": facts.NotAllowed, "cut": facts.Unreachable, "done": facts.NotRunning, "gone": facts.NotRunning} {
		command := launcher.Command(pod, "true")
		said, _ := exec.Command(command[0], command[1:]...).CombinedOutput() // every one fails
		if got := launcher.Barrier(1, string(said)); got != want {
			t.Errorf("%s: got %s, want %s: %s", pod, got, want, said)
		}
	}
	server.Close()
	if _, _, err := planKube(t.Context(), options); err == nil || !strings.Contains(err.Error(), "reaches no cluster") {
		t.Errorf("without a server: %v", err)
	}
}
