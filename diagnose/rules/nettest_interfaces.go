package rules

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"

	"unstick/diagnose/verdict"
	"unstick/probes/facts"
)

// linkInto names the node's interface in the subnet of another node's address, if it has one.
func linkInto(node facts.NetNode, peer facts.LinkAddress) string {
	for _, link := range node.Links {
		if slices.ContainsFunc(link.Addresses, func(a facts.LinkAddress) bool { return a.Subnet().Contains(peer.Address.Addr) }) {
			return link.Name
		}
	}
	return ""
}

func takes(node facts.NetNode) verdict.Evidence {
	if node.Interface == "" {
		return reading(string(node.Target), "no interface matches %s", cmp.Or(node.Names, "NCCL's rules"))
	}
	return reading(string(node.Target), "NCCL takes %s (%s/%d), from %s", node.Interface, node.Address.Address, node.Address.Bits, node.Because)
}

// usual is a node on the subnet that most have chosen, or the zero node.
func (m *mesh) usual() (usual facts.NetNode, members map[netip.Prefix]int) {
	members = map[netip.Prefix]int{}
	for _, node := range m.tested {
		members[node.Address.Subnet()]++
		if members[node.Address.Subnet()] > members[usual.Address.Subnet()] {
			usual = node
		}
	}
	return usual, members
}

func (m *mesh) interfaces() Outcome {
	looked := filter(m.Nodes, func(n facts.NetNode) bool {
		return n.Contact.State == facts.ContactDone && n.SameAs == "" && n.Problem == ""
	})
	if len(looked) == 0 {
		return skipped("no node said what it has")
	}
	usual, members := m.usual()
	var outcome Outcome
	blame := func(cause string, confidence verdict.Confidence, nodes []facts.NetNode, what func(facts.NetNode) string) {
		if len(nodes) == 0 {
			return
		}
		finding := interfaceFinding(nodes, usual, what(nodes[0]))
		finding.Cause, finding.Confidence = cause, confidence
		if len(nodes) < len(looked) {
			finding.Hosts = targetsOf(nodes)
		}
		if confidence == verdict.Possible {
			outcome.Notes = append(outcome.Notes, finding)
			return
		}
		for _, node := range nodes {
			m.wrongInterfaces[node.Target] = true
		}
		outcome.Findings = append(outcome.Findings, finding)
	}

	blame(noInterface, verdict.Confirmed, filter(looked, func(n facts.NetNode) bool { return n.Interface == "" }), func(n facts.NetNode) string {
		if n.Names == "" {
			return "no interface that NCCL could take is running"
		}
		return "no running interface matches " + n.Because
	})
	blame(wrongInterface, verdict.Confirmed, filter(looked, func(n facts.NetNode) bool { return n.Isolation != "" }), func(n facts.NetNode) string {
		return fmt.Sprintf("NCCL takes %s (%s), %s, which no other node can reach", n.Interface, n.Address.Address, n.Isolation)
	})
	ofOtherFamily := filter(m.tested, func(n facts.NetNode) bool { return n.Address.Address.Is4() != usual.Address.Address.Is4() })
	blame(addressFamily, verdict.Likely, ofOtherFamily, func(n facts.NetNode) string {
		return fmt.Sprintf("NCCL takes %s, which is of another family than %s on %s", n.Address.Address, usual.Address.Address, usual.Target)
	})
	shadowed, cutOff := m.failedNodes()
	blame(wrongInterface, verdict.Confirmed, filter(m.tested, func(n facts.NetNode) bool { return shadowed[n.Target] }), func(n facts.NetNode) string {
		return fmt.Sprintf("NCCL takes %s (%s). Another node has that address too, and would call itself", n.Interface, n.Address.Address)
	})
	apart := filter(m.tested, func(n facts.NetNode) bool {
		shared := linkInto(n, usual.Address)
		return !m.wrongInterfaces[n.Target] && shared != "" && shared != n.Interface && !n.Address.Subnet().Contains(usual.Address.Address.Addr)
	})
	// Where no subnet has most nodes, the one that the others have too is the one to take.
	if members[usual.Address.Subnet()] == 1 && len(apart) == 0 {
		if i := slices.IndexFunc(m.tested, func(n facts.NetNode) bool {
			return linkInto(usual, n.Address) != "" && linkInto(n, usual.Address) == ""
		}); i >= 0 && !m.wrongInterfaces[usual.Target] {
			usual, apart = m.tested[i], []facts.NetNode{usual}
		}
	}
	elsewhere := func(n facts.NetNode) string {
		return fmt.Sprintf("NCCL takes %s (%s), although %s is on the network that it takes on %s", n.Interface, n.Address.Address, linkInto(n, usual.Address), usual.Target)
	}
	blame(wrongInterface, verdict.Confirmed, filter(apart, func(n facts.NetNode) bool { return cutOff[n.Target] }), func(n facts.NetNode) string {
		return elsewhere(n) + ". Calls between the two networks fail"
	})
	blame(wrongInterface, verdict.Possible, filter(apart, func(n facts.NetNode) bool { return !cutOff[n.Target] }), elsewhere)

	if len(outcome.Findings)+len(outcome.Notes) > 0 {
		return outcome
	}
	if others := filter(m.tested, func(n facts.NetNode) bool { return n.Interface != usual.Interface }); len(others) > 0 {
		return pass(fmt.Sprintf("It takes %s, from %s, and another on %s", usual.Interface, usual.Because, foldTargets(others)))
	}
	return pass(fmt.Sprintf("It takes %s on each, from %s", usual.Interface, usual.Because))
}

// interfaceFinding words what is wrong on the first of some nodes, and offers the interface that it should take.
func interfaceFinding(nodes []facts.NetNode, usual facts.NetNode, what string) verdict.Finding {
	first := nodes[0]
	finding := verdict.Finding{Summary: fmt.Sprintf("On %s, %s.", first.Target, what), Evidence: evidenceFor(nodes, 4, takes), Values: map[string]string{}}
	if len(nodes) > 1 {
		finding.Summary += " So it is on " + foldTargets(nodes[1:]) + "."
	}
	switch {
	case usual.Target != "" && !slices.ContainsFunc(nodes, func(n facts.NetNode) bool { return n.Target == usual.Target }):
		finding.Evidence, finding.Values["candidate"] = append(finding.Evidence, takes(usual)), linkInto(first, usual.Address)
	case len(first.Links) == 1 && first.Links[0].Name != first.Interface:
		finding.Values["candidate"] = first.Links[0].Name
	}
	return finding
}

// failedNodes gives those whose address a caller has too, and those with a failed call from or to another subnet.
func (m *mesh) failedNodes() (shadowed, cutOff map[facts.Host]bool) {
	shadowed, cutOff = map[facts.Host]bool{}, map[facts.Host]bool{}
	for _, call := range m.Calls {
		switch {
		case call.Outcome == facts.CallOwnAddress:
			shadowed[call.To] = true
		case blocked(call) && m.nodes[call.From].Address.Subnet() != m.nodes[call.To].Address.Subnet():
			cutOff[call.From], cutOff[call.To] = true, true
		}
	}
	return shadowed, cutOff
}
