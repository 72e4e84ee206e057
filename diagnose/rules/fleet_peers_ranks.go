package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"

	"unstick/diagnose/prose"
	"unstick/diagnose/verdict"
	"unstick/probes/facts"
)

// census is who runs where.
type census struct {
	world   int
	holders map[int][]*member // by rank
	perNode int
	idle    []*member // they answered, and run nothing
	agents  []*member // torchrun is there, and has started no rank
	unclear []*member // what they run cannot be counted
}

func (p *peers) takeCensus() census {
	n := census{holders: map[int][]*member{}}
	for _, m := range p.all {
		switch {
		case m.Jobs == nil || m.Jobs.MayLackRanks() || m.Job == nil && len(m.Jobs.List) > 0:
			n.unclear = append(n.unclear, m)
			continue
		case m.Job == nil:
			n.idle = append(n.idle, m)
			continue
		case m.isAgent():
			n.agents = append(n.agents, m)
			continue
		}
		numbers := m.rankNumbers()
		if numbers == nil {
			n.unclear = append(n.unclear, m)
		}
		for _, number := range numbers {
			n.holders[number] = append(n.holders[number], m)
		}
		n.world, n.perNode = max(n.world, m.liveWorld()), max(n.perNode, len(numbers), m.Job.Ranks[0].LocalWorld)
	}
	return n
}

func (m *member) isAgent() bool { return m.Rendezvous != nil && m.Rendezvous.Agent != nil }

// rankNumbers is nil if some process has no number, or without a launcher may hold a rank for each of its GPUs.
func (m *member) rankNumbers() []int {
	if m.anyLive(func(r rank) bool { return r.number == facts.Unknown || r.live.World == 0 && len(r.live.GPUs) > 1 }) {
		return nil
	}
	// Ranks in containers of their own are other jobs to the probe.
	return sortedSet(append(numbersOf(m.live), m.globalRanks(m.localRanks(m.Job))...))
}

// liveWorld is the world size by this node's own ranks, whatever else its logs hold.
func (m *member) liveWorld() int {
	first := m.live[0]
	if first.live.World == 0 && first.logged != nil {
		return first.logged.World
	}
	return first.live.World
}

// separateJobs tells several jobs from one in which rank 0 is claimed twice, and names the nodes that have a rank 0.
func (p *peers) separateJobs() []string {
	heads := filter(p.members, func(m *member) bool { return !m.isAgent() && slices.Contains(m.rankNumbers(), 0) })
	if len(heads) < 2 {
		return nil
	}
	differ := func(value func(*member) string) bool { return len(sidesBy(heads, value)) > 1 }
	worlds, selfContained := 0, false
	for _, m := range heads {
		worlds, selfContained = worlds+m.liveWorld(), selfContained || m.liveWorld() > 1 && len(m.rankNumbers()) == m.liveWorld()
	}
	live, _ := p.liveRanks()
	// Every rank of each is there, and each has a master of its own.
	whole := worlds == live && differ(func(m *member) string {
		if m.Rendezvous == nil {
			return ""
		}
		return p.masterOf(m)
	})
	if selfContained || whole || differ(func(m *member) string { return string(m.Job.User) }) || differ(func(m *member) string { return m.Job.SlurmJob }) {
		return namesOf(heads)
	}
	return nil
}

