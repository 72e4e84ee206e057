package rules

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"unstick/diagnose/verdict"
	"unstick/probes/facts"
)

func firewallRules(c *Case) Outcome {
	switch {
	case c.running() && len(c.unanswered()) == 0 && !c.anyMatch(isConnectFailure):
		return pass("No, or start-up would not have ended", firewall)
	case c.Firewall == nil:
		return c.without(facts.KindFirewall, "firewall rules")
	case c.Sockets == nil || c.Links == nil:
		return c.without(facts.KindSockets, "the job's sockets")
	}
	findings := filter([]*verdict.Finding{c.blockedAttempt(), c.blockedListeners(), c.blockedCalls()}, func(f *verdict.Finding) bool { return f != nil })
	switch {
	case len(findings) > 0:
		best := slices.MaxFunc(findings, func(a, b *verdict.Finding) int { return a.Confidence.Strength() - b.Confidence.Strength() })
		return found(*best).branch("blocked")
	case c.Firewall.Unread != "":
		return unknown("Could not read " + c.Firewall.Unread)
	case len(c.listeners(nil)) == 0 && len(c.unanswered()) == 0:
		return unknown("The job has no ports to check yet")
	}
	return pass("Not on this node; others are unseen")
}

func only(address facts.Address) facts.AddressRange {
	return facts.AddressRange{First: address, Last: address}
}

func onePort(port uint16) facts.Span { return facts.Span{First: uint32(port), Last: uint32(port)} }

func (c *Case) ephemeralPorts() facts.Span {
	return facts.Span{First: uint32(c.Sockets.FirstEphemeral), Last: uint32(c.Sockets.LastEphemeral)}
}

// answer is the packet that comes back.
func (p packet) answer() packet {
	hook := facts.HookIn
	if p.hook == facts.HookIn {
		hook = facts.HookOut
	}
	return packet{hook, p.link, p.target, p.source, p.port, p.sourcePort, true}
}

// handshake returns what blocks a connection's first packet or its answer.
func (c *Case) handshake(syn packet) *dropSite {
	return cmp.Or(blockedBy(c.Firewall, syn), blockedBy(c.Firewall, syn.answer()))
}

// blockedAttempt follows the very packets of an unanswered connection.
func (c *Case) blockedAttempt() *verdict.Finding {
	for _, attempt := range c.unanswered() {
		route := c.routeTo(attempt.Remote.Address)
		if route == nil {
			continue
		}
		syn := packet{facts.HookOut, route.Link, only(attempt.Local.Address), only(attempt.Remote.Address), onePort(attempt.Local.Port), onePort(attempt.Remote.Port), false}
		site := c.handshake(syn)
		if syn.hook = facts.HookIn; site == nil && route.Local {
			site = c.handshake(syn)
		}
		if site != nil {
			finding := c.blocked(site, attempt.Remote.Address, "A rule on this node drops the job's connection to %s.", attempt.Remote)
			finding.Confidence, finding.Evidence = verdict.Confirmed, append(finding.Evidence, describeSocket(attempt))
			return finding
		}
	}
	return nil
}

// needsPeers reports whether ranks wait on an interface that other nodes must reach.
func (c *Case) needsPeers() bool {
	chosen := c.bootstrap
	return chosen != nil && chosen.seen && chosen.link != nil && !chosen.address.IsLoopback() && !c.oneNode() &&
		c.anyRank(func(r rank) bool { return r.live != nil && r.waiting() })
}

// possiblePeers lists where calls may come from: peers that the job is known to have, or else anyone in its subnet.
func (c *Case) possiblePeers() (peers []facts.AddressRange, known bool) {
	for _, socket := range c.remoteSockets() {
		peer := only(socket.Remote.Address)
		if socket.Local.Address == c.bootstrap.address && !slices.Contains(peers, peer) && len(peers) < 8 {
			peers = append(peers, peer)
		}
	}
	if len(peers) > 0 {
		return peers, true
	}
	subnet := c.bootstrap.subnet()
	if subnet.IsSingleIP() || !subnet.IsValid() {
		subnet = netip.PrefixFrom(c.bootstrap.address.Addr, 0)
	}
	return []facts.AddressRange{facts.RangeOf(subnet)}, false
}

// singledOut lists the neighbours that a rule has dropped packets from by name.
func (c *Case) singledOut() (peers []facts.AddressRange) {
	subnet := c.bootstrap.subnet()
	for _, chain := range c.Firewall.Chains {
		for _, rule := range chain.Rules {
			if rule.Action != facts.Drop && rule.Action != facts.Reject || rule.Packets == nil || *rule.Packets == 0 {
				continue
			}
			for _, condition := range filter(rule.Conditions, func(k facts.Condition) bool { return k.Field == facts.FieldSource && !k.Not }) {
				peers = append(peers, filter(condition.Addresses, func(r facts.AddressRange) bool { return subnet.Contains(r.First.Addr) })...)
			}
		}
	}
	return peers[:min(len(peers), 8)]
}

