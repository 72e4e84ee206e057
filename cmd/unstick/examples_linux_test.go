package main

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"al.essio.dev/pkg/shellescape"
	"go.yaml.in/yaml/v3"

	"unstick/diagnose/verdict/verdicttest"
)

const examples = "../../docs/examples/"

func TestExampleSlurmDrainsOnlyAFaultyNode(t *testing.T) {
	needLab(t)
	t.Parallel()
	nvml := strings.TrimPrefix(standInNVML(t)(t), "LD_LIBRARY_PATH=")
	out := runLab(t, "prolog-and-epilog", "2.30.7", "", "LAB_EXTENSION="+packageLab+"prolog.sh", "LAB_BINARY="+binary, "LAB_NVML="+nvml)
	want := regexp.MustCompile(`^healthy: prolog=0 epilog=0, COMPLETED, idle none
no answer in time: prolog=3 epilog=3, COMPLETED, idle none
the job fills /dev/shm: prolog=0 epilog=1, COMPLETED, idle none
a GPU fails under the job: prolog=0 epilog=1, COMPLETED, drained unstick: gpu.fault: .*needs a reset.*
resumed as it is: prolog=1 epilog=1, PENDING, drained unstick: gpu.fault: .*needs a reset.*
another job hangs: prolog=1 epilog=1, COMPLETED, idle none$`)
	if story := nodeFile(t, out, "story"); !want.MatchString(story) {
		t.Errorf("got\n%s\nwant\n%s", story, want)
	}
	verdicttest.Conform(t, "../../docs/result.schema.json", []byte(nodeFile(t, out, "drain.json")))
}

func TestExamplePodIsAcceptedByKubernetes(t *testing.T) {
	needLab(t)
	t.Parallel()
	said := says(t, packageLab+"apiserver.sh", t.TempDir(), "sh", "-ec", `kubectl apply --validate=strict --warnings-as-errors -f "$0"
		sed 's/hostPID/hostPid/; s/name: unstick/name: misspelt/' "$0" | kubectl apply --validate=strict -f - 2>&1 || true`, examples+"debug-pod.yaml")
	expectIn(t, said, "pod/unstick created", `unknown field "spec.hostPid"`)
}

func TestExamplePodDiagnosesItsNode(t *testing.T) {
	t.Parallel()
	var pod struct {
		Spec struct{ Containers []struct{ Command []string } }
	}
	if err := yaml.Unmarshal([]byte(nodeFile(t, examples, "debug-pod.yaml")), &pod); err != nil {
		t.Fatal(err)
	}
	container, _ := filepath.Abs(packageLab + "pod.sh")
	out := t.TempDir()
	installedSays(t, labDir+"/run.sh", "firewall-drop", "2.30.7", out, shellescape.QuoteCommand(append([]string{container}, pod.Spec.Containers[0].Command...)))
	expectIn(t, nodeFile(t, out, "a.out")+nodeFile(t, out, "a.err"), "FAULT (confirmed)", "net.firewall", "Where  node-a")
}
