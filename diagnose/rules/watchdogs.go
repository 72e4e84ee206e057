package rules

import (
	"fmt"
	"maps"
	"slices"

	"unstick/diagnose/prose"
	"unstick/diagnose/verdict"
	"unstick/diagnose/waits"
	"unstick/probes/facts"
)

// watchdogs finds whom the ranks that timed out were waiting for.
func watchdogs(c *Case) Outcome {
	if c.Logs == nil {
		return c.without(facts.KindLogs, "the logs")
	}
	if !c.watchdogFired() {
		return c.horovodStall()
	}
	all := c.sortAlarms()
	for _, check := range []func(alarms) Outcome{c.fingerprints, c.desyncReport, c.monitoredBarrier} {
		if outcome := check(all); len(outcome.Findings) > 0 {
			return c.withSkippedBatch(outcome)
		}
	}
	if len(all.timeouts)+len(all.signals)+len(all.stuck) == 0 {
		return skipped("no watchdog has fired")
	}
	world, quiet := c.quietRanks(all)
	end := waits.Follow(c.watchdogScene(all, world))
	if end.Kind != waits.Mismatched && len(all.timeouts) > 0 && !slices.ContainsFunc(all.timeouts, func(a facts.Alarm) bool { return a.Seq != 1 }) {
		// The signature of these lines gives the suspects, which belong to start-up.
		return Outcome{Status: verdict.Suspect, Detail: "The first collective timed out, which points at set-up"}.showing(c.quote(all.timeouts[0].Line))
	}
	outcome := c.wordWaits(end, world > 0, "the watchdogs")
	switch {
	case !all.numbered:
		return c.whoIsUnknown(all, waits.Conclusion{}, false)
	case end.Kind == waits.Mismatched, end.Kind == waits.Deadlock:
		return c.withSkippedBatch(outcome)
	case len(overtakers(end)) > 0:
		return c.whoIsUnknown(all, end, false)
	case len(end.Culprits) > 0:
		c.qualifyAbsence(&outcome.Findings[0], all, end, slices.Equal(quiet, end.Culprits))
		return outcome
	case len(quiet) > 0:
		return c.allButQuiet(all, quiet, end.States)
	case end.Kind == waits.Stalled && len(end.Waits[0].Waiters) == world && inOneCall(end.Waits[0]):
		outcome.RulesOut = []string{rankAbsent}
		outcome.Findings = vague(suspects(outcome.Detail+".", outcome.Evidence, nil, c.pathSuspect(), gpuFault, collectiveMismatch))
		return outcome
	}
	return c.whoIsUnknown(all, end, world > 0)
}

// overtakers have finished a collective in which others timed out, so it was not their absence that held it up.
func overtakers(end waits.Conclusion) (ranks []int) {
	if len(end.Waits) != 1 {
		return nil
	}
	group := end.Waits[0].Group
	stuck := group.Place(end.Waits[0].Waiters[0])
	for _, place := range group.Places {
		if place.Waiting == waits.No && len(stuck.Calls) > 0 && place.Entered >= stuck.Calls[0].Seq {
			ranks = append(ranks, place.Rank)
		}
	}
	return sortedSet(ranks)
}

func inOneCall(wait waits.Wait) bool {
	return wait.Call.Seq > 0 && !slices.ContainsFunc(wait.Group.Places, func(p waits.Place) bool { return len(p.Calls) > 0 && p.Calls[0].Seq != wait.Call.Seq })
}

// quietRanks gives the job's size and the ranks that did not wait, if the input shows itself to be whole. It does so
// by having nearly every rank wait: a launcher often kills the rest before their watchdogs can fire.
func (c *Case) quietRanks(all alarms) (world int, quiet []int) {
	waiting := maps.Clone(all.waiting)
	for _, signal := range all.signals {
		if signal.Completed < signal.Enqueued && signal.Rank != facts.Unknown {
			waiting[signal.Rank] = true
		}
	}
	cutShort := slices.ContainsFunc(c.Logs.Files, func(f facts.LogFile) bool { return f.State != facts.OK })
	if len(waiting) == 0 || c.Logs.Deduplicated || cutShort || !all.numbered {
		return 0, nil
	}
	seen := 0
	for rank := range waiting {
		seen = max(seen, rank+1)
	}
	for _, a := range slices.Concat(all.signals, all.stuck) {
		seen = max(seen, a.Rank+1)
	}
	world = max(c.world(), c.Logs.Watchdogs.GlooWorld)
	guessed := world < seen
	if guessed {
		world = usualWorld(seen)
	}
	for rank := range world {
		if !waiting[rank] {
			quiet = append(quiet, rank)
		}
	}
	const mostOf = 8
	switch {
	case len(quiet) > max(1, world/mostOf), guessed && len(quiet) != 1:
		return 0, nil
	case !guessed && c.world() > 0 && len(c.ranks) >= world-len(quiet) && len(among(numbersOf(c.ranks), quiet)) < len(quiet):
		return 0, nil // all logged their start-up but these, whose files are missing
	}
	return world, quiet
}

// usualWorld guesses the size of a job in which so many ranks are in sight, or gives 0. Jobs come in pairs of GPUs,
// and mostly in eights.
func usualWorld(seen int) int {
	switch {
	case seen%8 == 7:
		return seen + 1
	case seen%2 == 0 && seen >= 4:
		return seen
	}
	return 0
}

