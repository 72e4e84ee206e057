package rules

import (
	"slices"

	"unstick/diagnose/verdict"
	"unstick/probes/facts"
)

// formerLogs gives, by their place among the joined files, the logs of pods' instances that others have replaced. It is
// empty unless they are the only sign of trouble, so that the job may have recovered: every pod runs, nobody has said
// that it hangs, no rank waits to start, and no other log has an error.
func (f *Fleet) formerLogs() map[int]bool {
	cluster, joined := f.Snapshot.Cluster.Latest(), f.Joined
	if cluster == nil || cluster.Kube == nil || joined.Stated || joined.Logs == nil {
		return nil
	}
	names := map[facts.Path]bool{}
	for _, pod := range cluster.Kube.Pods {
		runs := pod.Up() && pod.Disruption == nil && !pod.Main.Loops(f.Snapshot.Now)
		if !runs && !pod.Replaced && pod.Phase != facts.PodSucceeded {
			return nil
		}
		names[facts.Path(pod.Name)], names[facts.Path(pod.Name+".previous")] = pod.Replaced, true
	}
	former := map[int]bool{}
	for i, file := range joined.Logs.Files {
		if names[file.Name] {
			former[i] = true
		}
	}
	complains := joined.anyMatch(func(m facts.Match) bool { return !former[m.Line.File] && joined.isError(m) })
	waits := slices.ContainsFunc(f.Nodes, func(c *Case) bool {
		return c.anyRank(func(r rank) bool { return r.live != nil && r.waiting() })
	})
	starts := slices.ContainsFunc(joined.processes, func(p facts.LogProcess) bool { return !former[p.PhaseLine.File] && len(p.Open) > 0 })
	if complains || waits || starts {
		return nil
	}
	return former
}

// DoubtOldCrash makes a guess of each finding that quotes only what pods wrote before a restart, if the job may have recovered.
func (f *Fleet) DoubtOldCrash(outcomes []Outcome) {
	former := f.formerLogs()
	isOld := func(item verdict.Evidence) bool { return item.Line > 0 && former[item.File] }
	isCurrent := func(item verdict.Evidence) bool { return item.Line > 0 && !former[item.File] }
	for _, outcome := range outcomes {
		for i, finding := range outcome.Findings {
			if slices.ContainsFunc(finding.Evidence, isOld) && !slices.ContainsFunc(finding.Evidence, isCurrent) {
				finding.Confidence = verdict.Possible
				finding.Summary += " That was before a restart. Every pod runs now, and the job may have recovered."
				outcome.Findings[i] = finding
			}
		}
	}
}
