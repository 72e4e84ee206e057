package rules

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"unstick/diagnose/verdict"
	"unstick/probes/facts"
)

const (
	rdmaIdleRail = "rdma.idle-rail"
	// movingRate is far above management traffic, and far below a rail's share of any collective. In bytes a second.
	movingRate = 20e6
)

func rails(c *Case) Outcome {
	ports := c.dataPorts()
	if len(ports) == 0 || len(c.rails().ofNode) == 0 {
		return c.railsInLogs()
	}
	for _, find := range []func([]facts.Port) *verdict.Finding{c.railsDown, c.railsLeftOut, c.railsAbsent, c.railsIdle, c.strayRails} {
		if finding := find(ports); finding != nil {
			return found(*finding)
		}
	}
	if outcome := c.railsInLogs(); len(outcome.Findings) > 0 {
		return outcome
	}
	if moving := filter(c.railsAtWork(), c.isMoving); len(moving) > 0 {
		return pass(count(len(moving), "rail")+" at work: "+namePorts(moving), rdmaIdleRail)
	}
	return pass(count(len(ports), "port") + " active: " + namePorts(ports))
}

// sendRate is in bytes a second, over all the samples.
func (c *Case) sendRate(port facts.Port) (rate float64, known bool) {
	return rateOver(c.counters, trafficOfPort(port), bytesSent)
}

func (c *Case) isMoving(port facts.Port) bool {
	rate, known := c.sendRate(port)
	return known && rate >= movingRate
}

// railsAtWork gives the job's rails, and any other port of its that is as busy. It leaves idle spares out.
func (c *Case) railsAtWork() []facts.Port {
	plan, ports := c.rails(), filter(c.dataPorts(), func(p facts.Port) bool { return !c.servesOthers(p) })
	busy := filter(ports, func(p facts.Port) bool {
		rate, _ := c.sendRate(p)
		return rate >= max(movingRate, c.busiest(plan.ofJob)/2)
	})
	if len(busy) >= max(1, plan.wanted) {
		return busy
	}
	return filter(ports, func(p facts.Port) bool { return hasPort(plan.ofJob, p) || hasPort(busy, p) })
}

func (c *Case) busiest(ports []facts.Port) (most float64) {
	for _, port := range ports {
		rate, _ := c.sendRate(port)
		most = max(most, rate)
	}
	return most
}

// largestAlike gives the largest set of one link layer and rate, and InfiniBand in a tie.
func largestAlike(ports []facts.Port) (best []facts.Port) {
	for _, port := range ports {
		alike := filter(ports, func(p facts.Port) bool { return p.LinkLayer == port.LinkLayer && p.Rate == port.Rate })
		if len(alike) > len(best) || len(alike) == len(best) && port.LinkLayer == facts.InfiniBand {
			best = alike
		}
	}
	return best
}

// railCeiling is what the fastest so many of the ports can send together.
func (c *Case) railCeiling(ports []facts.Port, most int) (sum float64) {
	ports = slices.SortedFunc(slices.Values(ports), func(a, b facts.Port) int { return cmp.Compare(c.lineRate(b), c.lineRate(a)) })
	for _, port := range ports[:min(len(ports), cmp.Or(most, len(ports)))] {
		sum += c.lineRate(port)
	}
	return sum
}

func (c *Case) priceRails(port facts.Port, have, could int) *verdict.Cost {
	return c.price(ceiling{float64(have) * c.lineRate(port), "on " + count(have, "rail")}, ceiling{float64(could) * c.lineRate(port), fmt.Sprint("on ", could)})
}

// railsDown is wary of ports that may never have been meant to have a cable.
func (c *Case) railsDown([]facts.Port) *verdict.Finding {
	plan, list := c.rails(), c.adapterList()
	down := filter(plan.ofJob, func(port facts.Port) bool {
		return portIsDown(port) && adapterInReach(c.adapterOf(port)) && list.Allows(port) && !c.servesOthers(port)
	})
	lost := filter(down, func(port facts.Port) bool {
		link := c.Links.Named(port.Interface)
		return list.Names(port) || c.isComputePort(port) || hasHadLink(port) || port.Interface != "" && link != nil && len(link.Addresses) > 0
	})
	left := filter(plan.ofJob, portIsActive)
	if len(down) == 0 || len(left) >= cmp.Or(plan.wanted, len(plan.ofJob)) || len(lost) == 0 && !plan.placed {
		return nil
	}
	if len(lost) > 0 {
		down = lost
	}
	finding := c.portsDown(down)
	finding.Summary += " NCCL goes on without a word, on the other rails."
	finding.Confidence, finding.Request = likelyIf(len(lost) > 0), c.portRequest(down)
	if len(left) > 0 {
		finding.Cost = c.priceRails(left[0], len(left), min(len(left)+len(down), cmp.Or(plan.wanted, len(plan.ofJob))))
	}
	return &finding
}

// portRequest asks the network team about ports that are down.
func (c *Case) portRequest(ports []facts.Port) []string {
	var complaints []complaint
	for _, port := range ports {
		complaints = append(complaints, complaint{
			uplink: c.portUplink(port), host: string(c.Subject.Host), sampledAt: "at " + inUTC(c.Now),
			readings: []string{describePort(port).Text}, lookAt: "whether the port is enabled, and its cable and optics",
		})
	}
	return c.networkRequest(complaints)
}

