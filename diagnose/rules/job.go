package rules

import (
	"fmt"
	"slices"
	"strings"

	"unstick/diagnose/verdict"
	"unstick/probes/facts"
)

func findJob(c *Case) Outcome {
	switch {
	case c.Job != nil:
		outcome := pass(c.Describe())
		outcome.Evidence = evidenceFor(c.Job.Ranks, 8, describeProcess)
		if c.Job.Denied {
			outcome.Status = verdict.Unknown
		}
		return outcome
	case c.Logs.Recognised():
		return pass(c.Describe())
	case c.NodeCheck() && c.HasSubject() && c.Jobs.Hiding != "":
		return unknown("None is in sight, so only the hardware is judged")
	case c.NodeCheck() && c.HasSubject():
		return pass("None is running, so only the hardware is judged")
	case c.Logs != nil:
		return unknown("Nothing in " + c.describeFiles() + " comes from NCCL, PyTorch or cuFile").branch("nothing")
	case c.Jobs == nil:
		return c.without(facts.KindJobs, "the process table").branch("nothing")
	case c.earlierJob != nil:
		return unknown("The job ended while it was being examined").branch("nothing")
	case c.Jobs.AskedPID != 0:
		return unknown(fmt.Sprintf("There is no process %d", c.Jobs.AskedPID)).branch("nothing")
	case len(c.Jobs.List) > 1:
		return unknown(fmt.Sprintf("This node runs %d jobs", len(c.Jobs.List))).branch("nothing")
	case len(c.Jobs.Blocked) > 0:
		return unknown(fmt.Sprintf("No GPU job in sight, but /proc does not answer for %s, such as %d",
			count(len(c.Jobs.Blocked), "process"), c.Jobs.Blocked[0])).branch("nothing")
	case c.Jobs.Denied > 0 && !c.Jobs.Root, c.Jobs.Hiding != "":
		return unknown("No GPU job among the processes that this user can see").branch("nothing")
	}
	return unknown("No GPU job is running on this node").branch("nothing")
}

// HasSubject reports whether there is a job, a log or a GPU node to judge.
func (c *Case) HasSubject() bool {
	return c.Job != nil || c.Logs.Recognised() || c.NodeCheck() && c.GPUs != nil && !c.LacksGPUs()
}

// Describe says in one line what is being examined.
func (c *Case) Describe() string {
	var parts []string
	switch {
	case c.Job != nil:
		parts = append(parts, DescribeJob(*c.Job))
	case c.Logs != nil:
		parts = append(parts, c.describeFiles())
		if len(c.ranks) > 0 {
			parts = append(parts, count(len(c.ranks), "process")+" on "+count(len(hostsOf(c.ranks)), "host"))
		}
	}
	if version := c.version(); version.Known() {
		parts = append(parts, "NCCL "+version.String())
	}
	return strings.Join(parts, ", ")
}

// DescribeJob says in one line which job this is.
func DescribeJob(job facts.Job) string {
	text := fmt.Sprintf("%s (%s), %s here", job.Command, job.User, count(len(job.Ranks), "rank"))
	if world := slices.MaxFunc(job.Ranks, func(a, b facts.Process) int { return a.World - b.World }).World; world > 0 {
		text = fmt.Sprintf("%s (%s), %d of %s here", job.Command, job.User, len(job.Ranks), count(world, "rank"))
	}
	if job.Ranks[0].Name == "pt_elastic" && job.Ranks[0].Rank == facts.Unknown && len(job.Ranks) == 1 {
		text = fmt.Sprintf("%s (%s), no ranks yet", strings.Replace(job.Command, "pt_elastic", "torchrun", 1), job.User)
	}
	switch {
	case job.SlurmJob != "":
		text += ", Slurm job " + job.SlurmJob
	case job.Pod != "":
		text += ", pod " + string(job.Pod)
	case job.Container != "":
		text += ", container " + job.Container
	}
	return text
}

func (c *Case) describeFiles() string {
	if len(c.Logs.Files) == 1 {
		return string(c.Logs.Files[0].Name)
	}
	return count(len(c.Logs.Files), "file")
}

func describeProcess(p facts.Process) verdict.Evidence {
	text := p.Name + ", state " + p.State
	for _, field := range []struct {
		format string
		value  int
		known  bool
	}{
		{", rank %d", p.Rank, p.Rank != facts.Unknown},
		{" of %d", p.World, p.Rank != facts.Unknown && p.World > 0},
		{", local rank %d", p.LocalRank, p.LocalRank != facts.Unknown},
		{" of %d", p.LocalWorld, p.LocalRank != facts.Unknown && p.LocalWorld > 0},
	} {
		if field.known {
			text += fmt.Sprintf(field.format, field.value)
		}
	}
	return verdict.Evidence{Source: fmt.Sprintf("/proc/%d", p.PID), Text: text}
}
