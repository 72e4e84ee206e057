package diagnose

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"unstick/diagnose/prose"
	"unstick/diagnose/verdict"
)

var notableFirst = []verdict.NodeState{verdict.NodeCulprit, verdict.NodeUnreached, verdict.NodeOdd, verdict.NodePending, verdict.NodeUsual}

// groups folds the nodes that came out alike.
func (j *whole) groups(result verdict.Result) []verdict.NodeGroup {
	var groups []verdict.NodeGroup
	blamed, places := blamedHosts(result), map[string]int{}
	add := func(host string, group verdict.NodeGroup) {
		if title, is := blamed[host]; is {
			if group.State != verdict.NodeUnreached {
				group.Title = title
			}
			group.State = verdict.NodeCulprit
		}
		key := fmt.Sprintln(group.State, group.Title, group.Causes, group.Differences)
		i, known := places[key]
		if !known {
			i, places[key], groups = len(groups), len(groups), append(groups, group)
		}
		groups[i].Hosts = append(groups[i].Hosts, host)
	}
	shown := make([]bool, len(j.nodes))
	for _, absence := range j.failed {
		for _, host := range absence.Hosts {
			if i, answered := j.Find(host); answered {
				shown[i], host = true, j.nodes[i].host()
			}
			add(host, verdict.NodeGroup{State: verdict.NodeUnreached, Title: prose.Capitalised(absence.Reason)})
		}
	}
	for _, host := range j.open {
		if _, answered := j.Find(host); !answered {
			add(host, verdict.NodeGroup{State: verdict.NodePending, Title: "Waiting for its answer"})
		}
	}
	differences, rare := j.Differences(), j.rareFindings()
	for i, m := range j.nodes {
		if !shown[i] {
			_, isCulprit := blamed[m.host()]
			add(m.host(), j.groupOf(m, result, differences[m.Subject.Host], rare, len(blamed) > 0 && !isCulprit))
		}
	}
	for _, group := range groups {
		slices.Sort(group.Hosts)
	}
	slices.SortFunc(groups, func(a, b verdict.NodeGroup) int {
		return cmp.Or(slices.Index(notableFirst, a.State)-slices.Index(notableFirst, b.State), len(a.Hosts)-len(b.Hosts), strings.Compare(a.Hosts[0], b.Hosts[0]))
	})
	return groups
}

// blamedHosts gives each culprit the title of the first cause that names it.
func blamedHosts(result verdict.Result) map[string]string {
	blamed := map[string]string{}
	for _, cause := range slices.Backward(result.Causes) {
		if result.Verdict == verdict.Fault && cause.Confidence != verdict.Possible {
			for _, host := range cause.Hosts {
				blamed[host] = cause.Title
			}
		}
	}
	return blamed
}

// groupOf says how a node that answered came out. A bystander is one beside a culprit.
func (j *whole) groupOf(m *member, result verdict.Result, differences []verdict.Change, rare map[string]bool, bystander bool) verdict.NodeGroup {
	group := verdict.NodeGroup{State: verdict.NodeUsual, Title: m.own.Title, Differences: differences}
	if group.Title == nodeIsFit {
		group.Title = "Idle, and fit to run a job"
	}
	for _, cause := range m.ownFindings() {
		if bystander && m.Job != nil && j.isEffect(cause, result) {
			if cause.Title == group.Title {
				group.Title = "Held up by " + verdict.FoldHosts(result.Causes[0].Hosts)
			}
			continue
		}
		group.Causes = append(group.Causes, cause.ID)
		if rare[cause.ID] {
			group.State = verdict.NodeOdd
		}
	}
	if bystander && len(j.nodes) == 2 {
		group.Differences = nil // it differs only from the culprit, whose line says how
	}
	if m.own.Provisional && group.State == verdict.NodeUsual {
		group.State = verdict.NodePending
	} else if len(group.Differences) > 0 {
		group.State = verdict.NodeOdd
	}
	return group
}

// isEffect reports whether a node's own finding is only its view of a fault that is proven to lie on another node.
func (j *whole) isEffect(own verdict.Cause, result verdict.Result) bool {
	first := result.Causes[0]
	if first.Confidence != verdict.Confirmed || len(first.Hosts) == 0 {
		return false
	}
	ofNetwork := func(id string) bool { return strings.HasPrefix(id, "net.") }
	stands := hasCause(result.Causes[1:], own.ID) || hasCause(result.Notes, own.ID)
	return !stands && (ofNetwork(first.ID) && ofNetwork(own.ID) || slices.Contains(j.book.Cause(first.ID).Explains, own.ID))
}

// ownFindings lists what a node's own walk holds against it: no guess, and nothing that its log says of another node.
func (m *member) ownFindings() (found []verdict.Cause) {
	for _, cause := range slices.Concat(m.own.Causes, m.own.Notes) {
		mine := len(cause.Hosts) == 0 || slices.Contains(cause.Hosts, m.host()) || slices.Contains(cause.Hosts, string(m.Subject.Host.Short()))
		if mine && cause.Confidence != verdict.Possible && cause.Accepted == nil && !hasCause(found, cause.ID) {
			found = append(found, cause)
		}
	}
	return found
}

// rareFindings has the causes that at most half of the nodes blame on themselves.
func (j *whole) rareFindings() map[string]bool {
	counts, rare := map[string]int{}, map[string]bool{}
	for _, m := range j.nodes {
		for _, cause := range m.ownFindings() {
			counts[cause.ID] += min(len(cause.Hosts), 1)
			rare[cause.ID] = counts[cause.ID] > 0 && 2*counts[cause.ID] <= len(j.nodes)
		}
	}
	return rare
}