// railsLeftOut finds rails that NCCL_IB_HCA keeps from the job, although it has GPUs for them.
func (c *Case) railsLeftOut(chosen []facts.Port) *verdict.Finding {
	plan, list := c.rails(), c.adapterList()
	usable := func(p facts.Port) bool { return portIsActive(p) && adapterInReach(c.adapterOf(p)) }
	own := filter(plan.ofJob, usable)
	unused := filter(own, func(p facts.Port) bool { return !list.Allows(p) })
	now, fixed := c.railCeiling(chosen, plan.wanted), c.railCeiling(own, plan.wanted)
	if len(unused) == 0 || plan.wanted == 0 || now >= fixed || c.listsDiffer() || c.adapterOf(unused[0]).EFA() {
		return nil
	}
	finding := c.listFinding(fmt.Sprintf("NCCL_IB_HCA gives the job's %s only %s, and leaves out %s.", count(len(c.usedGPUs()), "GPU"),
		namePorts(chosen), namePorts(unused)))
	// Without the tree, a few more cards of the same model may well be for storage.
	finding.Confidence = likelyIf(plan.placed || 2*len(chosen) <= len(own))
	finding.Values["adapters"] = c.listOf(filter(plan.ofNode, usable))
	finding.Cost = c.price(ceiling{now, "on " + count(len(chosen), "port")}, ceiling{fixed, "on " + count(min(plan.wanted, len(own)), "rail")})
	return &finding
}

// listsDiffer is true of a launch script that gives each rank its own adapter.
func (c *Case) listsDiffer() bool {
	return c.Job != nil && slices.ContainsFunc(c.Job.Ranks, func(p facts.Process) bool { return p.Env["NCCL_IB_HCA"] != c.Job.Ranks[0].Env["NCCL_IB_HCA"] })
}

// railsAbsent finds too few EFA adapters, or a node with an adapter for every GPU but one.
func (c *Case) railsAbsent(ports []facts.Port) *verdict.Finding {
	plan, gpus := c.rails(), len(c.gpus())
	finding, could := c.efaUnattached()
	have := len(ports)
	if finding == nil {
		have, could = len(plan.ofNode), gpus
		oneShort := gpus >= 8 && have == gpus-1 && len(c.fellowsOf(plan.ofNode[0])) < gpus
		if !oneShort || len(c.usedGPUs()) < gpus {
			return nil
		}
		finding = new(c.oddity(rdmaNoDevice, fmt.Sprintf("The node has %d GPUs and only %d adapters for them, so one has left the bus or has no driver.", gpus, have),
			[]verdict.Evidence{reading(adaptersSource, "%s", namePorts(plan.ofNode))}, map[string]string{"lost_adapter": "yes"}))
	}
	finding.Confidence, finding.Cost = verdict.Likely, c.priceRails(ports[0], have, could)
	return finding
}

// railsIdle finds active rails that send nothing while others do, so that a GPU has none to itself.
func (c *Case) railsIdle(ports []facts.Port) *verdict.Finding {
	plan := c.rails()
	ports = filter(ports, func(p facts.Port) bool { return hasPort(plan.ofJob, p) })
	usual := c.busiest(ports)
	idle := filter(ports, func(port facts.Port) bool {
		rate, known := c.sendRate(port)
		return known && rate < usual/50
	})
	moving := len(ports) - len(idle)
	if usual < 50*movingRate || len(idle) == 0 || moving >= min(plan.wanted, len(ports)) {
		return nil
	}
	finding := c.oddity(rdmaIdleRail, fmt.Sprintf("Only %s %s data, for %s. %s %s active, and %s nothing.", count(moving, "rail"), verb(moving, "moves", "move"),
		count(len(c.usedGPUs()), "GPU"), namePorts(idle), verb(len(idle), "is", "are"), verb(len(idle), "sends", "send")),
		evidenceFor(idle, 4, func(port facts.Port) verdict.Evidence {
			rate, _ := c.sendRate(port)
			return reading(portSource(port), "sends %s/s, and the busiest rail %s/s", size(rate), size(usual))
		}), map[string]string{"device": idle[0].Adapter})
	// For a moment, as when one rank gathers a checkpoint, a few rails may work alone.
	const longEnough = 20 * time.Second
	finding.Confidence = likelyIf(moving > len(idle) || c.counterInterval() >= longEnough)
	finding.Cost = c.priceRails(ports[0], moving, min(plan.wanted, len(ports)))
	return &finding
}

// strayRails finds a slower port that is no rail and sends as much as each that is, as it would in a collective.
func (c *Case) strayRails(ports []facts.Port) *verdict.Finding {
	plan := c.rails()
	own, usual := filter(plan.ofJob, portIsActive), c.busiest(plan.ofJob)
	strays := filter(ports, func(p facts.Port) bool {
		rate, _ := c.sendRate(p)
		return !hasPort(plan.ofNode, p) && c.lineRate(p) < c.railCeiling(own, 1) && adapterIsOpen(c.adapterOf(p)) &&
			usual >= movingRate && rate > 0.9*usual && rate < 1.1*usual
	})
	if len(strays) == 0 {
		return nil
	}
	finding := c.listFinding(fmt.Sprintf("%s, at %s, %s as much as each rail, so NCCL seems to take it for one. The slowest sets the pace of all.",
		namePorts(strays), strays[0].Rate, verb(len(strays), "sends", "send")))
	finding.Confidence, finding.Values["adapters"] = verdict.Likely, c.listOf(filter(plan.ofNode, portIsActive))
	moving := float64(len(filter(ports, c.isMoving)))
	finding.Cost = c.price(ceiling{moving * c.lineRate(strays[0]), "at that pace"}, ceiling{c.railCeiling(own, plan.wanted), "on the rails alone"})
	return &finding
}
