package rules

import (
	"fmt"
	"math"
	"slices"

	"unstick/diagnose/verdict"
	"unstick/probes/facts"
)

const (
	lookAtQueues  = "the queues and ECN marks on this path, and what else shares its links"
	lookAtBuffers = "PFC and ECN for the job's priority, against the host's settings"
)

// outOfReach is the limit of a counter that is high on healthy fabrics too, so that only standing out proves anything.
var outOfReach = math.Inf(1)

var congestionLimits = []limit{
	{meaning: facts.PausedTime, least: 1, basis: overTime, high: 0.25 * microseconds, ifHeldBack: true, confidence: verdict.Confirmed,
		says: "is paused by its switch", lookAt: "where the PFC pauses start: a full link, or a slow receiver"},
	{meaning: facts.PausingTime, least: 1, basis: overTime, high: 0.25 * microseconds, ifHeldBack: true, confidence: verdict.Likely,
		says: "pauses its switch", lookAt: "whether this port's pauses spread to other hosts", advice: "receiver"},
	{meaning: facts.PauseStorms, least: 1, confidence: verdict.Likely,
		says: "has had pause storms", lookAt: "the PFC watchdog's log for this port", advice: "receiver"},
	{meaning: facts.CreditWaits, least: 1, basis: overTime, odd: 1e7, high: outOfReach, doubtful: 1e8, ifHeldBack: true, confidence: verdict.Likely,
		says: "waits for room to send", lookAt: "PortXmitWait along the path, slow links on it, and adaptive routing"},
	{meaning: facts.SendDiscards, least: 10, confidence: verdict.Likely,
		says: "discards packets that it could not send", lookAt: "the port's discards, and stalls of the links behind it"},
	{meaning: facts.ReceiveDiscards, least: 20, basis: perPacketReceived, odd: 1e-5, high: 1e-3, confidence: verdict.Likely,
		says: "drops packets for lack of room", lookAt: lookAtBuffers},
	{meaning: facts.SlowDowns, least: 1000, basis: perPacketSent, odd: 0.005, high: 0.05, doubtful: 0.02, ifHeldBack: true, confidence: verdict.Likely,
		says: "is told by ECN to slow down", lookAt: lookAtQueues},
	{meaning: facts.IgnoredNotices, least: 100, ifHeldBack: true, confidence: verdict.Likely,
		says: "has congestion control off, and ignores notices", lookAt: lookAtBuffers},
	{meaning: facts.OverAllowance, least: 100, basis: perPacketSent, high: 0.05, confidence: verdict.Likely,
		says: "has packets delayed or dropped by the cloud", lookAt: "this instance's allowance of bandwidth and packets", advice: "allowance"},
}

func congestion(c *Case) Outcome {
	all := c.uplinks()
	if outcome, over := c.withoutChange(all); over {
		return outcome
	}
	if complaints := c.exceeded(congestionLimits, all); len(complaints) > 0 {
		return found(c.complaintsFinding(fabricCongested, complaints)...)
	}
	busy := filter(all, uplink.carries)
	switch full := stuckAtTop(busy, "port_xmit_wait"); {
	case !slices.ContainsFunc(all, uplink.showsCongestion):
		return unknown("These links do not count waits or pauses")
	case len(busy) == 0:
		return unknown("Too little was sent to tell")
	case full != "":
		return unknown(full)
	}
	return pass(fmt.Sprintf("No sign of it on %s", countUplinks(busy)), fabricCongested)
}

func (u uplink) showsCongestion() bool {
	for name := range u.now {
		if slices.ContainsFunc(congestionLimits, func(l limit) bool { return l.meaning == facts.MeaningOf(name) }) {
			return true
		}
	}
	return false
}
