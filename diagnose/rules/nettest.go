package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"unstick/diagnose/verdict"
	"unstick/probes/facts"
)

// NetStep is one question of "unstick test net", with its answer.
type NetStep struct {
	Title string
	Outcome
}

// mesh is a network test arranged for its rules.
type mesh struct {
	facts.NetTest
	nodes  map[facts.Host]facts.NetNode
	tested []facts.NetNode
	placed map[[2]facts.Host]facts.NetCall
	// wrongInterfaces has the nodes whose interface explains their failures.
	wrongInterfaces map[facts.Host]bool
}

// JudgeNet answers each question of a network test.
func JudgeNet(test facts.NetTest) []NetStep {
	m := mesh{NetTest: test, nodes: map[facts.Host]facts.NetNode{}, placed: map[[2]facts.Host]facts.NetCall{}, wrongInterfaces: map[facts.Host]bool{}}
	m.tested = filter(test.Nodes, facts.NetNode.Listened)
	for _, node := range test.Nodes {
		m.nodes[node.Target] = node
	}
	for _, call := range test.Calls {
		m.placed[[2]facts.Host{call.From, call.To}] = call
	}
	interfaces := m.interfaces() // first, since it fills wrongInterfaces
	return []NetStep{
		{"Does every node answer?", m.answering()},
		{"Can nodes reach the interface that NCCL would take?", interfaces},
		{"Does each node's name resolve on its peers?", m.names()},
		{"Does TCP pass in both directions?", m.connections()},
		{"Do full-sized packets pass?", m.packets()},
		{"Are the round trips alike?", m.roundTrips()},
	}
}

var noPairs = skipped("no two nodes could call each other")

// WhyUntested says why a node took no part in the calls. It is empty for one that did.
func WhyUntested(node facts.NetNode) string {
	switch {
	case node.Contact.State == facts.ContactFailed:
		return strings.TrimSuffix(fmt.Sprintf("not reached (%s): %s", node.Contact.Barrier, node.Contact.Detail), ": ")
	case node.Contact.State != facts.ContactDone:
		return "not reached: the test was stopped"
	case node.SameAs != "":
		return "the same machine as " + string(node.SameAs)
	case node.Problem != "":
		return node.Problem
	case node.Interface == "":
		return "no interface matches"
	case node.Isolation != "":
		return "not called: " + node.Interface + " is " + node.Isolation
	}
	return ""
}

func targetsOf(nodes []facts.NetNode) []string {
	names := make([]string, len(nodes))
	for i, node := range nodes {
		names[i] = string(node.Target)
	}
	return names
}

func foldTargets(nodes []facts.NetNode) string { return verdict.FoldHosts(targetsOf(nodes)) }

func (m *mesh) answering() Outcome {
	missing := filter(m.Nodes, func(n facts.NetNode) bool { return n.Contact.State != facts.ContactDone || n.Problem != "" })
	if len(missing) > 0 {
		return unknown(fmt.Sprintf("%s of %d could not be tested: %s", count(len(missing), "node"), len(m.Nodes), foldTargets(missing))).
			showing(evidenceFor(missing, verdict.MaxEvidence, func(n facts.NetNode) verdict.Evidence { return reading(string(n.Target), "%s", WhyUntested(n)) })...)
	}
	if outside := filter(m.Nodes, func(n facts.NetNode) bool { return n.Outside }); len(outside) > 0 {
		return unknown("On " + foldTargets(outside) + ", the job has its own network namespace, which only root can enter. The node's was tested instead")
	}
	return pass("All " + verdict.Thousands(len(m.Nodes)) + " do")
}

// roundTrips names no cause. Racks and zones differ by design, and the figure is not the one that RDMA has.
func (m *mesh) roundTrips() Outcome {
	const oddFactor, oddBeyond = 10, 2 * time.Millisecond
	timed := filter(m.Calls, func(c facts.NetCall) bool { return c.RoundTrip > 0 })
	if len(timed) == 0 {
		return noPairs
	}
	slices.SortStableFunc(timed, func(a, b facts.NetCall) int { return cmp.Compare(b.RoundTrip, a.RoundTrip) })
	slowest, median := timed[0], timed[len(timed)/2].RoundTrip
	if slowest.RoundTrip > max(oddFactor*median, oddBeyond) {
		return Outcome{Status: verdict.Suspect, Detail: fmt.Sprintf("Between %s and %s a round trip takes %s, against a median of %s",
			slowest.From, slowest.To, verdict.RoundTrip(slowest.RoundTrip), verdict.RoundTrip(median))}
	}
	return pass(fmt.Sprintf("The median is %s, and the longest %s", verdict.RoundTrip(median), verdict.RoundTrip(slowest.RoundTrip)))
}
