package rules

import (
	"fmt"

	"unstick/diagnose/verdict"
	"unstick/probes/facts"
)

// horovodStall judges the last of Horovod's stall warnings. It comes after a minute, which a rank that saves or evaluates also takes.
func (c *Case) horovodStall() Outcome {
	warnings := filter(c.matches, signedAs("horovod-stall"))
	if len(warnings) == 0 {
		return skipped("no watchdog has fired")
	}
	warning, stall := warnings[len(warnings)-1], c.Logs.Watchdogs.Horovod
	file, last := warning.Line.File, warning.Last
	if stall.Line.File != file || stall.Last < last {
		stall = facts.HorovodStall{}
	}
	last = max(last, stall.Last)
	if !stall.Fatal && (c.lastSteps()[file] > last || !c.Stated && c.Logs.Files[file].Lines-last > longestEpilogue) {
		return pass("Horovod warned of a stall, and the job went on").showing(c.quoteMatch(warning))
	}
	finding := verdict.Finding{Cause: rankAbsent, Confidence: verdict.Possible, Summary: c.meaning(warning), Evidence: []verdict.Evidence{c.quoteMatch(warning)}}
	if ranks := sortedSet(stall.Ranks); len(ranks) > 0 {
		finding.Evidence = []verdict.Evidence{c.quote(stall.Line), c.quoteMatch(warning)}
		finding.Summary = fmt.Sprintf("Horovod waits for %s to submit tensors that the others have.", verdict.NameRanks(ranks))
		if stall.Differ {
			finding.Summary += " They lack different ones, so some may only be waiting."
		} else {
			finding.Confidence = likelyIf(c.Stated || stall.Fatal)
			finding.Ranks, finding.Hosts, finding.Values = ranks, c.hostsOfRanks(ranks), c.spyValues(ranks[0], facts.Unknown)
		}
	}
	return Outcome{Symptom: runHang, Findings: []verdict.Finding{finding}}
}
