// Package job finds the GPU jobs of a node in /proc: their ranks, settings and logs.
package job

import (
	"errors"
	"io/fs"
	"os"
	"slices"

	"unstick/probes/facts"
	"unstick/probes/host"
)

// Choice says which job is meant. With the zero Choice it is the only one there.
type Choice struct {
	PID int `json:"pid,omitempty"` // any process of the job, named by the user
	// LoggedPIDs are the PIDs in a log from this host. Only a job that has one of them is chosen.
	LoggedPIDs []int `json:"logged_pids,omitempty"`
	// SlurmJob leaves out the jobs that belong to another of Slurm's.
	SlurmJob string `json:"slurm_job,omitempty"`
	// Follow is the job of an earlier sample. It stays chosen while any of its ranks lives, whatever else starts.
	Follow *facts.Job `json:"-"`
}

func (c Choice) takesAny() bool { return c.PID == 0 && c.LoggedPIDs == nil && c.Follow == nil }

// excludes spares a job that is known to bear no number of Slurm's.
func (c Choice) excludes(job facts.Job) bool {
	return c.SlurmJob != "" && job.SlurmJob != c.SlurmJob && (job.SlurmJob != "" || job.Denied)
}

// means reports whether the ranks are those of the job that is followed, or else of the process that was named.
func (c Choice) means(t *table, ranks []*process) bool {
	if c.Follow == nil {
		return t.related(ranks, c.PID)
	}
	return slices.ContainsFunc(c.Follow.Ranks, func(p facts.Process) bool {
		earlier := t.find(p.PID)
		wasAgent := earlier != nil && earlier.agent != nil
		return slices.Contains(ranks, earlier) || wasAgent && t.related(ranks, p.PID)
	})
}

// preferring gives the jobs that are preferred, or all if none is.
func preferring(jobs []facts.Job, preferred func(facts.Job) bool) []facts.Job {
	if !slices.ContainsFunc(jobs, preferred) {
		return jobs
	}
	return slices.DeleteFunc(jobs, func(job facts.Job) bool { return !preferred(job) })
}

// Find lists the node's jobs.
func Find(m host.Machine, choice Choice) (facts.Jobs, error) {
	t, err := readTable(m, false)
	if errors.Is(err, fs.ErrNotExist) {
		return facts.Jobs{Root: true}, nil // a capture of /sys alone, or a system without /proc
	}
	if err != nil {
		return facts.Jobs{}, err
	}
	found := facts.Jobs{AskedPID: choice.PID, Root: os.Geteuid() == 0, Namespace: host.Machine{}.NetworkOf(os.Getpid())}
	for _, p := range t.processes {
		if p.blocked {
			found.Blocked = append(found.Blocked, p.pid())
		} else if p.denied {
			found.Denied++
		}
	}
	groups := t.groupRanks()
	meant := func(ranks []*process) bool { return choice.means(t, ranks) }
	if named := t.find(choice.PID); named != nil && !slices.ContainsFunc(groups, meant) {
		groups = append(groups, t.lookAlikes(named))
	}
	var candidates []facts.Job
	for _, ranks := range groups {
		job := t.describe(ranks)
		if choice.excludes(job) {
			continue
		}
		found.List = append(found.List, job)
		logged := slices.ContainsFunc(job.Ranks, func(p facts.Process) bool { return slices.Contains(choice.LoggedPIDs, p.InnerPID) })
		if meant(ranks) || logged || choice.takesAny() {
			candidates = append(candidates, job)
		}
	}
	// On a shared node, users mean their own job.
	candidates = preferring(candidates, func(job facts.Job) bool { return !job.Denied })
	// Ranks that were started over ssh inside an allocation bear no number, and count only if none does.
	if choice.SlurmJob != "" {
		candidates = preferring(candidates, func(job facts.Job) bool { return job.SlurmJob != "" })
	}
	if len(candidates) == 1 {
		found.Chosen = candidates[0].PID
	}
	found.Hiding = hiding(m, found.Job())
	return found, nil
}

// WithCurrentSockets lists the ranks' sockets again. Each attempt to connect is a new one.
func WithCurrentSockets(m host.Machine, job facts.Job) facts.Job {
	job.Ranks = slices.Clone(job.Ranks)
	for i, rank := range job.Ranks {
		job.Ranks[i].Sockets = socketsOf(m, rank.PID)
	}
	return job
}

func socketsOf(m host.Machine, pid int) []uint64 {
	var now private
	now.readDescriptors(m, pid, func() bool { return true })
	return now.sockets
}
