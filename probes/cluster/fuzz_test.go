package cluster

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"unstick/probes/cluster/kubetest"
	"unstick/probes/facts"
	"unstick/probes/fuzztest"
)

func FuzzSlurm(f *testing.F) {
	for _, file := range txtar.Parse(fuzztest.Seeds(f, "testdata/slurm.txtar")[0]).Files {
		f.Add(string(file.Data))
	}
	f.Add("JobId=7 JobName=a\nArrayJobId=\xff\n JobState=PENDING")
	f.Fuzz(func(t *testing.T, said string) {
		fuzztest.Frugal(t)
		parts, err := readJobs(said)
		if (err == nil) != (len(parts) > 0) {
			t.Errorf("%d jobs, and %v", len(parts), err)
		}
		past := readHistory(strings.ReplaceAll(said, "|", separator), accountingFields(facts.Version{}))
		for _, part := range append(parts, past.parts...) {
			past.complete(&part.SlurmJob, []allocation{part})
			fuzztest.Storable(t, part.SlurmJob)
			part.numbered()
			if name := part.expand(part.outputs[0], false); !strings.ContainsAny(part.outputs[0], `%\`) && name != part.outputs[0] {
				t.Errorf("%q became %q", part.outputs[0], name)
			}
		}
		fuzztest.Storable(t, readUnwell(said, []facts.Host{"node-a", "node-b"}))
	})
}

func FuzzKubectl(f *testing.F) {
	f.Add(
		kubetest.List(f, kubetest.Pod("a", 1, `metadata: {annotations: {traffic.sidecar.istio.io/excludeInboundPorts: "1,5-9"}}`),
			kubetest.Pod("b", 2, `spec: {containers: [{name: istio-proxy}, {name: trainer, ports: [{name: p, containerPort: 9}]}]}`),
			kubetest.Pod("c", 3, kubetest.Unscheduled("Unschedulable", "0/3 nodes")),
			kubetest.Pod("d", 4, kubetest.State("Failed", "state: {terminated: {reason: OOMKilled, exitCode: 137}}"))),
		kubetest.List(f, kubetest.Warning("a", "BackOff", "restarting"), kubetest.Warning("job", "FailedCreate", "quota")),
		kubetest.List(f, kubetest.Policy("p", `podSelector: {matchExpressions: [{key: job, operator: In, values: [train]}]}, policyTypes: [Ingress, Egress],
			ingress: [{from: [{ipBlock: {cidr: 10.0.0.0/8, except: [10.0.0.2/32]}}, {namespaceSelector: {}}], ports: [{port: 80, endPort: 90}, {port: p}]}]`)))
	f.Fuzz(func(t *testing.T, podList, eventList, policyList string) {
		pods := slices.DeleteFunc(itemsOf[kubePod](podList), func(p kubePod) bool {
			return !objectName.MatchString(p.Metadata.Name) || len(p.Spec.Containers) == 0 // as listPods refuses
		})
		var job facts.KubeJob
		for i, replaced := range replacedPods(pods) {
			pod := pods[i].describe(pods[i].mainContainer(""))
			pod.Replaced = replaced
			job.Pods = append(job.Pods, pod)
			fuzztest.Printable(t, podStatus(pod))
		}
		addEvents(&job, pods, itemsOf[kubeEvent](eventList))
		job.Fences = fences(pods, itemsOf[kubePolicy](policyList), func() labels { return nil })
		fuzztest.Storable(t, job)
	})
}

func itemsOf[T any](text string) []T {
	var list struct{ Items []T }
	if json.Unmarshal([]byte(text), &list) != nil {
		return nil
	}
	return list.Items
}
