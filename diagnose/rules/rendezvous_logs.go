package rules

import (
	"maps"
	"slices"
	"strings"

	"unstick/diagnose/verdict"
	"unstick/probes/facts"
)

// The kinds of line that playbooks/messages/store.yaml describes, by the start of a signature's id.
const (
	failedLookup = "lookup-"
	failedCall   = "unreached-"
	failedListen = "taken-"
	failedWait   = "absent-"
	joining      = "joining-"
	ranksMet     = "met-"
	retryNoise   = "aside-"
)

const (
	// strayLines may come between a retry and the end of a log, such as the rest of a wrapped line and a prompt.
	strayLines = 2
	// longestStack is the most frames that PyTorch prints under an error.
	longestStack = 70
)

func isKind(m facts.Match, kinds ...string) bool {
	return slices.ContainsFunc(kinds, func(kind string) bool { return strings.HasPrefix(m.Signature, kind) })
}

// firstOfKind keeps a few lines of each signature. A large job repeats them for every rank, and each is compared with all.
func (c *Case) firstOfKind(kinds ...string) []facts.Match {
	const enough = 16
	seen := map[string]int{}
	return filter(c.matches, func(m facts.Match) bool {
		if !isKind(m, kinds...) {
			return false
		}
		seen[m.Signature]++
		return seen[m.Signature] <= enough
	})
}

func follows(later, m facts.Match) bool { return later.Line.File == m.Line.File && later.Last > m.Last }

func (c *Case) isFinal(m facts.Match) bool { return c.signatures[m.Signature].Symptom != "" }

// overcome reports whether the ranks are known to have met after the line.
func (c *Case) overcome(m facts.Match) bool {
	reachedNCCL := func(p facts.LogProcess) bool {
		if p.PhaseLine.File != m.Line.File {
			return p.Phase == facts.PhaseComplete && !c.isFinal(m) // NCCL may have a file of its own
		}
		// Rank 0 enters NCCL without waiting for the others, so only the end of bootstrap speaks for all.
		return p.PhaseLine.Number > m.Last && (p.Phase > facts.PhaseLinked || p.Phase >= facts.PhaseBootstrap && !c.isFinal(m))
	}
	return c.outdatedByJob(m) || slices.ContainsFunc(c.processes, reachedNCCL) ||
		c.anyMatch(func(later facts.Match) bool { return isKind(later, ranksMet) && follows(later, m) })
}

// endsTheLog reports whether a retry is the last thing that the job did: the log ends there, or goes straight on to an error.
func (c *Case) endsTheLog(m facts.Match) bool {
	end := m.Last
	for _, later := range c.matches {
		if follows(later, m) && isKind(later, failedLookup, failedCall, failedListen, failedWait, retryNoise) {
			if c.isFinal(later) && !isKind(later, failedWait) {
				return true
			}
			if later.Last-m.Last <= longestStack {
				end = max(end, later.Last)
			}
		}
	}
	near := func(line int) bool { return line > m.Last && line <= end+strayLines+1 }
	return c.Logs.Files[m.Line.File].Lines <= end+strayLines || c.anyMatch(func(later facts.Match) bool {
		return later.Line.File == m.Line.File && c.isFinal(later) && (near(later.Line.Number) || near(later.Last))
	})
}

// otherFault reports whether a line proves a cause of its own. A rank that died of it never came to the rendezvous.
func (c *Case) otherFault() bool { return c.anyMatch(c.provesCause) }

// outdatedByJob reports whether the live job shows that a line is history, or is a retry that may yet succeed.
func (c *Case) outdatedByJob(m facts.Match) bool {
	switch r := c.Rendezvous; {
	case c.Job == nil:
		return false
	case c.running(), c.Status(facts.KindRendezvous).State == facts.Pending:
		return true
	case r != nil && len(r.Connected) > 0 && !isKind(m, failedWait, "gloo-"):
		return true
	case r != nil && r.Port != 0:
		return !c.isFinal(m) && !c.waitsForMaster()
	}
	return !c.isFinal(m) && (c.earlierJob == nil || c.work() != nil)
}

// judgeLines makes the first suspect of the best line likely, unless the job got past it or something else explains it.
// A job that had started and then lost its master has another fault.
func (c *Case) judgeLines(lines []facts.Match) []verdict.Finding {
	lines = filter(lines, func(m facts.Match) bool { return !c.overcome(m) })
	standing := filter(lines, func(m facts.Match) bool { return c.isFinal(m) || c.endsTheLog(m) })
	doubtful := len(standing) == 0
	if !doubtful {
		lines = standing
	}
	if len(lines) == 0 || doubtful && (!c.Stated || c.Job != nil) {
		return nil
	}
	// The line with the most values says most: an error number, or the master's name.
	best := slices.MaxFunc(lines, func(a, b facts.Match) int { return len(a.Values) - len(b.Values) })
	evidence := append([]verdict.Evidence{c.quoteMatch(best)},
		evidenceFor(filter(lines, func(m facts.Match) bool { return m.Line != best.Line }), 2, c.quoteMatch)...)
	findings := suspects(c.meaning(best), slices.Compact(evidence), c.valuesOf(best), c.signatures[best.Signature].Suspects...)
	// A script may run several jobs, so the steps of one do not excuse the failure that ends the next.
	started := c.anyRank(rank.started) || c.AnyStarted() && !slices.ContainsFunc(lines, c.isFinal)
	if len(findings) > 0 && !doubtful && !c.otherFault() && !started {
		findings[0].Confidence = verdict.Likely
	}
	return findings
}

