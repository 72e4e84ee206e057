package rules

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"unstick/diagnose/prose"
	"unstick/diagnose/verdict"
	"unstick/diagnose/waits"
	"unstick/probes/facts"
)

// maxPlaces bounds the work, since a line of text can claim millions of ranks.
const maxPlaces = 1 << 18

// byOperation keeps the operations whose counts differ.
func byOperation(comm facts.RASComm) map[string][]facts.RASTally {
	tallies := map[string][]facts.RASTally{}
	for _, tally := range comm.Launches {
		tallies[tally.Name] = append(tallies[tally.Name], tally)
	}
	maps.DeleteFunc(tallies, func(_ string, list []facts.RASTally) bool { return len(list) < 2 })
	return tallies
}

// hasGap leaves out a communicator that some ranks are still setting up, or are taking down.
func hasGap(comm facts.RASComm) bool {
	return len(byOperation(comm)) > 0 && !hasStatus(comm, "INIT") && !hasStatus(comm, "FINALIZE") && !hasStatus(comm, "NOCOMM")
}

// launches is how far one rank has come in each operation whose counts differ.
type launches struct {
	total int64
	ahead []string // the operations in which some rank is behind it
	last  facts.RASTally
}

// launchesIn gives the ranks that text does not name the count that is left over. That fails if two are.
func launchesIn(comm *facts.RASComm) (ranks map[int]*launches, least int64) {
	ranks = map[int]*launches{}
	differing := byOperation(*comm)
	for _, op := range slices.Sorted(maps.Keys(differing)) {
		tallies := differing[op]
		lowest := slices.MinFunc(tallies, func(a, b facts.RASTally) int { return cmp.Compare(a.Launched, b.Launched) }).Launched
		unnamed := filter(tallies, func(t facts.RASTally) bool { return len(t.Ranks) < t.Size })
		if len(unnamed) > 1 {
			return nil, 0
		}
		placed := map[int]bool{}
		place := func(rank int, tally facts.RASTally) {
			if placed[rank] {
				return
			}
			placed[rank] = true
			if ranks[rank] == nil {
				ranks[rank] = &launches{}
			}
			own := ranks[rank]
			own.total, own.last = own.total+tally.Launched, tally
			if tally.Launched > lowest {
				own.ahead = append(own.ahead, op)
			}
		}
		for _, rank := range comm.Missing.Ranks {
			placed[rank] = true
		}
		for _, tally := range tallies {
			for _, rank := range tally.Ranks {
				place(rank, tally)
			}
		}
		for rank := 0; len(unnamed) == 1 && rank < comm.Size; rank++ {
			place(rank, unnamed[0])
		}
		least += lowest
	}
	return ranks, least
}

// rasGroup has no places if the report does not say which ranks are behind.
func (c *Case) rasGroup(view rasView, roster *rasRoster, comm *facts.RASComm) waits.Group {
	group := waits.Group{Name: strings.TrimSpace("communicator " + comm.ID[:min(len(comm.ID), 8)])}
	ranks, least := launchesIn(comm)
	differing := len(byOperation(*comm))
	// Ranks that make the same calls are all on one path, and the first of them leads in every operation.
	diverged := !slices.ContainsFunc(slices.Collect(maps.Values(ranks)), func(l *launches) bool { return len(l.ahead) == differing })
	lines := map[int]facts.Line{}
	for _, member := range comm.Members {
		lines[member.Rank] = member.Line
	}
	for _, rank := range slices.Sorted(maps.Keys(ranks)) {
		own, n := ranks[rank], roster.number(comm, rank)
		place := waits.Place{Rank: n, Entered: own.total, Evidence: func() verdict.Evidence {
			line := own.last.Line
			if own.last.Size > 1 && lines[rank].Number > 0 && len(own.ahead) == 0 {
				line = lines[rank]
			}
			return c.rasEvidence(view, line, "%s has launched %d of %s in %s", roster.name([]int{n}), own.last.Launched, own.last.Name, group.Name)
		}}
		if len(own.ahead) > 0 && (diverged || differing == 1) {
			place.Calls = []waits.Call{{Seq: least + 1, Op: strings.Join(own.ahead, " and ")}}
		}
		group.Members, group.Places = append(group.Members, n), append(group.Places, place)
	}
	return group
}

