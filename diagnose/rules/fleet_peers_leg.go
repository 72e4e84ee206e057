package rules

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"unstick/diagnose/verdict"
	"unstick/probes/facts"
)

// fullBacklog is the shortest queue of unaccepted connections at which a kernel drops further ones.
const fullBacklog = 128

// leg is a call with both its ends in sight.
type leg struct {
	call
	callee   *member
	out, in  *facts.Link // out can be nil
	path     *facts.Route
	listener *facts.Socket
}

func (w *callTracer) newLeg(c call, callee *member) leg {
	l := leg{call: c, callee: callee, in: callee.Links.Holding(c.to.Address), path: c.route()}
	if subnet := callee.subnetOf(c.to.Address); !l.source.Address.IsValid() {
		for _, a := range c.from.addresses {
			if subnet.Contains(a.Address.Addr) {
				l.source.Address = a.Address
				break
			}
		}
	}
	if l.out = c.from.Links.Holding(l.source.Address); l.path != nil {
		l.out = cmp.Or(c.from.Links.Named(l.path.Link), l.out)
	}
	if listener, listens := w.listeners[c.to]; listens {
		l.listener = &listener
	} else if r := callee.Rendezvous; r != nil && r.Port == c.to.Port && len(r.Listeners) > 0 {
		l.listener = &facts.Socket{Local: facts.Endpoint{Address: r.Listeners[0].Address, Port: r.Port}}
	}
	return l
}

// follow takes the places where a call can be lost in the order in which they explain each other.
func (w *callTracer) follow(l leg) []verdict.Finding {
	if down := thoseFound(l.callee.deadEnd(l.to.Address, l.from.name), l.from.deadEnd(l.source.Address, l.callee.name)); len(down) > 0 {
		return takenDownFirst(down)
	}
	if l.stalled() {
		return thoseFound(w.judgeStall(l))
	}
	if finding := cmp.Or(w.calledOnWrongInterface(l), l.filtered(), w.unrouted(l), l.unheard(), l.secondInterface()); finding != nil {
		return thoseFound(finding)
	}
	return w.lostOnTheWay(l)
}

// calledOnWrongInterface finds that the callee gave out an address that the caller could not be expected to reach.
func (w *callTracer) calledOnWrongInterface(l leg) (finding *verdict.Finding) {
	m := l.callee
	if m.bootstrap == nil || m.bootstrap.address != l.to.Address || m.talks || l.toRendezvous() {
		return nil
	}
	if w.whyUnreachable(m) != "" {
		finding = new(w.unreachable(m))
	} else if finding = w.misfit(m, l.from); finding == nil {
		return nil
	}
	finding.Confidence = verdict.Confirmed
	return finding
}

// filtered puts the call's first packet, and the answer to it, through the rules of both nodes.
func (l leg) filtered() *verdict.Finding {
	if !l.source.Address.IsValid() || l.out == nil {
		return nil
	}
	ports := onePort(l.source.Port)
	if l.socket == nil {
		ports = facts.Span{First: usualFirstEphemeral, Last: 60999}
	}
	leaves := packet{facts.HookOut, l.out.Name, only(l.source.Address), only(l.to.Address), ports, onePort(l.to.Port), false}
	arrives := leaves
	arrives.hook, arrives.link = facts.HookIn, l.in.Name
	if m := l.from; m.Firewall != nil {
		if site := m.handshake(leaves); site != nil {
			return l.ruleFinding(m, site, l.source.Address, l.to.Address, "A rule on %s blocks its own calls to %s (%s).", m.name, l.callee.name, l.to.Address)
		}
	}
	m := l.callee
	if m.Firewall == nil {
		return nil
	}
	if site := m.handshake(arrives); site != nil {
		return l.ruleFinding(m, site, l.to.Address, l.source.Address, "A rule on %s blocks calls from %s to the job's port %d on %s.", m.name, l.from.name, l.to.Port, l.in.Name)
	}
	// The rule has a condition that is not understood.
	if site, _ := mayBeDropped(m.Firewall, arrives); site.hasDropped() && m.dropsNow(site) {
		finding := l.ruleFinding(m, site, l.to.Address, l.source.Address, "A rule on %s is dropping packets, and may cover the calls from %s.", m.name, l.from.name)
		finding.Confidence = verdict.Likely
		return finding
	}
	return nil
}

