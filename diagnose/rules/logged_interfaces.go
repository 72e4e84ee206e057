package rules

import (
	"fmt"
	"math/bits"
	"slices"

	"unstick/diagnose/verdict"
	"unstick/probes/facts"
)

// commonBits counts the leading bits that two addresses share. Logs give no netmasks, so nearness must do.
func commonBits(a, b facts.Address) (n int) {
	if a.BitLen() != b.BitLen() {
		return 0
	}
	for i, x := range a.AsSlice() {
		same := bits.LeadingZeros8(x ^ b.AsSlice()[i])
		n += same
		if same < 8 {
			break
		}
	}
	return n
}

// nearby is true of addresses that are probably in one site's training network.
func nearby(a, b facts.Address) bool { return a.IsValid() && commonBits(a, b) >= a.BitLen()/2 }

// interfacesInLogs compares the choices of the hosts that have not finished starting.
func (c *Case) interfacesInLogs() *verdict.Finding {
	var hosts []*facts.LogProcess
	seen := map[facts.Host]bool{}
	for _, r := range c.ranks {
		if p := r.logged; p != nil && p.Bootstrap != nil && r.phase <= facts.PhaseLinked && !seen[p.Host] {
			seen[p.Host], hosts = true, append(hosts, p)
		}
	}
	failures := filter(c.matches, isConnectFailure)
	// An excerpt may end before the line that shows bootstrap.
	stuck := c.anyRank(rank.inBootstrap) || c.Job == nil && !c.AnyStarted() && (c.Stated || c.anyMatch(c.isError))
	if len(hosts) > 1 && stuck || len(hosts) > 0 && len(failures) > 0 {
		if finding := c.isolatedInLogs(hosts, failures); finding != nil {
			return finding
		}
		if finding := c.differingInLogs(hosts, failures); finding != nil {
			return finding
		}
	}
	return c.deadDataInterface(failures)
}

func (c *Case) isolatedInLogs(hosts []*facts.LogProcess, failures []facts.Match) *verdict.Finding {
	holders := map[facts.Address]int{}
	for _, p := range hosts {
		holders[p.Bootstrap.Address]++
	}
	isolation := func(p *facts.LogProcess) string {
		if reason := c.isolation(p.Bootstrap.Name, p.Bootstrap.Address, nil); reason != "" || holders[p.Bootstrap.Address] == 1 || len(failures) == 0 {
			return reason
		}
		return "whose address several hosts have"
	}
	isolated := filter(hosts, func(p *facts.LogProcess) bool { return isolation(p) != "" })
	if len(isolated) == 0 || c.Job != nil && len(hosts) == 1 {
		return nil
	}
	first := isolated[0]
	finding := &verdict.Finding{
		Cause:      wrongInterface,
		Confidence: sureIf(first.Bootstrap.Address.IsLoopback() || holders[first.Bootstrap.Address] > 1),
		Summary:    fmt.Sprintf("NCCL listens on %s (%s), %s, so other hosts cannot reach it.", first.Bootstrap.Name, first.Bootstrap.Address, isolation(first)),
		Evidence:   append(evidenceFor(isolated, 3, c.quoteBootstrap), evidenceFor(failures, 1, c.quoteMatch)...),
	}
	if len(hosts) == 1 {
		// One host's log does not show that there are others. Loopback is fine without them.
		finding.Confidence = likelyIf(!first.Bootstrap.Address.IsLoopback())
	}
	if len(isolated) < len(hosts) {
		finding.Hosts = loggedHosts(isolated)
	}
	others := filter(first.Sockets, func(i facts.LoggedInterface) bool {
		return i.Name != first.Bootstrap.Name && c.isolation(i.Name, i.Address, nil) == "" && !i.Address.IsLinkLocalUnicast()
	})
	if len(others) == 1 {
		finding.Values = map[string]string{"candidate": others[0].Name}
	}
	return finding
}

// differingInLogs finds hosts that listen on one network although they also have the one that the others use.
func (c *Case) differingInLogs(hosts []*facts.LogProcess, failures []facts.Match) *verdict.Finding {
	tried := map[string]bool{}
	for _, model := range hosts {
		want := model.Bootstrap
		if tried[want.Name] {
			continue
		}
		tried[want.Name] = true
		astray := filter(hosts, func(p *facts.LogProcess) bool {
			return !nearby(p.Bootstrap.Address, want.Address) && p.Bootstrap.Name != want.Name &&
				slices.ContainsFunc(p.Sockets, func(i facts.LoggedInterface) bool { return nearby(i.Address, want.Address) })
		})
		unreached := filter(failures, func(m facts.Match) bool {
			return slices.ContainsFunc(astray, func(p *facts.LogProcess) bool { return p.Bootstrap.Address == m.Peer.Address })
		})
		// Where each host also has the other's network, either could be the wrong one.
		if len(astray) == 0 || len(unreached) == 0 && slices.ContainsFunc(model.Sockets, func(i facts.LoggedInterface) bool {
			return commonBits(i.Address, astray[0].Bootstrap.Address) >= 24
		}) {
			continue
		}
		odd := astray[0]
		return &verdict.Finding{
			Cause: wrongInterface, Confidence: sureIf(len(unreached) > 0), Hosts: loggedHosts(astray),
			Summary: fmt.Sprintf("%s listens on %s (%s), while %s uses %s (%s), a network that both have.",
				odd.Host, odd.Bootstrap.Name, odd.Bootstrap.Address, model.Host, want.Name, want.Address),
			Evidence: append([]verdict.Evidence{c.quoteBootstrap(odd), c.quoteBootstrap(model)}, evidenceFor(unreached, 1, c.quoteMatch)...),
			Values:   map[string]string{"candidate": want.Name},
		}
	}
	return nil
}

// deadDataInterface finds that bootstrap worked, and the Socket transport then failed on another interface.
// Unlike bootstrap, it uses every interface that matches.
func (c *Case) deadDataInterface(failures []facts.Match) *verdict.Finding {
	for _, failure := range failures {
		if failure.Process == facts.Unknown || !failure.Peer.Address.IsValid() {
			continue
		}
		p := &c.Logs.Processes[failure.Process]
		if p.Phase <= facts.PhaseLinked || p.Bootstrap == nil || len(p.Sockets) < 2 {
			continue
		}
		nearest := slices.MaxFunc(p.Sockets, func(a, b facts.LoggedInterface) int {
			return commonBits(a.Address, failure.Peer.Address) - commonBits(b.Address, failure.Peer.Address)
		})
		if nearest.Name != p.Bootstrap.Name && nearby(nearest.Address, failure.Peer.Address) {
			return &verdict.Finding{
				Cause: wrongInterface, Confidence: verdict.Likely, Values: map[string]string{"candidate": p.Bootstrap.Name},
				Summary: fmt.Sprintf("Bootstrap worked on %s, but NCCL also sends data over %s, which does not reach %s.",
					p.Bootstrap.Name, nearest.Name, failure.Peer.Address),
				Evidence: []verdict.Evidence{c.quoteMatch(failure), c.quote(nearest.Line)},
			}
		}
	}
	return nil
}

func (c *Case) quoteBootstrap(p *facts.LogProcess) verdict.Evidence { return c.quote(p.Bootstrap.Line) }

func loggedHosts(processes []*facts.LogProcess) []string {
	hosts := make([]string, len(processes))
	for i, p := range processes {
		hosts[i] = string(p.Host)
	}
	return sortedSet(hosts)
}
