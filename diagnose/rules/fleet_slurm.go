package rules

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"unstick/diagnose/prose"
	"unstick/diagnose/verdict"
	"unstick/probes/facts"
)

const (
	jobWaiting  = "job.waiting"
	hostDrained = "host.drained"
)

// slurmCase is a job as Slurm sees it, beside what its logs show.
type slurmCase struct {
	*Fleet
	job *facts.SlurmJob
}

func (f *Fleet) slurmCase() *slurmCase {
	if cluster := f.Snapshot.Cluster.Latest(); cluster != nil && cluster.Slurm != nil {
		return &slurmCase{f, cluster.Slurm}
	}
	return nil
}

// Completed says in a sentence that Slurm saw the job through without a failure, if it did.
func (f *Fleet) Completed() string {
	if s := f.slurmCase(); s != nil && s.job.State == facts.SlurmCompleted && len(s.job.FailedSteps) == 0 {
		return fmt.Sprintf("%s completed%s.", s.name(), s.after())
	}
	return ""
}

// slurmSays judges the state of the job, its steps and its nodes.
func slurmSays(f *Fleet) Outcome {
	s := f.slurmCase()
	if s == nil {
		return skipped("Slurm was not asked")
	}
	var outcome Outcome
	switch state := s.job.State; {
	case state.Waits(), state.Paused():
		outcome = found(s.waiting())
	case state.Runs():
		outcome = pass(fmt.Sprintf("%s runs on %s", s.name(), count(len(s.job.Nodes), "node")))
	case f.Completed() != "":
		outcome = pass(strings.TrimSuffix(f.Completed(), "."))
	default:
		outcome = found(s.ends()...)
	}
	if len(outcome.Findings) > 0 {
		outcome.Symptom = runHang
		if s.job.Started.IsZero() && s.job.Restarts == 0 || s.Joined.inquest().duringStartUp() {
			outcome.Symptom = initHang
		}
	}
	// What only ended a hang is not even a possible cause of it.
	if i := slices.IndexFunc(outcome.Findings, func(f verdict.Finding) bool { return f.Cause == jobKilled && !isProven(f) }); i >= 0 && s.hungFirst() {
		outcome.Status, outcome.Detail = verdict.Suspect, strings.TrimSuffix(outcome.Findings[i].Summary, ".")
		outcome.Findings = slices.Delete(outcome.Findings, i, i+1)
	}
	s.judgeNodes(&outcome)
	// The script may have tried again, or the steps may be a person's.
	if s.job.State.Runs() && len(s.job.FailedSteps) > 0 && len(outcome.Findings) == 0 {
		step := s.job.FailedSteps[len(s.job.FailedSteps)-1]
		outcome.Detail += fmt.Sprintf("; %s %s earlier", nameStep(step), howItEnded(step.SlurmRun))
	}
	if len(outcome.Findings) == 0 {
		outcome.Evidence = s.evidence()
	}
	if unread := s.unread(); unread != "" {
		if len(outcome.Findings) > 0 {
			outcome.Findings[0].Summary += " " + unread + "."
		} else {
			outcome.Detail += ". " + unread
		}
	}
	return outcome
}

func (s *slurmCase) name() string {
	if s.job.Step != "" {
		return "Step " + s.job.ID + "." + s.job.Step
	}
	return "Job " + s.job.ID
}

func (s *slurmCase) after() string {
	if s.job.Started.IsZero() || s.job.Ended.IsZero() {
		return ""
	}
	return " after " + span(s.job.Ended.Sub(s.job.Started))
}

func (s *slurmCase) unread() string {
	switch {
	case s.job.Overwritten:
		return fmt.Sprintf("A later job has written over %s, so that was not read", s.job.Unread)
	case s.job.Unread != "":
		return fmt.Sprintf("Its output, %s, cannot be found from here", s.job.Unread)
	case s.job.State.Over() && len(s.job.Nodes) > 0 && s.Snapshot.Logs.State == facts.NotCollected:
		return "No output of it was found: add the path of its log"
	}
	return ""
}

