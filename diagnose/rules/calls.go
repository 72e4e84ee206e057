package rules

import (
	"fmt"
	"slices"
	"strconv"

	"unstick/diagnose/prose"
	"unstick/diagnose/verdict"
	"unstick/diagnose/waits"
	"unstick/probes/facts"
)

// datatypes is indexed by ncclDataType_t.
var datatypes = []string{"int8", "uint8", "int32", "uint32", "int64", "uint64", "float16", "float32", "float64", "bfloat16", "float8e4m3", "float8e5m2"}

// lastCalls compares how many collectives each rank has logged, and the last few. Some rank is always behind in a
// running job's log, and a lost line shifts a count, so a difference means little until the job is known to hang.
func lastCalls(c *Case) Outcome {
	switch {
	case c.Logs == nil:
		return c.without(facts.KindLogs, "the logs")
	case len(c.Logs.Communicators) == 0 || c.processes == nil || c.Logs.Deduplicated:
		return c.neverConnected()
	}
	if rank, found := c.uncountedRank(); found {
		return unknown(fmt.Sprintf("The calls of rank %d cannot be counted", rank))
	}
	hangs := c.saidOrSeenToHang()
	scene, doubtful := c.callScene(hangs)
	outcome := c.judgeWaits(scene, "the COLL lines")
	if len(outcome.Findings) == 0 || !hangs && (outcome.Findings[0].Cause != collectiveMismatch || waits.Follow(scene).Kind != waits.Mismatched) {
		if outcome.Status == verdict.Pass || !hangs {
			return pass("No call differs in " + count(len(c.Logs.Communicators), "communicator"))
		}
		return outcome
	}
	if finding := &outcome.Findings[0]; slices.ContainsFunc(finding.Ranks, func(rank int) bool { return doubtful[rank] }) {
		finding.Confidence, finding.Ranks, finding.Hosts = verdict.Possible, nil, nil
		finding.Summary += " It may only be waiting in a send, a receive or a communicator that cannot be followed."
	}
	return outcome
}

// uncountedRank finds a rank that has connected its only communicator and logged calls, none of which counted as a
// collective in it. To say that it never entered the first would be a guess.
func (c *Case) uncountedRank() (rank int, found bool) {
	for _, comm := range c.Logs.Communicators {
		for _, member := range comm.Members {
			if p := &c.processes[member.Process]; member.Calls == 0 && member.Elsewhere && p.Connected && p.Completed == 1 {
				return p.Rank, true
			}
		}
	}
	return 0, false
}

// callScene also gives the ranks whose last call is one that no group of the scene accounts for.
func (c *Case) callScene(hangs bool) (scene waits.Scene, doubtful map[int]bool) {
	doubtful, world := map[int]bool{}, c.world()
	scene.Whole = true // so long as every member is there, and no line of theirs can have been lost
	for _, comm := range c.Logs.Communicators {
		group := waits.Group{Name: "communicator " + comm.ID, Places: make([]waits.Place, 0, len(comm.Members))}
		for i := range comm.Members {
			member := &comm.Members[i]
			process := &c.processes[member.Process]
			if process.World != world || !hangs && !member.Counted {
				continue
			}
			scene.Whole = scene.Whole && member.Counted
			if member.Elsewhere {
				doubtful[process.Rank] = true
			}
			place := waits.Place{Rank: process.Rank, Entered: int64(member.Calls), Calls: make([]waits.Call, len(member.Last))}
			for j, call := range member.Last {
				place.Calls[j] = waits.Call{Seq: int64(member.Calls - len(member.Last) + j + 1), Op: call.Op, Size: strconv.Itoa(call.Count)}
				if call.Datatype >= 0 && call.Datatype < len(datatypes) {
					place.Calls[j].Type = datatypes[call.Datatype]
				}
			}
			place.Evidence = func() verdict.Evidence {
				if member.Line != nil {
					return c.quote(*member.Line)
				}
				return reading("COLL lines", "rank %d logged %s in %s", process.Rank, count(member.Calls, "collective"), group.Name)
			}
			group.Places = append(group.Places, place)
		}
		scene.Whole = scene.Whole && len(group.Places) == comm.Size
		if len(group.Places) == comm.Size {
			for _, place := range group.Places {
				group.Members = append(group.Members, place.Rank)
			}
			slices.Sort(group.Members)
		}
		scene.Groups = append(scene.Groups, group)
	}
	return scene, doubtful
}

// neverConnected finds the ranks that never called the first collective. From 2.22 that is when transports connect,
// so the others stop halfway through that, and these have not begun.
func (c *Case) neverConnected() Outcome {
	connecting := filter(c.ranks, func(r rank) bool { return r.phase == facts.PhaseConnecting })
	absent := filter(c.ranks, func(r rank) bool { return r.started() && r.logged != nil && !r.logged.Connected })
	unfit := func(r rank) bool { return r.logged == nil || r.logged.Completed != 1 || len(r.logged.Open) > 0 }
	if len(absent) == 0 || len(connecting) < len(absent) || len(c.ranks) != c.world() || c.anyRank(unfit) || c.anyMatch(c.isOwnError) || c.work() != nil {
		return skipped("the logs have no COLL lines")
	}
	outcome := found(verdict.Finding{
		Cause: rankAbsent, Confidence: verdict.Likely, Hosts: hostsOf(absent), Ranks: numbersOf(absent),
		Summary: fmt.Sprintf("%s finished start-up and never called the first collective. For that, %s connecting transports.",
			prose.Capitalised(nameRanks(absent)), nameRanks(connecting)+verb(len(connecting), " is", " are")),
		Evidence: []verdict.Evidence{c.phaseEvidence(absent[0]), c.phaseEvidence(connecting[0])},
		Values:   c.spyValues(absent[0].number, connecting[0].number),
	})
	outcome.Symptom, outcome.States = runHang, map[int]verdict.RankState{}
	for _, r := range connecting {
		outcome.States[r.number] = verdict.Waiting
	}
	return outcome
}