func allRanks(f *Fleet) Outcome {
	p := f.asPeers()
	if len(p.members) == 0 {
		return skipped("no node runs the job")
	}
	if p.Separate != nil {
		return unknown(fmt.Sprintf("The nodes run %s, so their ranks cannot be counted as one", count(len(p.Separate), "separate job")))
	}
	n := p.takeCensus()
	if p.gathering() {
		// Each of these also leaves ranks missing.
		if finding := cmp.Or(p.mixedMasters(n), twinRanks(n), p.mixedWorlds(n), p.missingAgents(n)); finding != nil {
			return Outcome{Findings: thoseFound(finding), Symptom: initHang}
		}
	}
	var absent []int
	for number := range n.world {
		if n.holders[number] == nil {
			absent = append(absent, number)
		}
	}
	tally := fmt.Sprintf("%d of %s", n.world-len(absent), count(n.world, "rank"))
	switch {
	case n.world == 0 && len(n.agents) > 0:
		return unknown("torchrun is on " + count(len(n.agents), "node") + ", and has started no rank")
	case n.world == 0:
		return unknown("Nothing says how many ranks the job should have")
	case n.world == 1:
		return pass("A job of one rank waits for no other", missingRanks)
	case len(absent) == 0:
		if finding := p.lateRanks(); finding != nil {
			return found(*finding)
		}
		return pass(fmt.Sprintf("All %s run, on %s", count(n.world, "rank"), count(len(p.members), "node")), missingRanks)
	case len(n.unclear) > 0:
		return unknown(fmt.Sprintf("%s are in sight; those of %s cannot be counted", tally, foldMembers(n.unclear)))
	case !p.Complete:
		return unknown(tally + " run on the nodes in sight; the rest may be on the others")
	}
	return p.judgeAbsent(n, absent, tally)
}

// judgeAbsent has seen every node, so these ranks run nowhere.
func (p *peers) judgeAbsent(n census, absent []int, tally string) Outcome {
	short := filter(p.members, func(m *member) bool {
		return !m.isAgent() && len(m.rankNumbers()) < cmp.Or(m.Job.Ranks[0].LocalWorld, n.perNode)
	})
	places := 0
	for _, m := range short {
		places += cmp.Or(m.Job.Ranks[0].LocalWorld, n.perNode) - len(m.rankNumbers())
	}
	// An idle node may have been named by mistake, or be the job's spare.
	empty := n.agents
	if places+len(empty)*n.perNode < len(absent) {
		empty = slices.Concat(empty, n.idle)
	}
	lacking := slices.Concat(short, empty)
	finding := verdict.Finding{
		Cause: missingRanks, Ranks: absent, Hosts: namesOf(lacking),
		Summary:  fmt.Sprintf("%s %s running on any node.", prose.Capitalised(verdict.NameRanks(absent)), verb(len(absent), "is not", "are not")),
		Evidence: []verdict.Evidence{reading("/proc on "+count(len(p.all), "node"), "%s are running", tally)},
	}
	switch {
	case len(lacking) == 0:
		finding.Summary += " Every node has its share, so the world size counts on more nodes than the job has."
	case len(empty) == 0 && len(short) == 1:
		finding.Summary += fmt.Sprintf(" %s should have %s, and has %d.", short[0].name, count(len(short[0].live)+places, "rank"), len(short[0].live))
	case len(short) == 0:
		finding.Summary += fmt.Sprintf(" %s %s no rank at all.", foldMembers(lacking), verb(len(lacking), "runs", "run"))
	default:
		finding.Summary += fmt.Sprintf(" %s %s too few.", foldMembers(lacking), verb(len(lacking), "has", "have"))
	}
	for _, m := range lacking[:min(len(lacking), 3)] {
		finding.Evidence = append(finding.Evidence, m.says(reading("/proc", "%s of the job", count(len(m.live), "process")))...)
	}
	outcome := Outcome{}
	switch waiting := slices.IndexFunc(p.members, (*member).waitsForOthers); {
	case p.met():
		// Ranks also leave one by one at the end of a good run.
		finding.Cause, finding.Confidence = rankCrashed, likelyIf(p.Symptom == runHang)
	case waiting < 0, p.gaveUpCalling(finding.Hosts):
		finding.Confidence = verdict.Possible // they are still being started, or gave up on the network
	case len(empty) > 0 && p.justLaunched():
		finding.Confidence = verdict.Possible
		finding.Summary += " The job has only just started, so look again in a minute."
	default:
		m := p.members[waiting]
		settled := m.earlierJob != nil && !slices.ContainsFunc(lacking, (*member).isChanging)
		finding.Confidence, outcome.Symptom = sureIf(settled && places+len(empty)*n.perNode <= len(absent)), initHang
		finding.Evidence = append(finding.Evidence, m.says(m.waitEvidence())...)
	}
	outcome.Findings = thoseFound(&finding)
	return outcome
}

