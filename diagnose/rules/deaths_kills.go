package rules

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"unstick/diagnose/verdict"
	"unstick/probes/facts"
	"unstick/probes/logs"
	"unstick/probes/logtime"
)

const (
	// stillWorking is how soon after the job's last line an end shows that it had not hung.
	stillWorking = 2 * time.Minute
	// hungSilence is more than a step or a checkpoint takes.
	hungSilence = 20 * time.Minute
)

// killedFromOutside gives instead the report of a kill, if that only ended a hang.
func (q *inquest) killedFromOutside() (findings []verdict.Finding, afterHang *facts.Exit) {
	byScheduler := q.exitsOf(facts.Descheduled)
	kills := slices.Concat(
		q.exitsOf(facts.NodeFailed), filter(byScheduler, func(e facts.Exit) bool { return e.Reason != "" && !strings.Contains(e.Reason, "TASK") }),
		filter(byScheduler, func(e facts.Exit) bool { return e.Name == "JOB" }), byScheduler,
		q.exitsOf(facts.Signalled, sigHUP, sigTERM), q.exitsOf(facts.Exited, sigHUP, sigTERM),
	)
	if len(kills) == 0 {
		return nil, nil
	}
	kill := kills[0]
	// Slurm takes minutes to notice that a node has gone.
	if kill.Kind != facts.NodeFailed && kill.Reason != "NODE FAILURE" && q.followsStall(kill.Line, true) {
		return nil, &kill
	}
	finding := verdict.Finding{Cause: jobKilled, Confidence: verdict.Likely, Evidence: []verdict.Evidence{q.quote(kill.Line)}, Values: map[string]string{}}
	// A job that hangs in silence ends the same way, so any other fault goes first. But a timeout after it is its effect.
	finding.LastResort = len(q.stalls) == 0
	lastStep := q.lastSteps()[kill.Line.File]
	worked := lastStep > 0 && kill.Line.Number-lastStep < longestFailure
	switch kill.Reason {
	case "TIME LIMIT", "walltime", "RUNLIMIT":
		finding.Summary, finding.Values["time_limit"] = "The job reached its time limit, and the scheduler ended it.", "yes"
		finding.Confidence = sureIf(worked)
	case "PREEMPTION", "PREEMPT", "JOB REQUEUE":
		finding.Summary, finding.Values["preempted"] = "The scheduler took the job's nodes back.", "yes"
		finding.Confidence = sureIf(kill.Reason != "JOB REQUEUE")
	case "NODE FAILURE":
		finding.Summary, finding.Values["node_failed"], finding.LastResort = "Slurm lost one of the job's nodes, and ended the job.", "yes", false
		finding.Confidence = verdict.Confirmed
	default:
		q.describeKill(&finding, kill)
	}
	// LSF's wording has been checked against no source.
	if kill.Reason == "RUNLIMIT" || kill.Reason == "PREEMPT" {
		finding.Confidence = verdict.Likely
	}
	switch quiet, _ := quietBefore(kill); {
	case finding.Values["node_failed"] != "":
	case isSilence(quiet):
		finding.Confidence = verdict.Possible
		finding.Summary += fmt.Sprintf(" It had written nothing for %s, so it may have hung first.", span(quiet))
	case q.failedBefore(kill.Line):
		finding.Confidence = verdict.Possible
		finding.Summary += " Something had failed before that."
	}
	return []verdict.Finding{finding}, nil
}

// isSilence allows for a job whose clock is of another zone than the scheduler's.
func isSilence(quiet time.Duration) bool {
	return quiet >= hungSilence && quiet%time.Hour > 2*stillWorking
}

func (q *inquest) describeKill(finding *verdict.Finding, kill facts.Exit) {
	switch kill.Kind {
	case facts.NodeFailed:
		finding.Summary, finding.Confidence, finding.LastResort = fmt.Sprintf("Slurm lost the node %s.", kill.Host), verdict.Confirmed, false
		finding.Hosts, finding.Values["node_failed"], finding.Values["dead_host"] = []string{string(kill.Host)}, "yes", string(kill.Host)
	case facts.Descheduled:
		// People cancel a job because it hangs, and srun cancels a step when a task fails.
		finding.Summary = "Someone cancelled the job, or srun did as a task ended."
		quiet, known := quietBefore(kill)
		finding.Confidence = likelyIf(kill.Name == "JOB" && known && quiet.Abs() < stillWorking)
	case facts.Exited:
		finding.Summary = q.blame(finding, []suspect{q.exited(kill)}) + " was sent " + logs.SignalName(kill.Signal) + ", and not by its launcher."
	default:
		finding.Summary = "The launcher was sent " + logs.SignalName(kill.Signal) + " from outside, and stopped its ranks."
	}
	if kill.Signal == sigHUP {
		finding.Summary, finding.Values["hangup"] = finding.Summary+" That comes when a terminal closes.", "yes"
		finding.Confidence = verdict.Confirmed
	}
}

// failedBefore is true of a kill that may be only a scheduler's or a supervisor's clean-up.
func (q *inquest) failedBefore(kill facts.Line) bool {
	const enough = 64
	var lines []facts.Line
	for _, m := range q.errors[:min(len(q.errors), enough)] {
		lines = append(lines, m.Line)
	}
	for _, e := range q.raised {
		if !isInterrupt(e.Error) && e.Fate != facts.Caught {
			lines = append(lines, e.Line)
		}
	}
	for _, e := range q.exitsOf(facts.Exited) {
		if e.Signal != sigTERM && e.Signal != sigHUP && e.Signal != sigINT && len(lines) < 4*enough {
			lines = append(lines, e.Line)
		}
	}
	return slices.ContainsFunc(lines, func(line facts.Line) bool {
		sooner, known := precedes(line, kill)
		return sooner && known && (line.File != kill.File || kill.Number-line.Number < longestFailure)
	})
}

// quietBefore gives the time from the job's last line to the scheduler's, if both have one.
func quietBefore(kill facts.Exit) (time.Duration, bool) {
	for _, line := range kill.Before {
		if quiet, ok := between(logtime.Parse(line), logtime.Parse(kill.Line.Text)); ok {
			return quiet, true
		}
	}
	return 0, false
}
