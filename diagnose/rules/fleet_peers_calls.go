package rules

import (
	"cmp"
	"fmt"
	"slices"

	"unstick/diagnose/verdict"
	"unstick/probes/facts"
)

// call is one node's failure to reach an address.
type call struct {
	from     *member
	source   facts.Endpoint // a log gives none
	to       facts.Endpoint
	socket   *facts.Socket // nil when it is known from a log
	reason   string        // the error in the log
	evidence []verdict.Evidence
}

func (c call) stalled() bool { return c.socket != nil && c.socket.State == facts.Established }

func (c call) refused() bool { return c.reason == "Connection refused" }

func (c call) toRendezvous() bool {
	return c.from.Rendezvous != nil && c.from.Rendezvous.Port == c.to.Port
}

// socketCalls gives, for each node, one stuck socket to each address.
func (p *peers) socketCalls() (calls []call) {
	for _, m := range p.members {
		seen := map[facts.Address]bool{}
		for _, socket := range slices.Concat(m.unanswered(), m.stalled()) {
			if !seen[socket.Remote.Address] {
				seen[socket.Remote.Address] = true
				calls = append(calls, call{from: m, source: socket.Local, to: socket.Remote, socket: &socket, evidence: m.says(describeSocket(socket))})
			}
		}
	}
	return calls
}

// loggedCalls gives the failed connects of the nodes that have not started since.
func (p *peers) loggedCalls() (calls []call) {
	failures := filter(p.Joined.matches, func(m facts.Match) bool {
		return isConnectFailure(m) && m.Peer.Address.IsValid() && !p.Joined.recoveredFrom(m)
	})
	type pair struct {
		from *member
		to   facts.Address
	}
	seen := map[pair]bool{}
	for _, failure := range failures {
		i, answered := p.Find(string(failure.Host))
		if !answered {
			continue
		}
		m := p.all[i]
		if key := (pair{m, failure.Peer.Address}); !seen[key] && !m.provenRunning() {
			seen[key] = true
			calls = append(calls, call{from: m, to: failure.Peer, reason: failure.Values["reason"], evidence: []verdict.Evidence{p.Joined.quoteMatch(failure)}})
		}
	}
	return calls
}

func callsArrive(f *Fleet) Outcome {
	p := f.asPeers()
	calls := filter(slices.Concat(p.socketCalls(), p.loggedCalls()), func(c call) bool {
		owners := p.owners[c.to.Address]
		return !c.to.Address.IsLoopback() && (len(owners) != 1 || owners[0] != c.from)
	})
	seen := filter(p.members, func(m *member) bool { return m.Sockets != nil })
	switch cut := p.cutLinks(); {
	case len(cut) > 0:
		return found(cut...)
	case len(calls) == 0 && len(p.members) == 0:
		return skipped("no node runs the job")
	case len(calls) == 0 && len(seen) == 0:
		return unknown("No node's sockets could be read")
	case len(calls) == 0:
		return pass("No connection is stuck on " + count(len(seen), "node"))
	}
	w := p.newCallTracer(calls)
	var findings []verdict.Finding
	for _, c := range calls {
		for _, finding := range w.judge(c) {
			finding.Evidence = slices.Concat(c.evidence, finding.Evidence)
			if finding.Values == nil {
				finding.Values = map[string]string{}
			}
			if _, decided := finding.Values["peer"]; !decided {
				finding.Values["peer"] = c.to.Address.String()
			}
			findings = append(findings, finding)
		}
	}
	if len(findings) == 0 {
		return unknown(fmt.Sprintf("%s cannot reach %s, whose node could not be examined", calls[0].from.name, calls[0].to.Address)).showing(calls[0].evidence...)
	}
	outcome := Outcome{Findings: p.pooled(findings), Symptom: initHang}
	if calls[0].from.running() {
		outcome.Symptom = runHang
	}
	return outcome
}

// callTracer follows calls to their far end.
type callTracer struct {
	*peers
	listeners map[facts.Endpoint]facts.Socket
	oneWay    map[*member]*verdict.Finding
	// failing counts the failed calls that each node is an end of, and talking the nodes that do reach some other.
	failing        map[*member]int
	calls, talking int
	silent         []string // the nodes that seem to be down or cut off
}

func (p *peers) newCallTracer(calls []call) *callTracer {
	w := &callTracer{peers: p, listeners: map[facts.Endpoint]facts.Socket{}, oneWay: map[*member]*verdict.Finding{}, failing: map[*member]int{}, calls: len(calls)}
	for _, c := range calls {
		w.failing[c.from]++
		if len(p.owners[c.to.Address]) == 1 {
			w.failing[p.owners[c.to.Address][0]]++
		}
	}
	for _, m := range p.members {
		if m.talks {
			w.talking++
		}
		if m.Sockets != nil && w.failing[m] > 0 {
			w.oneWay[m] = m.oneWayRoute()
			for _, socket := range m.Sockets.List {
				if socket.State == facts.Listening {
					w.listeners[socket.Local] = socket
				}
			}
		}
	}
	failed, _ := p.Absences()
	for _, absence := range filter(failed, Absence.unhealthy) {
		w.silent = append(w.silent, absence.Hosts...)
	}
	return w
}

