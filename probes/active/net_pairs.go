package active

import (
	"slices"

	"unstick/probes/facts"
)

const (
	// allPairsUpTo nodes, a ring would leave out links that cost next to nothing to try.
	allPairsUpTo = 6
	// A failure is narrowed by trying both its ends against some nodes that have none. Two tell a node from a link.
	witnessesEach = 2
	maxSuspects   = 16
)

// netPair is two nodes by their index, the lower first. Each calls the other.
type netPair [2]int

func pairOf(a, b int) netPair { return netPair{min(a, b), max(a, b)} }

// firstPairs joins each node to the next, which in the order of their names also crosses from each rack to the next.
func firstPairs(nodes []int) (pairs []netPair) {
	for i, node := range nodes {
		if len(nodes) > allPairsUpTo {
			pairs = append(pairs, pairOf(node, nodes[(i+1)%len(nodes)]))
			continue
		}
		for _, other := range nodes[:i] {
			pairs = append(pairs, pairOf(other, node))
		}
	}
	return pairs
}

// netResults has the two calls of each pair that was tried.
type netResults map[netPair][2]facts.NetCall

// troubled gives the nodes that are part of a pair with a failure.
func (r netResults) troubled() map[int]bool {
	nodes := map[int]bool{}
	for pair, calls := range r {
		if calls[0].Outcome != facts.CallPassed || calls[1].Outcome != facts.CallPassed {
			nodes[pair[0]], nodes[pair[1]] = true, true
		}
	}
	return nodes
}

// narrowingPairs takes turns among the witnesses, so that no node gets many calls. Without any, suspects serve.
func (r netResults) narrowingPairs(nodes []int) (pairs []netPair) {
	troubled := r.troubled()
	suspects := slices.DeleteFunc(slices.Clone(nodes), func(node int) bool { return !troubled[node] })
	witnesses := slices.DeleteFunc(slices.Clone(nodes), func(node int) bool { return troubled[node] })
	if len(witnesses) < witnessesEach {
		witnesses = nodes
	}
	turn := 0
	for _, suspect := range suspects[:min(len(suspects), maxSuspects)] {
		for added, asked := 0, 0; added < witnessesEach && asked < len(witnesses); asked++ {
			pair := pairOf(suspect, witnesses[turn%len(witnesses)])
			turn++
			if _, tried := r[pair]; !tried && pair[0] != pair[1] && !slices.Contains(pairs, pair) {
				pairs, added = append(pairs, pair), added+1
			}
		}
	}
	return pairs
}
