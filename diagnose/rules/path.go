package rules

import (
	"fmt"
	"slices"

	"unstick/diagnose/verdict"
	"unstick/probes/facts"
)

func linkUp(c *Case) Outcome {
	if c.Links == nil {
		return c.without(facts.KindLinks, "the interfaces")
	}
	used := c.linksInUse()
	if len(used) == 0 {
		return unknown("The job has no socket on any interface yet")
	}
	i := slices.IndexFunc(used, func(link *facts.Link) bool { return !link.Running })
	if i < 0 {
		var names []string
		for _, link := range used {
			names = append(names, link.Name)
		}
		return pass(verdict.FoldHosts(names)+verb(len(used), " is up", " are up"), "net.interface-down")
	}
	link := used[i]
	state, flag := linkTrouble(link)
	finding := verdict.Finding{
		Cause: "net.interface-down", Confidence: verdict.Confirmed, Hosts: c.here(),
		Summary:  fmt.Sprintf("%s %s, and the job needs it to reach its other nodes.", link.Name, state),
		Evidence: []verdict.Evidence{reading("network interfaces", "%s %s", link.Name, state)},
		Values:   map[string]string{"interface": link.Name, flag: "yes", "candidate": c.candidate(link.Name)},
	}
	if over := filter(c.remoteSockets(), func(s facts.Socket) bool { return c.Links.Holding(s.Local.Address) == link }); len(over) > 0 {
		finding.Evidence = append(finding.Evidence, reading("TCP sockets", "%s on it, such as %s -> %s",
			count(len(over), "connection"), over[0].Local, over[0].Remote))
		if c.takesOtherLink(over) {
			finding.Confidence, finding.Summary = verdict.Possible, fmt.Sprintf("%s %s, but another interface reaches the same subnet.", link.Name, state)
			return Outcome{Findings: []verdict.Finding{finding}}
		}
	} else {
		finding.Confidence, finding.Evidence = sureIf(c.severalNodes()), append(finding.Evidence, c.bootstrap.evidence)
	}
	return Outcome{Findings: []verdict.Finding{finding}, Symptom: c.hangSymptom(), Branch: "down"}
}

// takesOtherLink is true of sockets that pass although their own link is down: Linux answers for an address on any link.
func (c *Case) takesOtherLink(sockets []facts.Socket) bool {
	direct := map[facts.Address]bool{}
	for _, route := range c.Sockets.Paths {
		link := c.Links.Named(route.Link)
		direct[route.Peer] = link != nil && link.Running && !route.Gateway.IsValid() && route.Neighbour == facts.NeighbourAnswers
	}
	cutOff := func(s facts.Socket) bool {
		return !direct[s.Remote.Address] || s.State != facts.Established || s.Resends > 0
	}
	return !slices.ContainsFunc(sockets, cutOff)
}

// linkTrouble words the state of a link that is not running, and names it for the advice.
func linkTrouble(link *facts.Link) (state, flag string) {
	if link.Up {
		return "has no carrier", "no_carrier"
	}
	return "has been set down", "disabled"
}

func (c *Case) remoteSockets() []facts.Socket { return c.memo.remote.get(c.findRemoteSockets) }

func (c *Case) findRemoteSockets() []facts.Socket {
	if c.Sockets == nil {
		return nil
	}
	return filter(c.Sockets.List, func(s facts.Socket) bool {
		return s.State != facts.Listening && c.isRemote(s.Remote.Address) && c.isPeerPort(s.Remote.Port)
	})
}

// linksInUse leaves out a link that only connects ranks of this node, which works without a carrier.
func (c *Case) linksInUse() []*facts.Link {
	var used []*facts.Link
	if chosen := c.bootstrap; chosen != nil && chosen.link != nil && chosen.seen && (chosen.link.Running || c.severalNodes() && !c.running()) {
		used = append(used, chosen.link)
	}
	for _, socket := range c.remoteSockets() {
		if link := c.Links.Holding(socket.Local.Address); link != nil && !slices.Contains(used, link) && c.carriesNCCL(socket) {
			used = append(used, link)
		}
	}
	return used
}

