package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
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

// seat is what a step needs to run on one node.
type seat struct {
	job       string
	component string // of a heterogeneous job, which srun enters only by its leader
	gres      string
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
	if job.Unwell = unwell; job.State.Runs() {
		s.seat(&plan, parts, version)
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
	job.Nodes = slices.Compact(slices.Sorted(slices.Values(job.Nodes)))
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
			job.Nodes = slices.Compact(slices.Sorted(slices.Values(nodes)))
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

// seat decides whom to call, and how.
func (s *Slurm) seat(plan *Plan, parts []allocation, version facts.Version) {
	job, seats := plan.Cluster.Slurm, map[facts.Host]seat{}
	plan.Targets, plan.Absent = job.Nodes, map[facts.Host]facts.Contact{}
	// The tasks of a heterogeneous job bear their leader's number or their own, by how they were started.
	if parts[0].leader == "" {
		plan.SlurmJob = parts[0].number
	}
	for _, part := range slices.Backward(parts) {
		for _, node := range part.Nodes {
			// Before 22.05, steps overlap only on CPUs, and one that asks for the GPUs would wait for them or take them.
			gres := "none"
			if version.Since(22, 5) {
				gres = cmp.Or(part.gpus[node], gres)
			}
			seats[node] = seat{cmp.Or(part.leader, part.number), part.component, gres}
		}
	}
	s.seats.Store(&seats)
	if parts[0].uid != os.Getuid() {
		for _, node := range job.Nodes {
			plan.Absent[node] = facts.Contact{
				State: facts.ContactFailed, Barrier: facts.NotAllowed,
				Detail: "Slurm lets only the job's owner start a step: run unstick as that user, or use --ssh",
			}
		}
	}
	for _, node := range job.Unwell {
		if node.Down() {
			plan.Absent[node.Host] = facts.Contact{State: facts.ContactFailed, Barrier: facts.Unreachable, Detail: "Slurm has it down: " + cmp.Or(node.Reason, "no reason given")}
		}
	}
}

var stepOptions = []string{
	"--job-name=unstick", "--nodes=1", "--ntasks=1", "--quiet",
	// It shares all of the job's CPUs, reserves no memory, and fails where it would have to wait.
	"--overlap", "--whole", "--mem=0", "--immediate=5",
	// It has no part in the job's MPI, and runs none of what a site does around the job's own srun.
	"--mpi=none", "--kill-on-bad-exit=0", "--prolog=none", "--epilog=none",
	// It takes nothing else from this shell, and stays off the job's file systems.
	"--export=PATH,HOME", "--propagate=NONE", "--chdir=/",
}

// Command starts a step for each node, because one node that cannot be reached aborts a whole step. It always names
// the GPUs: a step that inherits "--gpus=16" from its job is refused on a node that has eight.
func (s *Slurm) Command(target facts.Host, script string) []string {
	place := seat{job: s.job, gres: "none"}
	if seats := s.seats.Load(); seats != nil {
		place = cmp.Or((*seats)[target], place)
	}
	args := []string{"env"}
	for _, setting := range os.Environ() {
		if name, _, _ := strings.Cut(setting, "="); swaysSlurm(name) {
			args = append(args, "-u", name)
		}
	}
	args = append(args, "srun", "--jobid="+place.job, "--nodelist="+string(target), "--gres="+place.gres)
	if place.component != "" {
		args = append(args, "--het-group="+place.component)
	}
	return slices.Concat(args, stepOptions, []string{"/bin/sh", "-c", script})
}

var slurmBarriers = []struct {
	barrier facts.Barrier
	words   *regexp.Regexp
}{
	// That says nothing of the node, though it ends in the same words as what does.
	{facts.OtherProblem, regexp.MustCompile(`Unable to contact slurm controller|Unable to (?:confirm allocation|create step) for .*(?:timed out|Communication|Zero Bytes)`)},
	{facts.NotAllowed, regexp.MustCompile(`Access/permission denied|Invalid user id|Step limit reached`)},
	{facts.NotRunning, regexp.MustCompile(`has expired|Expired or invalid job|already completing or completed|Job is pending|Requested operation is presently disabled`)},
	{facts.UnknownName, regexp.MustCompile(`[Cc]an't find (?:an )?address for|Unable to resolve`)},
	{facts.Silent, regexp.MustCompile(`failed on node .*timed out`)},
	{facts.Unreachable, regexp.MustCompile(`failed on node .*(?:Communication|Connection refused|No route to host|Zero Bytes)|Node failure on|Required node not available`)},
}

// Barrier goes by srun's words, since its status is the low byte of any of Slurm's errors.
func (*Slurm) Barrier(_ int, stderr string) facts.Barrier {
	for _, known := range slurmBarriers {
		if known.words.MatchString(stderr) {
			return known.barrier
		}
	}
	return facts.OtherProblem
}