// judgeGap is for counts that differ and have not been seen to move.
func (c *Case) judgeGap(view rasView, roster *rasRoster) Outcome {
	var scene waits.Scene
	budget := maxPlaces
	for i := range view.now.Comms {
		comm := &view.now.Comms[i]
		if !hasGap(*comm) {
			continue
		}
		var group waits.Group
		if budget -= comm.Size; budget > 0 {
			group = c.rasGroup(view, roster, comm)
		}
		if len(group.Places) == 0 {
			return c.unnamedGap(view, comm)
		}
		scene.Groups = append(scene.Groups, group)
	}
	end := waits.Follow(scene)
	outcome := c.wordWaits(end, false, "RAS")
	if len(outcome.Findings) == 0 {
		return outcome
	}
	if doing := c.gapExcuse(view, roster, end.Awaited); doing != "" {
		return pass(doing)
	}
	finding := &outcome.Findings[0]
	finding.Hosts = roster.hosts(end.Culprits)
	victim := roster.anyOtherThan(sortedSet(slices.Concat(end.Culprits, end.Awaited)))
	if len(end.Culprits) > 0 {
		maps.Copy(finding.Values, roster.spyValues(end.Culprits[0], victim))
	}
	if !allGlobal(slices.Collect(maps.Keys(end.States))) {
		rewordWithoutNumbers(&outcome, end, roster, view.now.Full || len(scene.Groups) == 1)
	}
	switch {
	case view.before == nil && !c.saidToHang():
		finding.Confidence = verdict.Possible
		finding.Summary += " A healthy job's counts differ too: save a second report a few seconds later."
	case view.live && !c.saidToHang() && c.mayBeAtOwnWork(roster, end.Culprits):
		finding.Confidence = verdict.Possible
		finding.Summary += " It may only be computing, saving or evaluating."
	case view.apart > 0:
		finding.Summary += " No count moved in " + span(view.apart) + "."
	case view.before != nil:
		finding.Summary += " The report before it has the same counts."
	}
	// RAS counts no sends or receives, so with a second communicator the rank may be waiting in one of those.
	if view.before != nil && c.saidToHang() && end.Kind == waits.Absent && len(view.now.Comms) == 1 && len(finding.Ranks) > 0 {
		finding.Confidence = verdict.Confirmed
	}
	return outcome
}

// rewordWithoutNumbers is for ranks whose global numbers are unknown. Unless the report ties the communicators to each
// other, a rank that is behind in one may be among the unnamed who wait in the next.
func rewordWithoutNumbers(outcome *Outcome, end waits.Conclusion, roster *rasRoster, tied bool) {
	finding := &outcome.Findings[0]
	maps.DeleteFunc(outcome.States, func(n int, _ verdict.RankState) bool { return isStandIn(n) })
	if !allGlobal(end.Culprits) {
		finding.Ranks = nil
	}
	switch {
	case end.Kind == waits.Absent && (tied || len(end.Awaited) == 1):
		outcome.Detail = fmt.Sprintf("%s never entered %s", roster.name(end.Awaited), callWords(end.Waits[0]))
	case end.Kind == waits.Absent:
		outcome.Detail = "ranks are behind in several communicators, and only its JSON shows who waits for whom"
		finding.Confidence, finding.Ranks, finding.Hosts, finding.Values, outcome.States = verdict.Possible, nil, nil, nil, nil
	default:
		outcome.Detail = "ranks have entered different collectives, and wait for each other"
	}
	finding.Summary, outcome.Detail = "According to RAS, "+outcome.Detail+".", prose.Capitalised(outcome.Detail)
}

func (c *Case) unnamedGap(view rasView, comm *facts.RASComm) Outcome {
	if doing := c.gapExcuse(view, nil, nil); doing != "" {
		return pass(doing)
	}
	const detail = "Counts differ, but the report does not say whose"
	evidence := evidenceFor(comm.Launches, 3, func(t facts.RASTally) verdict.Evidence {
		return c.rasEvidence(view, t.Line, "%s launched %d of %s", count(t.Size, "rank"), t.Launched, t.Name)
	})
	findings := suspects(detail+". RAS names them in JSON: ncclras -f json.", evidence, nil, rankAbsent)
	return Outcome{Status: verdict.Suspect, Symptom: runHang, Detail: detail, Findings: findings}
}

// gapExcuse says why a live job's counts may stand still: one long step, or a checkpoint.
func (c *Case) gapExcuse(view rasView, roster *rasRoster, awaited []int) string {
	if !view.live {
		return ""
	}
	for _, n := range awaited {
		if r := roster.rankOf(n); r.live != nil && c.interval > 0 && c.getsSomethingDone(r) {
			doing, _ := workOf(r.live, c.earlier(r.live), c.interval)
			return prose.Capitalised(nameRanks([]rank{r})) + " is behind, but " + cmp.Or(doing, "saving")
		}
	}
	for _, g := range c.gpusWithLoad() {
		if slices.ContainsFunc(c.loadsOf(g.Bus), func(s facts.Sample[facts.GPULoad]) bool { return s.Value.MemoryBusy > spinningMemory }) {
			return "Counts differ, but the GPUs are at work"
		}
	}
	return ""
}

// mayBeAtOwnWork is true of a rank that is computing, and of rank 0 where that cannot be seen.
func (c *Case) mayBeAtOwnWork(roster *rasRoster, culprits []int) bool {
	return !c.longSilent() && slices.ContainsFunc(culprits, func(n int) bool {
		r := roster.rankOf(n)
		return r.live == nil && n == 0 || r.live != nil && c.computing(r)
	})
}