// justLaunched is true in a job's first minute, when a node may still be fetching its container or waiting for a person.
func (p *peers) justLaunched() bool {
	return !p.anyMember(func(m *member) bool { return m.Now.Sub(m.Job.Ranks[0].Started) >= time.Minute })
}

// gaveUpCalling reports whether one of the hosts, which are sorted, has logged a failed connect.
func (p *peers) gaveUpCalling(hosts []string) bool {
	return slices.ContainsFunc(p.loggedCalls(), func(c call) bool {
		_, is := slices.BinarySearch(hosts, c.from.name)
		return is
	})
}

// isChanging reports whether ranks have appeared between the samples.
func (m *member) isChanging() bool {
	return m.Job != nil && (m.earlierJob == nil || len(m.earlierJob.Ranks) < len(m.Job.Ranks))
}

func (m *member) waitEvidence() verdict.Evidence {
	if i := slices.IndexFunc(m.live, rank.waiting); i >= 0 {
		return m.phaseEvidence(m.live[i])
	}
	return m.describeWait()
}

// lateRanks finds ranks that run and stand still before NCCL, while others wait in it.
func (p *peers) lateRanks() *verdict.Finding {
	if p.met() || !p.anyMember(func(m *member) bool { return m.anyLive(rank.inBootstrap) }) {
		return nil
	}
	var late []rank
	var evidence []verdict.Evidence
	for _, m := range p.members {
		if own := filter(m.live, func(r rank) bool { return r.known && r.phase < facts.PhaseBootstrap }); len(own) > 0 && m.still() {
			if late = append(late, own...); len(evidence) < 3 {
				evidence = append(evidence, m.says(m.phaseEvidence(own[0]))...)
			}
		}
	}
	if len(late) == 0 {
		return nil
	}
	return &verdict.Finding{
		Cause: missingRanks, Confidence: verdict.Possible, Hosts: hostsOf(late), Ranks: numbersOf(late), Evidence: evidence,
		Summary: fmt.Sprintf("Every rank runs, but %s %s not reached NCCL, where the others wait.", whereabouts(late), verb(len(late), "has", "have")),
	}
}

// missingAgents counts nodes instead of ranks, for torchrun starts none until all its nodes have met.
func (p *peers) missingAgents(n census) *verdict.Finding {
	if !p.Complete || len(n.agents) < len(p.members) || len(n.unclear) > 0 {
		return nil
	}
	first := n.agents[0]
	wanted := first.Rendezvous.Agent.Nodes
	if len(n.agents) >= wanted {
		return nil
	}
	finding := &verdict.Finding{
		Cause: missingRanks, Confidence: verdict.Possible, Hosts: namesOf(n.idle), Evidence: first.says(first.describeWait()),
		Summary: fmt.Sprintf("torchrun waits for %s, and runs on %d of those in sight.", count(wanted, "node"), len(n.agents)),
	}
	if len(n.idle) > 0 {
		finding.Confidence = sureIf(len(n.agents)+len(n.idle) == wanted)
		finding.Summary = fmt.Sprintf("torchrun waits for %s, and is not running on %s.", count(wanted, "node"), foldMembers(n.idle))
	}
	return finding
}

func twinRanks(n census) *verdict.Finding {
	var numbers []int
	var twins []*member
	for number, holders := range n.holders {
		if len(holders) > 1 {
			numbers, twins = append(numbers, number), append(twins, holders...)
		}
	}
	slices.Sort(numbers)
	if len(numbers) == 0 {
		return twinAgents(n)
	}
	holders := n.holders[numbers[0]]
	finding := &verdict.Finding{
		Cause: "launch.duplicate-rank", Hosts: namesOf(twins), Ranks: numbers, Values: map[string]string{"value": strconv.Itoa(numbers[0])},
		Summary: fmt.Sprintf("Rank %d of %d runs on each of %s.", numbers[0], n.world, foldMembers(holders)),
		// With ranks to spare, the nodes may as well be running two jobs.
		Confidence: sureIf(len(numbers) < n.world),
	}
	if len(numbers) > 1 {
		finding.Summary += fmt.Sprintf(" In all, %s are claimed more than once.", verdict.NameRanks(numbers))
	}
	for _, m := range holders[:min(len(holders), 4)] {
		i := max(0, slices.IndexFunc(m.live, func(r rank) bool { return r.number == numbers[0] }))
		finding.Evidence = append(finding.Evidence, m.says(describeProcess(*m.live[i].live))...)
	}
	return finding
}