func (l leg) ruleFinding(m *member, site *dropSite, own, other facts.Address, format string, args ...any) *verdict.Finding {
	finding := m.blocked(site, m.subnetOf(own), other, format, args...)
	finding.Confidence, finding.Evidence = verdict.Confirmed, append(m.says(finding.Evidence...), l.listenerEvidence()...)
	return finding
}

func (l leg) listenerEvidence() []verdict.Evidence {
	if l.listener == nil {
		return nil
	}
	return l.callee.says(reading("TCP sockets", "the job listens on %s", l.listener.Local))
}

// routeBack gives the callee's route to the caller, or nil if that is not known.
func (l leg) routeBack() *facts.Route {
	if route := l.callee.pathTo(l.source.Address); route != nil {
		return route
	}
	if l.callee.subnetOf(l.to.Address).Contains(l.source.Address.Addr) {
		return &facts.Route{Peer: l.source.Address, Link: l.in.Name}
	}
	for link, a := range l.callee.addresses {
		if link.Up && a.Subnet().Contains(l.source.Address.Addr) {
			return &facts.Route{Peer: l.source.Address, Link: link.Name}
		}
	}
	if l.callee.Sockets == nil || l.callee.Sockets.Reach == nil || !l.source.Address.IsValid() {
		return nil
	}
	switch covers := slices.ContainsFunc(l.callee.Sockets.Reach, func(d facts.Destination) bool { return d.Contains(l.source.Address) }); {
	case !covers:
		return &facts.Route{Peer: l.source.Address}
	case l.callee.dropsByReversePath():
		return nil // there is a route, but by which link is not known
	}
	return &facts.Route{Peer: l.source.Address, Link: l.in.Name}
}

// unrouted finds a missing route at either end, or one back that the callee's reverse-path filter refuses.
func (w *callTracer) unrouted(l leg) *verdict.Finding {
	from, to := l.from, l.callee
	blame := func(m *member, evidence []verdict.Evidence, format string, args ...any) *verdict.Finding {
		return &verdict.Finding{Cause: noRoute, Confidence: verdict.Confirmed, Hosts: m.here(), Summary: fmt.Sprintf(format, args...), Evidence: m.says(evidence...), Values: map[string]string{}}
	}
	var finding *verdict.Finding
	switch back, oneWay := l.routeBack(), w.oneWay[to]; {
	case l.onSecondInterface():
	case l.path != nil && l.path.Link == "" || l.reason == "Network is unreachable":
		finding = blame(from, nil, "%s has no route to %s, where %s listens.", from.name, l.to.Address, to.name)
	case l.path != nil && l.path.Gateway.IsValid() && l.path.Neighbour == facts.NeighbourSilent:
		finding = blame(from, []verdict.Evidence{describeRoute(*l.path)}, "The gateway of %s, %s, does not answer, so nothing reaches %s.", from.name, l.path.Gateway, to.name)
	case oneWay != nil && oneWay.Confidence == verdict.Likely && to.bootstrap.address == l.to.Address:
		finding = blame(to, oneWay.Evidence, "Calls from %s to %s are lost there. %s", from.name, to.name, oneWay.Summary)
		finding.Values = maps.Clone(oneWay.Values)
	case back == nil:
	case back.Link == "":
		finding = blame(to, []verdict.Evidence{describeRoute(*back)}, "%s has no route back to %s (%s), so it cannot answer its calls.", to.name, from.name, l.source.Address)
		finding.Values["peer"] = l.source.Address.String()
	case back.Link != l.in.Name && l.in.ReversePath == strictFilter:
		finding = blame(to, []verdict.Evidence{describeRoute(*back), reading("sysctl", "%s has rp_filter=1", l.in.Name)},
			"Calls from %s reach %s on %s, but its route back leaves by %s, so strict rp_filter drops them.", from.name, to.name, l.in.Name, back.Link)
		// A call to one interface's address can come in by another, which the filter lets through.
		finding.Confidence = sureIf(to.dropsByReversePath())
		finding.Values = map[string]string{"filtered": l.in.Name, "first_link": back.Link, "peer": l.source.Address.String()}
	}
	return finding
}