// blockedListeners finds that nobody can call the ranks that wait here.
func (c *Case) blockedListeners() *verdict.Finding {
	if !c.needsPeers() {
		return nil
	}
	chosen := c.bootstrap
	peers, known := c.possiblePeers()
	candidates := peers
	if !known {
		candidates = append(candidates, c.singledOut()...)
	}
	for _, listener := range filter(c.listeners(nil), func(s facts.Socket) bool { return s.Local.Address == chosen.address }) {
		// A call that did get in shows that the rules were read too strictly, or came later.
		if slices.ContainsFunc(c.remoteSockets(), func(s facts.Socket) bool { return s.State == facts.Established && s.Local == listener.Local }) {
			return nil
		}
	}
	for _, listener := range filter(c.listeners(nil), func(s facts.Socket) bool { return s.Local.Address == chosen.address }) {
		for i, peer := range candidates {
			site := c.handshake(packet{facts.HookIn, chosen.link.Name, peer, only(chosen.address), c.ephemeralPorts(), onePort(listener.Local.Port), false})
			if site == nil {
				continue
			}
			finding := c.blocked(site, peer.First, "A rule on this node blocks calls to NCCL's listeners on %s, so other ranks cannot join.", chosen)
			finding.Confidence = sureIf(site.hasDropped() && i < len(peers) && c.severalNodes())
			finding.Evidence = append(finding.Evidence, reading("TCP sockets", "NCCL listens on %s", listener.Local))
			finding.Evidence = append(finding.Evidence, evidenceFor(c.unanswered(), 1, describeSocket)...)
			return finding
		}
	}
	return nil
}

// blockedCalls finds a rule that rejects the job's own calls, which leaves no socket to see.
func (c *Case) blockedCalls() *verdict.Finding {
	if !c.needsPeers() || c.talksFrom(c.bootstrap.address) {
		return nil
	}
	chosen := c.bootstrap
	peers, _ := c.possiblePeers()
	syn := packet{facts.HookOut, chosen.link.Name, only(chosen.address), peers[0], c.ephemeralPorts(), c.ephemeralPorts(), false}
	failures := filter(c.matches, func(m facts.Match) bool {
		return isConnectFailure(m) && m.Peer.Address.IsValid() && c.isRemote(m.Peer.Address)
	})
	if len(failures) > 0 {
		syn.target, syn.port = only(failures[0].Peer.Address), onePort(failures[0].Peer.Port)
	}
	site := c.handshake(syn)
	if site == nil {
		return nil
	}
	finding := c.blocked(site, syn.target.First, "A rule on this node blocks NCCL's calls from %s to other nodes.", chosen)
	finding.Confidence = sureIf(site.hasDropped() && len(failures) > 0)
	finding.Evidence = append(finding.Evidence, evidenceFor(failures, 1, c.quoteMatch)...)
	return finding
}

func (s *dropSite) hasDropped() bool {
	return s.rule != nil && s.rule.Packets != nil && *s.rule.Packets > 0
}

// blocked words the finding, and gives its advice what it needs to write a rule that goes in front of this one.
func (c *Case) blocked(site *dropSite, peer facts.Address, format string, args ...any) *verdict.Finding {
	base := site.base
	values := map[string]string{"table": base.Table, "chain": base.Name, "ip": "ip", "address_side": "saddr", "address_flag": "-s"}
	if c.bootstrap != nil && c.bootstrap.subnet().Contains(peer.Addr) && !c.bootstrap.subnet().IsSingleIP() {
		values["subnet"] = c.bootstrap.subnet().String()
	} else if !peer.IsUnspecified() {
		values["subnet"] = peer.String()
	} else {
		delete(values, "chain") // no rule can be written without knowing whom to let in
	}
	if base.Hook == facts.HookOut {
		values["address_side"], values["address_flag"] = "daddr", "-d"
	}
	iptables := "iptables"
	if peer.Is6() {
		values["ip"], iptables = "ip6", "ip6tables"
	}
	source := "nftables"
	switch {
	case base.Legacy:
		values["iptables"], source = iptables+"-legacy", "iptables-legacy"
	case base.Table == "firewalld":
		values["firewalld"] = "yes"
	case base.Family != "inet" && base.Name == strings.ToUpper(base.Name):
		values["iptables"] = iptables // its own tables should not be edited with nft
	default:
		values["family"] = base.Family
	}
	return &verdict.Finding{
		Cause: firewall, Hosts: c.here(), Summary: fmt.Sprintf(format, args...), Values: values,
		Evidence: []verdict.Evidence{reading(source, "%s", site)},
	}
}
