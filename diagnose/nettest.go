package diagnose

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"unstick/diagnose/rules"
	"unstick/diagnose/verdict"
	"unstick/playbooks"
	"unstick/probes/facts"
)

// JudgeNet gives the verdict of "unstick test net".
func JudgeNet(book *playbooks.Book, test facts.NetTest) verdict.NetResult {
	w := walkOfNothing(book)
	result := newResult("", fmt.Sprintf("the network of %s, reached by %s", verdict.Count(len(test.Nodes), "node"), test.Via), false)
	var findings []verdict.Finding
	for i, answer := range rules.JudgeNet(test) {
		w.settle(&answer.Outcome)
		step := verdict.Step{
			ID: strconv.Itoa(i + 1), Title: answer.Title, Status: answer.Status, Detail: strings.TrimSuffix(answer.Detail, "."),
			Evidence: answer.Evidence, RuledOut: answer.RulesOut,
		}
		for _, finding := range merged(answer.Findings) {
			step.Found = append(step.Found, finding.Cause)
		}
		for _, note := range answer.Notes {
			result.Notes = append(result.Notes, w.describe(note))
		}
		findings, result.Steps = append(findings, answer.Findings...), append(result.Steps, step)
		result.RuledOut = append(result.RuledOut, answer.RulesOut...)
	}
	slices.SortStableFunc(findings, strongerFirst)
	for _, finding := range joined(findings) {
		cause := w.describe(finding)
		cause.Advice = append(firstLook(cause, test.Via), cause.Advice...)
		result.Causes = append(result.Causes, cause)
	}
	network := networkOf(test)
	w.concludeForNet(&result, test, network)
	w.handOver(&result)
	return verdict.NetResult{Result: result, Network: network}
}

// joined is merged for findings of one cause in different places, each of which needs a fix.
func joined(findings []verdict.Finding) []verdict.Finding {
	kept := merged(findings)
	for i := range kept {
		var summaries, hosts []string
		for _, finding := range findings {
			if finding.Cause == kept[i].Cause {
				summaries, hosts = append(summaries, finding.Summary), append(hosts, finding.Hosts...)
			}
		}
		slices.Sort(hosts)
		kept[i].Summary, kept[i].Hosts = strings.Join(summaries, " "), slices.Compact(hosts)
	}
	return kept
}

// firstLook leads to the rule that blocks, which a call cannot see.
func firstLook(cause verdict.Cause, via facts.Via) []verdict.Advice {
	switch {
	case cause.ID != "net.firewall":
		return nil
	case via == facts.ViaKube:
		return []verdict.Advice{{Kind: verdict.Test, Text: "Look for a policy that selects these pods, and for a mesh's sidecar in them.", Command: "kubectl get networkpolicy -A"}}
	}
	return []verdict.Advice{{
		Kind: verdict.Test, Command: "sudo nft list ruleset; sudo iptables-save",
		Text: "Read the rules on " + cmp.Or(verdict.FoldHosts(cause.Hosts), "the nodes") + ". If none blocks, ask about security groups and the switches' access lists.",
	}}
}

func (w *walk) concludeForNet(result *verdict.Result, test facts.NetTest, network verdict.Mesh) {
	const answering, tcp = 0, 3 // among the steps of rules.JudgeNet
	steps := result.Steps
	switch {
	case len(result.Causes) > 0:
		w.concludeFromCause(result)
		if steps[answering].Status != verdict.Pass {
			result.Summary += " " + steps[answering].Detail + "."
		}
	case test.Stopped:
		result.Title, result.Summary = "The test did not finish", "It was stopped after "+verdict.Count(len(network.Pairs), "pair")+"."
	case steps[answering].Status != verdict.Pass:
		result.Title, result.Summary = "Not every node could be tested", steps[answering].Detail+"."
		if steps[tcp].Status == verdict.Pass {
			result.Summary += " Nothing is wrong between those that were tested."
		}
		result.Next = &verdict.Advice{Kind: verdict.Test, Text: "See why in the list of nodes, and run the test again."}
	case len(network.Pairs) == 0:
		result.Title, result.Summary = "There is no network to test", "All the names lead to one machine."
	case steps[tcp].Status != verdict.Pass:
		result.Title, result.Summary = "Some calls showed nothing", steps[tcp].Detail+"."
		result.Next = &verdict.Advice{Kind: verdict.Test, Text: "Run the test again."}
	default:
		result.Verdict, result.Title = verdict.Clear, "The nodes reach each other"
		result.Summary = fmt.Sprintf("TCP and full-sized packets pass both ways in %s of nodes. RDMA was not tried.", verdict.Count(len(network.Pairs), "pair"))
		for _, step := range steps {
			if step.Status == verdict.Suspect || step.Status == verdict.Unknown {
				result.Summary += " Note: " + step.Detail + "."
				break
			}
		}
	}
}

