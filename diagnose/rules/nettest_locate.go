package rules

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"unstick/diagnose/verdict"
	"unstick/probes/facts"
)

// faultPlace is where some calls fail: at nodes, on links, between groups, or everywhere.
type faultPlace struct {
	words    string // follow "TCP fails"
	hosts    []string
	failed   []facts.NetCall
	contrast []facts.NetCall // that passed, and so clear the other ends
	guessed  bool            // the calls cannot tell the hosts from their peers
}

// callsByEnd indexes calls by their caller and by their callee.
type callsByEnd struct {
	from, to map[facts.Host][]facts.NetCall
}

func byEnd(calls []facts.NetCall) callsByEnd {
	index := callsByEnd{map[facts.Host][]facts.NetCall{}, map[facts.Host][]facts.NetCall{}}
	for _, call := range calls {
		index.from[call.From], index.to[call.To] = append(index.from[call.From], call), append(index.to[call.To], call)
	}
	return index
}

// locate blames a node if no call in one direction passes, and at least two that fail are with peers whose other calls pass.
func (m *mesh) locate(failed, passed []facts.NetCall) (places []faultPlace) {
	bad, good := byEnd(failed), byEnd(passed)
	inbound, outbound := map[facts.Host]bool{}, map[facts.Host]bool{}
	var in, out, both faultPlace
	for _, node := range m.tested {
		host := node.Target
		callers := filter(bad.to[host], func(c facts.NetCall) bool { return good.from[c.From] != nil })
		callees := filter(bad.from[host], func(c facts.NetCall) bool { return good.to[c.To] != nil })
		inbound[host], outbound[host] = good.to[host] == nil && len(callers) > 1, good.from[host] == nil && len(callees) > 1
		switch {
		case inbound[host] && outbound[host]:
			both.add(host, slices.Concat(callers, callees), good.from[callers[0].From][0])
		case inbound[host]:
			in.add(host, callers, good.from[callers[0].From][0])
		case outbound[host]:
			out.add(host, callees, good.to[callees[0].To][0])
		}
	}
	in.words = "into " + verdict.FoldHosts(in.hosts) + " from every node that tried, and not between the others"
	out.words = "out of " + verdict.FoldHosts(out.hosts) + " to every node that was tried, and not between the others"
	both.words = "into and out of " + verdict.FoldHosts(both.hosts) + ", and not between the others"
	places = filter([]faultPlace{both, in, out}, func(place faultPlace) bool { return place.hosts != nil })
	if rest := filter(failed, func(c facts.NetCall) bool { return !inbound[c.To] && !outbound[c.From] }); len(rest) > 0 {
		places = append(places, locateBetween(rest, passed, good))
	}
	return places
}

func (p *faultPlace) add(host facts.Host, failed []facts.NetCall, contrast facts.NetCall) {
	p.hosts, p.failed, p.contrast = append(p.hosts, string(host)), append(p.failed, failed...), append(p.contrast, contrast)
}

// locateBetween places failures that no single node explains.
func locateBetween(failed, passed []facts.NetCall, good callsByEnd) faultPlace {
	const named = 3
	place, first := faultPlace{failed: failed}, failed[0]
	var ends, links []string
	for _, call := range failed {
		a, b := string(min(call.From, call.To)), string(max(call.From, call.To))
		ends, links = append(ends, a, b), append(links, a+" and "+b)
	}
	ends, links = sortedSet(ends), sortedSet(links)
	alone := len(links) == 1 && !slices.ContainsFunc(passed, func(c facts.NetCall) bool { return c.From != first.To || c.To != first.From })
	switch groups := groupsJoinedBy(good, failed); {
	case alone && len(passed) > 0:
		place.hosts, place.guessed, place.contrast = []string{string(first.To)}, true, passed
		place.words = fmt.Sprintf("from %s to %s, and not the other way. That is more often at %[2]s's end than at %[1]s's, and a third node would tell", first.From, first.To)
	case alone:
		place.words = "between " + links[0] + ". A third node would tell at which end"
	case len(passed) == 0:
		place.words = "between all the nodes that were tried"
	case len(groups) > 1:
		place.words = "between these groups of nodes, and not within them: " + strings.Join(groups[:min(len(groups), named)], "; ")
		place.contrast = passed
	default:
		place.hosts, place.words = ends, "between "+strings.Join(links[:min(len(links), named)], ", and between ")
		if len(failed) == 1 {
			place.words = fmt.Sprintf("from %s to %s", first.From, first.To)
		} else if len(links) > named {
			place.words += ", and on " + count(len(links)-named, "more link")
		}
		place.words += ". The same nodes pass with others, so it is the path between them"
		for _, calls := range [][]facts.NetCall{good.from[first.From], good.to[first.To]} {
			place.contrast = append(place.contrast, calls[:min(len(calls), 1)]...)
		}
	}
	return place
}

// groupsJoinedBy names the islands that passing calls make. It is empty if a call fails within one.
func groupsJoinedBy(good callsByEnd, failed []facts.NetCall) (groups []string) {
	island := map[facts.Host]facts.Host{}
	for _, start := range slices.Sorted(maps.Keys(good.from)) {
		var members []string
		for queue := []facts.Host{start}; len(queue) > 0; queue = queue[1:] {
			if host := queue[0]; island[host] == "" {
				island[host], members = start, append(members, string(host))
				for _, call := range slices.Concat(good.from[host], good.to[host]) {
					queue = append(queue, call.From, call.To)
				}
			}
		}
		if len(members) > 0 {
			groups = append(groups, verdict.FoldHosts(members))
		}
	}
	if slices.ContainsFunc(failed, func(c facts.NetCall) bool { return island[c.From] == island[c.To] }) {
		return nil
	}
	return groups
}
