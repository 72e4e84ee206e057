package rules

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"unstick/diagnose/prose"
	"unstick/diagnose/verdict"
	"unstick/probes/facts"
)

const missingRanks = "launch.missing-ranks"

func ranksStarted(c *Case) Outcome {
	if finding := cmp.Or(c.missingHere(), c.missingFromLogs()); finding != nil {
		outcome := found(*finding)
		if finding.Cause != missingRanks && c.work() == nil {
			outcome.Symptom = runHang
		}
		return outcome
	}
	world, numbers := c.world(), numbersOf(c.ranks)
	switch {
	case c.running(), c.anyRank(func(r rank) bool { return r.phase > facts.PhaseLinked }) && !c.anyRank(rank.inBootstrap):
		return pass("All joined, or bootstrap would not have ended", missingRanks)
	case world > 0 && len(numbers) == world:
		return pass("All "+count(world, "rank")+" are there", missingRanks)
	case c.Job != nil && c.Job.Ranks[0].LocalWorld > 0 && !c.Jobs.MayLackRanks():
		here := c.Job.Ranks[0].LocalWorld
		return pass(fmt.Sprintf("%d of %d here; other nodes are unseen", min(here, len(c.Job.Ranks)), here))
	case c.Job != nil && c.Jobs.MayLackRanks():
		return unknown("/proc does not show every process that could be a rank")
	case c.Job != nil:
		return unknown("Nothing says how many ranks this node should have")
	case len(c.ranks) > 0:
		return unknown("These lines do not say which ranks are there")
	}
	return unknown("NCCL's lines are not in the log")
}

// maxLocalRanks is more than any node holds. A greater local size is a slip, and says nothing of who is absent.
const maxLocalRanks = 4096

// missingHere counts this node's ranks against the launcher's local size.
func (c *Case) missingHere() *verdict.Finding {
	if c.Job == nil || c.Jobs.MayLackRanks() {
		return nil
	}
	first := c.Job.Ranks[0]
	expected := first.LocalWorld
	present := c.localRanks(c.Job)
	if expected == 0 || expected > maxLocalRanks || len(present) >= expected || slices.Contains(present, facts.Unknown) {
		return nil
	}
	var absent []int
	for local := range expected {
		if !slices.Contains(present, local) {
			absent = append(absent, local)
		}
	}
	finding := &verdict.Finding{
		Cause: missingRanks, Hosts: c.here(), Ranks: c.globalRanks(absent),
		Evidence: []verdict.Evidence{reading("/proc", "%s of the %d that the launcher starts on this node %s running",
			count(len(present), "rank"), expected, verb(len(present), "is", "are"))},
	}
	finding.Evidence = append(finding.Evidence, evidenceFor(c.Job.Ranks, 4, describeProcess)...)
	who := "local " + verdict.NameRanks(absent)
	if finding.Ranks != nil {
		who = verdict.NameRanks(finding.Ranks)
	}
	finding.Summary = fmt.Sprintf("%s %s not running. This node should have %s and has %d.",
		prose.Capitalised(who), verb(len(absent), "is", "are"), count(expected, "rank"), len(present))
	waiting := filter(c.ranks, func(r rank) bool { return r.live != nil && r.waiting() })
	settled := c.earlierJob != nil && len(c.earlierJob.Ranks) >= len(c.Job.Ranks)
	switch {
	case c.running():
		// Ranks also leave one by one at the end of a good run.
		finding.Cause, finding.Confidence = rankCrashed, verdict.Possible
	case len(waiting) > 0:
		finding.Confidence = sureIf(settled && c.Jobs.Hiding == "") // a hidden rank that has yet to listen leaves no trace
		finding.Evidence = append(finding.Evidence, c.phaseEvidence(waiting[0]))
	case settled && c.still():
		finding.Confidence = verdict.Likely
	default:
		finding.Confidence = verdict.Possible
	}
	return finding
}

// localRanks includes the ranks of the same job that run in network namespaces of their own, one to a container.
func (c *Case) localRanks(job *facts.Job) []int {
	first := job.Ranks[0]
	var locals []int
	for _, other := range c.Jobs.List {
		for _, p := range other.Ranks {
			sibling := p.World == first.World && p.Rank-p.LocalRank == first.Rank-first.LocalRank &&
				first.Env["MASTER_ADDR"] != "" && p.Env["MASTER_ADDR"] == first.Env["MASTER_ADDR"] && p.Env["MASTER_PORT"] == first.Env["MASTER_PORT"]
			if other.PID == job.PID || sibling {
				locals = append(locals, p.LocalRank)
			}
		}
	}
	return sortedSet(locals)
}

