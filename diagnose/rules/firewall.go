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
	case c.provenRunning() && len(c.unanswered()) == 0 && !c.anyMatch(isConnectFailure):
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
		if best.Confidence == verdict.Possible {
			return found(*best)
		}
		return found(*best).branch("blocked")
	case c.running():
		return pass("No sign of it, and start-up looks finished")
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
	tried := map[facts.Address]int{}
	for _, attempt := range c.unanswered() {
		route := c.routeTo(attempt.Remote.Address)
		tried[attempt.Remote.Address]++
		if route == nil || tried[attempt.Remote.Address] > maxAttemptsTried {
			continue
		}
		from, to := attempt.Local, attempt.Remote
		syn := packet{facts.HookOut, route.Link, only(from.Address), only(to.Address), onePort(from.Port), onePort(to.Port), false}
		site := c.handshake(syn)
		if site == nil && route.Local {
			syn.hook = facts.HookIn
			site = c.handshake(syn)
		}
		if site != nil {
			finding := c.blocked(site, c.subnetOf(from.Address), to.Address, "A rule on this node drops the job's connection to %s.", to)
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

// possiblePeers lists where calls to an address may come from: the job's known peers, or else anyone in its subnet.
func (c *Case) possiblePeers(local facts.Address) (peers []facts.AddressRange) {
	for _, socket := range c.remoteSockets() {
		peer := only(socket.Remote.Address)
		if socket.Local.Address == local && !slices.Contains(peers, peer) && len(peers) < maxPeersTried {
			peers = append(peers, peer)
		}
	}
	if len(peers) > 0 {
		return peers
	}
	subnet := c.subnetOf(local)
	if subnet.IsSingleIP() || !subnet.IsValid() {
		subnet = netip.PrefixFrom(local.Addr, 0)
	}
	return []facts.AddressRange{facts.RangeOf(subnet)}
}

const (
	maxPeersTried = 8
	// maxAttemptsTried is for each peer. Every attempt is a pass through all the rules.
	maxAttemptsTried = 4
)

// blockedListeners finds that nobody can call the ranks that wait here.
func (c *Case) blockedListeners() (best *verdict.Finding) {
	if !c.needsPeers() {
		return nil
	}
	listeners := filter(c.listeners(nil), func(s facts.Socket) bool { return s.Local.Address == c.bootstrap.address })
	// A call that did get in shows that the rules were read too strictly, or came later.
	if slices.ContainsFunc(c.remoteSockets(), func(s facts.Socket) bool {
		return s.State == facts.Established && slices.ContainsFunc(listeners, func(l facts.Socket) bool { return l.Local == s.Local })
	}) {
		listeners = nil
	}
	for i := range c.Job.Ranks {
		listeners = append(listeners, c.awaitedTransports(&c.Job.Ranks[i])...)
	}
	for _, listener := range listeners {
		if finding := c.blockedListener(listener.Local); finding != nil && (best == nil || finding.Confidence.Strength() > best.Confidence.Strength()) {
			best = finding
		}
	}
	return best
}

func (c *Case) blockedListener(listener facts.Endpoint) *verdict.Finding {
	link, subnet := c.Links.Holding(listener.Address), c.subnetOf(listener.Address)
	peers := c.possiblePeers(listener.Address)
	if link == nil {
		return nil
	}
	var finding *verdict.Finding
	for _, peer := range peers {
		syn := packet{facts.HookIn, link.Name, peer, only(listener.Address), c.ephemeralPorts(), onePort(listener.Port), false}
		if site := c.handshake(syn); site != nil {
			finding = c.blocked(site, subnet, peer.First,
				"A rule on this node blocks calls to NCCL's listeners on %s (%s), so other ranks cannot join.", link.Name, listener.Address)
			finding.Confidence = sureIf(site.hasDropped() && c.severalNodes())
			break
		}
		// A rule for some callers only, or one that is not fully understood, may be about anyone but the job.
		if site, _ := mayBeDropped(c.Firewall, syn); site.hasDropped() && finding == nil {
			finding = c.blocked(site, netip.Prefix{}, site.namedSource(),
				"A rule on this node has dropped packets, and covers some calls to NCCL's listeners on %s.", link.Name)
			finding.Confidence = likelyIf(c.dropsNow(site) && site.namedSource().IsValid())
		}
	}
	if finding != nil {
		finding.Evidence = append(finding.Evidence, reading("TCP sockets", "NCCL listens on %s", listener))
		finding.Evidence = append(finding.Evidence, evidenceFor(c.unanswered(), 1, describeSocket)...)
	}
	return finding
}

// dropsNow reports whether the rule's counter rose between the samples.
func (c *Case) dropsNow(site *dropSite) bool {
	return c.earlierFirewall != nil && slices.ContainsFunc(c.earlierFirewall.Chains, func(chain facts.Chain) bool {
		return chain.Table == site.chain.Table && chain.Name == site.chain.Name && slices.ContainsFunc(chain.Rules, func(rule facts.Rule) bool {
			return rule.Number == site.rule.Number && rule.Packets != nil && *rule.Packets < *site.rule.Packets
		})
	})
}

// namedSource is the one address that the rule is for, if that is so.
func (s *dropSite) namedSource() facts.Address {
	for _, c := range s.rule.Conditions {
		if c.Field == facts.FieldSource && !c.Not && len(c.Addresses) == 1 && c.Addresses[0].First == c.Addresses[0].Last {
			return c.Addresses[0].First
		}
	}
	return facts.Address{}
}

// blockedCalls finds a rule that rejects the job's own calls, which leaves no socket to see.
func (c *Case) blockedCalls() *verdict.Finding {
	if !c.needsPeers() || c.talksFrom(c.bootstrap.address) {
		return nil
	}
	chosen := c.bootstrap
	peers := c.possiblePeers(chosen.address)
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
	finding := c.blocked(site, c.subnetOf(chosen.address), syn.target.First, "A rule on this node blocks NCCL's calls from %s to other nodes.", chosen)
	finding.Confidence = sureIf(site.hasDropped() && len(failures) > 0)
	finding.Evidence = append(finding.Evidence, evidenceFor(failures, 1, c.quoteMatch)...)
	return finding
}

func (s *dropSite) hasDropped() bool {
	return s != nil && s.rule != nil && s.rule.Packets != nil && *s.rule.Packets > 0
}

// blocked words the finding, and gives its advice what it needs to write a rule that goes in front of this one.
func (c *Case) blocked(site *dropSite, subnet netip.Prefix, peer facts.Address, format string, args ...any) *verdict.Finding {
	base := site.base
	values := map[string]string{"table": base.Table, "chain": base.Name, "ip": "ip", "address_side": "saddr", "address_flag": "-s"}
	switch {
	case subnet.Contains(peer.Addr) && !subnet.IsSingleIP():
		values["subnet"] = subnet.String()
	case peer.IsValid() && !peer.IsUnspecified():
		values["subnet"] = peer.String()
	default:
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
