package rules

import (
	"fmt"
	"slices"

	"unstick/diagnose/verdict"
	"unstick/probes/facts"
)

func resolvesTo(asker facts.Host, found facts.Lookup) verdict.Evidence {
	if len(found.Addresses) == 0 {
		return reading(string(asker), "%s is not in %s", found.Name, found.Source)
	}
	return reading(string(asker), "%s is %s, from %s", found.Name, found.Addresses[0], found.Source)
}

func isLoopback(found facts.Lookup) bool {
	return len(found.Addresses) > 0 && found.Addresses[0].IsLoopback()
}

// holders gives the nodes that have each address.
func (m *mesh) holders() map[facts.Address][]facts.Host {
	holders := map[facts.Address][]facts.Host{}
	for _, node := range filter(m.Nodes, func(n facts.NetNode) bool { return n.SameAs == "" }) {
		holders[node.Address.Address] = append(holders[node.Address.Address], node.Target)
		for _, link := range node.Links {
			for _, a := range link.Addresses {
				holders[a.Address] = append(holders[a.Address], node.Target)
			}
		}
	}
	return holders
}

func (m *mesh) names() Outcome {
	if len(m.Calls) == 0 {
		return noPairs
	}
	// Nodes that share one name cannot be using it to find each other.
	asked := filter(m.Calls, func(c facts.NetCall) bool { return c.Name.Name != "" && c.Name.Name != m.nodes[c.From].Own.Name })
	if len(asked) == 0 {
		return skipped("the nodes all have the same host name")
	}
	holders := m.holders()
	var right, loopback, anothers, strange, missing, unasked []facts.NetCall
	for _, call := range asked {
		switch addresses := call.Name.Addresses; {
		case isLoopback(call.Name):
			loopback = append(loopback, call)
		case slices.ContainsFunc(addresses, func(a facts.Address) bool { return slices.Contains(holders[a], call.To) }):
			right = append(right, call)
		case len(addresses) > 0 && holders[addresses[0]] != nil:
			anothers = append(anothers, call)
		case len(addresses) > 0:
			strange = append(strange, call)
		case call.Name.Unasked == "":
			missing = append(missing, call)
		default:
			unasked = append(unasked, call)
		}
	}
	var outcome Outcome
	add := func(calls []facts.NetCall, confidence verdict.Confidence, what string) {
		if len(calls) == 0 {
			return
		}
		if finding := misresolved(calls, right, confidence, what); confidence == verdict.Possible {
			outcome.Notes = append(outcome.Notes, finding)
		} else {
			outcome.Findings = append(outcome.Findings, finding)
		}
	}
	add(loopback, verdict.Confirmed, "resolves to loopback, so a rank there would call its own node")
	add(anothers, verdict.Confirmed, "resolves to another node's address")
	// A pod's name resolves only through a service. A cluster where none does gives its jobs addresses.
	if len(right) > 0 && m.Via != facts.ViaKube {
		add(missing, verdict.Likely, "does not resolve, although others do")
	} else {
		add(missing, verdict.Possible, "does not resolve, so a job needs its master's address, or another name")
	}
	add(strange, verdict.Possible, "resolves to an address that the node does not have")
	if own := filter(m.tested, func(n facts.NetNode) bool { return isLoopback(n.Own) }); len(own) > 0 {
		outcome.Notes = append(outcome.Notes, verdict.Finding{
			Cause: nameResolution, Confidence: verdict.Possible, Hosts: targetsOf(own),
			Summary:  "On " + foldTargets(own) + ", the node's own name resolves to loopback. NCCL does not mind, but Gloo would listen there.",
			Evidence: evidenceFor(own, 4, func(n facts.NetNode) verdict.Evidence { return resolvesTo(n.Target, n.Own) }),
			Values:   map[string]string{"own_name": "yes", "candidate": own[0].Interface},
		})
	}
	switch {
	case len(outcome.Findings)+len(outcome.Notes) > 0:
		return outcome
	case len(unasked) > 0:
		return unknown(fmt.Sprintf("On %s, %s could not be looked up: %s", unasked[0].From, unasked[0].Name.Name, unasked[0].Name.Unasked))
	}
	return pass("Each gives an address of that node", nameResolution)
}

// misresolved blames a name that several nodes get wrong and none right, and otherwise the node that asks.
func misresolved(calls, right []facts.NetCall, confidence verdict.Confidence, what string) verdict.Finding {
	wrongAt, known := map[facts.Host]int{}, map[facts.Host]bool{}
	for _, call := range calls {
		wrongAt[call.To]++
	}
	for _, call := range right {
		known[call.To] = true
	}
	var hosts []string
	for _, call := range calls {
		if wrongAt[call.To] > 1 && !known[call.To] {
			hosts = append(hosts, string(call.To))
		} else {
			hosts = append(hosts, string(call.From))
		}
	}
	first := calls[0]
	finding := verdict.Finding{
		Cause: nameResolution, Confidence: confidence, Hosts: sortedSet(hosts), Values: map[string]string{"master": string(first.Name.Name)},
		Summary:  fmt.Sprintf("On %s, the name %s %s.", first.From, first.Name.Name, what),
		Evidence: evidenceFor(calls, 6, func(c facts.NetCall) verdict.Evidence { return resolvesTo(c.From, c.Name) }),
	}
	if len(calls) > 1 {
		finding.Summary += " It is the same with " + count(len(calls)-1, "other lookup") + "."
	}
	return finding
}
