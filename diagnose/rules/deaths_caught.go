package rules

import (
	"slices"

	"unstick/diagnose/verdict"
	"unstick/probes/facts"
)

// bufferedSteps is how many lines of a job's last steps may come out after the error that stopped it.
const bufferedSteps = 20

// withoutCaughtOOM drops the allocations that failed in a job which then worked on, as when it searches for a batch size.
func (c *Case) withoutCaughtOOM() []facts.Match {
	isOOM := func(m facts.Match) bool { return c.signatures[m.Signature].Cause == gpuFull }
	if !c.anyMatch(isOOM) {
		return c.matches
	}
	steps, exits := c.lastSteps(), c.lastExits()
	return slices.DeleteFunc(c.matches, func(m facts.Match) bool {
		margin := bufferedSteps
		if exits[m.Line.File] > m.Last || rankLabel(m) != facts.Unknown {
			margin = longestFailure // other ranks' errors may come before the buffer is written
		}
		return isOOM(m) && steps[m.Line.File]-m.Last > margin
	})
}

// workedOnAfter is true of an exception that steps follow, in a job where nobody ended or timed out. A launcher can put
// PyTorch's label on every line, also on a traceback that the job only printed.
func (q *inquest) workedOnAfter(e facts.Exception) bool {
	last := e.Raisers[len(e.Raisers)-1]
	return len(q.stalls)+len(q.exits) == 0 && q.lastSteps()[last.File]-last.Last > bufferedSteps
}

// skippedBatch suspects a rank that caught its lack of memory just before a hang, and so left out that batch's collectives.
func (q *inquest) skippedBatch() []verdict.Finding {
	if len(q.stalls) == 0 {
		return nil
	}
	stall := q.stalls[0].Line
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