func (s *slurmCase) evidence() []verdict.Evidence {
	job := s.job
	text := fmt.Sprintf("%s is %s", s.name(), job.State)
	switch {
	case job.State.Over():
		text += fmt.Sprintf(", with the exit code %d:%d", job.ExitCode, job.Signal)
	case job.Reason != "":
		text += " (" + job.Reason + ")"
	}
	if !job.Ended.IsZero() {
		text += ", since " + inUTC(job.Ended)
	}
	if job.Restarts > 0 {
		text += ", after " + count(job.Restarts, "requeue")
	}
	return append([]verdict.Evidence{reading("Slurm", "%s", text)}, evidenceFor(job.FailedSteps, 4, func(step facts.SlurmStep) verdict.Evidence {
		return reading("sacct", "%s is %s, with the exit code %d:%d", prose.Capitalised(nameStep(step)), step.State, step.ExitCode, step.Signal)
	})...)
}

func (s *slurmCase) finding(cause string, confidence verdict.Confidence, format string, args ...any) verdict.Finding {
	return verdict.Finding{
		Cause: cause, Confidence: confidence, Summary: fmt.Sprintf(format, args...), Evidence: s.evidence(), Values: map[string]string{"slurm_job": s.job.ID},
	}
}

// slurmWaits explains Slurm's reasons by a word that they hold. The first that fits is taken.
var slurmWaits = []struct{ word, advice, meaning string }{
	{"JobHeldUser", "held", "its owner has held it"},
	{"JobHeldAdmin", "held_by_admin", "an administrator has held it"},
	{"launch failed", "held", "it failed to start on a node, and was held"},
	{"JobHoldMaxRequeue", "held_by_admin", "it was requeued too often, and is held"},
	{" held", "held", "it was requeued and held"},
	{"DependencyNeverSatisfied", "dependency", "a job that it depends on can no longer end as it requires"},
	{"Dependency", "dependency", "it depends on another job"},
	{"BeginTime", "queued", "its time to begin has not come"},
	{"Priority", "queued", "other jobs are ahead of it"},
	{"BurstBuffer", "queued", "its burst buffer is not ready"},
	{"Resources", "queued", "the nodes that it needs are busy"},
	{"Licenses", "queued", "the licences that it needs are in use"},
	{"JobArrayTaskLimit", "queued", "its array runs as many tasks as it may"},
	{"ReqNodeNotAvail", "no_nodes", "nodes that it needs are down, drained or reserved"},
	{"Nodes required", "no_nodes", "nodes that it needs are down, drained or reserved"},
	{"NodeDown", "no_nodes", "a node that it needs is down"},
	{"PartitionDown", "no_nodes", "its partition is down"},
	{"PartitionInactive", "no_nodes", "its partition is inactive"},
	{"ReservationDeleted", "no_nodes", "its reservation has been deleted"},
	{"ReservationInvalid", "no_nodes", "it may not use its reservation"},
	{"Reservation", "no_nodes", "its reservation has not begun"},
	{"BadConstraints", "too_much", "no node has what it asks for"},
	{"Partition", "too_much", "it asks for more than its partition allows"},
	{"PerJob", "too_much", "it asks for more than one job may have"},
	{"MaxMemPerLimit", "too_much", "it asks for more memory than its partition allows"},
	{"QOSMin", "too_much", "it asks for less than its QOS requires"},
	{"Invalid", "too_much", "its account or QOS is not valid"},
	{"NotAllowed", "too_much", "its account or QOS may not use the partition"},
	{"QOS", "limit", "a limit of its QOS has been reached"},
	{"Assoc", "limit", "a limit of its account has been reached"},
	{"PerAccount", "limit", "a limit of its account has been reached"},
	{"PerUser", "limit", "a limit of its user has been reached"},
	{"Prolog", "queued", "its nodes are being prepared"},
}

