package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"unstick/diagnose/verdict"
)

// printedGroups keeps a report short when many nodes each differ in their own way. The screen and the JSON have them all.
const printedGroups = 12

// NodeStates lists the states of a node, the most notable first.
var NodeStates = []verdict.NodeState{verdict.NodeCulprit, verdict.NodeUnreached, verdict.NodeOdd, verdict.NodePending, verdict.NodeUsual}

// HostsIn gives the nodes that are in a state.
func HostsIn(groups []verdict.NodeGroup, state verdict.NodeState) (hosts []string) {
	for _, group := range groups {
		if group.State == state {
			hosts = append(hosts, group.Hosts...)
		}
	}
	return hosts
}

// NodeTally gives "1 culprit, 2 unreached, 29 usual".
func NodeTally(groups []verdict.NodeGroup) string {
	var parts []string
	for _, state := range NodeStates {
		switch n := len(HostsIn(groups, state)); {
		case n > 0 && state == verdict.NodeCulprit:
			parts = append(parts, verdict.Count(n, "culprit"))
		case n > 0:
			parts = append(parts, verdict.Thousands(n)+" "+string(state))
		}
	}
	return strings.Join(parts, ", ")
}

// GroupName gives "gpu[01-16] (16 nodes)".
func GroupName(group verdict.NodeGroup) string {
	if len(group.Hosts) == 1 {
		return group.Hosts[0]
	}
	return fmt.Sprintf("%s (%s)", verdict.FoldHosts(group.Hosts), verdict.Count(len(group.Hosts), "node"))
}

// GroupReasons gives a group's own verdict, or why it did not answer, and then how it differs, a sentence each.
func GroupReasons(group verdict.NodeGroup) (reasons []string) {
	own := strings.TrimSuffix(group.Title, ".")
	if len(group.Causes) > 0 {
		own += " (" + strings.Join(group.Causes, ", ") + ")"
	}
	if own != "" {
		reasons = []string{strings.TrimSpace(own) + "."}
	}
	for _, change := range group.Differences {
		reasons = append(reasons, fmt.Sprintf("%s: %s. Others: %s.", change.What, change.New, change.Old))
	}
	return reasons
}

// ShownGroups gives the first groups, and a line for the rest if there are more.
func ShownGroups(groups []verdict.NodeGroup) (shown []verdict.NodeGroup, rest string) {
	if len(groups) <= printedGroups {
		return groups, ""
	}
	return groups[:printedGroups], "The rest: " + NodeTally(groups[printedGroups:]) + "."
}

func unreached(groups []verdict.NodeGroup) (lines []string) {
	shown, rest := ShownGroups(slices.DeleteFunc(slices.Clone(groups), func(g verdict.NodeGroup) bool {
		return g.State != verdict.NodeUnreached && g.State != verdict.NodePending
	}))
	for _, group := range shown {
		lines = append(lines, GroupName(group)+": "+cmp.Or(strings.TrimSuffix(group.Title, "."), "No answer yet")+".")
	}
	if rest != "" {
		lines = append(lines, rest)
	}
	return lines
}

// nodes leaves the reasons of those that did not answer to the list of what was not checked.
func (p *page) nodes(groups []verdict.NodeGroup) {
	if len(groups) == 0 {
		return
	}
	p.WriteString("\nNodes\n")
	shown, rest := ShownGroups(groups)
	for _, group := range shown {
		p.wrap(fmt.Sprintf("  %-10s", group.State), GroupName(group))
		if group.State == verdict.NodeUnreached {
			continue
		}
		for _, reason := range GroupReasons(group) {
			p.wrap("            ", reason)
		}
	}
	if rest != "" {
		p.wrap("  ", rest)
	}
	if lines := unreached(groups); lines != nil {
		p.WriteString("\nNot checked\n")
		for _, line := range lines {
			p.wrap("  ", line)
		}
	}
}

func (m *markdown) nodes(groups []verdict.NodeGroup) {
	if len(groups) == 0 {
		return
	}
	m.line("\n## Nodes\n\n| State | Nodes | Their own verdict, and how they differ |\n|---|---|---|")
	shown, rest := ShownGroups(groups)
	for _, group := range shown {
		m.line("| %s | %s | %s |", string(group.State), GroupName(group), strings.Join(GroupReasons(group), " "))
	}
	if rest != "" {
		m.line("\n%s", rest)
	}
}