func pathToPeers(c *Case) Outcome {
	unanswered := c.unanswered()
	if c.Sockets == nil {
		return c.without(facts.KindSockets, "the job's sockets")
	}
	if len(unanswered) == 0 {
		return pass("No peer is silent")
	}
	attempt := unanswered[0]
	route := c.routeTo(attempt.Remote.Address)
	if route == nil || route.Local {
		return unknown("The route to " + attempt.Remote.Address.String() + " does not tell")
	}
	findings := c.judgePath(attempt, *route)
	for i := range findings {
		findings[i].Evidence = append([]verdict.Evidence{describeSocket(attempt), describeRoute(*route)}, findings[i].Evidence...)
	}
	switch best := findings[0]; {
	case best.Cause == firewall && best.Confidence != verdict.Possible:
		return Outcome{
			Findings: findings, RulesOut: []string{noRoute},
			Detail: fmt.Sprintf("%s is on %s and answers ARP, so it is filtered", route.Peer, route.Link),
		}
	case best.Confidence != verdict.Possible:
		return found(findings...).branch("no-path")
	}
	return found(findings...)
}

func describeRoute(route facts.Route) verdict.Evidence {
	if route.Link == "" {
		return reading("routes", "there is no route to %s", route.Peer)
	}
	text := fmt.Sprintf("%s is reached directly on %s", route.Peer, route.Link)
	if route.Gateway.IsValid() {
		text = fmt.Sprintf("%s is reached through the gateway %s on %s", route.Peer, route.Gateway, route.Link)
	}
	switch route.Neighbour {
	case facts.NeighbourAnswers:
		text += ", which answers ARP"
	case facts.NeighbourSilent:
		text += ", which does not answer ARP"
	}
	return reading("routes", "%s", text)
}

func (c *Case) judgePath(attempt facts.Socket, route facts.Route) []verdict.Finding {
	peer, chosen := route.Peer, c.bootstrap
	likely := func(cause, format string, args ...any) []verdict.Finding {
		return []verdict.Finding{{Cause: cause, Confidence: verdict.Likely, Summary: fmt.Sprintf(format, args...)}}
	}
	// The rendezvous has its own address, so only NCCL's own connections say anything about its choice.
	byNCCL := chosen != nil && chosen.seen && chosen.link != nil && !c.isRendezvous(attempt)
	elsewhere := byNCCL && route.Link != "" && route.Link != chosen.link.Name && !c.subnetOf(chosen.address).Contains(peer.Addr)
	var findings []verdict.Finding
	switch {
	case elsewhere && c.talksFrom(chosen.address):
		findings = likely(wrongInterface, "Bootstrap works on %s, but NCCL also calls %s over %s, and gets no answer.", chosen.name, peer, route.Link)
	case elsewhere && (route.Gateway.IsValid() || route.Neighbour != facts.NeighbourAnswers):
		findings = likely(wrongInterface, "This node listens on %s, but a peer gave %s, on another network. Calls to it leave by %s and get no answer.",
			chosen, peer, route.Link)
	case byNCCL && route.Gateway.IsValid() && isLocalOnly(peer) && commonBits(peer, chosen.address) < 8:
		findings = likely(wrongInterface, "This node listens on %s, but a peer gave %s, a private address of another network, which does not answer.", chosen, peer)
	case route.Link == "":
		return likely(noRoute, "This node has no route to %s.", peer)
	case route.Neighbour == facts.NeighbourSilent:
		return likely(noRoute, "%s does not answer ARP on %s, so nothing reaches %s.", route.NextHop(), route.Link, peer)
	case !route.Gateway.IsValid() && route.Neighbour == facts.NeighbourAnswers:
		return likely(firewall, "%s answers ARP on %s, but connections to its port %d are dropped.", peer, route.Link, attempt.Remote.Port)
	default:
		return suspects(fmt.Sprintf("Connections to %s leave by %s, and nothing comes back.", peer, route.Link), nil, nil, firewall, wrongInterface, noRoute)
	}
	findings[0].Evidence, findings[0].Values = []verdict.Evidence{chosen.evidence}, map[string]string{"candidate": chosen.name}
	return findings
}

func isLocalOnly(address facts.Address) bool {
	return address.IsPrivate() || address.IsLinkLocalUnicast()
}
