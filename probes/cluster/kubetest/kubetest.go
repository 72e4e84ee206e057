// Package kubetest gives tests a stand-in kubectl, and Kubernetes' objects for it to serve.
package kubetest

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"go.yaml.in/yaml/v3"
)

// Files are the stand-in's fixtures, by name. Its first lines list them.
type Files map[string]string

// StandIn is the path of the program. Without it the test stops, or PATH would lead to a real kubectl and its cluster.
func StandIn(t testing.TB) string {
	t.Helper()
	for dir, _ := os.Getwd(); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if path, err := exec.LookPath(filepath.Join(dir, "testdata/lab/kube/kubectl")); err == nil {
			return path
		}
	}
	t.Fatal("no executable testdata/lab/kube/kubectl above the working directory")
	return ""
}

// Write returns a folder with the files.
func (f Files) Write(t testing.TB) string {
	t.Helper()
	dir := t.TempDir()
	for name, text := range f {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

// Serve puts the stand-in on PATH for the rest of the test. It returns a function that lists the calls so far.
func (f Files) Serve(t testing.TB) (calls func() []string) {
	t.Helper()
	dir := f.Write(t)
	t.Setenv("KUBE_FIXTURES", dir)
	t.Setenv("PATH", filepath.Dir(StandIn(t))+":/usr/bin:/bin")
	return func() []string {
		text, _ := os.ReadFile(filepath.Join(dir, "calls")) // there may have been none
		return strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' })
	}
}

// Pod is the YAML of a healthy worker that has run for an hour at 10.0.0.N. Each change is laid over it.
func Pod(name string, n int, changes ...string) []string {
	return append([]string{fmt.Sprintf(`
apiVersion: v1
kind: Pod
metadata: {name: %[1]s, namespace: vision, uid: uid-%[1]s, creationTimestamp: 61m ago, labels: {job: train}, ownerReferences: [{uid: uid-job}]}
spec:
  nodeName: machine-%[2]d
  containers: [{name: trainer, resources: {limits: {nvidia.com/gpu: "8", memory: 900Gi}}}]
status:
  phase: Running
  podIP: 10.0.0.%[2]d
  containerStatuses: [{name: trainer, state: {running: {startedAt: 60m ago}}}]`, name, n)}, changes...)
}

// Unscheduled is a change to a Pod that leaves it without a node.
func Unscheduled(reason, message string) string {
	return fmt.Sprintf(`{spec: {nodeName: ""}, status: {phase: Pending, podIP: "", containerStatuses: [],
		conditions: [{type: PodScheduled, status: "False", reason: %q, message: %q}]}}`, reason, message)
}

// State is a change to a Pod's phase, and to the status of its container.
func State(phase, status string) string {
	return fmt.Sprintf(`status: {phase: %s, containerStatuses: [{name: trainer, %s}]}`, phase, status)
}

// Policy is a NetworkPolicy with this spec.
func Policy(name, spec string) []string {
	return []string{fmt.Sprintf("{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: %s}, spec: {%s}}", name, spec)}
}

// Warning is a recent event of the object whose uid is "uid-" and this name.
func Warning(about, reason, message string, changes ...string) []string {
	return append([]string{fmt.Sprintf(`{apiVersion: v1, kind: Event, metadata: {name: e}, type: Warning, involvedObject: {uid: uid-%s},
		reason: %s, message: %q, eventTime: null, lastTimestamp: 1m ago}`, about, reason, message)}, changes...)
}

var ago = regexp.MustCompile(`\b(\w+) ago\b`)

// List gives objects as kubectl prints them. A time may be written as "5m ago".
func List(t testing.TB, objects ...[]string) string {
	t.Helper()
	items := []*yaml.Node{}
	for _, layers := range objects {
		item := &yaml.Node{}
		for _, layer := range layers {
			layer = ago.ReplaceAllStringFunc(strings.ReplaceAll(layer, "\t", " "), func(text string) string {
				since, err := time.ParseDuration(strings.TrimSuffix(text, " ago"))
				if err != nil {
					t.Fatal(err)
				}
				return time.Now().Add(-since).UTC().Format(`"` + time.RFC3339 + `"`)
			})
			var document yaml.Node
			if err := yaml.Unmarshal([]byte(layer), &document); err != nil {
				t.Fatalf("%v in %s", err, layer)
			}
			overlay(item, document.Content[0])
		}
		items = append(items, item)
	}
	var plain any
	if err := (&yaml.Node{Kind: yaml.SequenceNode, Content: items}).Decode(&plain); err != nil {
		t.Fatal(err)
	}
	text, err := json.Marshal(plain)
	if err != nil {
		t.Fatal(err)
	}
	return fmt.Sprintf(`{"apiVersion": "v1", "kind": "List", "items": %s}`, text)
}

// overlay merges mappings, and replaces all else.
func overlay(base, top *yaml.Node) {
	if base.Kind != yaml.MappingNode || top.Kind != yaml.MappingNode {
		*base = *top
		return
	}
	for i := 0; i < len(top.Content); i += 2 {
		at := 0
		for at < len(base.Content) && base.Content[at].Value != top.Content[i].Value {
			at += 2
		}
		if at == len(base.Content) {
			base.Content = append(base.Content, top.Content[i], &yaml.Node{})
		}
		overlay(base.Content[at+1], top.Content[i+1])
	}
}
