package cluster

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"unstick/probes/facts"
)

// Slurm reaches a job's nodes with a step of that job on each.
type Slurm struct {
	job, step string
	seats     atomic.Pointer[map[facts.Host]seat] // from the latest Plan
}

var slurmID = regexp.MustCompile(`^(\d{1,10}(?:[_+]\d{1,10})?)(?:\.(\d{1,10}|batch))?$`)

// NewSlurm takes a job, an array's task or a heterogeneous job's component, and perhaps one of its steps.
func NewSlurm(id string) (*Slurm, error) {
	parts := slurmID.FindStringSubmatch(strings.TrimSpace(id))
	// To scontrol, job 0 means every job.
	if parts == nil || parts[1][0] == '0' {
		return nil, fmt.Errorf("--slurm-job %.40q is not a job's id, such as 4711, 4711_3, 4711+1 or 4711.0 (squeue --me lists yours)", id)
	}
	return &Slurm{job: parts[1], step: parts[2]}, nil
}

// Plan names no node of a job that does not run: by now they may be somebody else's.
func (s *Slurm) Plan(ctx context.Context) (Plan, error) {
	if _, err := exec.LookPath("scontrol"); err != nil {
		return Plan{}, errors.New("--slurm-job needs Slurm's commands, and scontrol is not on PATH: run it on a login node")
	}
	version := slurmVersion(ctx)
	parts, job, err := s.lookUp(ctx, version)
	if err != nil {
		return Plan{}, fmt.Errorf("--slurm-job %s: %w", strings.TrimSuffix(s.job+"."+s.step, "."), err)
	}
	plan := Plan{Cluster: facts.Cluster{Via: facts.ViaSlurm, Slurm: job}}
	var asking sync.WaitGroup
	var unwell []facts.SlurmNode
	asking.Go(func() { unwell = unwellNodes(ctx, job.Nodes) })
	plan.Logs = findOutputs(job, parts)
	asking.Wait()
	job.Unwell = unwell
	if job.State.Runs() {
		s.planSteps(&plan, parts, version)
	}
	return plan, ctx.Err()
}

// lookUp asks the controller and accounting side by side. The controller forgets a job five minutes after its end.
func (s *Slurm) lookUp(ctx context.Context, version facts.Version) ([]allocation, *facts.SlurmJob, error) {
	var asking sync.WaitGroup
	var past history
	var pastErr error
	asking.Go(func() { past, pastErr = askAccounting(ctx, s.job, version) })
	parts, err := askController(ctx, s.job)
	asking.Wait()
	switch {
	case err == nil:
	// Accounting alone cannot tell whether a job still runs.
	case len(past.parts) > 0 && (errors.Is(err, errNoSuchJob) || past.parts[0].State.Over()):
		parts = past.parts
	case !errors.Is(err, errNoSuchJob):
		return nil, nil, err
	case pastErr != nil:
		return nil, nil, fmt.Errorf("%w, and %w; if it has ended, give unstick its output file", err, pastErr)
	default:
		return nil, nil, fmt.Errorf("%w, and accounting has none that you may see", err)
	}
	if parts, err = oneJob(s.job, parts); err != nil {
		return nil, nil, err
	}
	job := describeJob(s.job, parts)
	job.Accounting = facts.Read("sacct", job.Submitted, past, pastErr).Status
	past.complete(job, parts)
	if s.step != "" && !job.State.Waits() {
		err = s.narrowToStep(ctx, job, parts[0], past)
	}
	return parts, job, err
}

// oneJob refuses a whole array, whose tasks have nothing to do with each other.
func oneJob(id string, parts []allocation) ([]allocation, error) {
	if len(parts) == 1 || parts[0].array == "" {
		return parts, nil
	}
	example := parts[max(0, slices.IndexFunc(parts, func(a allocation) bool { return a.State.Runs() }))]
	if !strings.Contains(id, "_") {
		return nil, fmt.Errorf("it is an array: name one task, such as %s_%d", example.array, leadingNumber(example.task))
	}
	return parts[:1], nil
}

// describeJob lets the component that fared worst speak for a heterogeneous job.
func describeJob(id string, parts []allocation) *facts.SlurmJob {
	job := parts[max(0, slices.IndexFunc(parts, func(a allocation) bool { return a.State != facts.SlurmCompleted }))].SlurmJob
	job.ID, job.Nodes = id, nil
	for _, part := range parts {
		job.Nodes = append(job.Nodes, part.Nodes...)
	}
	job.Nodes = sortedSet(job.Nodes)
	return &job
}

func (s *Slurm) narrowToStep(ctx context.Context, job *facts.SlurmJob, part allocation, past history) error {
	job.Step = s.step
	job.FailedSteps = slices.DeleteFunc(job.FailedSteps, func(step facts.SlurmStep) bool { return step.ID != s.step })
	if !job.State.Over() {
		said, err := askSlurm(ctx, "scontrol", "show", "step", part.number+"."+s.step)
		var nodes []facts.Host
		for _, record := range readRecords(said, "StepId") {
			nodes = append(nodes, slurmHosts(record.get("NodeList"))...)
		}
		if len(nodes) > 0 {
			job.Nodes = sortedSet(nodes)
			return nil
		}
		if errors.Is(err, context.DeadlineExceeded) {
			return err
		}
	}
	i := slices.IndexFunc(past.steps, func(step pastStep) bool { return step.ID == s.step })
	switch {
	case i >= 0 && past.steps[i].State.Over():
		// A step that a time limit ended says only that it was cancelled.
		if step := past.steps[i]; step.State != facts.SlurmCancelled || !job.State.Over() || step.Ended.Before(job.Ended) {
			job.SlurmRun, job.Nodes = step.SlurmRun, step.nodes
		}
	case job.State.Over() && job.Accounting.State != facts.OK:
		job.Step = ""
	default:
		return fmt.Errorf("no such step is known: squeue -s -j %s lists those that run", s.job)
	}
	return nil
}
