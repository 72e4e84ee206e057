package rules

import (
	"slices"

	"unstick/diagnose/verdict"
	"unstick/probes/facts"
)

const (
	rankCrashed = "job.rank-crashed"
	hostOOM     = "job.host-oom"
	gpuFull     = "job.gpu-oom"
	jobKilled   = "job.killed"
)

// deaths names the rank that died of its own, as opposed to those that died of waiting for it.
func deaths(c *Case) Outcome {
	if c.Logs == nil && c.Kernel == nil {
		return c.without(facts.KindLogs, "the logs")
	}
	q := c.inquest()
	if !c.Stated && q.duringStartUp() {
		return skipped("start-up did not finish")
	}
	findings := q.ownDeaths()
	faults := filter(c.judgeGPUEvents(c.gpuEvents()), isProven)
	killed, afterHang := q.killedFromOutside()
	if !anyProven(findings) && len(faults) == 0 && !q.explained {
		findings = slices.Concat(findings, killed, q.peerGone(), q.skippedBatch())
	}
	outcome := found(append(findings, faults...)...)
	if len(q.raised) > 0 || len(killed) > 0 || afterHang != nil || anyProven(findings) {
		outcome.Symptom = runHang
	}
	outcome.States = q.states()
	if len(outcome.Findings) > 0 {
		return outcome
	}
	outcome.Status = verdict.Pass
	switch {
	case afterHang != nil:
		outcome.Detail, outcome.Evidence = "No: it hung, and was killed later", []verdict.Evidence{c.quote(afterHang.Line)}
	case len(q.stalls) > 0 && len(q.raised)+len(q.exits) > 0:
		outcome.Detail = "No: those that ended had been waiting"
	case slices.ContainsFunc(q.exits, func(e facts.Exit) bool { return e.Kind == facts.Exited }) || len(q.raised) > 0:
		outcome.Status, outcome.Detail = verdict.Unknown, "Ranks ended, but none says why"
	case c.Logs == nil || len(c.Logs.Files) == 0:
		outcome.Status, outcome.Detail = verdict.Unknown, "No Xid, but there is no log to read"
	default:
		outcome.Detail = "No exception, signal or Xid"
	}
	return outcome
}

// deathsAtStartUp is for the tree of start-up, where the step that reads errors also says who died.
func (c *Case) deathsAtStartUp() []verdict.Finding {
	if q := c.inquest(); q.duringStartUp() {
		return q.ownDeaths()
	}
	return nil
}

// inquest holds the logs' deaths, and what shows whether each came first.
type inquest struct {
	*Case
	roster
	raised    []facts.Exception // that the job did not survive
	exits     []facts.Exit
	stalls    []facts.Line  // by which ranks say that they timed out
	stalled   map[int]bool  // those ranks
	errors    []facts.Match // that say more than that something ended
	explained bool          // one of them proves a cause of its own
}

var (
	stallSignatures = []string{"watchdog-timeout", "gloo-timeout"}
	endSignatures   = []string{tracebackSignature, "slurm-cancelled", "launcher-rank-failed", "process-died"}
)

func (c *Case) inquest() *inquest {
	if c.held != nil {
		return c.held
	}
	q := &inquest{Case: c, roster: c.roster(), stalled: map[int]bool{}}
	c.held = q
	if c.Logs == nil || c.logsAreStale() {
		return q
	}
	q.raised = c.unsurvived()
	q.exits = filter(c.Logs.Deaths.Exits, func(e facts.Exit) bool {
		// A job's script may print the kernel's log, whatever its age.
		return !c.isOver(e.Line.Place()) && (c.Logs.Supplied || e.Kind != facts.KernelOOM && e.Kind != facts.Segfaulted)
	})
	q.stalls = make([]facts.Line, 0, len(c.Logs.Watchdogs.Alarms))
	for _, m := range c.foreground() {
		switch {
		case slices.Contains(stallSignatures, m.Signature):
			q.stalls = append(q.stalls, m.Line)
			if rank := rankLabel(m); rank != facts.Unknown {
				q.stalled[rank] = true
			}
		case !slices.Contains(endSignatures, m.Signature) && c.isError(m) && !c.duringTeardown(m):
			q.errors = append(q.errors, m)
			q.explained = q.explained || c.provesCause(m) && !c.signatures[m.Signature].Effect
		}
	}
	return q
}

// duringStartUp needs a sign of it: an excerpt that shows no phase is taken to be of a running job.
func (q *inquest) duringStartUp() bool {
	switch {
	case q.anyMatch(q.showsStarted):
		return false
	case q.anyRank(rank.starting):
		return true
	case q.AnyStarted():
		return false
	}
	return slices.ContainsFunc(q.errors, func(m facts.Match) bool { return q.signatures[m.Signature].Symptom == initHang }) ||
		len(q.raised) > 0 && (q.raised[0].StartUp || q.raised[0].Type == "ModuleNotFoundError" || q.raised[0].Type == "ImportError")
}

// ownDeaths gives the best account of a rank's own death, or else the guesses.
func (q *inquest) ownDeaths() []verdict.Finding {
	findings := slices.Concat(q.outOfHostMemory(), q.exceptions(), q.crashes(), q.faultingKernels())
	if q.explained {
		// A line that names its cause says more than the exception or the signal that follows from it.
		return filter(findings, func(f verdict.Finding) bool { return f.Cause == hostOOM && f.Confidence == verdict.Confirmed })
	}
	if i := slices.IndexFunc(findings, isProven); i >= 0 {
		return findings[i : i+1]
	}
	return findings
}

// states has the ranks whose exception says that they waited.
func (q *inquest) states() map[int]verdict.RankState {
	states := map[int]verdict.RankState{}
	for _, e := range filter(q.raised, raisedByVictim) {
		for _, one := range e.Raisers {
			if one.Rank != facts.Unknown && !isInterrupt(e.Error) {
				states[one.Rank] = verdict.Waiting
			}
		}
	}
	return states
}
