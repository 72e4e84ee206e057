package rules

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	"unstick/diagnose/verdict"
	"unstick/probes/facts"
)

const (
	mtuMismatch = "net.mtu-mismatch"

	standardMTU = 1500
	// minimumMTU is what every tunnel passes. A segment that fits in it is not lost for its size.
	minimumMTU = 1280
	// tcpOverhead is the IPv4 and TCP headers, with timestamps.
	tcpOverhead = 52
	// freshAck is how much later than the stall another socket's acknowledgement must be to prove the peer alive.
	freshAck = time.Second
)

func largePackets(c *Case) Outcome {
	outcome := c.judgeStalls()
	// What the other nodes run matters only while ranks wait for each other and nothing here explains it.
	_, known := c.spread()
	if !c.anyRank(rank.inBootstrap) || c.Job != nil && known && !c.severalNodes() {
		return outcome.branch("settled")
	}
	return outcome
}

func (c *Case) judgeStalls() Outcome {
	stalled := c.stalled()
	switch {
	case c.Sockets == nil:
		return c.without(facts.KindSockets, "the job's sockets")
	case len(stalled) == 0 && !slices.ContainsFunc(c.remoteSockets(), func(s facts.Socket) bool { return s.State == facts.Established }):
		return pass("Nothing has been sent to another node yet", mtuMismatch)
	case len(stalled) == 0:
		return pass("No data is being resent", mtuMismatch)
	}
	first := stalled[0]
	peer, link := first.Remote.Address, c.Links.Holding(first.Local.Address)
	toPeer := filter(stalled, func(s facts.Socket) bool { return s.Remote.Address == peer })
	evidence := evidenceFor(toPeer, 3, describeSocket)
	smallest := packetSize(slices.MinFunc(toPeer, func(a, b facts.Socket) int { return packetSize(a, link) - packetSize(b, link) }), link)
	alive := filter(c.Sockets.List, func(s facts.Socket) bool {
		return s.State == facts.Established && s.Remote.Address == peer && s.Resends == 0 && s.SinceAck+freshAck < first.SinceAck
	})
	route := c.routeTo(peer)
	// Without small packets to compare, a jumbo frame that is lost is still far more likely than any other.
	jumbo := smallest > standardMTU && (route == nil || route.Neighbour != facts.NeighbourSilent)
	if link == nil || smallest <= minimumMTU || len(alive) == 0 && !jumbo {
		outcome := found(suspects(fmt.Sprintf("Data to %s is resent and never acknowledged.", peer), evidence, nil, noRoute, firewall)...)
		if smallest <= minimumMTU {
			outcome.RulesOut = []string{mtuMismatch}
		}
		return outcome
	}
	summary := fmt.Sprintf("Packets of %d bytes to %s are lost every time, while small ones pass. %s has MTU %d, and something on the path has less.",
		smallest, peer, link.Name, link.MTU)
	if len(alive) > 0 {
		evidence = append(evidence, reading("TCP sockets", "ESTAB %s -> %s, small packets acknowledged %s ago",
			alive[0].Local, alive[0].Remote, span(alive[0].SinceAck)))
	} else {
		summary = fmt.Sprintf("Packets of %d bytes to %s are lost every time, although the connection opened. %s has MTU %d, and the path may have less.",
			smallest, peer, link.Name, link.MTU)
	}
	safe := standardMTU
	if smallest <= standardMTU {
		safe = minimumMTU
	}
	return found(verdict.Finding{
		Cause: mtuMismatch, Confidence: sureIf(len(alive) > 0), Summary: summary,
		Evidence: append(evidence, describeMTU(link)),
		Values:   mtuValues(peer, link, safe),
	})
}

func mtuValues(peer facts.Address, link *facts.Link, safe int) map[string]string {
	icmpOverhead := 28
	if peer.Is6() {
		icmpOverhead = 48
	}
	return map[string]string{
		"peer": peer.String(), "interface": link.Name, "mtu": strconv.Itoa(link.MTU),
		"ping_size": strconv.Itoa(link.MTU - icmpOverhead), "safe_mtu": strconv.Itoa(safe),
	}
}

func describeMTU(link *facts.Link) verdict.Evidence {
	return reading("network interfaces", "%s has MTU %d", link.Name, link.MTU)
}

// packetSize is the size of the packet that a stalled socket resends.
func packetSize(s facts.Socket, link *facts.Link) int {
	size := s.SendQueue + tcpOverhead
	if s.MSS > 0 {
		return min(size, s.MSS+tcpOverhead)
	}
	if link != nil && link.MTU > 0 {
		return min(size, link.MTU)
	}
	return size
}