func (w *callTracer) judge(c call) []verdict.Finding {
	switch owners := w.owners[c.to.Address]; {
	case len(owners) == 0:
		return thoseFound(cmp.Or(c.from.deadEnd(c.source.Address, "the other nodes"), w.toNobody(c)))
	case len(owners) > 1:
		return thoseFound(w.toSeveral(c, owners))
	default:
		return w.follow(w.newLeg(c, owners[0]))
	}
}

// toSeveral blames the node that gave the address out.
func (w *callTracer) toSeveral(c call, owners []*member) *verdict.Finding {
	finding := &verdict.Finding{
		Cause: wrongInterface, Confidence: verdict.Likely,
		Summary: fmt.Sprintf("%s calls %s, an address that %s have, so the call does not reach the node that is meant.", c.from.name, c.to.Address, count(len(owners), "node")),
	}
	// The step that compares interfaces goes through all the rest.
	for _, m := range append([]*member{c.from}, owners[:min(len(owners), maxPeersTried)]...) {
		if m.bootstrap != nil && m.bootstrap.seen && m.bootstrap.address == c.to.Address {
			*finding = w.unreachable(m)
			break
		}
	}
	return finding
}

// toNobody judges a call to an address that no node in sight has.
func (w *callTracer) toNobody(c call) *verdict.Finding {
	switch route := c.route(); {
	case len(w.silent) == 1 && len(w.all)+1 == len(w.Snapshot.Contacts):
		finding := &verdict.Finding{
			Cause: Unresponsive, Confidence: verdict.Likely, Hosts: w.silent, Values: map[string]string{"node": w.silent[0]},
			Summary: fmt.Sprintf("%s does not answer, and %s gets no answer from %s, which no other node has.", w.silent[0], c.from.name, c.to.Address),
		}
		if route != nil {
			finding.Evidence = c.from.says(describeRoute(*route))
		}
		if c.adjacent() && !c.stalled() {
			finding.Cause, finding.Summary = firewall, finding.Summary+" That address does answer ARP, so the node is up, and filtered."
		}
		return finding
	case !w.Complete || len(w.members) < len(w.all) || w.anyMember(func(m *member) bool { return m.Links == nil }):
		return nil // a container's address ends with it
	case c.toRendezvous():
		return &verdict.Finding{
			Cause: masterUnreachable, Confidence: verdict.Likely, Evidence: c.from.says(describeLookup(c.from.Rendezvous.Master)),
			Summary: fmt.Sprintf("The master's address, %s, belongs to none of the job's nodes, and does not answer.", c.to.Address),
		}
	}
	return &verdict.Finding{
		Cause: wrongInterface, Confidence: verdict.Likely,
		Summary:  fmt.Sprintf("%s calls %s, which none of the job's nodes has. It may be left from an earlier run, or a node's address has changed.", c.from.name, c.to.Address),
		Evidence: []verdict.Evidence{reading("network interfaces of "+count(len(w.all), "node"), "none has %s", c.to.Address)},
	}
}

// route is nil unless the caller has a socket to that address.
func (c call) route() *facts.Route { return c.from.pathTo(c.to.Address) }

// adjacent reports whether the callee itself has answered the caller's ARP.
func (c call) adjacent() bool {
	route := c.route()
	return route != nil && !route.Gateway.IsValid() && route.Neighbour == facts.NeighbourAnswers
}

func (m *member) pathTo(address facts.Address) *facts.Route {
	if m.Sockets == nil {
		return nil
	}
	return m.routeTo(address)
}

// cutLinks names the nodes on which a link that the job uses is down, although nothing may have been sent over it since.
func (p *peers) cutLinks() []verdict.Finding {
	var findings []verdict.Finding
	for _, m := range p.members {
		for _, own := range m.Run("link").Findings {
			own.Summary, own.Evidence = "On "+m.name+", "+own.Summary, m.says(own.Evidence...)
			findings = append(findings, own)
		}
	}
	return p.pooled(takenDownFirst(findings))
}

// takenDownFirst allows for a direct cable, on which taking one end down takes the other's carrier.
func takenDownFirst(down []verdict.Finding) []verdict.Finding {
	if set := filter(down, func(f verdict.Finding) bool { return f.Values["disabled"] != "" }); len(set) > 0 {
		return set
	}
	return down
}

// deadEnd finds that the interface with one of the node's addresses is down.
func (m *member) deadEnd(address facts.Address, peer string) *verdict.Finding {
	link := m.Links.Holding(address)
	if link == nil || link.Running {
		return nil
	}
	state, flag := linkTrouble(link)
	return &verdict.Finding{
		Cause: "net.interface-down", Confidence: verdict.Confirmed, Hosts: m.here(),
		Summary:  fmt.Sprintf("%s on %s %s, which cuts it off from %s.", link.Name, m.name, state, peer),
		Evidence: m.says(reading("network interfaces", "%s (%s) %s", link.Name, address, state)),
		Values:   map[string]string{"interface": link.Name, flag: "yes", "candidate": m.candidate(link.Name)},
	}
}
