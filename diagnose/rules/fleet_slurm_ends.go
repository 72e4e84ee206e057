package rules

import (
	"fmt"
	"slices"

	"unstick/diagnose/prose"
	"unstick/diagnose/verdict"
	"unstick/probes/facts"
	"unstick/probes/logs"
)

// ends explains a job that is over. Slurm knows only how it ended, so what the logs saw before that goes first.
func (s *slurmCase) ends() []verdict.Finding {
	job := s.job
	starved := filter(job.FailedSteps, func(step facts.SlurmStep) bool { return step.State == facts.SlurmOutOfMemory })
	var findings []verdict.Finding
	// The other ranks may hang after one was killed for memory, until the time limit.
	if job.State == facts.SlurmOutOfMemory || len(starved) > 0 {
		findings = append(findings, s.outOfMemory(starved))
	}
	switch job.State {
	case facts.SlurmOutOfMemory:
	case facts.SlurmNodeFail, facts.SlurmBootFail:
		findings = append(findings, s.nodeFailed())
	case facts.SlurmTimeout, facts.SlurmDeadline, facts.SlurmPreempted, facts.SlurmCancelled:
		findings = append(findings, s.endedFromOutside())
	case facts.SlurmCompleting:
		finding := s.finding(jobKilled, verdict.Possible, "%s is ending, and Slurm has waited %s for its processes on %s.",
			s.name(), span(s.Snapshot.Now.Sub(job.Ended)), count(len(job.Nodes), "node"))
		findings = append(findings, finding)
	default:
		if len(findings) == 0 {
			findings = append(findings, s.failed())
		}
	}
	return findings
}

// yielding makes a guess of a finding if the logs prove some other cause.
func (s *slurmCase) yielding(finding verdict.Finding) verdict.Finding {
	if s.Joined.Logs == nil {
		return finding
	}
	q := s.Joined.inquest()
	if q.explained || slices.ContainsFunc(q.ownDeaths(), func(other verdict.Finding) bool {
		return other.Confidence == verdict.Confirmed && other.Cause != finding.Cause
	}) {
		finding.Confidence, finding.LastResort = verdict.Likely, true
	}
	return finding
}

func (s *slurmCase) outOfMemory(steps []facts.SlurmStep) verdict.Finding {
	finding := s.finding(hostOOM, verdict.Confirmed, "%s used more host memory than it may have, and was killed%s.", s.name(), s.after())
	if len(steps) > 0 && s.job.State != facts.SlurmOutOfMemory {
		finding.Confidence = verdict.Likely
		finding.Summary = prose.Capitalised(nameStep(steps[0])) + " used more host memory than the job may have, and a process of it was killed."
	}
	if len(s.job.Nodes) == 1 {
		finding.Hosts = []string{string(s.job.Nodes[0])}
	}
	finding.Values["limit"] = "yes"
	return s.yielding(finding)
}

func (s *slurmCase) nodeFailed() verdict.Finding {
	finding := s.finding(jobKilled, verdict.Confirmed, "")
	lost := filter(s.unwellNodes(), func(node facts.SlurmNode) bool {
		return node.Host == s.job.FailedNode || s.job.FailedNode == "" && (node.Down() || node.Silent)
	})
	switch {
	case len(lost) > 0:
		finding = s.aboutNodes(jobKilled, verdict.Confirmed, lost)
	case s.job.FailedNode != "":
		finding.Hosts = []string{string(s.job.FailedNode)}
	case len(s.job.Nodes) == 1:
		finding.Hosts = []string{string(s.job.Nodes[0])}
	}
	which := "one of its nodes"
	if len(finding.Hosts) > 0 {
		which, finding.Values["dead_host"] = verdict.FoldHosts(finding.Hosts), finding.Hosts[0]
	}
	finding.Summary = fmt.Sprintf("%s ended%s, when Slurm lost %s.", s.name(), s.after(), which)
	if s.job.State == facts.SlurmBootFail {
		finding.Summary = fmt.Sprintf("%s never ran, because %s did not boot.", s.name(), which)
	}
	if len(lost) > 0 && lost[0].Reason != "" {
		finding.Summary += fmt.Sprintf(" Slurm's reason is %q.", lost[0].Reason)
	}
	finding.Values["node_failed"], finding.Values["ended_by"] = "yes", "yes"
	return s.yielding(finding)
}

