package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"unstick/diagnose/verdict"
	"unstick/probes/facts"
)

// kubeJob is a job's pods, beside what was found inside them.
type kubeJob struct {
	*facts.KubeJob
	fleet   *Fleet
	current []facts.Pod          // without those that have been replaced
	inside  map[facts.Host]*Case // by the pod's name
	// underWay means that start-up is over, so what would keep a job from starting explains nothing.
	underWay    bool
	asksForGPUs bool // in any pod
	hangs       bool // by more than the logs of instances that have been replaced
}

// podsSay judges what Kubernetes knows: pods that have not started, those that have ended, and what stands between them.
func podsSay(f *Fleet) Outcome {
	cluster := f.Snapshot.Cluster.Latest()
	if cluster == nil || cluster.Kube == nil || len(cluster.Kube.Pods) == 0 {
		return skipped("it needs --kube")
	}
	j := newKubeJob(f, cluster.Kube)
	outcome := Outcome{}
	j.judgePending(&outcome)
	j.judgeEnds(&outcome)
	j.judgePolicies(&outcome)
	j.judgeMesh(&outcome)
	if len(outcome.Findings) > 0 {
		return outcome
	}
	outcome.Status = verdict.Pass
	outcome.Detail = fmt.Sprintf("%d of %s running", len(filter(j.current, facts.Pod.Up)), count(len(j.current), "pod"))
	if done := filter(j.current, func(p facts.Pod) bool { return p.Phase == facts.PodSucceeded }); len(done) > 0 {
		outcome.Detail += fmt.Sprintf(", %d completed", len(done))
	}
	for _, list := range []facts.Status{j.Policies, j.Events} {
		if list.State == facts.OK {
			continue
		}
		why := cmp.Or(list.Reason, "forbidden")
		outcome.Evidence = append(outcome.Evidence, reading(list.Source, "%s", why))
		if outcome.Status == verdict.Pass && list == j.Policies && len(j.current) > 1 {
			outcome.Status, outcome.Detail = verdict.Unknown, outcome.Detail+"; network policies could not be listed"
		}
	}
	return outcome
}

func newKubeJob(f *Fleet, job *facts.KubeJob) *kubeJob {
	j := &kubeJob{KubeJob: job, fleet: f, current: filter(job.Pods, func(p facts.Pod) bool { return !p.Replaced }), inside: map[facts.Host]*Case{}}
	byHost := map[facts.Host]*Case{}
	for _, c := range f.Nodes {
		byHost[c.Subject.Host] = c
	}
	for pod, contact := range f.Snapshot.Contacts {
		if c := byHost[contact.Host]; c != nil {
			j.inside[pod] = c
		}
	}
	j.underWay = f.Symptom != initHang && (f.Joined.AnyStarted() || slices.ContainsFunc(f.Nodes, (*Case).AnyStarted))
	j.hangs = f.hangs() && len(f.formerLogs()) == 0
	j.asksForGPUs = slices.ContainsFunc(job.Pods, func(p facts.Pod) bool { return p.Main.GPUs > 0 })
	return j
}

// finding blames pods. Its advice is about the first.
func (j *kubeJob) finding(cause string, confidence verdict.Confidence, pods []facts.Pod, summary string) verdict.Finding {
	finding := verdict.Finding{Cause: cause, Confidence: confidence, Summary: summary, Values: map[string]string{
		"namespace": string(j.Namespace), "context": string(j.Context),
		"ended_by": "yes", "pod": string(pods[0].Name), "pod_container": string(currentContainer(pods[0]).Name),
	}}
	for _, pod := range pods {
		// One that answered is known by its own host name everywhere else.
		finding.Hosts = append(finding.Hosts, string(cmp.Or(j.fleet.Snapshot.Contacts[pod.Name].Host, pod.Name)))
	}
	finding.Hosts = sortedSet(finding.Hosts)
	return finding
}

// hasRanks tells a worker from a launcher or a dashboard that the selector also matches.
func (j *kubeJob) hasRanks(pod facts.Pod) bool { return pod.Main.GPUs > 0 || !j.asksForGPUs }

// currentContainer is the init container that a pod has not got past, or else the job's.
func currentContainer(pod facts.Pod) *facts.PodContainer { return cmp.Or(pod.Init, &pod.Main) }

func namePods(pods []facts.Pod) string {
	if len(pods) == 1 {
		return "Pod " + string(pods[0].Name)
	}
	return fmt.Sprintf("Pod %s and %d more", pods[0].Name, len(pods)-1)
}

func podSays(pod facts.Pod, event facts.KubeEvent) verdict.Evidence {
	return reading("pod/"+string(pod.Name), "%s", strings.TrimSuffix(fmt.Sprintf("%s: %s", event.Reason, event.Message), ": "))
}

func podWarning(pod facts.Pod, reasons ...facts.KubeReason) *facts.KubeEvent {
	if i := slices.IndexFunc(pod.Warnings, func(w facts.KubeEvent) bool { return slices.Contains(reasons, w.Reason) }); i >= 0 {
		return &pod.Warnings[i]
	}
	return nil
}

// addPodFinding makes a finding a cause if it may explain the symptom, and otherwise a note.
func (o *Outcome) addPodFinding(finding verdict.Finding, explains bool, symptom string) {
	if !explains {
		o.Notes = append(o.Notes, finding)
		return
	}
	o.Findings, o.Symptom = append(o.Findings, finding), cmp.Or(o.Symptom, symptom)
}
