package rules

import (
	"cmp"
	"fmt"
	"slices"

	"unstick/diagnose/topology"
	"unstick/diagnose/verdict"
	"unstick/probes/facts"
)

func pcieLinks(c *Case) Outcome {
	if c.PCIe == nil {
		return c.without(facts.KindPCIe, "PCI devices")
	}
	traffic := c.traffic()
	if c.Job == nil && len(traffic.NICs) == 0 && !c.oneNode() {
		traffic.NICs = filter(traffic.Whole().NICs, func(nic *topology.Device) bool { return nic.LineRate > 0 })
	}
	devices := slices.Concat(traffic.GPUs, traffic.Rails())
	switch {
	case len(traffic.GPUs) == 0:
		return c.withoutGPUsOnPCIe()
	case traffic.Platform == facts.PlatformVM:
		return unknown("A VM may invent its link speeds")
	}
	var findings []verdict.Finding
	if degraded := traffic.DegradedAbove(devices); len(degraded) > 0 {
		findings = append(findings, c.degradedLinks(traffic, degraded))
	}
	if overloads := traffic.Oversubscribed(); len(overloads) > 0 {
		findings = append(findings, c.overloadedSwitches(traffic, overloads))
	}
	if len(findings) > 0 {
		return found(findings...)
	}
	devices = filter(devices, func(d *topology.Device) bool { return !traffic.Bypassed(d) })
	unread := filter(devices, func(d *topology.Device) bool { return d.Uplink.Now.Rate() == 0 || d.Uplink.Best.Rate() == 0 })
	resting := filter(devices, func(d *topology.Device) bool { return d.Uplink.Reduced() })
	switch {
	case len(resting) > 0 && c.load.State == facts.Pending:
		return Outcome{Status: verdict.Pending}
	case len(devices) == 0:
		return skipped("no data crosses PCIe")
	case len(unread) > 0:
		return unknown("No link speed for " + topology.Names(unread))
	case len(resting) > 0:
		return Outcome{Status: verdict.Unknown, Detail: "Slowed while idle, which is normal: " + topology.Names(resting),
			RulesOut: []string{topology.CauseOversubscribed}}
	}
	return pass(fmt.Sprintf("Yes, all the way to %s", count(len(devices), "device")), topology.CauseDegraded, topology.CauseOversubscribed)
}

// degradedLinks leads with the link that it is surest of.
func (c *Case) degradedLinks(traffic topology.Traffic, degraded []*topology.Device) verdict.Finding {
	confidence := map[*topology.Device]verdict.Confidence{}
	for _, d := range degraded {
		confidence[d] = c.weighDegraded(traffic, d)
	}
	slices.SortStableFunc(degraded, func(a, b *topology.Device) int {
		return cmp.Compare(confidence[b].Strength(), confidence[a].Strength())
	})
	first := degraded[0]
	finding := verdict.Finding{
		Cause: topology.CauseDegraded, Confidence: confidence[first], Summary: first.Shortfall(), Hosts: c.here(),
		Values: map[string]string{"device": first.BusID}, Cost: c.priceRepair(traffic, degraded),
		Evidence: evidenceFor(degraded, verdict.MaxEvidence, func(d *topology.Device) verdict.Evidence {
			return reading("/sys/bus/pci/devices/"+d.BusID+"/current_link_{speed,width}", "%s: %g GT/s x%d, of %g GT/s x%d",
				d.Name, d.Uplink.Now.Speed, d.Uplink.Now.Width, d.Uplink.Best.Speed, d.Uplink.Best.Width)
		}),
	}
	if others := len(degraded) - 1; others > 0 {
		finding.Summary += fmt.Sprintf(" %s %s short too.", count(others, "other link"), verb(others, "falls", "fall"))
	}
	if traffic.WiredNarrow(first) {
		finding.Summary += " The board may be wired that way."
	}
	finding.Ranks = c.ranksOnDevices(filter(degraded, func(d *topology.Device) bool { return d.Role == facts.PCIGPU }))
	return finding
}

