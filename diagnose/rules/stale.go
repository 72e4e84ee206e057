package rules

import (
	"slices"
	"time"

	"unstick/probes/facts"
)

// A job that appends to its log, as after a requeue, must not be blamed for what its predecessor wrote.

const (
	// clockSkew allows for a file server, which keeps its own time.
	clockSkew = time.Minute
	// startingTime is less than any job needs to get through start-up.
	startingTime = 2 * time.Second
	// longestFailure is more lines than a failure prints after its first error.
	longestFailure = 500
)

// logsAreStale reports whether nothing in the logs is the live job's.
func (c *Case) logsAreStale() bool { return c.staleLogs }

// logsAreOfEarlierJob catches a job that has not yet reached NCCL itself. A restarted container has the same PIDs,
// so a matching one is not enough.
func (c *Case) logsAreOfEarlierJob() bool {
	if c.Job == nil || c.Logs.Supplied || len(c.Logs.Processes) == 0 {
		return false
	}
	return !slices.ContainsFunc(c.Logs.Processes, func(logged facts.LogProcess) bool {
		return slices.ContainsFunc(c.Job.Ranks, func(p facts.Process) bool {
			old := c.Logs.Files[logged.PhaseLine.File].Modified.Before(p.Started.Add(-clockSkew))
			withoutListeners := logged.Phase == facts.PhaseComplete && !logged.Ended && c.Sockets != nil && len(c.listeners(&p)) == 0
			return p.InnerPID == logged.PID && !old && !withoutListeners
		})
	})
}

// predatesRanks reports whether a line that names no process is older than the live ranks, or they have got past it.
func (c *Case) predatesRanks(m facts.Match) bool {
	if c.Job == nil || c.Logs.Supplied || m.Process != facts.Unknown || c.showsStarted(m) {
		return false
	}
	file, started := c.Logs.Files[m.Line.File], c.Job.Ranks[0].Started
	inFile := filter(c.ranks[:len(c.Job.Ranks)], func(r rank) bool {
		return r.logged != nil && r.logged.Bootstrap != nil && r.logged.Bootstrap.Line.File == m.Line.File
	})
	// Where several ranks share a file, one may fail before the others reach NCCL. Then it is no longer among them.
	complete := len(c.Job.Ranks) >= c.Job.Ranks[0].LocalWorld
	if file.Modified.Before(started.Add(-clockSkew)) ||
		complete && len(inFile) > 0 && !slices.ContainsFunc(inFile, func(r rank) bool { return r.logged.Bootstrap.Line.Number < m.Last }) {
		return true
	}
	ofSetUp := slices.Contains([]string{"rendezvous", "launch", "net"}, areaOf(c.signatures[m.Signature].Cause))
	return c.running() && (ofSetUp || file.Modified.Before(started.Add(startingTime)) || file.Lines-m.Last > longestFailure || c.logsGrewBy() > 0)
}
