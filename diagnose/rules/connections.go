package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"unstick/diagnose/verdict"
	"unstick/probes/facts"
)

const (
	firewall = "net.firewall"
	noRoute  = "net.no-route"

	// lostSYNs is more than a listener's overflowing queue costs. It takes at least two seconds.
	lostSYNs = 2
	// lostSegments takes about three seconds, and is far beyond congestion.
	lostSegments = 4
	// usualFirstEphemeral holds for peers whatever this node's own range is.
	usualFirstEphemeral = 32768
)

// isPeerPort tells another rank's port from a service's. A job that cannot reach its metrics server is not stuck.
func (c *Case) isPeerPort(port uint16) bool {
	const firstUnregistered = 10000
	return port >= max(firstUnregistered, min(c.Sockets.FirstEphemeral, usualFirstEphemeral)) ||
		strconv.Itoa(int(port)) == c.Job.Ranks[0].Env["MASTER_PORT"] ||
		strings.HasSuffix(c.Job.Ranks[0].Env["NCCL_COMM_ID"], ":"+strconv.Itoa(int(port)))
}

func (c *Case) routeTo(peer facts.Address) *facts.Route {
	if i := slices.IndexFunc(c.Sockets.Paths, func(r facts.Route) bool { return r.Peer == peer }); i >= 0 {
		return &c.Sockets.Paths[i]
	}
	return nil
}

// unanswered lists the job's attempts to reach another rank that get no reply.
func (c *Case) unanswered() []facts.Socket {
	if c.Sockets == nil {
		return nil
	}
	// Before NCCL and after its start-up, whatever a job calls is its own business, except for the rendezvous.
	byNCCL := c.anyRank(rank.waiting) || c.Job.Denied || c.anyMatch(c.stillFailsToConnect)
	called := map[facts.Endpoint]bool{} // in the earlier sample
	for _, s := range cmp.Or(c.earlierSockets, &facts.Sockets{}).List {
		if s.State == facts.Connecting {
			called[s.Remote] = true
		}
	}
	return filter(c.Sockets.List, func(s facts.Socket) bool {
		if s.State != facts.Connecting || !c.isPeerPort(s.Remote.Port) || !byNCCL && !c.isRendezvous(s) {
			return false
		}
		if s.Resends >= lostSYNs {
			return true
		}
		// Where ARP fails, each attempt ends after three seconds and NCCL makes another.
		route := c.routeTo(s.Remote.Address)
		return route != nil && route.Neighbour == facts.NeighbourSilent && called[s.Remote]
	})
}

func (c *Case) isRendezvous(s facts.Socket) bool {
	return strconv.Itoa(int(s.Remote.Port)) == c.Job.Ranks[0].Env["MASTER_PORT"]
}

// carriesNCCL reports whether a connection is from an address that NCCL uses, or is the job's rendezvous.
func (c *Case) carriesNCCL(s facts.Socket) bool {
	local := s.Local.Address
	logged := c.firstLogged()
	return c.bootstrap == nil || local == c.bootstrap.address || c.isRendezvous(s) && !c.running() ||
		slices.ContainsFunc(c.listeners(nil), func(l facts.Socket) bool { return l.Local.Address == local }) && !c.running() ||
		logged != nil && slices.ContainsFunc(logged.Sockets, func(i facts.LoggedInterface) bool { return i.Address == local })
}

// stalled lists connections to other ranks whose data is resent and never acknowledged. A peer that merely does not
// read closes its window instead, which resends nothing.
func (c *Case) stalled() []facts.Socket {
	if c.Sockets == nil {
		return nil
	}
	return filter(c.Sockets.List, func(s facts.Socket) bool {
		return s.State == facts.Established && s.Resends >= lostSegments && s.SendQueue > 0 && c.isPeerPort(s.Remote.Port) && c.carriesNCCL(s)
	})
}

