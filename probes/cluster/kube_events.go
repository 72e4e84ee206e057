package cluster

import (
	"slices"
	"time"

	"unstick/probes/facts"
)

// maxWarnings is for each pod, and for the job's controller.
const maxWarnings = 4

type kubeEvent struct {
	InvolvedObject  struct{ UID string }
	Reason, Message string
	// Which of these is set depends on the component that wrote the event.
	LastTimestamp, EventTime time.Time
	Series                   struct{ LastObservedTime time.Time }
}

func (e kubeEvent) at() time.Time {
	return slices.MaxFunc([]time.Time{e.LastTimestamp, e.EventTime, e.Series.LastObservedTime}, time.Time.Compare)
}

// addEvents goes by uid, since a pod often has the name of an earlier one, whose events stay for an hour.
func addEvents(job *facts.KubeJob, pods []kubePod, events []kubeEvent) {
	byUID, owners := map[string]*facts.Pod{}, map[string]bool{}
	var lastMade time.Time
	for i := range pods {
		byUID[pods[i].Metadata.UID] = &job.Pods[i]
		for _, owner := range pods[i].Metadata.OwnerReferences {
			owners[owner.UID] = true
		}
		if job.Pods[i].Created.After(lastMade) {
			lastMade = job.Pods[i].Created
		}
	}
	slices.SortStableFunc(events, func(a, b kubeEvent) int { return b.at().Compare(a.at()) })
	for _, event := range events {
		refusal := event.Reason == "FailedCreate" || event.Reason == "FailedCreatePod"
		if pod := byUID[event.InvolvedObject.UID]; pod != nil {
			pod.Warnings = withWarning(pod.Warnings, event)
		} else if refusal && owners[event.InvolvedObject.UID] && !event.at().Before(lastMade) {
			job.Refusals = withWarning(job.Refusals, event)
		}
	}
}

func withWarning(warnings []facts.KubeEvent, event kubeEvent) []facts.KubeEvent {
	if len(warnings) == maxWarnings || slices.ContainsFunc(warnings, func(w facts.KubeEvent) bool { return string(w.Reason) == event.Reason }) {
		return warnings
	}
	return append(warnings, *kubeSays(event.Reason, event.Message, event.at()))
}
