package rules

import (
	"cmp"
	"slices"
	"strings"

	"unstick/diagnose/verdict"
	"unstick/playbooks"
	"unstick/probes/facts"
)

const (
	strangeWarning = "NCCL gave a warning that unstick does not know"
	errorsShown    = 4
)

// logErrors reports the symptom that the log's errors show, the suspects of those that name no cause, and warnings
// that no signature knows.
func logErrors(c *Case) Outcome {
	switch {
	case c.Logs == nil:
		return c.without(facts.KindLogs, "the logs")
	case len(c.Logs.Files) == 0:
		return unknown("The job writes to no file that can be read")
	}
	// The connections rule judges failed connects.
	lines := sieve(c.foreground(), func(m facts.Match) bool { return !isConnectFailure(m) && !c.duringTeardown(m) })
	failures := c.clearestErrors(lines)
	outcome := pass("None in " + c.describeFiles())
	switch {
	case len(failures) == 0:
	case c.provesCause(failures[0]):
		outcome = pass("None that the cause does not explain")
		if strange := filter(failures, signedAs("")); len(strange) > 0 {
			outcome = Outcome{Status: verdict.Suspect, Detail: strangeWarning, Evidence: evidenceFor(strange, errorsShown, c.quoteMatch)}
		}
		outcome.Symptom = c.symptomOf(failures[0])
	default:
		outcome = Outcome{
			Status: verdict.Suspect, Detail: strings.TrimSuffix(cmp.Or(c.meaning(failures[0]), strangeWarning), "."),
			Symptom: c.symptomOf(failures[0]), Evidence: evidenceFor(failures, errorsShown, c.quoteMatch),
		}
	}
	outcome.Findings = append(c.suspectsOf(lines, len(failures) > 0), c.deathsAtStartUp()...)
	return outcome
}

// suspectsOf gives the possible causes of errors that name none, and the alternatives to those that are named.
func (c *Case) suspectsOf(lines []facts.Match, failed bool) (findings []verdict.Finding) {
	reported := map[string]bool{}
	for _, m := range lines {
		signature := c.signatures[m.Signature]
		if len(signature.Suspects) == 0 || reported[m.Signature] {
			continue
		}
		reported[m.Signature] = true
		suspected := c.isError(m)
		if signature.Cause != "" {
			// The alternatives to a cause are faults of set-up, which a job that has run does not have.
			suspected = (c.Stated || failed) && (!c.AnyStarted() || c.symptomOf(m) == initHang || c.showsGDS(m))
		}
		if suspected {
			findings = append(findings, suspects(c.meaning(m), []verdict.Evidence{c.quoteMatch(m)}, c.valuesOf(m), signature.Suspects...)...)
		}
	}
	return findings
}

// clearestErrors puts the errors that say most first, and keeps a few of each degree.
func (c *Case) clearestErrors(lines []facts.Match) []facts.Match {
	var byVagueness [vaguest + 1][]facts.Match
	for _, m := range lines {
		if !c.isError(m) {
			continue
		}
		if alike := &byVagueness[c.vagueness(m)]; len(*alike) < errorsShown {
			*alike = append(*alike, m)
		}
	}
	return slices.Concat(byVagueness[:]...)
}

const vaguest = 5

func (c *Case) vagueness(m facts.Match) int {
	switch signature, known := c.signatures[m.Signature]; {
	case c.provesCause(m):
		return 0
	case !known:
		return 1
	case !signature.Effect && (signature.Cause != "" || len(signature.Suspects) > 0):
		return 2
	case signature.Symptom == initHang || c.showsGDS(m):
		return 3
	case len(signature.Suspects) > 0:
		return 4
	}
	return vaguest
}

// symptomOf places an error in start-up or after it.
func (c *Case) symptomOf(m facts.Match) string {
	signature, known := c.signatures[m.Signature]
	notEffect := !signature.Effect || signature.Cause != ""
	ofAnyPhase := !known || signature.Symptom == "" && (signature.Blames && strikesLate(signature.Cause) || playbooks.IsSiteID(m.Signature))
	switch {
	case c.showsGDS(m):
		return signature.Symptom
	case c.anyRank(rank.starting), notEffect && c.atFirstCollective(m):
		return initHang
	case ofAnyPhase && (c.AnyStarted() || c.anyMatch(timedOutLate)):
		return runHang
	}
	return cmp.Or(signature.Symptom, initHang)
}

func strikesLate(cause string) bool { return cause == gpuFull || cause == gpuFault }

func timedOutLate(m facts.Match) bool {
	return m.Signature == "watchdog-timeout" && !strings.Contains(m.Line.Text, "(SeqNum=1,")
}

// atFirstCollective is true of an error that follows start-up with next to no output of the job's in between.
func (c *Case) atFirstCollective(m facts.Match) bool {
	const linesBetween = 20
	worked := func(other facts.Match) bool {
		return c.showsStarted(other) && other.Line.File == m.Line.File && other.Line.Number < m.Line.Number || timedOutLate(other)
	}
	return m.Process != facts.Unknown && !c.anyMatch(worked) && slices.ContainsFunc(c.processes, func(p facts.LogProcess) bool {
		return p.LastSetUp > 0 && p.PhaseLine.File == m.Line.File && m.Line.Number-p.LastSetUp <= linesBetween
	})
}
