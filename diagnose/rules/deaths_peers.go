package rules

import (
	"fmt"
	"regexp"
	"slices"

	"unstick/diagnose/verdict"
	"unstick/probes/facts"
)

// peerName matches the other end in NCCL's and Gloo's errors, as an address or a name.
var peerName = regexp.MustCompile(`(?:peer|from|to) (?:([\w.:%-]+)<\d+>|\[([0-9a-f.:]+)\]:\d+)|Read error \[([0-9a-f.:]+)\]`)

// blamedPeer gives the one host that errors between hosts have in common: the peer of them all, or else an end of each.
// Two hosts that only blame each other name neither.
func (c *Case) blamedPeer(errors []facts.Match) facts.Host {
	const enough = 512
	if len(errors) == 0 {
		return ""
	}
	hosts := map[string]facts.Host{}
	for _, p := range c.processes {
		hosts[string(p.Host)] = p.Host
		if p.Bootstrap != nil {
			hosts[p.Bootstrap.Address.String()] = p.Host
		}
	}
	var pairs [][2]facts.Host
	for _, m := range errors[:min(len(errors), enough)] {
		groups := peerName.FindStringSubmatch(m.Line.Text)
		if groups == nil {
			continue
		}
		name := groups[1] + groups[2] + groups[3]
		if address := facts.ParseAddress(name); address.IsValid() {
			name = address.String()
		} else {
			name = string(facts.Host(name).Short())
		}
		pairs = append(pairs, [2]facts.Host{hosts[name], m.Host})
	}
	if len(pairs) == 0 || pairs[0][0] == "" {
		return ""
	}
	if !slices.ContainsFunc(pairs, func(pair [2]facts.Host) bool { return pair[0] != pairs[0][0] }) {
		return pairs[0][0]
	}
	common := filter(pairs[0][:], func(host facts.Host) bool {
		return !slices.ContainsFunc(pairs, func(pair [2]facts.Host) bool { return pair[0] != host && pair[1] != host })
	})
	if len(common) != 1 {
		return ""
	}
	return common[0]
}

// peerGone follows closed connections to a host that has said nothing itself. After a timeout, ranks that waited close theirs.
func (q *inquest) peerGone() []verdict.Finding {
	closed := filter(q.errors, signedAs("peer-closed", "gloo-peer-left"))
	host := q.blamedPeer(closed)
	if host == "" || len(q.stalls) > 0 || slices.ContainsFunc(q.errors, func(m facts.Match) bool { return m.Host == host }) {
		return nil
	}
	return []verdict.Finding{{
		Cause: rankCrashed, Confidence: verdict.Possible, Hosts: []string{string(host)}, Values: map[string]string{"dead_host": string(host)},
		Summary: fmt.Sprintf("A rank on %s closed its connections, and the log does not say why.", host), Evidence: evidenceFor(closed, 3, q.quoteMatch),
	}}
}