// globalRanks assumes that a node holds a block of ranks. Slurm and MPI can also deal them out in turn, so under
// those it needs two ranks that bear the assumption out, or a job on one node.
func (c *Case) globalRanks(locals []int) []int {
	first := c.Job.Ranks[0]
	base := first.Rank - first.LocalRank
	block := !slices.ContainsFunc(c.Job.Ranks, func(p facts.Process) bool { return p.Rank == facts.Unknown || p.Rank-p.LocalRank != base })
	proven := first.Env["LOCAL_WORLD_SIZE"] != "" || len(c.Job.Ranks) > 1 || first.World == first.LocalWorld
	if !block || !proven || base < 0 {
		return nil
	}
	global := make([]int, len(locals))
	for i, local := range locals {
		global[i] = base + local
	}
	return global
}

// gathering is a communicator whose members wait in bootstrap.
type gathering struct {
	id      string
	size    int
	members map[int]rank
}

// largestGathering returns nil if any member has passed bootstrap, which proves that all of them joined.
func (c *Case) largestGathering() *gathering {
	byID, passed := map[string]*gathering{}, map[string]bool{}
	for _, r := range c.ranks {
		if r.logged == nil {
			continue
		}
		for _, member := range r.logged.Open {
			if byID[member.ID] == nil {
				byID[member.ID] = &gathering{member.ID, member.Size, map[int]rank{}}
			}
			byID[member.ID].members[member.Rank] = r
			// Members that disagree on the size have another problem.
			passed[member.ID] = passed[member.ID] || !r.inBootstrap() || member.Size != byID[member.ID].size
		}
	}
	var largest *gathering
	for _, id := range slices.Sorted(maps.Keys(byID)) {
		if g := byID[id]; id != "" && !passed[id] && len(g.members) < g.size && (largest == nil || g.size > largest.size) {
			largest = g
		}
	}
	return largest
}

// missingFromLogs names the ranks that never began a communicator in which others wait. A rank that is not in the
// input may only have been left out of it, so the input must show itself to be whole.
func (c *Case) missingFromLogs() *verdict.Finding {
	g := c.largestGathering()
	// Ranks that report an error are not merely waiting.
	complains := func(m facts.Match) bool {
		return m.Process != facts.Unknown && c.isError(m) || c.provesCause(m) && c.signatures[m.Signature].Cause != missingRanks
	}
	if g == nil || c.Logs.Deduplicated || c.anyMatch(complains) {
		return nil
	}
	members := slices.SortedFunc(maps.Values(g.members), func(a, b rank) int { return a.number - b.number })
	if slices.ContainsFunc(members, func(r rank) bool { return r.logged.Bootstrap == nil }) {
		return nil
	}
	var absent []int
	var beside []rank
	for number := range g.size {
		if _, present := g.members[number]; present {
			continue
		}
		absent = append(absent, number)
		for _, neighbour := range []int{(number + g.size - 1) % g.size, (number + 1) % g.size} {
			if r, present := g.members[neighbour]; present {
				if r.phase == facts.PhaseLinked {
					return nil // it is linked to the rank that the input lacks
				}
				beside = append(beside, r)
			}
		}
	}
	finding := &verdict.Finding{Cause: missingRanks}
	hosts := hostsOf(members)
	switch partial := partialHosts(g, absent); {
	case len(partial) > 0 && len(absent) < len(members):
		// A network fault would have taken the whole host.
		finding.Confidence, finding.Hosts = sureIf(len(hosts) > 1), partial
	case len(hosts) > 1 && len(absent) <= len(members):
		finding.Confidence = verdict.Likely
	default:
		return nil // this is what any one node's log looks like, whatever the cause
	}
	who := verdict.NameRanks(absent)
	if g.size == c.world() {
		finding.Ranks = absent
		if seen := c.hostsOfRanks(absent); len(seen) > 0 {
			finding.Hosts = seen
		}
	} else {
		who += " of a smaller communicator"
	}
	finding.Summary = fmt.Sprintf("%s never began to start NCCL. The other %d of %d wait in bootstrap.", prose.Capitalised(who), len(members), g.size)
	finding.Evidence = evidenceFor(slices.CompactFunc(beside, func(a, b rank) bool { return a.logged == b.logged }), 4, c.phaseEvidence)
	finding.Evidence = append(finding.Evidence, reading(c.describeFiles(), "no Init START from %s for commId %s", who, g.id))
	return finding
}

// partialHosts finds hosts that have some, but not all, of the block of ranks that a host evidently holds.
func partialHosts(g *gathering, absent []int) []string {
	perHost, block := map[facts.Host]int{}, 0
	for _, r := range g.members {
		perHost[r.host]++
		block = max(block, perHost[r.host])
	}
	for g.size%block != 0 {
		block++
	}
	blockHost := map[int]facts.Host{}
	for number, r := range g.members {
		if host, seen := blockHost[number/block]; seen && host != r.host {
			return nil // ranks are not placed in blocks
		}
		blockHost[number/block] = r.host
	}
	var hosts []string
	for _, number := range absent {
		host, seen := blockHost[number/block]
		if !seen {
			return nil
		}
		hosts = append(hosts, string(host))
	}
	return sortedSet(hosts)
}
