package cluster

import (
	"cmp"
	"os"
	"regexp"
	"slices"
	"strings"

	"unstick/probes/facts"
)

// seat is what a step needs to run on one node.
type seat struct {
	job       string
	component string // of a heterogeneous job, which srun enters only by its leader
	gres      string
}

// planSteps decides whom to call, and how.
func (s *Slurm) planSteps(plan *Plan, parts []allocation, version facts.Version) {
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
			plan.Absent[node.Host] = facts.Contact{
				State: facts.ContactFailed, Barrier: facts.Unreachable, Detail: "Slurm has it down: " + cmp.Or(node.Reason, "no reason given"),
			}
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

var slurmBarriers = barrierSigns{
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
	return slurmBarriers.find(stderr)
}
