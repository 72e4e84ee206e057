package rules

import (
	"fmt"
	"slices"
	"time"

	"unstick/diagnose/prose"
	"unstick/diagnose/verdict"
	"unstick/diagnose/waits"
	"unstick/probes/facts"
)

// briefWait is a wait that a healthy job has too, while one rank saves or evaluates.
const briefWait = time.Minute

func recorders(c *Case) Outcome {
	if c.Logs != nil && !c.Logs.Recorders.Any() && c.Logs.Recorders.Unread > 0 {
		return unknown("No flight recorder dump could be read")
	}
	if c.Logs == nil || !c.Logs.Recorders.Any() {
		return skipped("there is no flight recorder dump")
	}
	r := c.newRecording()
	switch {
	case r.onlyMisnamed():
		return unknown(r.tooFew())
	case r.blank():
		return unknown("The dumps have no entries. Set TORCH_NCCL_TRACE_BUFFER_SIZE=2000")
	case r.staggered && !r.failureLogged:
		return pass("The job moved on from one dump to the next")
	case !r.failureKnown && r.brief():
		return pass("No long wait in " + count(len(r.dumps), "dump"))
	}
	scene := r.scene(false)
	end := waits.Follow(scene)
	if len(end.Waits) > 0 {
		r.nameStall(scene, &end.Waits[0])
	}
	if stalled := r.stalledGPUs(); len(stalled) > 0 && end.Kind != waits.Flowing && len(end.Culprits) == 0 && end.Kind != waits.Mismatched {
		return r.stalledOutcome(stalled, end)
	}
	// With NCCL, ranks that take two groups in opposite orders have all entered both. Their GPUs have not.
	if end.Kind == waits.Stalled {
		if onGPUs := waits.Follow(r.scene(true)); onGPUs.Kind == waits.Deadlock {
			end = onGPUs
		}
	}
	outcome := c.wordWaits(end, scene.Whole, "the flight recorders")
	for i := range outcome.Findings {
		finding := &outcome.Findings[i]
		finding.Evidence = slices.Concat(finding.Evidence, r.lastStacks(finding.Ranks), r.gaps())
		// A rank that wrote its own dump during the hang was alive, and that dump has every call that it could wait in.
		if end.Kind == waits.Absent && r.failureKnown && len(end.Culprits) > 0 && len(r.gaps()) == 0 {
			finding.Confidence = verdict.Confirmed
		}
	}
	switch missing := r.missing(); {
	case end.Kind == waits.Flowing && r.tooFew() != "":
		outcome.Status, outcome.Detail = verdict.Unknown, r.tooFew()
	case end.Kind == waits.Stalled && len(missing) > 0:
		// One group may be complete while the hang began in another.
		outcome.Detail = fmt.Sprintf("No dump was read for %s, which may hold up the rest; %s in %s",
			verdict.NameRanks(missing), ranksWait(end.Waits[0].Waiters), callWords(end.Waits[0]))
	}
	if len(outcome.Findings) == 0 {
		outcome.Evidence = append(outcome.Evidence, r.gaps()...)
	}
	return outcome
}

// tooFew says why it means little that these dumps show no wait, if that is so.
func (r *recording) tooFew() string {
	switch {
	case r.onlyMisnamed():
		return "A dump's name must end in its rank, as trace_12 does"
	case len(r.dumps) == 1:
		return "One rank's dump cannot show who waits for whom"
	case 2*len(r.dumps) < r.world:
		return fmt.Sprintf("The dumps of %d of %d ranks cannot show who waits for whom", len(r.dumps), r.world)
	}
	return ""
}

// TooFewDumps is tooFew, for an input in which only dumps show that the job ran.
func (c *Case) TooFewDumps() string {
	if c.Job != nil || c.Logs == nil || !c.Logs.Recorders.Any() || len(c.processes) > 0 || c.anyMatch(c.showsStarted) {
		return ""
	}
	return c.newRecording().tooFew()
}

func (r *recording) onlyMisnamed() bool { return len(r.dumps) == 0 && len(r.misnamed) > 0 }

// blank is for a recorder that was off. One that dumps only unfinished calls still has its groups.
func (r *recording) blank() bool {
	return !slices.ContainsFunc(r.dumps, func(d *facts.Dump) bool { return len(d.Places) > 0 })
}

