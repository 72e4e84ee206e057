package rules

import (
	"cmp"
	"fmt"
	"slices"

	"unstick/diagnose/verdict"
	"unstick/probes/facts"
)

const (
	addressFamily = "net.address-family"
	strictFilter  = 1
)

func addressing(c *Case) Outcome {
	if c.running() && !c.anyMatch(isConnectFailure) {
		return pass("Yes, or the ranks would not have met")
	}
	if finding := cmp.Or(c.mixedFamilies(), c.oneWayRoute()); finding != nil {
		return found(*finding)
	}
	switch {
	case c.Links == nil || c.Job == nil:
		return c.without(facts.KindSockets, "the interfaces")
	case c.bootstrap == nil || c.bootstrap.link == nil:
		return unknown("The interface is not known")
	case c.Links.FromProc:
		return unknown("Reading another namespace's rp_filter needs root")
	}
	return pass("Replies leave by " + c.bootstrap.name + ", as they came")
}

func familyOf(address facts.Address) string {
	if address.Is4() {
		return "IPv4"
	}
	return "IPv6"
}

// mixedFamilies needs a failure. Ranks of both families do meet, if each node also has the other's.
func (c *Case) mixedFamilies() *verdict.Finding {
	for _, failure := range filter(c.matches, c.stillFailsToConnect) {
		if failure.Process == facts.Unknown || !failure.Peer.Address.IsValid() {
			continue
		}
		p, peer := &c.Logs.Processes[failure.Process], failure.Peer.Address
		if p.Bootstrap == nil || p.Bootstrap.Address.Is4() == peer.Is4() || p.Phase > facts.PhaseLinked {
			continue
		}
		return &verdict.Finding{
			Cause: addressFamily, Confidence: verdict.Likely, Evidence: []verdict.Evidence{c.quoteMatch(failure), c.quoteBootstrap(p)},
			Summary: fmt.Sprintf("%s uses %s, but a peer gave the %s address %s, which it cannot reach.",
				p.Host, familyOf(p.Bootstrap.Address), familyOf(peer), peer),
		}
	}
	for _, attempt := range c.unanswered() {
		if chosen, peer := c.bootstrap, attempt.Remote.Address; chosen != nil && chosen.seen && chosen.address.Is4() != peer.Is4() && !c.isRendezvous(attempt) {
			return &verdict.Finding{
				Cause: addressFamily, Confidence: verdict.Likely, Evidence: []verdict.Evidence{describeSocket(attempt), chosen.evidence},
				Summary: fmt.Sprintf("This node uses %s, but a peer gave the %s address %s, which does not answer.", familyOf(chosen.address), familyOf(peer), peer),
			}
		}
	}
	finding := c.disagreement(addressFamily, "The address family", func(r rank) string {
		if r.logged == nil || r.logged.Bootstrap == nil || !r.inBootstrap() {
			return ""
		}
		return familyOf(r.logged.Bootstrap.Address)
	})
	if finding != nil {
		finding.Confidence = verdict.Possible
	}
	return finding
}

func (c *Case) dropsByReversePath() bool {
	return c.Sockets != nil && c.earlierSockets != nil && c.Sockets.ReversePathDrops > c.earlierSockets.ReversePathDrops
}

// oneWayRoute finds that calls to NCCL's interface cannot be answered through it.
func (c *Case) oneWayRoute() *verdict.Finding {
	if !c.needsPeers() || c.talksFrom(c.bootstrap.address) {
		return nil
	}
	link := c.bootstrap.link
	finding := &verdict.Finding{
		Cause: noRoute, Confidence: verdict.Possible, Hosts: c.here(),
		Evidence: []verdict.Evidence{c.bootstrap.evidence, reading("sysctl", "%s has rp_filter=%d and arp_ignore=%d", link.Name, link.ReversePath, link.ARPIgnore)},
		Values:   map[string]string{},
	}
	if link.ReversePath == strictFilter {
		finding.Values["filtered"] = link.Name
	}
	dropping := c.dropsByReversePath()
	i := slices.IndexFunc(link.Addresses, func(a facts.LinkAddress) bool { return a.Address == c.bootstrap.address && a.RepliesBy != "" })
	switch {
	case i >= 0:
		other := link.Addresses[i].RepliesBy
		finding.Summary = fmt.Sprintf("%s and %s share %s. NCCL listens on %[1]s, but replies leave by %[2]s.", link.Name, other, link.Addresses[i].Subnet())
		finding.Values["first_link"] = other
		// By default the other interface answers ARP in its place, and on one switch that works.
		if link.ReversePath == strictFilter && (link.ARPIgnore > 0 || dropping) {
			finding.Confidence = verdict.Likely
			finding.Summary += " Strict rp_filter therefore drops every call."
		}
	case dropping && link.ReversePath == strictFilter:
		finding.Summary = fmt.Sprintf("Strict rp_filter is dropping packets. Callers of %s may be routed back through another interface.", link.Name)
	default:
		return nil
	}
	if dropping {
		finding.Evidence = append(finding.Evidence,
			reading("nstat", "IPReversePathFilter rose from %d to %d", c.earlierSockets.ReversePathDrops, c.Sockets.ReversePathDrops))
	}
	return finding
}
