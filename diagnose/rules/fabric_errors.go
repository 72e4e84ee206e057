package rules

import (
	"fmt"
	"slices"

	"unstick/diagnose/verdict"
	"unstick/probes/facts"
)

const (
	lookAtCable = "the port's symbol, CRC and FEC errors, and its optics and cable"
	lookAtPath  = "discards and errors on each hop from this port to its peers"
)

var errorLimits = []limit{
	{meaning: facts.Damaged, least: 10, confidence: verdict.Confirmed, says: "receives damaged data", lookAt: lookAtCable, advice: "cable"},
	{meaning: facts.Damaged, least: 3, confidence: verdict.Possible, says: "receives damaged data", lookAt: lookAtCable, advice: "cable"},
	{meaning: facts.FrameErrors, least: 10, basis: perPacketReceived, high: 1e-4, confidence: verdict.Likely, says: "counts bad frames",
		lookAt: lookAtCable, advice: "cable"},
	{meaning: facts.DamagedUpstream, least: 10, confidence: verdict.Likely, says: "receives packets that were damaged before its own cable",
		lookAt: "the errors of the links between switches, and of the senders' cables"},
	{meaning: facts.Retransmits, least: 20, basis: perPacketSent, odd: 1e-5, high: 1e-4, confidence: verdict.Likely,
		says: "has to send packets again", lookAt: lookAtPath, advice: adviceLossy},
	{meaning: facts.SprayedResends, least: 100, basis: perPacketSent, odd: 1e-3, high: 1e-2, confidence: verdict.Likely,
		says: "has to send packets again", lookAt: lookAtPath, advice: adviceLossy},
	{meaning: facts.AckTimeouts, least: 5, basis: perPacketSent, odd: 1e-7, high: 1e-5, confidence: verdict.Likely,
		says: "times out waiting for acknowledgements", lookAt: lookAtPath, advice: adviceLossy},
	{meaning: facts.PeerTrouble, least: 2, confidence: verdict.Likely, says: "finds peers impaired or silent", lookAt: lookAtPath, advice: adviceLossy},
	// Any job on the node that loses a peer raises this.
	{meaning: facts.GaveUp, least: 1, confidence: verdict.Possible, says: "has given up on connections", lookAt: lookAtPath, advice: adviceLossy},
}

func linkErrors(c *Case) Outcome {
	all := c.uplinks()
	flaps := c.flaps(all)
	// A link that goes down loses packets, and damages some as it does.
	steady := filter(all, func(u uplink) bool {
		return !slices.ContainsFunc(flaps, func(flap complaint) bool { return flap.name == u.name && flap.sampledAt != "" })
	})
	losses := c.exceeded(errorLimits, steady)
	if len(steady) == len(all) {
		losses = append(losses, c.resentSegments(all)...)
	}
	if findings := append(c.complaintsFinding(linkFlap, flaps), c.complaintsFinding(linkLosses, losses)...); len(findings) > 0 {
		return found(findings...)
	}
	if outcome, over := c.withoutChange(all); over {
		return outcome
	}
	detail := fmt.Sprintf("None on %s in %.1f s", countUplinks(all), c.counterInterval().Seconds())
	switch full := stuckAtTop(all, "link_downed", "symbol_error", "port_rcv_errors"); {
	case full != "":
		return pass("None seen, but " + full)
	case all[0].port == nil && (c.Sockets.FromProc || c.earlierSockets == nil):
		if c.Status(facts.KindSockets).State == facts.Pending {
			return Outcome{Status: verdict.Pending}
		}
		return unknown(detail + "; TCP's retransmits could not be read")
	case !slices.ContainsFunc(all, func(u uplink) bool { return u.sent+u.received > 0 }):
		return pass("None, but nothing was sent")
	case c.Kernel == nil || c.Kernel.Records == 0:
		return pass(detail, linkLosses) // a flap before the samples would not show
	}
	return pass(detail, linkLosses, linkFlap)
}

// resentSegments judges the job's own connections, by the interface that they leave through.
func (c *Case) resentSegments(all []uplink) (complaints []complaint) {
	// TCP finds a path's rate by losing a little.
	const least, high = 20, 0.01
	if c.earlierSockets == nil || c.counterInterval() == 0 {
		return nil
	}
	for _, link := range c.dataLinks() {
		var sent, resent float64
		var peers []string
		for before, s := range c.socketChanges {
			if s.SentPackets >= before.SentPackets && c.Links.Holding(s.Local.Address) == link {
				sent, resent = sent+rise(before.SentPackets, s.SentPackets), resent+rise(before.Resent, s.Resent)
				if s.Resent > before.Resent {
					peers = append(peers, s.Remote.Address.String())
				}
			}
		}
		cables := filter(all, func(u uplink) bool { return u.link.Index == link.Index || u.link.Master == link.Index })
		// Where all that is sent is sent again, the path is dead rather than lossy.
		lossy := resent >= least && resent >= high*sent && resent < sent
		nearLineRate := slices.ContainsFunc(cables, func(u uplink) bool { return !u.heldBack() })
		if !lossy || nearLineRate || len(cables) == 0 {
			continue
		}
		peers = sortedSet(peers)
		to := peers[0]
		if len(peers) > 1 {
			to += " and " + count(len(peers)-1, "other peer")
		}
		complaints = append(complaints, complaint{
			uplink: uplink{name: link.Name, link: link}, confidence: verdict.Likely, sampledAt: c.counterTimes(), lookAt: lookAtPath,
			says:     fmt.Sprintf("The job's TCP sends %s of its segments again, from %s to %s.", asPercent(resent/sent), link.Name, to),
			readings: []string{fmt.Sprintf("TCP resent %.0f of %.0f segments, to %s", resent, sent, to)},
			values:   map[string]string{adviceLossy: "yes"},
		})
	}
	return complaints
}
