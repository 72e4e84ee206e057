package rules

import (
	"cmp"
	"strconv"
	"strings"

	"unstick/diagnose/prose"
	"unstick/diagnose/verdict"
	"unstick/probes/facts"
)

// suspect is a process, as far as it is known.
type suspect struct {
	rank int
	host facts.Host
}

// roster finds a rank by whatever a line has of it.
type roster struct {
	hosts   map[int]facts.Host
	byLabel map[int][]rank
	byPID   map[int][]rank
	byFile  map[int][]rank
}

func (c *Case) roster() roster {
	if c.Logs == nil || !c.Logs.Deaths.Any() && !c.anyMatch(c.provesCause) && !c.anyMatch(isXid) {
		return roster{}
	}
	all := roster{map[int]facts.Host{}, map[int][]rank{}, map[int][]rank{}, map[int][]rank{}}
	for _, e := range c.Logs.Deaths.Exits {
		if e.Rank != facts.Unknown && e.Host != "" {
			all.hosts[e.Rank] = e.Host.Short()
		}
	}
	for _, r := range c.ranks {
		if r.number != facts.Unknown {
			all.hosts[r.number] = r.host
		}
		if p := r.logged; p != nil {
			all.byPID[p.PID], all.byFile[p.PhaseLine.File] = append(all.byPID[p.PID], r), append(all.byFile[p.PhaseLine.File], r)
			if p.Label != facts.Unknown {
				all.byLabel[p.Label] = append(all.byLabel[p.Label], r)
			}
		}
	}
	return all
}

// identify takes a global rank, or else narrows the ranks by process, label and host. What stays in doubt is left out.
func (all roster) identify(number, label, pid int, host facts.Host) suspect {
	if host = host.Short(); number != facts.Unknown {
		return suspect{number, cmp.Or(all.hosts[number], host)}
	}
	onHost := func(r rank) bool { return host == "" || r.host.Short() == host }
	candidates := filter(all.byPID[pid], func(r rank) bool {
		return onHost(r) && (label == facts.Unknown || r.logged.Label == facts.Unknown || r.logged.Label == label)
	})
	if len(candidates) == 0 && len(all.byLabel[label]) <= maxRanksOfNode {
		candidates = filter(all.byLabel[label], onHost)
	}
	return narrowed(candidates, host)
}

const maxRanksOfNode = 72

func narrowed(candidates []rank, host facts.Host) suspect {
	switch {
	case len(candidates) == 1:
		return suspect{candidates[0].number, candidates[0].host}
	case len(candidates) > 0 && len(candidates) <= maxRanksOfNode && len(hostsOf(candidates)) == 1:
		host = candidates[0].host
	}
	return suspect{facts.Unknown, host}
}

// blame names the suspects, unless they are the whole job. It returns them as the subject of a sentence.
func (q *inquest) blame(finding *verdict.Finding, suspects []suspect) string {
	for _, one := range suspects {
		if one.rank != facts.Unknown {
			finding.Ranks = append(finding.Ranks, one.rank)
		}
		if one.host != "" {
			finding.Hosts = append(finding.Hosts, string(one.host))
		}
	}
	finding.Ranks, finding.Hosts = sortedSet(finding.Ranks), sortedSet(finding.Hosts)
	if finding.Values == nil {
		finding.Values = map[string]string{}
	}
	on := ""
	if len(finding.Hosts) == 1 {
		on, finding.Values["dead_host"] = " on "+finding.Hosts[0], finding.Hosts[0]
	}
	switch n := len(finding.Ranks); {
	case n > 1 && n == q.world():
		finding.Ranks, finding.Hosts = nil, nil
		return "Every rank"
	case n > 0:
		return prose.Capitalised(verdict.NameRanks(finding.Ranks)) + on
	case len(suspects) > 1 && len(finding.Hosts) > 1:
		return "Ranks on " + verdict.FoldHosts(finding.Hosts)
	}
	return "A rank" + on
}

// labelledRank reads PyTorch's label. srun's numbers a task, which may be a whole node, and so does not count. Of two in
// a row, the first is torchrun's for a role that is called "rank", and counts within the node.
func labelledRank(line string) int {
	number := facts.Unknown
	_, rest, labelled := strings.Cut(line[:min(len(line), longestPrefixes)], "[rank")
	for labelled {
		digits, after, closed := strings.Cut(rest, "]:")
		n, err := strconv.Atoi(digits)
		if !closed || err != nil || n < 0 {
			break
		}
		number = n
		rest, labelled = strings.CutPrefix(strings.TrimLeft(after, " "), "[rank")
	}
	return number
}

// longestPrefixes is how many bytes launchers and loggers may put before a message.
const longestPrefixes = 200

func rankLabel(m facts.Match) int { return labelledRank(m.Line.Text) }