// unheard finds that the packets arrive, and nobody takes them.
func (l leg) unheard() *verdict.Finding {
	m := l.callee
	switch {
	case l.listener != nil && l.listener.RecvQueue >= fullBacklog:
		return &verdict.Finding{
			Cause: rankAbsent, Confidence: verdict.Likely, Hosts: m.here(),
			Summary:  fmt.Sprintf("The job on %s has stopped accepting calls, so its kernel drops those from %s.", m.name, l.from.name),
			Evidence: m.says(reading("TCP sockets", "%d connections wait to be accepted on %s", l.listener.RecvQueue, l.listener.Local)),
		}
	case l.listener == nil && l.refused() && (m.Sockets != nil || m.Jobs != nil && len(m.Jobs.List) == 0):
		// Once one rank has failed, the rest end too.
		return &verdict.Finding{
			Cause: rankCrashed, Confidence: likelyIf(l.from.Job != nil), Hosts: m.here(), LastResort: true,
			Summary:  fmt.Sprintf("%s refuses the calls from %s, because the rank that listened on port %d has ended or given up.", m.name, l.from.name, l.to.Port),
			Evidence: m.says(reading("TCP sockets", "the job has no listener on %s", l.to)),
		}
	}
	return nil
}

// onSecondInterface reports whether bootstrap works, and the call is for data on another network.
func (l leg) onSecondInterface() bool {
	return l.callee.talks && l.from.talks && l.callee.bootstrap.address != l.to.Address && !l.toRendezvous()
}

func (l leg) secondInterface() *verdict.Finding {
	if !l.onSecondInterface() || l.adjacent() || l.refused() {
		return nil
	}
	finding := &verdict.Finding{
		Cause: wrongInterface, Confidence: sureIf(l.listener != nil), Values: l.callee.interfaceValues(l.callee.bootstrap.name), Evidence: l.ends(),
		Summary: fmt.Sprintf("Bootstrap works on %s, but NCCL also sends data to %s on %s (%s), which %s cannot reach.", l.from.bootstrap.name, l.in.Name, l.callee.name, l.to.Address, l.from.name),
	}
	if l.from.linkIn(l.callee.subnetOf(l.to.Address)) == nil {
		finding.Hosts = l.callee.here()
	}
	return finding
}

// ends shows that both ends are ready for the call.
func (l leg) ends() []verdict.Evidence {
	if l.path == nil {
		return l.listenerEvidence()
	}
	return slices.Concat(l.from.says(describeRoute(*l.path)), l.listenerEvidence())
}

func (m *member) rulesRead() bool { return m.Firewall != nil && m.Firewall.Unread == "" }

// lostOnTheWay judges a call that nothing in sight at either end would stop.
func (w *callTracer) lostOnTheWay(l leg) []verdict.Finding {
	from, to := l.from, l.callee
	finding := verdict.Finding{Cause: firewall, Evidence: l.ends(), Values: map[string]string{}}
	refused := l.refused()
	fate := "get no answer"
	if refused {
		fate = "are refused"
	}
	lost := fmt.Sprintf("%s listens on %s, but calls from %s %s.", to.name, l.to, from.name, fate)
	direct := l.path != nil && !l.path.Gateway.IsValid()
	switch {
	case direct && l.path.Neighbour == facts.NeighbourSilent:
		finding.Cause, finding.Confidence = noRoute, verdict.Confirmed
		finding.Summary = fmt.Sprintf("%s has %s on %s, which is up, but does not hear ARP from %s. They share a subnet and no network.", to.name, l.to.Address, l.in.Name, from.name)
		w.placeBetween(&finding, l, "their ports' VLANs, and the links between their switches")
	case l.listener == nil:
		return nil
	case direct && l.path.Neighbour == "" && !from.Sockets.FromProc && !from.rulesRead():
		finding.Confidence, finding.Hosts, finding.Values["peer"] = verdict.Likely, from.here(), from.name
		finding.Summary = lost + fmt.Sprintf(" They never leave %s, which has not even sent ARP. Reading its rules needs root.", from.name)
	case l.routeBack() == nil && !refused:
		summary := lost + fmt.Sprintf(" It may lack a route back to %s, or something between them drops the calls.", l.source.Address)
		return suspects(summary, finding.Evidence, map[string]string{"callee": to.name, "caller": l.source.Address.String()}, firewall, noRoute)
	case !to.rulesRead():
		finding.Confidence, finding.Hosts, finding.Values["peer"] = likelyIf(l.adjacent() || refused), to.here(), to.name
		finding.Summary = lost + " Its own rules are the first suspect, and reading them needs root."
	default:
		finding.Confidence = sureIf(from.rulesRead() && l.socket != nil)
		finding.Summary = lost + " No rule or route at either end stops them, so the filter is between the two, or on a container's host."
		finding.Values["peer"] = "" // there is nothing more to see on it
		w.placeBetween(&finding, l, "access lists, security groups and network policies; TCP must pass both ways on all ephemeral ports")
	}
	return thoseFound(&finding)
}

