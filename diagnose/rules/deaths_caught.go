package rules

import (
	"slices"
	"strings"

	"unstick/diagnose/verdict"
	"unstick/probes/facts"
)

// bufferedSteps is how many lines of a job's last steps may come out after the error that stopped it.
const bufferedSteps = 20

// longestEpilogue is how many lines a tracker's summary and the job's script may add after a rank's last error.
const longestEpilogue = 50

// withoutWorkedPast drops the errors after which the job logged steps for more lines than their margin.
func (c *Case) withoutWorkedPast(isOfKind func(facts.Match) bool, margin func(m facts.Match, exited bool) int) []facts.Match {
	if !c.anyMatch(isOfKind) {
		return c.matches
	}
	steps, exits, fatal := c.lastSteps(), c.lastExits(), c.fatalLines()
	return slices.DeleteFunc(c.matches, func(m facts.Match) bool {
		return isOfKind(m) && !fatal[m.Line.Place()] && steps[m.Line.File]-m.Last > margin(m, exits[m.Line.File] > m.Last)
	})
}

// withoutCaughtOOM drops the allocations that failed in a job which then worked on, as when it searches for a batch size.
func (c *Case) withoutCaughtOOM() []facts.Match {
	isOOM := func(m facts.Match) bool { return c.signatures[m.Signature].Cause == gpuFull }
	return c.withoutWorkedPast(isOOM, func(m facts.Match, exited bool) int {
		if exited || rankLabel(m) != facts.Unknown {
			return longestFailure // other ranks' errors may come before the buffer is written
		}
		return bufferedSteps
	})
}

// fatalLines finds the uncaught errors of ranks that never timed out, while others did. Steps that follow such a line
// are other ranks', in logs that were joined end to end.
func (c *Case) fatalLines() map[facts.LinePlace]bool {
	timedOut, fatal := map[int]bool{}, map[facts.LinePlace]bool{}
	for _, alarm := range c.Logs.Watchdogs.Alarms {
		timedOut[alarm.Rank] = true
	}
	for _, e := range c.unsurvived() {
		if rank := e.Raisers[0].Rank; e.Fate == facts.Uncaught && rank != facts.Unknown && len(timedOut) > 0 && !timedOut[rank] {
			fatal[e.Line.Place()] = true
		}
	}
	return fatal
}

// withoutSurvivedWrites drops the writes that found no room in a job which then worked on, as after a logger's or a cache's.
func (c *Case) withoutSurvivedWrites() []facts.Match {
	isFull := func(m facts.Match) bool {
		return c.signatures[m.Signature].Cause == storageFull && c.signatures[m.Signature].Symptom == runHang
	}
	return c.withoutWorkedPast(isFull, func(m facts.Match, exited bool) int {
		switch {
		case exited || c.watchdogFired():
			return longestFailure
		case rankLabel(m) != facts.Unknown:
			return bufferedSteps
		}
		return 0
	})
}

// workedOnAfter is true of an exception that steps or much other output follow, in a job where nobody ended or timed out.
// A launcher can put PyTorch's label on every line, also on a traceback that the job only printed.
func (q *inquest) workedOnAfter(e facts.Exception) bool {
	last := e.Raisers[len(e.Raisers)-1]
	switch {
	case len(q.stalls)+len(q.exits) > 0:
		return false
	case q.lastSteps()[last.File]-last.Last > bufferedSteps:
		return true
	case last.Rank == facts.Unknown, q.Logs.Files[last.File].Lines-last.Last <= longestEpilogue, strings.HasSuffix(e.Message, ":"):
		return false // after a colon, the lines are the message's own
	}
	// Jobs word their steps in any way. The output is not work if it is start-up, teardown, or other ranks' errors.
	return !q.duringStartUp() && !slices.ContainsFunc(q.raised, raisedByVictim) &&
		!slices.ContainsFunc(q.processes, func(p facts.LogProcess) bool { return p.Ended }) &&
		!slices.ContainsFunc(q.errors, func(m facts.Match) bool { return m.Line.File != last.File || m.Last > last.Last })
}

// withSkippedBatch gives a mismatch its probable reason. The mismatch leads, since it was seen and the reason is inferred.
func (c *Case) withSkippedBatch(outcome Outcome) Outcome {
	if len(outcome.Findings) == 0 || outcome.Findings[0].Cause != collectiveMismatch || !isProven(outcome.Findings[0]) {
		return outcome
	}
	if skips := c.inquest().skippedBatch(); len(skips) > 0 {
		finding := &outcome.Findings[0]
		finding.Summary += " Just before, a rank ran out of GPU memory and skipped a batch, which puts its calls out of step."
		finding.Evidence = append(finding.Evidence, skips[0].Evidence[0])
	}
	return outcome
}

// skippedBatch suspects a rank that caught its lack of memory just before a hang, and so left out that batch's collectives.
func (q *inquest) skippedBatch() []verdict.Finding {
	if len(q.stalls) == 0 {
		return nil
	}
	stall := q.stalls[0]
	lastStep := q.lastSteps()[stall.File]
	for _, m := range q.matches {
		if m.Signature == "gpu-full-caught" && m.Line.File == stall.File && m.Last < stall.Number && stall.Number-m.Last < longestFailure &&
			lastStep-m.Last <= bufferedSteps {
			return suspects("A rank ran out of GPU memory and skipped a batch just before the hang. The others still wait in that batch's collectives.",
				[]verdict.Evidence{q.quoteMatch(m), q.quote(stall)}, nil, gpuFull)
		}
	}
	return nil
}
