package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"unstick/diagnose/verdict"
)

func portRates(c *Case) Outcome {
	all := c.uplinks()
	if len(all) == 0 {
		return c.withoutUplinks()
	}
	var slower, smaller []complaint
	for _, u := range all {
		if u.port == nil && u.link.Master != 0 && !u.link.Running {
			// The bond may only hold it in reserve.
			slower = append(slower, complaint{
				uplink: u, confidence: verdict.Possible, sampledAt: "at " + inUTC(c.Now), readings: []string{"no carrier"},
				says: u.name + " is down, so its bond has a link fewer.", lookAt: "whether the port is enabled, and its cable and optics",
			})
		}
		if kin := u.kin(all); !u.unused(all) && u.family != efaFamily {
			slower, smaller = append(slower, c.belowSiblings(u, kin)...), append(smaller, c.smallerPackets(u, kin)...)
		}
	}
	// The slowest sets the price.
	slices.SortStableFunc(slower, func(a, b complaint) int { return cmp.Compare(a.rate, b.rate) })
	if findings := append(c.complaintsFinding(linkDegraded, slower), c.complaintsFinding(mtuMismatch, smaller)...); len(findings) > 0 {
		return found(findings...)
	}
	rated := filter(all, uplink.hasLineRate)
	if len(rated) == 0 {
		return unknown("These links do not show their rate")
	}
	fastest := slices.MaxFunc(rated, func(a, b uplink) int { return cmp.Compare(a.rate, b.rate) })
	alike := filter(rated, func(u uplink) bool { return u.rate == fastest.rate })
	switch detail := countUplinks(alike) + " at " + fastest.speed(); {
	case len(all) == 1:
		return pass(detail + ", with no sibling")
	case len(alike) < len(all):
		return pass(fmt.Sprintf("%s; %d for other work", detail, len(all)-len(alike)), linkDegraded)
	default:
		return pass(detail, linkDegraded)
	}
}

// hasLineRate is false where the rate is unknown, made up by the kernel, or seen to be exceeded.
func (u uplink) hasLineRate() bool {
	return u.rate > 0 && (u.port != nil || !hasNoLine(u.link) && u.flow <= u.rate)
}

func (u uplink) speed() string { return lineSpeed(u.rate) }

// isRailCount reports whether nodes are built with so many compute ports.
func isRailCount(n int) bool { return n == 4 || n == 8 || n == 16 }

// oddOneOut says how surely an uplink that is worse than so many of its kin is one of them gone wrong, and not a card
// of the same model that was put in for storage. It is empty for the latter.
func (c *Case) oddOneOut(u uplink, better, kin int) verdict.Confidence {
	inUse := c.Job != nil && (u.carries() || u.port != nil && c.adapterList().Names(*u.port))
	switch {
	case 2*better < kin && !inUse, isRailCount(better) && !isRailCount(kin):
		return ""
	case inUse && !isRailCount(better) && (2*better >= kin || isRailCount(kin)):
		return verdict.Confirmed
	case 2*better < kin:
		return ""
	case inUse, isRailCount(kin) && 2*better > kin:
		return verdict.Likely
	}
	return verdict.Possible
}

func (c *Case) belowSiblings(u uplink, kin []uplink) []complaint {
	best := slices.MaxFunc(kin, func(a, b uplink) int { return cmp.Compare(a.rate, b.rate) })
	better := filter(kin, func(other uplink) bool { return other.rate == best.rate })
	confidence := c.oddOneOut(u, len(better), len(kin))
	// Two interfaces whose models are unknown may be anything.
	if u.rate == 0 || u.rate == best.rate || confidence == "" || u.port == nil && u.link.PCIID == "" {
		return nil
	}
	own, theirs := u.speed(), best.speed()
	if u.port != nil && u.port.Rate != best.port.Rate { // bonds differ in their members, which sysfs does not show
		own, theirs = u.port.Rate, best.port.Rate
	}
	// mlx5 also gives this rate for a mode that it does not know, and for a bond whose own member has no link.
	if own == "40 Gb/sec (4X QDR)" && u.onEthernet() && confidence == verdict.Confirmed {
		confidence = verdict.Likely
	}
	siblings, rails := count(len(better), "sibling"), c.pacedWith(kin)
	return []complaint{{
		uplink: u, confidence: confidence, sampledAt: "at " + inUTC(c.Now),
		says:     fmt.Sprintf("%s runs at %s, and %s at %s.", u.name, u.speed(), siblings, best.speed()),
		readings: []string{fmt.Sprintf("rate %s; %s at %s", own, siblings, theirs)},
		lookAt:   "the port's speed and width, the cable's seating, the optics of each lane",
		cost:     c.price(ceiling{u.rate * rails, "at the pace of " + u.name}, ceiling{best.rate * rails, "with every rail at full rate"}),
	}}
}

// payloadShare is how much of the line is left for data at an interface's MTU. It is 0 when unknown.
func (u uplink) payloadShare() float64 {
	const (
		framing      = 38 // Ethernet's header, checksum, preamble and gap
		roceOverhead = 44 // IPv4, UDP, the transport header and its checksum
		roceReserve  = 96 // what the kernel takes off an MTU before it picks RoCE's
	)
	if u.link == nil || u.link.MTU < minimumMTU || !u.onEthernet() {
		return 0
	}
	if u.port == nil {
		return float64(u.link.MTU-tcpOverhead) / float64(u.link.MTU+framing)
	}
	payload := 4096
	for payload > u.link.MTU-roceReserve {
		payload /= 2
	}
	return float64(payload) / float64(payload+roceOverhead+framing)
}

func (c *Case) smallerPackets(u uplink, kin []uplink) []complaint {
	const worthMentioning = 0.015 // of the line; 4200 against 9000 is not
	best := slices.MaxFunc(kin, func(a, b uplink) int { return cmp.Compare(a.payloadShare(), b.payloadShare()) })
	lags := func(other uplink) bool { return other.payloadShare() < best.payloadShare()-worthMentioning }
	better := filter(kin, func(other uplink) bool { return !lags(other) })
	confidence := c.oddOneOut(u, len(better), len(kin))
	if u.payloadShare() == 0 || !lags(u) || confidence == "" || u.rate != best.rate {
		return nil
	}
	if confidence == verdict.Confirmed {
		confidence = verdict.Likely // a few percent seldom explain the whole complaint
	}
	name, siblings, line := u.name, count(len(better), "sibling"), u.rate*c.pacedWith(kin)
	if u.port != nil {
		name += " (" + u.link.Name + ")"
	}
	return []complaint{{
		uplink: u, confidence: confidence, sampledAt: "at " + inUTC(c.Now),
		says:     fmt.Sprintf("%s has MTU %d, and %s %d.", name, u.link.MTU, siblings, best.link.MTU),
		readings: []string{fmt.Sprintf("MTU %d; %s at %d", u.link.MTU, siblings, best.link.MTU)},
		lookAt:   fmt.Sprintf("whether the port and its path take MTU %d", best.link.MTU),
		values:   map[string]string{"rail_interface": u.link.Name, "sibling_mtu": strconv.Itoa(best.link.MTU)},
		cost:     c.price(ceiling{line * u.payloadShare(), "at this MTU"}, ceiling{line * best.payloadShare(), "at the siblings'"}),
	}}
}