// age is how long after its last entry a dump was written. Copying a file can only lengthen it.
func (r *recording) age(d *facts.Dump) (age time.Duration, known bool) {
	const coarseClock = 2 * time.Second
	modified := r.c.Logs.Files[d.File].Modified
	age = modified.Sub(time.Unix(0, d.Last))
	return age, d.Last > 0 && !modified.IsZero() && age > -coarseClock
}

// brief reports whether the files' times prove that no rank had waited for long.
func (r *recording) brief() bool {
	return !slices.ContainsFunc(r.dumps, func(d *facts.Dump) bool {
		age, known := r.age(d)
		return d.Entries > 0 && (!known || age >= briefWait || d.Timeout > 0 && age >= d.Timeout)
	})
}

// stalledGPUs finds ranks whose oldest unfinished collective is one that the rest of its group have left behind.
// They took part in it, or it could not have ended, so it is their view of the GPU that has stopped.
func (r *recording) stalledGPUs() (stalled []recordedPlace) {
	for _, g := range r.groups {
		for _, s := range g.places {
			if call := s.oldest(); call != nil && !s.dump.Gloo && call.Order == r.head[s.dump.Rank] && call.Seq+1 < g.finished {
				stalled = append(stalled, s)
			}
		}
	}
	if 2*len(stalled) > len(r.dumps) {
		return nil
	}
	return stalled
}

func (r *recording) stalledOutcome(stalled []recordedPlace, end waits.Conclusion) Outcome {
	var ranks []int
	for _, s := range stalled {
		ranks = append(ranks, s.dump.Rank)
	}
	ranks = sortedSet(ranks)
	finding := verdict.Finding{
		Cause: gpuFault, Confidence: verdict.Possible, Ranks: ranks, Hosts: r.c.hostsOfRanks(ranks),
		Summary: fmt.Sprintf("%s never saw the end of collectives that the rest of the group finished, as after a CUDA error. The others wait.",
			prose.Capitalised(verdict.NameRanks(ranks))),
		Evidence: slices.Concat(evidenceFor(stalled, 4, r.evidence), r.lastStacks(ranks)),
	}
	return Outcome{Findings: []verdict.Finding{finding}, Symptom: runHang, States: end.States}
}

func (r *recording) source(d *facts.Dump) string { return string(r.c.Logs.Files[d.File].Name) }

func (r *recording) evidence(s recordedPlace) verdict.Evidence {
	group, rank := s.group.name, s.dump.Rank
	if call := s.oldest(); call != nil {
		return reading(r.source(s.dump), "Rank %d has not finished %s #%d of %s", rank, r.Operations[call.Operation].Name, call.Seq, group)
	}
	if calls := s.collectives(); len(calls) > 0 {
		last := calls[len(calls)-1]
		return reading(r.source(s.dump), "Rank %d's last call in %s is %s #%d", rank, group, r.Operations[last.Operation].Name, last.Seq)
	}
	if s.entered > 0 && s.counted {
		return reading(r.source(s.dump), "Rank %d's last call in %s is #%d", rank, group, s.entered)
	}
	return reading(r.source(s.dump), "Rank %d has no call under way in %s", rank, group)
}

func (r *recording) lastStacks(culprits []int) []verdict.Evidence {
	var with []*facts.Dump
	for _, rank := range culprits {
		if d := r.byRank[rank]; d != nil && len(r.Stacks[d.Stack]) > 0 {
			with = append(with, d)
		}
	}
	return evidenceFor(with, 2, func(d *facts.Dump) verdict.Evidence {
		return reading(r.source(d), "Rank %d's last stack: %s", d.Rank, stackWords(r.Stacks[d.Stack]))
	})
}

// gaps says which dumps the answer does without.
func (r *recording) gaps() (evidence []verdict.Evidence) {
	if len(r.outdated) > 0 {
		evidence = append(evidence, reading("the dumps", "Left out as older than the rest: %s", verdict.NameRanks(sortedSet(r.outdated))))
	}
	evidence = append(evidence, evidenceFor(r.misnamed, 2, func(d *facts.Dump) verdict.Evidence {
		return reading(r.source(d), "Left out, since %d is no rank of this job", d.Rank)
	})...)
	if missing := apartFrom(r.missing(), sortedSet(r.outdated)); len(missing) > 0 {
		evidence = append(evidence, reading("the dumps", "None was read for %s", verdict.NameRanks(missing)))
	}
	return evidence
}
