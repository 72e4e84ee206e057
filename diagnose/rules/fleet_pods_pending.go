package rules

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"time"

	"unstick/diagnose/verdict"
	"unstick/probes/facts"
)

const (
	podPending = "launch.pod-pending"
	// podGrace is how long a pod may be held back in the ordinary course of a start.
	podGrace = time.Minute
	// slowestPull allows for an image of tens of gigabytes.
	slowestPull = 20 * time.Minute
	// warningLife is how long a warning counts. The kubelet repeats one whose cause lasts, at least every five minutes or so.
	warningLife = 7 * time.Minute
)

// podHold is one reason for which a pod has not started.
type podHold struct {
	words   *regexp.Regexp // in Kubernetes' reason and message
	key     string         // picks the advice
	because string
}

// schedulerHolds are tried in order. The scheduler gives a reason for every node, and those that it tests last, such as
// free GPUs, are of the nodes that came closest. Nearly every cluster has some node with a taint.
var schedulerHolds = []podHold{
	{regexp.MustCompile(`(?i)SchedulingGated|quota`), "queued", "a queue or a quota holds it back"},
	{regexp.MustCompile(`(?i)PersistentVolume|volume (node affinity|zone|count)|persistent volumes to bind|enough free storage|pvc\(s\)`), "volume", "a volume that it claims is not bound, or is out of reach"},
	{regexp.MustCompile(`Insufficient \S*(gpu|/mig-)`), "no_room", "no node has enough free GPUs"},
	{regexp.MustCompile(`cannot allocate all claims`), "no_room", "no node has the devices that it claims"},
	{regexp.MustCompile(`Insufficient |Too many pods|free ports`), "no_room", "no node has room for all that it asks for"},
	{regexp.MustCompile(`(?i)\bgang\b|pod ?group|minAvailable|minMember`), "queued", "its gang cannot be scheduled as a whole"},
	{regexp.MustCompile(`taint`), "placement", "the nodes have taints that it does not tolerate, or do not suit it"},
	{regexp.MustCompile(`affinity|selector|topology spread|were unschedulable`), "placement", "no node in service suits its selector or affinity"},
	{regexp.MustCompile(``), "unscheduled", "the scheduler finds no node for it"},
}

var kubeletHolds = []podHold{
	{regexp.MustCompile(`^(ErrImage|ImagePull|InvalidImageName|ImageInspectError)`), "image", "its image cannot be pulled"},
	{regexp.MustCompile(`^Failed(Mount|AttachVolume)`), "volume", "a volume cannot be mounted"},
	{regexp.MustCompile(`^FailedCreatePodSandBox`), "sandbox", "its node cannot set up its sandbox or its network"},
	{regexp.MustCompile(`^FailedPrepareDynamicResources`), "creation", "its node cannot prepare the devices that it claims"},
	{regexp.MustCompile(`^CreateContainer`), "creation", "its container cannot be created"},
}

// heldPod is a pod that has not started. It is stuck if Kubernetes has a complaint, and otherwise may only be slow.
type heldPod struct {
	facts.Pod
	podHold
	said  facts.KubeEvent
	stuck bool
}

func holdOf(pod facts.Pod, now time.Time) heldPod {
	held := heldPod{Pod: pod, said: facts.KubeEvent{Reason: facts.KubeReason(pod.Phase)}}
	holds, complaints := kubeletHolds, filter(pod.Warnings, func(w facts.KubeEvent) bool { return now.Sub(w.At) < warningLife })
	switch waiting := currentContainer(pod).Waiting; {
	case pod.NodeName == "":
		holds, complaints, held.key, held.because = schedulerHolds, nil, "queued", "no scheduler has taken it up"
		if said := cmp.Or(pod.Hold, podWarning(pod, "FailedScheduling")); said != nil {
			complaints = []facts.KubeEvent{*said}
		}
	case waiting != nil:
		held.said, held.because, complaints = *waiting, "its node is still setting it up", append([]facts.KubeEvent{*waiting}, complaints...)
	case pod.Init != nil:
		held.because, complaints = fmt.Sprintf("its init container %s has not finished", pod.Init.Name), nil
	default:
		held.because = "its node is still setting it up"
	}
	for _, said := range complaints {
		if i := slices.IndexFunc(holds, func(h podHold) bool { return h.words.MatchString(string(said.Reason) + ": " + said.Message) }); i >= 0 {
			return heldPod{pod, holds[i], said, true}
		}
	}
	return held
}

func (j *kubeJob) judgePending(outcome *Outcome) {
	var held []heldPod
	for _, pod := range j.current {
		container := currentContainer(pod)
		crashed := container.Ended != nil || container.Previous != nil && container.Running.IsZero()
		if !pod.Up() && !pod.Finished() && !crashed {
			held = append(held, holdOf(pod, j.fleet.Snapshot.Now))
		}
	}
	// Workers often wait in an init container for a master that is stuck, and are its victims.
	if stuck := filter(held, func(h heldPod) bool { return h.stuck }); len(stuck) > 0 {
		held = stuck
	}
	if len(held) > 0 {
		outcome.addPodFinding(j.pendingFinding(held), !j.underWay, initHang)
	}
	if len(j.Refusals) > 0 {
		finding := j.finding(podPending, verdict.Likely, j.Pods[:1], "Kubernetes refuses to create some of the job's pods.")
		finding.Hosts, finding.Values["pod"], finding.Values["queued"] = nil, "", "yes"
		finding.Evidence = []verdict.Evidence{reading(j.Events.Source, "%s: %s", j.Refusals[0].Reason, j.Refusals[0].Message)}
		outcome.addPodFinding(finding, !j.underWay, initHang)
	}
}

func (j *kubeJob) pendingFinding(held []heldPod) verdict.Finding {
	slices.SortStableFunc(held, func(a, b heldPod) int { return a.Created.Compare(b.Created) })
	var pods []facts.Pod
	for _, h := range held {
		pods = append(pods, h.Pod)
	}
	first, age := held[0], j.fleet.Snapshot.Now.Sub(held[0].Created)
	confidence := verdict.Possible
	switch {
	case age < podGrace:
	case first.stuck:
		confidence = sureIf(slices.ContainsFunc(pods, j.hasRanks))
	case age > slowestPull:
		confidence = verdict.Likely
	}
	summary := fmt.Sprintf("Pod %s has not started in %s: %s.", first.Name, span(age), first.because)
	if more := len(held) - 1; more > 0 {
		summary += fmt.Sprintf(" %d more %s too.", more, verb(more, "waits", "wait"))
	}
	finding := j.finding(podPending, confidence, pods, summary)
	finding.Evidence = evidenceFor(held, 3, func(h heldPod) verdict.Evidence { return podSays(h.Pod, h.said) })
	finding.Values[cmp.Or(first.key, "starting")] = "yes"
	return finding
}
