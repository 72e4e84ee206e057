package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"unstick/diagnose/verdict"
	"unstick/probes/facts"
)

// podEnd is the last end of the job's container in a pod.
type podEnd struct {
	facts.Pod
	facts.ContainerEnd
	cause, how string
	key        string // picks the advice
	// sure means that Kubernetes did it, or saw why. A bare exit code is what a victim leaves too.
	sure     bool
	evidence []verdict.Evidence
}

func endOf(pod facts.Pod) (podEnd, bool) {
	container := currentContainer(pod)
	last := cmp.Or(container.Ended, container.Previous)
	end := podEnd{Pod: pod, ContainerEnd: *cmp.Or(last, &facts.ContainerEnd{}), cause: jobKilled, sure: true}
	if last != nil {
		text := fmt.Sprintf("container %s: %s, exit code %d", container.Name, cmp.Or(last.Reason, "ended"), last.ExitCode)
		if container.Restarts > 0 {
			text += ", " + count(container.Restarts, "restart")
		}
		end.evidence = []verdict.Evidence{reading("pod/"+string(pod.Name), "%s", text)}
	}
	if container.Waiting != nil && last != nil {
		end.evidence = append(end.evidence, podSays(pod, facts.KubeEvent{Reason: container.Waiting.Reason}))
	}
	unhealthy := podWarning(pod, "Unhealthy")
	switch signal := end.ExitCode - 128; {
	case pod.Disruption != nil && pod.Phase != facts.PodSucceeded:
		end.disrupted(*pod.Disruption)
	case end.ExitCode == 0:
		return end, false
	case end.Reason == "OOMKilled":
		end.cause, end.how, end.key = hostOOM, "was killed for lack of memory (OOMKilled)", "limit"
	case end.Reason == "ContainerStatusUnknown": // the kubelet makes its exit code up
		end.how, end.sure = "is gone, and its kubelet does not know why", false
	case (signal == sigKILL || signal == sigTERM) && unhealthy != nil && kills(*unhealthy, end.At):
		end.how, end.key, end.evidence = "was killed after its health probe failed", "probe", append(end.evidence, podSays(pod, *unhealthy))
	case signal == sigKILL || signal == sigTERM:
		end.how, end.sure = fmt.Sprintf("was ended by signal %d (exit code %d)", signal, end.ExitCode), false
	default:
		end.cause, end.how, end.sure = rankCrashed, fmt.Sprintf("exited with code %d", end.ExitCode), false
	}
	return end, true
}

// kills is true of a failed probe that makes the kubelet end a container, and that came shortly before the end.
func kills(probe facts.KubeEvent, end time.Time) bool {
	fatal := strings.HasPrefix(probe.Message, "Liveness probe failed") || strings.HasPrefix(probe.Message, "Startup probe failed")
	return fatal && end.Sub(probe.At) < warningLife && probe.At.Sub(end) < 5*time.Second
}

func (e *podEnd) disrupted(by facts.KubeEvent) {
	e.At, e.evidence = by.At, append([]verdict.Evidence{podSays(e.Pod, by)}, e.evidence...)
	switch reason := string(by.Reason); {
	case strings.Contains(by.Message, "low on resource: memory"):
		e.cause, e.how, e.key = hostOOM, "was evicted, as its node was short of memory", "limit"
	case strings.HasPrefix(reason, "Preempt"):
		e.how, e.key = "was preempted", "preempted"
	case reason == "DeadlineExceeded":
		e.how, e.key = "reached its deadline", "time_limit"
	case strings.HasPrefix(reason, "Evict"):
		e.how = "was evicted"
	default:
		e.how = fmt.Sprintf("was ended by Kubernetes (%s)", reason)
	}
}

func (j *kubeJob) judgeEnds(outcome *Outcome) {
	// The job's present life began with the oldest container that still runs.
	var began time.Time
	for _, pod := range filter(j.current, facts.Pod.Up) {
		if began.IsZero() || pod.Main.Running.Before(began) {
			began = pod.Main.Running
		}
	}
	var telling, past []podEnd
	for _, pod := range j.Pods {
		switch end, ended := endOf(pod); {
		case !ended:
		case j.stillMatters(end, began) && (j.hasRanks(pod) || !j.underWay || j.fleet.Symptom == runHang):
			telling = append(telling, end)
		default:
			past = append(past, end)
		}
	}
	symptom := runHang
	if !j.underWay && !began.IsZero() {
		symptom = initHang
	}
	if len(telling) > 0 {
		outcome.addPodFinding(j.endFinding(telling), true, symptom)
	} else if len(past) > 0 {
		latest := slices.MaxFunc(past, func(a, b podEnd) int { return a.At.Compare(b.At) })
		outcome.addPodFinding(j.endFinding([]podEnd{latest}), false, "")
	}
	done := filter(j.current, func(p facts.Pod) bool { return p.Phase == facts.PodSucceeded && j.hasRanks(p) })
	if len(done) > 0 && !began.IsZero() && j.fleet.Symptom == initHang {
		finding := j.finding(missingRanks, verdict.Likely, done, namePods(done)+" completed, while the others still wait to start.")
		finding.Evidence = []verdict.Evidence{podSays(done[0], facts.KubeEvent{Reason: facts.KubeReason(done[0].Phase)})}
		outcome.addPodFinding(finding, true, initHang)
	}
}