func (s *slurmCase) endedFromOutside() verdict.Finding {
	job := s.job
	finding := s.finding(jobKilled, verdict.Likely, "%s was cancelled%s.", s.name(), s.after())
	finding.LastResort = true
	switch {
	case job.State == facts.SlurmTimeout:
		finding.Summary, finding.Values["time_limit"] = fmt.Sprintf("%s reached its time limit%s, and Slurm ended it.", s.name(), s.after()), "yes"
	case job.State == facts.SlurmDeadline:
		finding.Summary = s.name() + " could not end before its deadline, so Slurm removed it."
	case job.State == facts.SlurmPreempted:
		finding.Summary, finding.Values["preempted"] = fmt.Sprintf("%s was preempted%s: Slurm gave its nodes to another job.", s.name(), s.after()), "yes"
	case job.CancelledBy == job.Owner && job.Owner != "":
		finding.Summary = fmt.Sprintf("%s was cancelled%s by its owner, %s.", s.name(), s.after(), job.CancelledBy)
	case job.CancelledBy != "":
		finding.Summary = fmt.Sprintf("%s was cancelled%s by %s.", s.name(), s.after(), job.CancelledBy)
	}
	if job.State == facts.SlurmTimeout || job.State == facts.SlurmPreempted {
		finding.Values["ended_by"] = "yes"
	}
	q := s.Joined.inquest()
	var logged []verdict.Finding
	if s.Joined.Logs != nil {
		logged, _ = q.killedFromOutside()
	}
	switch {
	case s.hungFirst():
		finding.Confidence, finding.Summary = verdict.Possible, finding.Summary+" It had hung before that."
	case len(q.errors)+len(job.FailedSteps) > 0 && len(logged) == 0:
		finding.Confidence, finding.Summary = verdict.Possible, finding.Summary+" Something had failed before that."
	// The log shows whether it was still at work. But people cancel their own job when it hangs, and others have their own reasons.
	case len(logged) > 0 && (job.State != facts.SlurmCancelled || job.CancelledBy == "" || job.CancelledBy == job.Owner):
		if finding.Confidence = logged[0].Confidence; finding.Confidence == verdict.Possible {
			finding.Summary += " It may have hung or failed before that."
		}
	}
	// Of two that are as sure the first is kept, and the log's own line would be lost.
	for _, own := range logged {
		finding.Evidence = append(finding.Evidence, own.Evidence...)
	}
	return finding
}

func (s *slurmCase) hungFirst() bool {
	q := s.Joined.inquest()
	return len(q.stalls) > 0 || q.duringStartUp() && len(q.raised) == 0 && s.job.Ended.Sub(s.job.Started) > stillWorking
}

// failed has only an exit status to go on.
func (s *slurmCase) failed() verdict.Finding {
	who, run, node := s.name(), s.job.SlurmRun, facts.Host("")
	// The batch script fails because its last step did.
	for _, step := range s.job.FailedSteps {
		if step.ID != "batch" {
			who, run, node = prose.Capitalised(nameStep(step)), step.SlurmRun, step.Node
		}
	}
	finding := s.finding(rankCrashed, verdict.Possible, "%s %s.", who, howItEnded(run))
	if s.job.State == facts.SlurmCompleted {
		finding.Summary += " The job's script went on, and ended well."
	}
	finding.Vague = true
	switch signalOf(run) {
	case sigSEGV, sigILL, sigFPE:
		finding.Confidence, finding.LastResort, finding.Values["signal"] = verdict.Likely, true, "yes"
		if node != "" {
			finding.Hosts = []string{string(node)}
		}
	case sigKILL:
		finding.Cause = hostOOM
	case sigTERM, sigINT, sigHUP:
		finding.Cause = jobKilled
	}
	return finding
}

// signalOf allows for a shell, which adds 128 to the signal that ended its command.
func signalOf(run facts.SlurmRun) int {
	const byShell, signals = 128, 32
	switch {
	case run.ExitCode > byShell && run.ExitCode < byShell+signals:
		return run.ExitCode - byShell
	case run.Signal < signals:
		return run.Signal
	}
	return 0
}

func howItEnded(run facts.SlurmRun) string {
	switch {
	case run.State == facts.SlurmOutOfMemory:
		return "ran out of memory"
	case signalOf(run) != 0:
		return "died of " + logs.SignalName(signalOf(run))
	case run.ExitCode != 0:
		return fmt.Sprint("exited with status ", run.ExitCode)
	// Slurm's own error number, when it could not start the script at all.
	case run.Signal == 53:
		return "could not start; the folder for its output may be missing"
	}
	return "ended as " + string(run.State)
}

func nameStep(step facts.SlurmStep) string {
	if step.ID == "batch" {
		return "the batch script"
	}
	return "step " + step.ID
}