// weighDegraded is sure of a link that limits collectives while its twins show what the board can do.
// That of a GPU or a switch also carries the copies to and from the host, and that of a NIC nothing else.
func (c *Case) weighDegraded(traffic topology.Traffic, d *topology.Device) verdict.Confidence {
	costs := c.priceRepair(traffic, []*topology.Device{d}) != nil
	if traffic.WiredNarrow(d) || !costs && d.LineRate > 0 && traffic.Rate(d) >= d.LineRate {
		return verdict.Possible
	}
	return sureIf(costs && slices.ContainsFunc(traffic.Twins(d), func(twin *topology.Device) bool { return twin.Uplink.Now == d.Uplink.Best }))
}

// priceRepair prices the way to other nodes, or else the ring of GPUs that have only PCIe between them.
func (c *Case) priceRepair(traffic topology.Traffic, degraded []*topology.Device) *verdict.Cost {
	repaired := func(d *topology.Device) float64 {
		if slices.ContainsFunc(degraded, d.SharesLink) {
			return traffic.BestRate(d)
		}
		return traffic.Rate(d)
	}
	const now, fixed = "as PCIe runs now", "at its full speed"
	return cmp.Or(
		c.price(ceiling{traffic.Ceiling(traffic.Rate, topology.Between), now}, ceiling{traffic.Ceiling(repaired, topology.Between), fixed}),
		c.priceWithin(ceiling{traffic.RingCeiling(traffic.Rate, topology.Between), now}, ceiling{traffic.RingCeiling(repaired, topology.Between), fixed}))
}

func (c *Case) overloadedSwitches(traffic topology.Traffic, overloads []topology.Overload) verdict.Finding {
	return verdict.Finding{
		Cause: topology.CauseOversubscribed, Confidence: verdict.Likely, Summary: overloads[0].String(), Hosts: c.here(),
		Values: map[string]string{"switch": overloads[0].Switch.BusID},
		Evidence: evidenceFor(overloads, verdict.MaxEvidence, func(o topology.Overload) verdict.Evidence {
			return reading("/sys/bus/pci/devices/"+o.Switch.BusID, "an uplink of %s for %s", o.Switch.Uplink.Best, topology.Names(o.Switch.Leaves()))
		}),
		Cost: c.price(ceiling{traffic.Ceiling(traffic.BestRate, topology.Between), "through the uplink"},
			ceiling{traffic.Ceiling(traffic.BestBelowSwitches, topology.Between), "if no traffic had to cross it"}),
	}
}

// pcieRedirect judges the same paths as peerTraffic does, for what the detour costs a job that works.
func pcieRedirect(c *Case) Outcome {
	outcome, pairs := c.peerPaths()
	for i := range outcome.Findings {
		f := &outcome.Findings[i]
		f.Confidence, f.Hosts, f.Values["slow"], f.Values["own_test"] = verdict.Likely, c.here(), "yes", "yes"
		if f.Cause == pcieACS {
			f.Cost = c.priceDetour()
			continue
		}
		// Translation costs only what reaches the CPU. Where ACS cannot be read, the kernel has most likely turned it on.
		f.Summary = translationSummary(pairs, "slow")
		f.LastResort = true
		if len(unreadBridges(pairs)) == 0 && len(outcome.Findings) == 1 {
			f.Confidence, f.Hosts = verdict.Possible, nil
		}
	}
	return outcome
}

// priceDetour sends traffic by way of the CPU wherever a port on its path redirects.
func (c *Case) priceDetour() *verdict.Cost {
	traffic := c.traffic()
	route := func(a, b *topology.Device) topology.Path {
		if slices.ContainsFunc(topology.PortsBetween(a, b), func(port *facts.PCIDevice) bool { return port.ACS.Redirects() }) {
			return topology.Detour(a, b)
		}
		return topology.Between(a, b)
	}
	const now, fixed = "by way of the CPU", "within the switches"
	return cmp.Or(
		c.price(ceiling{traffic.Ceiling(traffic.Rate, route), now}, ceiling{traffic.Ceiling(traffic.Rate, topology.Between), fixed}),
		c.priceWithin(ceiling{traffic.RingCeiling(traffic.Rate, route), now}, ceiling{traffic.RingCeiling(traffic.Rate, topology.Between), fixed}))
}
