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

// sampledProcess is a process, by the last look at it.
type sampledProcess struct {
	facts.DumpedProcess
	rank         int
	looks        int
	moved        bool
	hostFromRank facts.Host
}

// stackGroup is the processes that share a stack.
type stackGroup struct {
	frames  []facts.Frame
	kind    stackKind
	members []sampledProcess
}

func stacks(c *Case) Outcome {
	if c.Logs == nil || !c.Logs.Stacks.Any() {
		return skipped("there is no py-spy dump")
	}
	groups := c.stackGroups()
	all := membersOf(groups)
	with := func(s stackKind) []stackGroup { return filter(groups, func(g stackGroup) bool { return g.kind == s }) }
	locked, waiting, others := with(atBuildLock), with(inCollective), with(inOwnCode)
	switch {
	case len(groups) == 0:
		return skipped("the stacks are of launchers and workers, not of ranks")
	case len(with(inBuild)) > 0:
		return pass("A rank is building an extension").showing(c.stackEvidence(with(inBuild))...)
	case len(locked) > 0:
		finding := verdict.Finding{Cause: staleLock, Summary: fmt.Sprintf("%s %s for an extension's build lock, and no stack shows a build.",
			prose.Capitalised(nameSampled(membersOf(locked))), verb(len(membersOf(locked)), "waits", "wait"))}
		return c.stackFinding(finding, locked, filter(groups, func(g stackGroup) bool { return g.kind != atBuildLock }), true)
	case len(with(inStartUp)) > 0:
		return skipped("the stacks are of start-up")
	case c.Logs.Recorders.Any() && !c.failureLogged() && c.newRecording().staggered:
		return pass("The flight recorders show progress")
	case !slices.ContainsFunc(all, func(p sampledProcess) bool { return !p.moved }):
		return pass("Every stack moved between two looks")
	}
	// NCCL's victims stand wherever they next need a result, such as in loss.item(), so only their number marks them.
	sure := len(others) == 1
	if crowd := groups[0]; crowd.kind == inOwnCode && len(crowd.members) >= 3 && len(waiting) == 0 {
		waiting, others = groups[:1], groups[1:]
		sure = len(others) == 1 && 3*len(others[0].members) <= len(crowd.members)
	}
	odd, many := membersOf(others), membersOf(waiting)
	if len(odd) == 0 || len(odd) > len(many) {
		outcome := Outcome{Status: verdict.Suspect, Evidence: c.stackEvidence(groups), Symptom: c.stackSymptom()}
		outcome.Detail = fmt.Sprintf("%d different stacks, and none stands out", len(groups))
		if len(groups) == 1 {
			outcome.Detail = fmt.Sprintf("%s %s in %s", prose.Capitalised(nameSampled(all)), verb(len(all), "is", "are all"), whereIn(groups[0].frames))
		}
		return outcome
	}
	finding := verdict.Finding{Cause: rankAbsent, Summary: fmt.Sprintf("%s %s in %s, while %s %s in %s.",
		prose.Capitalised(nameSampled(others[0].members)), verb(len(others[0].members), "is", "are"), whereIn(others[0].frames),
		nameSampled(waiting[0].members), verb(len(waiting[0].members), "waits", "wait"), whereIn(waiting[0].frames))}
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
func (c *Case) stackFinding(finding verdict.Finding, odd, waiting []stackGroup, sure bool) Outcome {
	culprits := membersOf(odd)
	stuck := c.failureKnown() || !slices.ContainsFunc(culprits, func(p sampledProcess) bool { return p.looks == 1 || p.moved })
	outcome := Outcome{Symptom: c.stackSymptom(), States: map[int]verdict.RankState{}}
	outcome.Detail = strings.TrimSuffix(finding.Summary, ".")
	finding.Confidence, finding.Evidence = verdict.Possible, c.stackEvidence(slices.Concat(odd, waiting))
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

// stackGroups come largest first.
func (c *Case) stackGroups() []stackGroup {
	distinct := c.Logs.Stacks.Distinct
	groups := make([]stackGroup, len(distinct))
	for i, frames := range distinct {
		groups[i] = stackGroup{frames: frames, kind: kindOfStack(frames)}
	}
	for _, p := range c.sampledProcesses(filter(c.Logs.Stacks.Processes, func(p facts.DumpedProcess) bool { return groups[p.Stack].kind != noRank })) {
		groups[p.Stack].members = append(groups[p.Stack].members, p)
	}
	groups = filter(groups, func(g stackGroup) bool { return len(g.members) > 0 })
	slices.SortStableFunc(groups, func(a, b stackGroup) int { return len(b.members) - len(a.members) })
	return groups
}

var rankInName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)rank[-_.]?(\d{1,6})\b`) })

// sampledProcesses joins the looks at one process, and finds its rank: by its PID in the logs, or else by its file's name.
// srun's label counts only for a process that printed its own stack, since py-spy runs as another task.
func (c *Case) sampledProcesses(dumped []facts.DumpedProcess) []sampledProcess {
	type identity struct {
		host             facts.Host
		pid, label, file int
	}
	known := map[identity]*rank{} // nil where two ranks have the PID
	for i, r := range c.ranks {
		for _, id := range []identity{{host: r.host.Short(), pid: r.pid()}, {pid: r.pid()}} {
			if _, taken := known[id]; taken {
				known[id] = nil
			} else {
				known[id] = &c.ranks[i]
			}
		}
	}
	var list []sampledProcess
	index, inFile := map[identity]int{}, map[int]int{}
	for _, p := range dumped {
		id := identity{p.Host, p.PID, p.Label, p.Line.File}
		if i, again := index[id]; again && (p.PID > 0 || p.Label != facts.Unknown) {
			list[i].looks, list[i].moved = list[i].looks+1, list[i].moved || list[i].Stack != p.Stack
			list[i].DumpedProcess = p
			continue
		}
		index[id], list = len(list), append(list, sampledProcess{DumpedProcess: p, rank: facts.Unknown, looks: 1})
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

func membersOf(groups []stackGroup) (members []sampledProcess) {
	for _, g := range groups {
		members = append(members, g.members...)
	}
	return members
}

func nameSampled(list []sampledProcess) string {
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

func (c *Case) stackEvidence(groups []stackGroup) []verdict.Evidence {
	const maxGroups = 4
	var evidence []verdict.Evidence
	for _, g := range groups[:min(len(groups), maxGroups)] {
		source := string(c.Logs.Files[g.members[0].Line.File].Name)
		evidence = append(evidence, reading(source, "%s: %s", prose.Capitalised(nameSampled(g.members)), stackWords(g.frames)))
	}
	return evidence
}