func (c *Case) qualifyAbsence(finding *verdict.Finding, all alarms, end waits.Conclusion, othersAllWait bool) {
	spoke := func(a facts.Alarm) bool { return a.Rank == end.Culprits[0] }
	if i := slices.IndexFunc(all.stuck, spoke); i >= 0 {
		finding.Summary += fmt.Sprintf(" The watchdog of rank %d is stuck too, in a CUDA or NCCL call.", end.Culprits[0])
		finding.Evidence = slices.Insert(finding.Evidence, 0, c.quote(all.stuck[i].Line))
	} else if end.Kind == waits.Absent && len(end.Waits[0].Behind) > 0 {
		// A counter rises only once NCCL has returned.
		finding.Summary += " The absent rank is busy elsewhere, or stuck while launching that call."
		finding.Confidence = sureIf(othersAllWait && c.world() > 0)
	} else if !slices.ContainsFunc(all.signals, spoke) {
		finding.Summary += " A rank that died without a word looks the same."
	}
}

// allButQuiet is for timeouts in groups whose members are not known.
func (c *Case) allButQuiet(all alarms, quiet []int, states map[int]verdict.RankState) Outcome {
	first := slices.Concat(all.timeouts, all.signals)[0]
	detail := "Every rank timed out but " + verdict.NameRanks(quiet)
	finding := verdict.Finding{
		Cause: rankAbsent, Confidence: verdict.Likely, Summary: detail + ", for which they must be waiting.",
		Ranks: quiet, Hosts: c.hostsOfRanks(quiet), Values: c.spyValues(quiet[0], first.Rank), Evidence: []verdict.Evidence{c.quote(first.Line)},
	}
	for _, rank := range quiet {
		states[rank] = verdict.Culprit
	}
	c.qualifyAbsence(&finding, all, waits.Conclusion{Culprits: quiet}, true)
	return Outcome{Detail: detail, Findings: []verdict.Finding{finding}, Symptom: runHang, States: states}
}

// whoIsUnknown lists what may lie behind lines that all come from victims.
func (c *Case) whoIsUnknown(all alarms, end waits.Conclusion, everyRankWaits bool) Outcome {
	causes := []string{rankAbsent, collectiveMismatch, rankCrashed, c.pathSuspect()}
	lines := slices.Concat(all.timeouts, all.signals, all.stuck)
	nobodyAbsent := []string{collectiveMismatch, c.pathSuspect(), gpuFault}
	var detail, more string
	switch {
	case len(all.timeouts)+len(all.signals) == 0:
		detail = "The watchdog of " + speakers(all, all.stuck) + " got stuck"
		more = "A CUDA or NCCL call blocks it, on the culprit or on a rank that waits."
		causes = []string{rankAbsent, gpuFault, collectiveMismatch}
	case len(all.timeouts) == 0:
		detail = prose.Capitalised(speakers(all, all.signals)) + " heard of a timeout"
		more = "Those counters are the default group's, whichever group hung."
	case len(overtakers(end)) > 0:
		detail = prose.Capitalised(verdict.NameRanks(overtakers(end))) + " finished a collective in which others timed out"
		more = "That happens when sizes differ, or data is lost."
		causes = slices.Concat(nobodyAbsent, []string{rankAbsent})
	case end.Kind == waits.Absent:
		detail = fmt.Sprintf("%s in %s, which %s never entered", prose.Capitalised(ranksWait(end.Waits[0].Waiters)), callWords(end.Waits[0]), verdict.NameRanks(end.Awaited))
		more = "Those may be waiting in other groups, or the call itself may be the mistake."
	case len(end.Waits) == 1 && end.Waits[0].Call.Seq > 0 && !inOneCall(end.Waits[0]):
		detail = prose.Capitalised(speakers(all, all.timeouts)) + " timed out in different collectives"
		more = "Some finished a call that others are still in, as when sizes differ."
		causes = slices.Concat(nobodyAbsent, []string{rankAbsent})
	case everyRankWaits:
		detail, more, causes = "Every rank timed out", "None is missing, so they wait for each other or their data is lost.", nobodyAbsent
	default:
		detail = prose.Capitalised(speakers(all, all.timeouts)) + " timed out"
		more = "A rank that times out was waiting, and these lines do not show for whom."
		if len(end.Waits) == 1 && end.Waits[0].Call.Op != "" {
			detail += " in " + callWords(end.Waits[0])
		}
	}
	values := map[string]string{}
	if lines[0].Kind != facts.AlarmGloo && lines[0].Kind != facts.AlarmPeerLeft && !c.Logs.Recorders.Any() {
		values["record"] = "yes"
	}
	// The default group's counters do not show that a rank has finished in the others.
	maps.DeleteFunc(end.States, func(_ int, state verdict.RankState) bool { return state != verdict.Waiting })
	evidence := evidenceFor(lines, 3, func(a facts.Alarm) verdict.Evidence { return c.quote(a.Line) })
	return Outcome{
		Status: verdict.Suspect, Detail: detail, Symptom: runHang, States: end.States,
		Findings: vague(suspects(detail+". "+more, evidence, values, causes...)),
	}
}

// speakers names those that wrote the lines, or counts the lines if their ranks are not known.
func speakers(all alarms, lines []facts.Alarm) string {
	ranks := make([]int, len(lines))
	for i, a := range lines {
		ranks[i] = a.Rank
	}
	if !all.numbered || slices.Contains(ranks, facts.Unknown) {
		return count(len(lines), "rank")
	}
	return verdict.NameRanks(sortedSet(ranks))
}

// pathSuspect stands for the path between the ranks, which a later step examines.
func (c *Case) pathSuspect() string {
	if c.oneNode() {
		return "gpu.nvlink-down"
	}
	return "rdma.port-down"
}