// judgeStall looks at a connection that opened, and whose data is lost.
func (w *callTracer) judgeStall(l leg) *verdict.Finding {
	from, to := l.from, l.callee
	size := packetSize(*l.socket, l.out)
	if l.out != nil && size > l.in.MTU && l.in.MTU > 0 {
		// TCP agrees on a segment size when it connects, so one of the two has changed since.
		return &verdict.Finding{
			Cause: mtuMismatch, Confidence: verdict.Confirmed, Hosts: to.here(),
			Summary:  fmt.Sprintf("%s sends packets of %d bytes, but %s on %s has MTU %d, and drops them.", from.name, size, l.in.Name, to.name, l.in.MTU),
			Evidence: slices.Concat(from.says(describeMTU(l.out)), to.says(describeMTU(l.in))),
			Values:   mtuValues(l.to.Address, l.out, l.in.MTU),
		}
	}
	finding := &verdict.Finding{
		Cause: noRoute, Confidence: likelyIf(l.path != nil && l.path.Neighbour == facts.NeighbourSilent), Evidence: l.ends(), Values: map[string]string{},
		Summary: fmt.Sprintf("Data from %s to %s is never acknowledged, although both interfaces are up.", from.name, to.name),
	}
	lookAt := "the state of their ports, and of the links between their switches"
	if own := from.Run("mtu").Findings; len(own) > 0 && own[0].Cause == mtuMismatch && own[0].Values["peer"] == l.to.Address.String() {
		finding.Cause, finding.Confidence, finding.Values = mtuMismatch, own[0].Confidence, maps.Clone(own[0].Values)
		finding.Summary = fmt.Sprintf("Packets of %d bytes from %s to %s are lost every time. Both interfaces take that size, so something between them has a smaller MTU.", size, from.name, to.name)
		finding.Evidence, lookAt = slices.Concat(from.says(own[0].Evidence[1:]...), to.says(describeMTU(l.in))), fmt.Sprintf("the MTU of every port on the path, which must be %d or more", l.in.MTU)
	}
	w.placeBetween(finding, l, lookAt)
	return finding
}

// placeBetween writes the request for the network team. It names a node only if that is an end of every failed call
// while others do reach each other: all ranks call the first, whatever is wrong.
func (w *callTracer) placeBetween(finding *verdict.Finding, l leg, lookAt string) {
	ends := filter([]*member{l.from, l.callee}, func(m *member) bool { return w.failing[m] == w.calls })
	if len(ends) == 1 && (w.talking > 2 || w.talking == 2 && !ends[0].talks) {
		finding.Hosts = ends[0].here()
	}
	finding.Values["between"] = "yes"
	finding.Request = []string{"A GPU job hangs because packets are lost between these hosts."}
	for _, end := range []struct {
		*member
		link *facts.Link
	}{{l.from, l.out}, {l.callee, l.in}} {
		if end.link != nil {
			finding.Request = append(finding.Request, fmt.Sprintf("Host %s, port %s", end.name, end.link.Name),
				"  "+strings.Join(append(uplink{link: end.link}.identity(), fmt.Sprint("MTU ", end.link.MTU)), ", "))
		}
	}
	finding.Request = append(finding.Request, "At "+inUTC(w.Snapshot.Now)+":", "  "+l.evidence[0].Text, "Please look at:", "  "+lookAt)
}