func networkOf(test facts.NetTest) verdict.Mesh {
	network := verdict.Mesh{Nodes: []verdict.NetNode{}, Pairs: []verdict.NetPair{}}
	nodes := map[facts.Host]facts.NetNode{}
	for _, node := range test.Nodes {
		shown := verdict.NetNode{Host: string(node.Target), Untested: rules.WhyUntested(node)}
		nodes[node.Target] = node
		if node.Interface != "" {
			shown.Interface, shown.Address, shown.MTU, shown.From = node.Interface, node.Address.Address.String(), node.MTU, node.Because
		}
		network.Nodes = append(network.Nodes, shown)
	}
	for calls := range slices.Chunk(test.Calls, 2) {
		there, back := calls[0], calls[len(calls)-1]
		network.Pairs = append(network.Pairs, verdict.NetPair{A: string(there.From), B: string(there.To), There: netCall(there), Back: netCall(back), Narrows: there.Narrows})
		// perftest meets over TCP, from the client to the server.
		if network.RDMA == nil && back.Connected() {
			network.RDMA = rdmaTests(nodes[back.To], nodes[back.From])
		}
	}
	return network
}

func netCall(call facts.NetCall) verdict.NetCall {
	shown := verdict.NetCall{Status: verdict.Fail, Outcome: string(call.Outcome), Packet: call.Passed, Lost: call.Lost, RoundTrip: call.RoundTrip.Microseconds()}
	switch call.Outcome {
	case facts.CallPassed:
		shown.Status = verdict.Pass
	case facts.CallUnknown:
		shown.Status = verdict.Unknown
	}
	return shown
}

// rdmaTests pairs ports of the same name, so that one that is down shifts no other onto a different rail.
// Nodes that share no name are paired in NCCL's order.
func rdmaTests(server, client facts.NetNode) (tests []verdict.RDMATest) {
	// Older releases of perftest meet over IPv4 only.
	peer := string(server.Own.Name)
	if server.Address.Address.Is4() {
		peer = server.Address.Address.String()
	}
	add := func(listens, calls facts.NetRail) {
		tests = append(tests, verdict.RDMATest{
			Server: string(server.Target), ServerCommand: shellescape.QuoteCommand(writeBandwidth(listens)),
			Client: string(client.Target), ClientCommand: shellescape.QuoteCommand(append(writeBandwidth(calls), peer)),
		})
	}
	for _, rail := range server.Rails {
		if i := slices.IndexFunc(client.Rails, func(r facts.NetRail) bool { return r.Adapter == rail.Adapter && r.Port == rail.Port }); i >= 0 {
			add(rail, client.Rails[i])
		}
	}
	if tests == nil {
		for i := range min(len(server.Rails), len(client.Rails)) {
			add(server.Rails[i], client.Rails[i])
		}
	}
	return tests
}

func writeBandwidth(rail facts.NetRail) []string {
	words := []string{"ib_write_bw", "-d", rail.Adapter, "-i", strconv.Itoa(rail.Port)}
	if rail.GID != facts.Unknown {
		words = append(words, "-x", strconv.Itoa(rail.GID))
	}
	return append(words, "-F", "-D", "5", "--report_gbits")
}
