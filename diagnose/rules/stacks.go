package rules

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"unstick/diagnose/prose"
	"unstick/diagnose/verdict"
	"unstick/probes/facts"
)

// spied is a process, by the last look at it.
type spied struct {
	facts.DumpedProcess
	rank         int
	looks        int
	moved        bool
	hostFromRank facts.Host
}

// herd is the processes that share a stack.
type herd struct {
	frames  []facts.Frame
	stance  stance
	members []spied
}

func stacks(c *Case) Outcome {
	if c.Logs == nil || !c.Logs.Stacks.Any() {
		return skipped("there is no py-spy dump")
	}
	herds := c.herds()
	all := membersOf(herds)
	with := func(s stance) []herd { return filter(herds, func(h herd) bool { return h.stance == s }) }
	locked, waiting, others := with(atBuildLock), with(inCollective), with(inOwnCode)
	switch {
	case len(herds) == 0:
		return skipped("the stacks are of launchers and workers, not of ranks")
	case len(with(inBuild)) > 0:
		return pass("A rank is building an extension").showing(c.herdEvidence(with(inBuild))...)
	case len(locked) > 0:
		finding := verdict.Finding{Cause: "job.stale-lock", Summary: fmt.Sprintf("%s %s for an extension's build lock, and no stack shows a build.",
			prose.Capitalised(nameSpied(membersOf(locked))), verb(len(membersOf(locked)), "waits", "wait"))}
		return c.stackFinding(finding, locked, filter(herds, func(h herd) bool { return h.stance != atBuildLock }), true)
	case len(with(inStartUp)) > 0:
		return skipped("the stacks are of start-up")
	case c.Logs.Recorders.Any() && !c.hangLogged() && c.newRecording().staggered:
		return pass("The flight recorders show progress")
	case !slices.ContainsFunc(all, func(p spied) bool { return !p.moved }):
		return pass("Every stack moved between two looks")
	}
	// NCCL's victims stand wherever they next need a result, such as in loss.item(), so only their number marks them.
	sure := len(others) == 1
	if crowd := herds[0]; crowd.stance == inOwnCode && len(crowd.members) >= 3 && len(waiting) == 0 {
		waiting, others = herds[:1], herds[1:]
		sure = len(others) == 1 && 3*len(others[0].members) <= len(crowd.members)
	}
	odd, many := membersOf(others), membersOf(waiting)
	if len(odd) == 0 || len(odd) > len(many) {
		outcome := Outcome{Status: verdict.Suspect, Evidence: c.herdEvidence(herds), Symptom: c.stackSymptom()}
		outcome.Detail = fmt.Sprintf("%d different stacks, and none stands out", len(herds))
		if len(herds) == 1 {
			outcome.Detail = fmt.Sprintf("%s %s in %s", prose.Capitalised(nameSpied(all)), verb(len(all), "is", "are all"), whereIn(herds[0].frames))
		}
		return outcome
	}
	finding := verdict.Finding{Cause: rankAbsent, Summary: fmt.Sprintf("%s %s in %s, while %s %s in %s.",
		prose.Capitalised(nameSpied(others[0].members)), verb(len(others[0].members), "is", "are"), whereIn(others[0].frames),
		nameSpied(waiting[0].members), verb(len(waiting[0].members), "waits", "wait"), whereIn(waiting[0].frames))}
	return c.stackFinding(finding, others, waiting, sure)
}

// stackSymptom takes stacks that are given with nothing else as a question about a hang.
func (c *Case) stackSymptom() string {
	if len(c.ranks) == 0 && !c.Logs.Recorders.Any() {
		return runHang
	}
	return ""
}

// stackFinding allows for a healthy job, in which one look also finds ranks that wait for another.
func (c *Case) stackFinding(finding verdict.Finding, odd, waiting []herd, sure bool) Outcome {
	culprits := membersOf(odd)
	stuck := c.hangKnown() || !slices.ContainsFunc(culprits, func(p spied) bool { return p.looks == 1 || p.moved })
	outcome := Outcome{Symptom: c.stackSymptom(), States: map[int]verdict.RankState{}}
	outcome.Detail = strings.TrimSuffix(finding.Summary, ".")
	finding.Confidence, finding.Evidence = verdict.Possible, c.herdEvidence(slices.Concat(odd, waiting))
	finding.Values = map[string]string{"seen": whereIn(odd[0].frames)}
	if !stuck {
		finding.Summary += " One look cannot tell a hang from a slow step."
	} else if sure {
		finding.Confidence = verdict.Likely
	}
	for _, p := range culprits {
		if host := cmp.Or(p.Host, p.hostFromRank); sure && len(waiting) > 0 && host != "" {
			finding.Hosts = append(finding.Hosts, string(host))
		}
		if sure && len(waiting) > 0 && p.rank != facts.Unknown {
			finding.Ranks = append(finding.Ranks, p.rank)
		}
	}
	for _, p := range membersOf(waiting) {
		if p.rank != facts.Unknown && stuck {
			outcome.States[p.rank] = verdict.Waiting
		}
	}
	finding.Hosts, finding.Ranks = sortedSet(finding.Hosts), sortedSet(finding.Ranks)
	outcome.Findings = []verdict.Finding{finding}
	return outcome
}

