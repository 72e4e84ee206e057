package rules

import (
	"fmt"
	"slices"
	"strings"

	"unstick/diagnose/verdict"
	"unstick/probes/facts"
)

const (
	// standsOut is how many times its siblings' median a rise must be to single an uplink out.
	standsOut = 10
	// heldBelow is the share of its line rate under which an uplink counts as held back.
	heldBelow = 0.6
	// steadySeconds scales a limit up with the time watched, so that strays do not add up to it.
	steadySeconds = 10
)

// basis is what a rise is measured against.
type basis int

const (
	alone basis = iota
	perPacketSent
	perPacketReceived
	overTime
)

// limit says when the rise of a kind of counter is trouble.
type limit struct {
	meaning facts.Meaning
	least   float64 // a smaller rise is a stray
	basis   basis
	// A share of the basis from which it is trouble: for an uplink that stands out, for any, and possibly for any.
	odd, high, doubtful float64
	ifHeldBack          bool // on a link near its rate, it is the fabric at work
	confidence          verdict.Confidence
	says                string // after the uplink's name
	lookAt              string
	advice              string // the value that picks it
}

// shareOf gives a rise, and its share of the basis. Without a basis that is 1.
func (c *Case) shareOf(l limit, u uplink) (amount, share float64) {
	_, amount = u.rising(l.meaning)
	switch {
	case amount == 0:
		return 0, 0
	case l.basis == perPacketSent:
		return amount, amount / max(u.sent, amount)
	case l.basis == perPacketReceived:
		return amount, amount / max(u.received, amount)
	case l.basis == overTime:
		return amount, amount / c.counterInterval().Seconds()
	}
	return amount, 1
}

func (u uplink) heldBack() bool { return u.rate == 0 || u.flow < heldBelow*u.rate }

// exceeded checks each uplink in use against each limit.
func (c *Case) exceeded(limits []limit, all []uplink) (complaints []complaint) {
	steady := max(1, c.counterInterval().Seconds()/steadySeconds)
	// A rail that waits may move nothing at all, but then neither do the others.
	all = sieve(all, func(u uplink) bool { return !u.unused(all) })
	for _, l := range limits {
		for _, u := range all {
			amount, share := c.shareOf(l, u)
			if amount < l.least*steady || l.ifHeldBack && !u.heldBack() {
				continue
			}
			var theirs []float64
			for _, other := range u.kin(all) {
				if _, share := c.shareOf(l, other); other.name != u.name && other.sampled {
					theirs = append(theirs, share)
				}
			}
			odd := len(theirs) > 0 && share >= standsOut*median(theirs)
			switch {
			case share >= l.high, odd && l.odd > 0 && share >= l.odd:
				complaints = append(complaints, c.overLimit(l, u, l.confidence, odd, all))
			case l.doubtful > 0 && share >= l.doubtful:
				complaints = append(complaints, c.overLimit(l, u, verdict.Possible, odd, all))
			}
		}
	}
	return complaints
}

func (c *Case) overLimit(l limit, u uplink, confidence verdict.Confidence, odd bool, all []uplink) complaint {
	amount, share := c.shareOf(l, u)
	elapsed := c.counterInterval().Seconds()
	figure := fmt.Sprintf("%.0f in %.1f s", amount, elapsed)
	one := complaint{uplink: u, confidence: confidence, readings: u.changesOf(l.meaning), sampledAt: c.counterTimes(), lookAt: l.lookAt}
	switch {
	case l.meaning == facts.PausedTime || l.meaning == facts.PausingTime:
		paused, line := min(share/microseconds, 0.99), u.rate*c.pacedWith(u.kin(all))
		figure = asPercent(paused) + " of the time"
		one.cost = c.price(ceiling{line * (1 - paused), "while " + u.name + " is paused so"}, ceiling{line, "without pauses"})
	case l.meaning == facts.CreditWaits:
		figure = fmt.Sprintf("%.0f million ticks a second", share/1e6)
	case l.basis != alone && share < 1:
		figure += ", " + asPercent(share) + " of its packets"
	}
	one.says = fmt.Sprintf("%s %s: %s.", u.name, l.says, figure)
	if odd {
		one.says += " That is far more than its siblings."
	}
	// Only traffic ties a port to the job. And a peer that has died also goes unanswered.
	if !u.carries() && confidence == verdict.Confirmed {
		one.confidence = verdict.Likely
	} else if u.received == 0 && (l.meaning == facts.AckTimeouts || l.meaning == facts.PeerTrouble) {
		one.confidence = verdict.Possible
	}
	if u.carries() && u.hasLineRate() {
		one.readings = append(one.readings, fmt.Sprintf("moved %s/s on a line of %s", size(u.flow), u.speed()))
	}
	if l.advice == adviceLossy || l.basis != alone && u.onEthernet() {
		one.readings = append(one.readings, c.flowControl(u, all)...)
	}
	one.values = map[string]string{l.advice: "yes"}
	return one
}

const (
	microseconds = 1e6
	adviceLossy  = "lossy"
)

func asPercent(share float64) string {
	if share >= 0.1 {
		return fmt.Sprintf("%.0f%%", 100*share)
	}
	return fmt.Sprintf("%.2g%%", 100*share)
}

// flowControl says how a RoCE port's PFC and ECN stand. Fabrics are also built without PFC, so it is never a finding itself.
func (c *Case) flowControl(u uplink, all []uplink) []string {
	if u.port == nil || !u.onEthernet() {
		return nil
	}
	lines, lossless := u.changesOf(facts.Marked), u.now.Lossless()
	switch {
	case len(lossless) > 0:
		text := "PFC is on for priority " + strings.Trim(fmt.Sprint(lossless), "[]")
		if class := c.variable("NCCL_IB_TC"); class != "" {
			return append(lines, text+"; NCCL_IB_TC is "+class)
		}
		return append(lines, text+"; NCCL_IB_TC is not set")
	case slices.ContainsFunc(u.kin(all), func(other uplink) bool { return len(other.now.Lossless()) > 0 }):
		return append(lines, "PFC is off here, and on for its siblings")
	}
	return lines
}

// counterTops are the values at which InfiniBand's narrow counters stop.
var counterTops = map[string]uint64{"link_downed": 1<<8 - 1, "symbol_error": 1<<16 - 1, "port_rcv_errors": 1<<16 - 1, "port_xmit_wait": 1<<32 - 1}

// stuckAtTop describes the first of these counters that can no longer show a rise.
func stuckAtTop(all []uplink, counters ...string) string {
	for _, counter := range counters {
		for _, u := range all {
			if u.before[counter] == counterTops[counter] && u.now[counter] == counterTops[counter] {
				return fmt.Sprintf("%s of %s is full, and cannot rise", counter, u.name)
			}
		}
	}
	return ""
}