func describeSocket(s facts.Socket) verdict.Evidence {
	if s.State == facts.Connecting {
		return reading("TCP sockets", "SYN-SENT %s -> %s, resent %s", s.Local, s.Remote, count(s.Resends, "time"))
	}
	return reading("TCP sockets", "ESTAB %s -> %s, %d bytes resent %s", s.Local, s.Remote, s.SendQueue, count(s.Resends, "time"))
}

func isConnectFailure(m facts.Match) bool { return strings.HasPrefix(m.Signature, "connect-") }

func connections(c *Case) Outcome {
	unanswered, stalled := c.unanswered(), c.stalled()
	failures := filter(c.matches, c.stillFailsToConnect)
	outcome := Outcome{Status: verdict.Suspect, Symptom: initHang}
	switch {
	case len(unanswered) > 0:
		outcome.Detail = fmt.Sprintf("%s to %s %s no answer", count(len(unanswered), "connection"),
			unanswered[0].Remote.Address, verb(len(unanswered), "gets", "get"))
		return outcome.showing(evidenceFor(unanswered, 4, describeSocket)...)
	case len(stalled) > 0:
		outcome.Symptom = c.hangSymptom()
		outcome.Detail = fmt.Sprintf("%s to %s %s the same data", count(len(stalled), "connection"),
			stalled[0].Remote.Address, verb(len(stalled), "resends", "resend"))
		return outcome.showing(evidenceFor(stalled, 4, describeSocket)...).branch("stalled")
	case len(failures) > 0:
		outcome.Findings = c.reasonsForFailure(failures[0], evidenceFor(failures, 3, c.quoteMatch))
		if c.Sockets == nil {
			return outcome.branch("offline")
		}
		return outcome.branch("quiet")
	case c.Job == nil:
		return unknown("The log shows no failed connect, but a dropped one leaves no line").branch("offline")
	case c.Sockets == nil:
		return c.without(facts.KindSockets, "the job's sockets")
	}
	established := len(filter(c.Sockets.List, func(s facts.Socket) bool { return s.State == facts.Established }))
	for _, omitted := range c.Sockets.Omitted {
		established += omitted
	}
	if established == 0 {
		return skipped("the job has no connection open").branch("quiet")
	}
	return pass(count(established, "connection") + " open, none stuck").branch("quiet")
}

func (c *Case) stillFailsToConnect(m facts.Match) bool {
	return isConnectFailure(m) && !c.recoveredFrom(m)
}

// recoveredFrom is true of a connect that was retried with success.
func (c *Case) recoveredFrom(m facts.Match) bool {
	if m.Process == facts.Unknown || !strings.Contains(m.Line.Text, "retrying") {
		return false
	}
	p := &c.Logs.Processes[m.Process]
	return p.PhaseLine.Number > m.Last && p.Phase != facts.PhaseConnecting
}

// reasonsForFailure reads a logged error number. Each has several causes, which only the nodes can tell apart.
func (c *Case) reasonsForFailure(failure facts.Match, evidence []verdict.Evidence) []verdict.Finding {
	peer, values := "another rank", map[string]string{}
	if failure.Peer.Address.IsValid() {
		peer, values["peer"] = failure.Peer.Address.String(), failure.Peer.Address.String()
	}
	reason := failure.Values["reason"]
	summary := fmt.Sprintf("Connecting to %s fails: %s.", peer, reason)
	switch reason {
	case "Network is unreachable":
		findings := suspects(summary+" The node has no route to that address.", evidence, values, noRoute, wrongInterface)
		findings[0].Confidence = verdict.Likely
		return findings
	case "No route to host":
		return suspects(summary+" A firewall rejects it, or nobody answers ARP.", evidence, values, firewall, noRoute, wrongInterface)
	case "Connection timed out":
		return suspects(summary+" Packets are dropped on the way.", evidence, values, firewall, wrongInterface, noRoute)
	}
	return suspects(summary+" The rank has died, a firewall resets it, or the address leads elsewhere.", evidence, values,
		rankCrashed, firewall, wrongInterface)
}