func (s *slurmCase) waiting() verdict.Finding {
	job := s.job
	advice, meaning := "queued", "Slurm has not scheduled it yet"
	if job.Reason != "" {
		meaning = "Slurm gives the reason " + job.Reason
	}
	for _, known := range slices.Backward(slurmWaits) {
		if strings.Contains(job.Reason, known.word) {
			advice, meaning = known.advice, known.meaning
		}
	}
	if job.State == facts.SlurmConfiguring {
		advice, meaning = "queued", "its nodes are booting or being prepared"
	}
	finding := s.finding(jobWaiting, verdict.Confirmed, "%s has waited %s to start: %s.", s.name(), span(s.Snapshot.Now.Sub(job.Submitted)), meaning)
	switch {
	case job.State.Paused():
		advice, finding.Summary = "suspended", s.name()+" is suspended: Slurm has stopped its processes."
	case job.Restarts > 0:
		// What ended the last run matters more.
		finding.Confidence, finding.LastResort = verdict.Likely, true
		finding.Summary = fmt.Sprintf("%s was requeued, and waits to start again: %s.", s.name(), meaning)
	}
	if job.Expected.After(s.Snapshot.Now) {
		finding.Summary += fmt.Sprintf(" Slurm expects to start it in %s.", span(job.Expected.Sub(s.Snapshot.Now)))
	}
	finding.Values[advice] = "yes"
	return finding
}

// noticeLimit is how long after a job's end Slurm may mark the node that ended it. SlurmdTimeout is five minutes.
const noticeLimit = 15 * time.Minute

// unwellNodes keeps the nodes that became unwell while they were the job's.
func (s *slurmCase) unwellNodes() []facts.SlurmNode {
	return filter(s.job.Unwell, func(node facts.SlurmNode) bool {
		return !s.job.State.Over() || !node.Since.Before(s.job.Started) && !node.Since.After(s.job.Ended.Add(noticeLimit))
	})
}

func (s *slurmCase) judgeNodes(outcome *Outcome) {
	unwell := s.unwellNodes()
	if len(unwell) == 0 || s.job.State == facts.SlurmNodeFail || s.job.State == facts.SlurmBootFail {
		return
	}
	// Slurm's word that a node is silent can be minutes old.
	lost := filter(unwell, func(node facts.SlurmNode) bool {
		return (node.Down() || node.Silent) && s.Snapshot.Contacts[node.Host].State == facts.ContactFailed
	})
	if len(lost) > 0 {
		// It may be that only its slurmd has stopped. The step of contacts knows whether the job waits for it.
		finding := s.aboutNodes(Unresponsive, likelyIf(slices.ContainsFunc(contacts(s.Fleet).Findings, isProven)), lost)
		outcome.Status, outcome.Detail = "", ""
		outcome.Findings = append(outcome.Findings, finding)
		return
	}
	if unwell = filter(unwell, func(node facts.SlurmNode) bool { return node.Reason != "" }); len(unwell) == 0 {
		return
	}
	finding := s.aboutNodes(hostDrained, verdict.Possible, unwell)
	// Most of a job's nodes are drained at once for maintenance, and a job that ended well was not harmed.
	if 2*len(unwell) > max(2, len(s.job.Nodes)) || s.Completed() != "" {
		finding.Hosts = nil
		outcome.Notes = append(outcome.Notes, finding)
		return
	}
	outcome.Findings = append(outcome.Findings, finding)
	if len(outcome.Findings) == 1 {
		outcome.Status, outcome.Detail = "", ""
	}
}

func (s *slurmCase) aboutNodes(cause string, confidence verdict.Confidence, nodes []facts.SlurmNode) verdict.Finding {
	finding := s.finding(cause, confidence, "Slurm has %s as %s.", nodes[0].Host, nodeState(nodes[0]))
	for _, node := range nodes {
		finding.Hosts = append(finding.Hosts, string(node.Host))
	}
	if len(nodes) > 1 {
		finding.Summary += fmt.Sprintf(" %s of the job %s out of service too.", count(len(nodes)-1, "other node"), verb(len(nodes)-1, "is", "are"))
	}
	finding.Values["node"] = finding.Hosts[0]
	finding.Evidence = append(evidenceFor(nodes, 4, func(node facts.SlurmNode) verdict.Evidence {
		if node.Since.IsZero() {
			return reading("sinfo", "%s is %s", node.Host, nodeState(node))
		}
		return reading("sinfo", "%s is %s, since %s", node.Host, nodeState(node), inUTC(node.Since))
	}), finding.Evidence...)
	return finding
}

func nodeState(node facts.SlurmNode) string {
	state := node.State
	if node.Silent && !node.Down() {
		state = "not responding"
	}
	if node.Reason != "" {
		state += " (" + node.Reason + ")"
	}
	return state
}
