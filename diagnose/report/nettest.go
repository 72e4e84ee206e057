package report

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"unstick/diagnose/prose"
	"unstick/diagnose/verdict"
)

// netRows is how many rows of one table are spelled out. JSON has them all.
const netRows = 12

const rdmaAdvice = "These fill the port for 5 s, so keep them for idle nodes. Run one pair at a time, the server first."

// Net writes the result of a network test in one of the Formats, with its nodes and pairs after the usual parts.
func Net(w io.Writer, format string, result verdict.NetResult) error {
	if format == "json" {
		return writeJSON(w, result)
	}
	if err := Formats[format](w, result.Result); err != nil {
		return err
	}
	text := netText(result.Network)
	if format == "markdown" {
		text = netMarkdown(result.Network)
	}
	_, err := io.WriteString(w, text)
	return err
}

func netText(network verdict.Mesh) string {
	var p page
	p.WriteString("\nNodes\n")
	for _, group := range nodeGroups(network.Nodes) {
		p.wrap("  ", group[0]+": "+group[1])
	}
	if rows, rest := pairRows(network.Pairs); len(network.Pairs) > 0 {
		p.WriteString("\nPairs\n")
		table := tabwriter.NewWriter(&p, 0, 0, 2, ' ', 0)
		for _, row := range rows {
			fmt.Fprintln(table, "  "+strings.Join(row, "\t"))
		}
		_ = table.Flush() // into memory
		for _, line := range rest {
			p.wrap("  ", line)
		}
	}
	if len(network.RDMA) > 0 {
		p.WriteString("\nTo measure RDMA bandwidth\n")
		p.wrap("  ", rdmaAdvice)
		for line := range strings.Lines(rdmaScript(network.RDMA, "$ ")) {
			p.WriteString("  " + line)
		}
	}
	return p.String()
}

func netMarkdown(network verdict.Mesh) string {
	var m markdown
	m.line("\n## Nodes\n")
	for _, group := range nodeGroups(network.Nodes) {
		m.line("- **%s:** %s", group[0], group[1])
	}
	if rows, rest := pairRows(network.Pairs); len(network.Pairs) > 0 {
		m.line("\n## Pairs\n")
		m.table(rows, "---")
		for _, line := range rest {
			m.line("\n%s", line)
		}
	}
	if len(network.RDMA) > 0 {
		m.line("\n## To measure RDMA bandwidth\n\n%s\n", rdmaAdvice)
		m.WriteString(prose.Fence("sh", strings.TrimSpace(rdmaScript(network.RDMA, ""))))
	}
	return m.String()
}

func rdmaScript(tests []verdict.RDMATest, prompt string) string {
	servers, clients := "# The server, on "+tests[0].Server+"\n", "# The client, on "+tests[0].Client+"\n"
	for _, test := range tests {
		servers, clients = servers+prompt+test.ServerCommand+"\n", clients+prompt+test.ClientCommand+"\n"
	}
	return servers + clients
}

// nodeGroups gives the hosts and the words of each kind of node, the untested first.
func nodeGroups(nodes []verdict.NetNode) (groups [][2]string) {
	var untested, tested []string
	hosts := map[string][]string{}
	for _, node := range nodes {
		words := cmp.Or(node.Untested, fmt.Sprintf("%s with MTU %d, from %s", node.Interface, node.MTU, node.From))
		if hosts[words] = append(hosts[words], node.Host); len(hosts[words]) > 1 {
			continue
		}
		if node.Untested != "" {
			untested = append(untested, words)
		} else {
			tested = append(tested, words)
		}
	}
	for _, kinds := range [][]string{untested, tested} {
		var others []string
		for i, words := range kinds {
			if i < netRows {
				groups = append(groups, [2]string{verdict.FoldHosts(hosts[words]), words})
			} else {
				others = append(others, hosts[words]...)
			}
		}
		if others != nil {
			groups = append(groups, [2]string{verdict.FoldHosts(others), "see --format json"})
		}
	}
	return groups
}

// pairRows begins with a heading, if it has rows at all. Among many pairs, only those with a failure get one.
func pairRows(pairs []verdict.NetPair) (rows [][]string, rest []string) {
	failed := slices.DeleteFunc(slices.Clone(pairs), verdict.NetPair.Passed)
	passed := slices.DeleteFunc(slices.Clone(pairs), func(p verdict.NetPair) bool { return !p.Passed() })
	shown := slices.Concat(failed, passed)
	if len(shown) > netRows {
		if shown = failed[:min(len(failed), netRows)]; len(failed) > netRows {
			rest = append(rest, verdict.Count(len(failed)-netRows, "more pair")+" did not pass: see --format json.")
		}
		if len(passed) > 0 {
			packet, trip := passed[0].There.Packet, int64(0)
			for _, pair := range passed {
				packet, trip = min(packet, pair.There.Packet, pair.Back.Packet), max(trip, pair.There.RoundTrip, pair.Back.RoundTrip)
			}
			rest = append(rest, fmt.Sprintf("%s passed both ways, with packets of %d bytes and round trips of at most %s.", verdict.Count(len(passed), "pair"), packet, tripWords(trip)))
		}
	}
	if len(shown) > 0 {
		rows = [][]string{{"A", "B", "A to B", "B to A", "Round trip"}}
	}
	for _, pair := range shown {
		rows = append(rows, []string{pair.A, pair.B, callWords(pair.There), callWords(pair.Back), tripWords(max(pair.There.RoundTrip, pair.Back.RoundTrip))})
	}
	return rows, rest
}

func tripWords(microseconds int64) string {
	if microseconds == 0 {
		return "-"
	}
	return verdict.RoundTrip(time.Duration(microseconds) * time.Microsecond)
}

func callWords(call verdict.NetCall) string {
	switch {
	case call.Status == verdict.Pass:
		return "ok, " + strconv.Itoa(call.Packet) + " B"
	case call.Lost > 0:
		return "FAIL over " + strconv.Itoa(call.Packet) + " B"
	case call.Status == verdict.Fail:
		return "FAIL " + call.Outcome
	}
	return call.Outcome
}
