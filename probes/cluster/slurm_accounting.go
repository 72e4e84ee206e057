package cluster

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os/user"
	"slices"
	"strings"
	"syscall"
	"time"

	"unstick/probes/facts"
	"unstick/probes/host"
)

const (
	// separator cannot be in a name or a path that anyone has typed, as "|" can.
	separator      = "\x1f"
	maxFailedSteps = 8
)

// history is what accounting has of a job's latest run.
type history struct {
	parts []allocation
	steps []pastStep
}

type pastStep struct {
	facts.SlurmStep
	nodes []facts.Host
}

// accountingFields leaves out what the release would refuse.
func accountingFields(version facts.Version) []string {
	fields := []string{"JobID", "JobIDRaw", "JobName", "User", "UID", "State", "ExitCode", "Submit", "Start", "End", "Timelimit", "NodeList", "WorkDir"}
	if version.Since(23, 2) {
		fields = append(fields, "FailedNode")
	}
	if version.Since(24, 5) {
		fields = append(fields, "StdOut", "StdErr")
	}
	return fields
}

type noAccounting struct{}

func (noAccounting) Error() string { return "accounting is off" }
func (noAccounting) Unwrap() error { return fs.ErrNotExist }

func askAccounting(ctx context.Context, id string, version facts.Version) (history, error) {
	fields := accountingFields(version)
	said, err := askSlurm(ctx, "sacct", "--jobs="+id, "--noheader", "--parsable2", "--delimiter="+separator, "--format="+strings.Join(fields, ","))
	if err != nil && strings.Contains(err.Error(), "accounting storage is disabled") {
		err = noAccounting{}
	}
	return readHistory(said, fields), err
}

func readHistory(said string, fields []string) (past history) {
	users := map[string]facts.User{}
	for line := range strings.Lines(said) {
		values := strings.Split(strings.TrimRight(line, "\r\n"), separator)
		if len(values) != len(fields) {
			continue
		}
		r := make(record, len(fields))
		for i := range r {
			r[i].key, r[i].value = fields[i], values[i]
		}
		id, step, isStep := strings.Cut(r.get("JobID"), ".")
		// Our own steps of an earlier look are no part of the job.
		if isStep && (step == "extern" || r.get("JobName") == "unstick") {
			continue
		}
		run, nodes := slurmRun(r.get("State"), r.get("ExitCode"), r.get("Start"), r.get("End")), slurmHosts(r.get("NodeList"))
		if _, uid, named := strings.Cut(r.get("State"), " by "); named {
			if users[uid] == "" {
				users[uid] = userOf(uid)
			}
			run.CancelledBy = users[uid]
		}
		if isStep {
			past.steps = append(past.steps, pastStep{facts.SlurmStep{ID: facts.Clean(step), SlurmRun: run, Node: onlyHost(nodes)}, nodes})
			continue
		}
		part := allocation{
			number: r.get("JobIDRaw"), uid: leadingNumber(r.get("UID")),
			name: r.get("JobName"), directory: r.get("WorkDir"), outputs: []string{r.get("StdOut"), r.get("StdErr")},
			SlurmJob: facts.SlurmJob{
				Owner: facts.User(facts.Clean(r.get("User"))), SlurmRun: run, Submitted: slurmTime(r.get("Submit")),
				Limit: slurmLimit(r.get("Timelimit")), Nodes: nodes, FailedNode: onlyHost(slurmHosts(r.get("FailedNode"))),
			},
		}
		if array, task, isTask := strings.Cut(id, "_"); isTask {
			part.array, part.task = array, task
		}
		if leader, component, isComponent := strings.Cut(id, "+"); isComponent {
			part.leader, part.component = leader, component
		}
		// Slurm asks the site's directory for names, and a static build of ours does not.
		if strings.HasSuffix(r.get("State"), " by "+r.get("UID")) {
			part.CancelledBy = part.Owner
		}
		past.parts = append(past.parts, part)
	}
	return past
}

func userOf(uid string) facts.User {
	found, err := host.Within(time.Second, func() (*user.User, error) { return user.LookupId(uid) })
	if err != nil {
		return facts.User(fmt.Sprint("uid-", leadingNumber(uid)))
	}
	return facts.User(facts.Clean(found.Username))
}

// complete adds what only accounting knows.
func (past history) complete(job *facts.SlurmJob, parts []allocation) {
	for _, part := range past.parts {
		if part.number != parts[0].number || !job.State.Over() || !part.State.Over() {
			continue
		}
		// COMPLETING hides why the job is ending, and its list of nodes shrinks as they finish.
		if job.State == facts.SlurmCompleting {
			job.SlurmRun, job.Nodes = part.SlurmRun, sortedSet(slices.Concat(job.Nodes, part.Nodes))
		}
		job.CancelledBy, job.FailedNode = part.CancelledBy, cmp.Or(job.FailedNode, part.FailedNode)
	}
	for _, step := range past.steps {
		if step.failedOfItself(job) {
			job.FailedSteps = append(job.FailedSteps, step.SlurmStep)
		}
	}
	job.FailedSteps = job.FailedSteps[max(0, len(job.FailedSteps)-maxFailedSteps):]
}

// failedOfItself leaves out the steps that ended because the job did. A step whose task dies of any signal is CANCELLED.
func (step pastStep) failedOfItself(job *facts.SlurmJob) bool {
	switch {
	case !step.State.Over(), step.State == facts.SlurmCompleted, step.Started.Before(job.Started):
		return false
	case step.State == facts.SlurmOutOfMemory:
		return true
	case step.State == facts.SlurmCancelled && step.Signal == 0:
		return false
	case job.State == facts.SlurmFailed:
		return true
	}
	// A script that ends takes the steps that it had left in the background with it.
	return !job.State.Over() || step.Ended.Before(job.Ended) ||
		job.State == facts.SlurmCompleted && step.Signal != int(syscall.SIGKILL) && step.Signal != int(syscall.SIGTERM)
}