func twinAgents(n census) *verdict.Finding {
	sides := sidesBy(n.agents, func(m *member) string {
		if m.Rendezvous.Agent.NodeRank == facts.Unknown {
			return ""
		}
		return strconv.Itoa(m.Rendezvous.Agent.NodeRank)
	})
	if len(sides) == 0 || len(sides[0].members) < 2 {
		return nil
	}
	twins := sides[0].members
	return &verdict.Finding{
		Cause: "launch.duplicate-rank", Confidence: verdict.Confirmed, Hosts: namesOf(twins),
		Summary: fmt.Sprintf("torchrun has the node rank %s on each of %s.", sides[0].value, foldMembers(twins)),
		Evidence: evidenceFor(twins, 4, func(m *member) verdict.Evidence {
			return m.says(reading(fmt.Sprintf("/proc/%d", m.Job.PID), "node rank %s", sides[0].value))[0]
		}),
	}
}

func (p *peers) mixedWorlds(n census) *verdict.Finding {
	sides := sidesBy(p.members, func(m *member) string {
		if m.live[0].live.World == 0 || m.isAgent() {
			return ""
		}
		return strconv.Itoa(m.live[0].live.World)
	})
	finding := disagreement(configMismatch, "The world size", sides,
		func(s side) bool {
			return s.value == strconv.Itoa(len(n.holders)) && len(p.all) == len(p.Snapshot.Contacts)
		},
		func(m *member) []verdict.Evidence { return []verdict.Evidence{describeProcess(*m.live[0].live)} })
	if finding != nil {
		finding.Confidence, finding.Values["variable"] = verdict.Confirmed, "WORLD_SIZE"
		finding.Summary += fmt.Sprintf(" %s %s running.", count(len(n.holders), "rank"), verb(len(n.holders), "is", "are"))
	}
	return finding
}

// mixedMasters compares the nodes that the names lead to, since one master has many names, and may call itself localhost.
func (p *peers) mixedMasters(n census) *verdict.Finding {
	if !p.anyMember((*member).waitsForMaster) {
		return nil
	}
	named := filter(p.members, func(m *member) bool { return m.Rendezvous != nil && m.Rendezvous.Port != 0 })
	show := func(m *member) []verdict.Evidence {
		return []verdict.Evidence{reading("the job's settings", "its master is %s", m.master()), describeLookup(m.Rendezvous.Master)}
	}
	hosting := func(s side) bool { return slices.ContainsFunc(s.members, (*member).mustHost) }
	ports := sidesBy(named, func(m *member) string { return strconv.Itoa(int(m.Rendezvous.Port)) })
	finding := disagreement(configMismatch, "MASTER_PORT", ports, hosting, show)
	if finding == nil {
		first := namesOf(filter(named, (*member).mustHost))
		leads := func(s side) bool { return len(first) == 1 && first[0] == s.value }
		if finding = disagreement(configMismatch, "The master", sidesBy(named, p.masterOf), leads, show); finding == nil {
			return nil
		}
		finding.Values["variable"] = "MASTER_ADDR"
	}
	finding.Confidence = sureIf(len(n.unclear) == 0)
	return finding
}

// masterOf names the node that a node calls as its master. It is empty for a name that resolves wrongly, which is
// another cause, and for an address of no one node, such as a Service's.
func (p *peers) masterOf(m *member) string {
	master := m.Rendezvous.Master
	if onlyLoopback(master) && isLoopbackName(string(master.Name)) {
		return m.name
	}
	for _, address := range master.Addresses {
		if owners := p.owners[address]; len(owners) == 1 {
			return owners[0].name
		}
	}
	return ""
}