// stillMatters reports whether the job has not got over an end.
func (j *kubeJob) stillMatters(end podEnd, began time.Time) bool {
	if !end.Replaced && (!end.Up() || end.Disruption != nil) {
		return true
	}
	if end.Main.Loops(j.fleet.Snapshot.Now) && !end.Replaced {
		return true
	}
	// Peers that were running then still wait for the instance that is gone, unless its successor has joined them.
	successors := []facts.Pod{end.Pod}
	if end.Replaced {
		successors = filter(j.current, func(p facts.Pod) bool { return !p.Created.Before(end.At) })
	}
	rejoined := slices.ContainsFunc(successors, func(p facts.Pod) bool { return j.inside[p.Name] != nil && j.inside[p.Name].running() })
	return j.hangs && !began.IsZero() && began.Before(end.At) && !rejoined
}

// tellsMore reports whether a line says more than that something has crashed, as a timeout or a lost connection does.
func (j *kubeJob) tellsMore(m facts.Match) bool {
	return j.fleet.Joined.isError(m) && !slices.Contains([]string{"python-traceback", "launcher-rank-failed", "process-died"}, m.Signature)
}

// endFinding leads with an end whose reason Kubernetes knows, or else with the first.
func (j *kubeJob) endFinding(ends []podEnd) verdict.Finding {
	slices.SortStableFunc(ends, func(a, b podEnd) int { return a.At.Compare(b.At) })
	first := ends[0]
	// The kubelet may note a kill only after the peers have failed. Much later, it is part of the clearing up.
	if i := slices.IndexFunc(ends, func(e podEnd) bool { return e.sure && e.At.Sub(first.At) < time.Minute }); i >= 0 {
		first = ends[i]
	}
	alike := filter(ends, func(e podEnd) bool { return e.how == first.how })
	pods := []facts.Pod{first.Pod}
	if first.sure {
		for _, end := range alike[1:] {
			pods = append(pods, end.Pod)
		}
	}
	summary := first.sentences(j.fleet.Snapshot.Now, len(alike)-1)
	finding := j.finding(first.cause, sureIf(first.sure && !first.Up() && !first.Replaced), pods, summary)
	if !first.sure {
		// The first to give up is often a victim, and the logs know better.
		finding.LastResort = true
		if j.fleet.Joined.anyMatch(j.tellsMore) && first.Init == nil {
			finding.Confidence = verdict.Possible
		}
		if len(alike) > 1 || finding.Confidence == verdict.Possible {
			finding.Hosts = nil
		}
	}
	for _, end := range alike[:min(len(alike), 3)] {
		finding.Evidence = append(finding.Evidence, end.evidence...)
	}
	finding.Values[cmp.Or(first.key, "ended")] = "yes"
	if container := currentContainer(first.Pod); container.Ended == nil && container.Previous != nil {
		finding.Values["restarted"] = "yes"
	}
	if first.cause == hostOOM {
		finding.Values["proven"] = "yes"
	}
	return finding
}

// sentences tells of the end, and of how many other pods had one like it.
func (e podEnd) sentences(now time.Time, others int) string {
	summary := fmt.Sprintf("Pod %s %s", e.Name, e.how)
	if e.Init != nil && e.Disruption == nil {
		summary = fmt.Sprintf("The init container of pod %s %s", e.Name, e.how)
	}
	if !e.At.IsZero() {
		summary += ", " + span(now.Sub(e.At)) + " ago"
	}
	summary += "."
	if container := currentContainer(e.Pod); container.Restarts > 0 {
		summary += fmt.Sprintf(" It has restarted %s.", count(container.Restarts, "time"))
	}
	if others > 0 {
		summary += fmt.Sprintf(" %s ended in the same way.", count(others, "other pod"))
	}
	return summary
}
