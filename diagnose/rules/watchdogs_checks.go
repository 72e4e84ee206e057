package rules

import (
	"fmt"
	"slices"

	"unstick/diagnose/prose"
	"unstick/diagnose/verdict"
	"unstick/diagnose/waits"
	"unstick/probes/facts"
)

// onePlaceEach collects a group's places, and keeps the first that is offered for a rank.
type onePlaceEach struct {
	places []waits.Place
	taken  map[int]bool
}

func (p *onePlaceEach) offer(c *Case, place waits.Place, line facts.Line) {
	if p.taken == nil {
		p.taken = map[int]bool{}
	}
	if !p.taken[place.Rank] && place.Rank != facts.Unknown {
		place.Evidence = func() verdict.Evidence { return c.quote(line) }
		p.places, p.taken[place.Rank] = append(p.places, place), true
	}
}

func (p *onePlaceEach) scene() waits.Scene {
	return waits.Scene{Groups: []waits.Group{{Places: p.places}}}
}

// withinGroup takes the names out of an outcome whose ranks count within a group that is not the default one.
func withinGroup(outcome Outcome) Outcome {
	outcome.States = nil
	for i := range outcome.Findings {
		f := &outcome.Findings[i]
		f.Ranks, f.Hosts, f.Values = nil, nil, nil
		f.Summary += " These numbers count within one process group."
	}
	return outcome
}

// fingerprints judges what TORCH_DISTRIBUTED_DEBUG=DETAIL caught. That is proof, whoever is at fault.
func (c *Case) fingerprints(alarms) Outcome {
	lines := c.Logs.Watchdogs.Fingerprints
	if len(lines) == 0 {
		return Outcome{}
	}
	var group onePlaceEach
	global, seq := true, max(0, lines[0].Calls[0].Seq)
	// What a rank says of itself comes first. It may have read the other's fingerprint from unrelated data.
	for position := range 2 {
		for _, line := range lines {
			global = global && (line.Rank == facts.Unknown || line.Rank == line.Calls[0].Local)
			if position >= len(line.Calls) {
				continue
			}
			from := line.Calls[position]
			call := waits.Call{Seq: int64(seq), Op: from.Op, Size: from.Shape, Type: from.Type}
			if from.Seq != lines[0].Calls[0].Seq {
				call.Op = "another collective"
			}
			group.offer(c, waits.Place{Rank: from.Local, Entered: call.Seq, Waiting: waits.Yes, Calls: []waits.Call{call}}, line.Line)
		}
	}
	outcome := c.judgeWaits(group.scene(), "PyTorch's own check")
	if len(outcome.Findings) == 0 {
		outcome = Outcome{Symptom: runHang, Findings: []verdict.Finding{{
			Cause: collectiveMismatch, Summary: "PyTorch compared the ranks' calls, and they differ.", Evidence: []verdict.Evidence{c.quote(lines[0].Line)},
		}}}
	} else if !global {
		outcome = withinGroup(outcome)
	}
	finding := &outcome.Findings[0]
	finding.Confidence, finding.Evidence = verdict.Confirmed, slices.Compact(finding.Evidence)
	if finding.Values == nil {
		finding.Values = map[string]string{}
	}
	finding.Values["compared"] = "yes"
	return outcome
}

// desyncReport judges the report of TORCH_NCCL_DESYNC_DEBUG, in which the store tells where every member stands.
func (c *Case) desyncReport(all alarms) Outcome {
	calls := filter(c.Logs.Watchdogs.RollCalls, func(r facts.RollCall) bool { return r.Standing != facts.MissedBarrier })
	if len(calls) == 0 {
		return Outcome{}
	}
	// The lines that name an operation say more of the same ranks.
	slices.SortStableFunc(calls, func(a, b facts.RollCall) int { return min(len(b.Op), 1) - min(len(a.Op), 1) })
	var group onePlaceEach
	var latest int64
	for _, call := range calls {
		place := waits.Place{Entered: int64(call.Seq), Waiting: waits.No}
		latest = max(latest, place.Entered+1)
		if call.Standing == facts.Joined {
			place.Waiting, place.Calls = waits.Yes, []waits.Call{{Seq: place.Entered, Op: call.Op}}
		}
		for _, place.Rank = range call.Ranks {
			group.offer(c, place, call.Line)
		}
	}
	for _, a := range all.timeouts {
		group.offer(c, waits.Place{Rank: a.Local, Entered: latest, Waiting: waits.Yes}, a.Line)
	}
	outcome := c.judgeWaits(group.scene(), "PyTorch's desync report")
	timedOut := func(rank int) bool { return all.waiting[rank] }
	switch {
	case len(outcome.Findings) == 0:
	case outcome.Findings[0].Cause == rankAbsent && slices.ContainsFunc(outcome.Findings[0].Ranks, timedOut):
		return Outcome{} // it waits in another group
	case !all.oneGroup:
		return withinGroup(outcome)
	}
	return outcome
}

// monitoredBarrier judges the list of ranks that a group's rank 0 did not hear from.
func (c *Case) monitoredBarrier(alarms) Outcome {
	calls := filter(c.Logs.Watchdogs.RollCalls, func(r facts.RollCall) bool { return r.Standing == facts.MissedBarrier })
	if len(calls) == 0 {
		return Outcome{}
	}
	call := slices.MaxFunc(calls, func(a, b facts.RollCall) int { return len(a.Ranks) - len(b.Ranks) })
	ranks := sortedSet(call.Ranks)
	finding := verdict.Finding{
		Cause: rankAbsent, Confidence: verdict.Likely, Evidence: []verdict.Evidence{c.quote(call.Line)},
		Summary: fmt.Sprintf("%s did not reach a monitored barrier in time.", prose.Capitalised(verdict.NameRanks(ranks))),
		Ranks:   ranks, Hosts: c.hostsOfRanks(ranks), Values: c.spyValues(ranks[0], 0),
	}
	// Gloo's own error follows, and tells a timeout from a peer that has gone.
	const linesToReason = 4 // two, each perhaps after a blank one
	if c.anyMatch(func(m facts.Match) bool {
		after := m.Line.Number - call.Line.Number
		return m.Line.File == call.Line.File && after >= 0 && after <= linesToReason && slices.Contains(c.signatures[m.Signature].Suspects, rankCrashed)
	}) {
		finding.Cause, finding.Values = rankCrashed, nil
		finding.Summary = fmt.Sprintf("%s had gone when a monitored barrier called the roll.", prose.Capitalised(verdict.NameRanks(ranks)))
	}
	outcome := Outcome{Symptom: runHang, Findings: []verdict.Finding{finding}, States: map[int]verdict.RankState{0: verdict.Waiting}}
	if call.Writer > 0 {
		return withinGroup(outcome)
	}
	return outcome
}