// loggedLookups finds names that never resolved. In Kubernetes the master's resolves only once its pod is up.
func (c *Case) loggedLookups() []verdict.Finding {
	lookups := filter(c.firstOfKind(failedLookup), func(m facts.Match) bool {
		return !c.anyMatch(func(later facts.Match) bool {
			resolved := later.Signature == "unreached-attempt" || later.Signature == "unreached-not-listening"
			return follows(later, m) && (resolved || m.Signature == "lookup-python" && later.Signature == "web-request-failed")
		})
	})
	findings := c.judgeLines(lookups)
	if !anyProven(findings) {
		return findings
	}
	// The client looks the name up before each attempt. If that failed until it gave up, it never made one.
	for _, timeout := range c.firstOfKind("aside-gave-up", "unreached-timeout") {
		if slices.ContainsFunc(lookups, func(m facts.Match) bool {
			return follows(timeout, m) && timeout.Last-m.Last <= strayLines && m.Values["master"] == timeout.Values["master"]
		}) {
			findings[0].Confidence, findings[0].Evidence = verdict.Confirmed, append(findings[0].Evidence, c.quoteMatch(timeout))
			break
		}
	}
	return findings
}

// loggedLoopback finds Gloo ranks that gave their peers a loopback address.
func (c *Case) loggedLoopback() []verdict.Finding {
	failures, calls, fallbacks := c.firstOfKind("gloo-mesh-failed"), c.firstOfKind("gloo-calls-loopback"), c.firstOfKind("gloo-fell-back")
	calls = filter(calls, func(m facts.Match) bool { return !c.overcome(m) && (len(failures) > 0 || c.endsTheLog(m)) })
	if len(calls) == 0 && (len(failures) == 0 || len(fallbacks) == 0) {
		return nil
	}
	finding := verdict.Finding{
		Cause: nameResolution, Confidence: verdict.Likely, Values: map[string]string{ownName: "yes"},
		Summary:  "A node's name does not resolve, so Gloo listens on loopback there, where no other node can reach it.",
		Evidence: slices.Concat(evidenceFor(calls, 1, c.quoteMatch), evidenceFor(fallbacks, 1, c.quoteMatch), evidenceFor(failures, 1, c.quoteMatch)),
	}
	finding.Evidence = slices.Compact(finding.Evidence)
	if len(calls) > 0 {
		// On one node, a refusal means that the rank has died. But then no other would still wait to be called.
		waited := slices.ContainsFunc(failures, func(m facts.Match) bool { return strings.Contains(m.Line.Text, "Connect timeout") })
		finding.Summary, finding.Confidence = c.meaning(calls[0]), sureIf(waited || len(fallbacks) > 0)
		maps.Copy(finding.Values, c.valuesOf(calls[0]))
	}
	if several, known := c.spread(); c.otherFault() || known && !several {
		finding.Confidence = verdict.Possible
	}
	return []verdict.Finding{finding}
}

// loggedMaster reads the three ways in which the rendezvous fails, from the cause to its effects.
func (c *Case) loggedMaster() []verdict.Finding {
	calls := c.judgeLines(c.firstOfKind(failedCall))
	if len(calls) > 0 && isLoopbackName(calls[0].Values["master"]) {
		calls[0].Summary += " That address is loopback, which is right only on the master's own node."
		calls[0].Values["loopback"] = "yes"
	}
	return slices.Concat(c.judgeLines(c.firstOfKind(failedListen)), calls, c.judgeLines(c.firstOfKind(failedWait)), c.loggedJoining())
}

// loggedJoining finds a log that ends as its ranks set out to meet. It may be an excerpt, one node's, or seconds old,
// so the ranks that it lacks prove nothing.
func (c *Case) loggedJoining() []verdict.Finding {
	lines := c.firstOfKind(joining)
	// Buffering can put one rank's line after another's word that all have met.
	if len(lines) == 0 || slices.ContainsFunc(lines, c.overcome) || c.anyMatch(func(m facts.Match) bool { return isKind(m, ranksMet) }) {
		return nil
	}
	findings := c.judgeLines(filter(lines, c.endsTheLog))
	for i := range findings {
		findings[i].Confidence = verdict.Possible
	}
	return findings
}

func isLoopbackName(name string) bool {
	address := facts.ParseAddress(name)
	return name == "localhost" || address.IsLoopback() || address.IsUnspecified()
}

// failedToMeet is the outcome of findings about the rendezvous, which comes before anything else in start-up.
func failedToMeet(findings []verdict.Finding) Outcome {
	outcome := found(findings...)
	if anyProven(findings) {
		outcome.Symptom = initHang
	}
	return outcome
}