// herds come largest first.
func (c *Case) herds() []herd {
	distinct := c.Logs.Stacks.Distinct
	herds := make([]herd, len(distinct))
	for i, frames := range distinct {
		herds[i] = herd{frames: frames, stance: stanceOf(frames)}
	}
	for _, p := range c.spiedOn(filter(c.Logs.Stacks.Processes, func(p facts.DumpedProcess) bool { return herds[p.Stack].stance != noRank })) {
		herds[p.Stack].members = append(herds[p.Stack].members, p)
	}
	herds = filter(herds, func(h herd) bool { return len(h.members) > 0 })
	slices.SortStableFunc(herds, func(a, b herd) int { return len(b.members) - len(a.members) })
	return herds
}

var rankInName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)rank[-_.]?(\d{1,6})\b`) })

// spiedOn joins the looks at one process, and finds its rank: by its PID in the logs, or else by its file's name.
// srun's label counts only for a process that printed its own stack, since py-spy runs as another task.
func (c *Case) spiedOn(dumped []facts.DumpedProcess) []spied {
	type identity struct {
		host             facts.Host
		pid, label, file int
	}
	known := map[identity]*rank{} // nil where two ranks have the PID
	for i, r := range c.ranks {
		pid := 0
		if r.live != nil {
			pid = r.live.PID
		} else {
			pid = r.logged.PID
		}
		for _, id := range []identity{{host: r.host.Short(), pid: pid}, {pid: pid}} {
			_, taken := known[id]
			if known[id] = nil; !taken {
				known[id] = &c.ranks[i]
			}
		}
	}
	var list []spied
	index, inFile := map[identity]int{}, map[int]int{}
	for _, p := range dumped {
		id := identity{p.Host, p.PID, p.Label, p.Line.File}
		if i, again := index[id]; again && (p.PID > 0 || p.Label != facts.Unknown) {
			list[i].looks, list[i].moved = list[i].looks+1, list[i].moved || list[i].Stack != p.Stack
			list[i].DumpedProcess = p
			continue
		}
		index[id], list = len(list), append(list, spied{DumpedProcess: p, rank: facts.Unknown, looks: 1})
		inFile[p.Line.File]++
	}
	for i := range list {
		p := &list[i]
		if r := known[identity{host: p.Host.Short(), pid: p.PID}]; r != nil && p.PID > 0 {
			p.rank, p.hostFromRank = r.number, r.host
		} else if p.PID == 0 && p.Label != facts.Unknown {
			p.rank = p.Label
		} else if name := rankInName().FindStringSubmatch(path.Base(string(c.Logs.Files[p.Line.File].Name))); name != nil && inFile[p.Line.File] == 1 {
			p.rank, _ = strconv.Atoi(name[1])
		}
	}
	return list
}

func membersOf(herds []herd) (members []spied) {
	for _, h := range herds {
		members = append(members, h.members...)
	}
	return members
}

func nameSpied(list []spied) string {
	var ranks []int
	for _, p := range list {
		ranks = append(ranks, p.rank)
	}
	switch first := list[0]; {
	case !slices.Contains(ranks, facts.Unknown):
		return verdict.NameRanks(sortedSet(ranks))
	case len(list) > 1 || first.PID == 0:
		return count(len(list), "process")
	case first.Host != "":
		return fmt.Sprintf("process %d on %s", first.PID, first.Host)
	default:
		return fmt.Sprintf("process %d", first.PID)
	}
}

func (c *Case) herdEvidence(herds []herd) []verdict.Evidence {
	const maxHerds = 4
	var evidence []verdict.Evidence
	for _, h := range herds[:min(len(herds), maxHerds)] {
		source := string(c.Logs.Files[h.members[0].Line.File].Name)
		evidence = append(evidence, reading(source, "%s: %s", prose.Capitalised(nameSpied(h.members)), stackWords(h.frames)))
	}
	return evidence
}
