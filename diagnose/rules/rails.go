package rules

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"unstick/diagnose/topology"
	"unstick/diagnose/verdict"
	"unstick/probes/facts"
	"unstick/probes/nccl"
)

const (
	rdmaIdleRail = "rdma.idle-rail"
	// movingRate is far above management traffic, and far below a rail's share of any collective. In bytes a second.
	movingRate = 20e6
)

func rails(c *Case) Outcome {
	ports := c.dataPorts()
	if len(ports) == 0 {
		return c.railsInLogs()
	}
	for _, find := range []func([]facts.Port) *verdict.Finding{c.railsDown, c.railsLeftOut, c.railsUnattached, c.railsIdle} {
		if finding := find(ports); finding != nil {
			finding.Confidence = verdict.Likely
			return found(*finding)
		}
	}
	if strays := c.strayRails(ports); strays != nil {
		return found(*strays)
	}
	if outcome := c.railsInLogs(); len(outcome.Findings) > 0 {
		return outcome
	}
	if moving := filter(ports, c.isMoving); len(moving) > 0 {
		return pass(count(len(moving), "rail")+" at work: "+namePorts(moving), rdmaIdleRail)
	}
	return pass(count(len(ports), "port") + " active: " + namePorts(ports))
}

func countersOf(counters *facts.Counters, port facts.Port) *facts.PortCounters {
	if i := slices.IndexFunc(counters.Ports, func(p facts.PortCounters) bool { return p.Adapter == port.Adapter && p.Number == port.Number }); i >= 0 {
		return &counters.Ports[i]
	}
	return nil
}

func portTraffic(counters *facts.Counters, port facts.Port) (sent uint64, known bool) {
	if found := countersOf(counters, port); found != nil {
		return found.Sent, true
	}
	return 0, false
}

// sendRate is in bytes a second, over all the samples.
func (c *Case) sendRate(port facts.Port) (rate float64, known bool) {
	first, last, elapsed := c.counters.Span()
	if first == nil {
		return 0, false
	}
	before, wasKnown := portTraffic(first, port)
	now, known := portTraffic(last, port)
	return rise(before, now) / elapsed.Seconds(), wasKnown && known && now >= before
}

func (c *Case) isMoving(port facts.Port) bool {
	rate, known := c.sendRate(port)
	return known && rate >= movingRate
}

// railsWanted is how many of so many ports the job can keep busy. NCCL gives a GPU one adapter, or its share of EFA's.
func (c *Case) railsWanted(ports []facts.Port) int {
	used, all := len(c.usedGPUs()), len(c.gpus())
	if used == 0 {
		return 0
	}
	if c.adapterOf(ports[0]).EFA() {
		return len(ports) * used / all
	}
	return min(used, len(ports))
}

// railsAtWork leaves out the idle ports, such as those for storage, once enough others are busy.
func (c *Case) railsAtWork() []facts.Port {
	ports := c.dataPorts()
	if len(ports) == 0 {
		return nil
	}
	rates := map[string]float64{}
	for _, port := range ports {
		rates[port.String()], _ = c.sendRate(port)
	}
	busiest := slices.Max(slices.Collect(maps.Values(rates)))
	if busy := filter(ports, func(p facts.Port) bool { return rates[p.String()] >= max(movingRate, busiest/20) }); len(busy) >= max(1, c.railsWanted(ports)) {
		return busy
	}
	return largestAlike(ports)
}

// largestAlike gives the largest set of one link layer and rate, and InfiniBand in a tie. Those are the compute ports.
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
func railCeiling(ports []facts.Port, most int) (sum float64) {
	ports = slices.SortedFunc(slices.Values(ports), func(a, b facts.Port) int { return cmp.Compare(topology.LineRate(b), topology.LineRate(a)) })
	for _, port := range ports[:min(len(ports), cmp.Or(most, len(ports)))] {
		sum += topology.LineRate(port)
	}
	return sum
}

func (c *Case) priceRails(port facts.Port, have, could int) *verdict.Cost {
	return c.price(ceiling{float64(have) * topology.LineRate(port), "on " + count(have, "rail")}, ceiling{float64(could) * topology.LineRate(port), fmt.Sprint("on ", could)})
}

func (c *Case) railsDown(active []facts.Port) *verdict.Finding {
	list := c.adapterList()
	down := filter(portsOf(filter(c.adapters(), adapterInReach)), func(port facts.Port) bool {
		return portIsDown(port) && list.Allows(port) &&
			(list.Names(port) || c.isComputePort(port) || hasHadLink(port) && len(c.fellowsOf(port)) >= 4)
	})
	if len(down) == 0 {
		return nil
	}
	finding := c.portsDown(down)
	finding.Summary += " NCCL goes on without a word, on the other rails."
	// Storage adapters of the same model are no rails: a GPU takes one adapter.
	left := filter(c.fellowsOf(down[0]), portIsActive)
	if could := min(len(left)+len(down), cmp.Or(len(c.gpus()), len(active)+len(down))); len(left) > 0 {
		finding.Cost = c.priceRails(left[0], could-len(down), could)
	}
	finding.Request = c.portRequest(down)
	return &finding
}

// portRequest asks the network team about ports that are down.
func (c *Case) portRequest(ports []facts.Port) []string {
	lines := []string{fmt.Sprintf("Please check the switch ports, cables and transceivers of %s on %s.", namePorts(ports), c.Subject.Host)}
	for _, port := range ports {
		lines = append(lines, fmt.Sprintf("%s was %s at %s UTC.", port, describePort(port).Text, c.Now.UTC().Format("2006-01-02 15:04:05")))
	}
	return lines
}

// railsLeftOut finds compute ports that NCCL_IB_HCA keeps from the job, although it has GPUs for them.
func (c *Case) railsLeftOut(chosen []facts.Port) *verdict.Finding {
	list := c.adapterList()
	compute := largestAlike(filter(portsOf(filter(c.adapters(), adapterInReach)), portIsActive))
	if len(compute) == 0 || len(list.Entries) == 0 || c.listsDiffer() {
		return nil
	}
	wanted := c.railsWanted(compute)
	now, fixed := railCeiling(chosen, wanted), railCeiling(compute, wanted)
	unused := filter(compute, func(p facts.Port) bool { return !list.Allows(p) })
	if len(unused) == 0 || wanted == 0 || now >= fixed {
		return nil
	}
	finding := c.listFinding(fmt.Sprintf("NCCL_IB_HCA gives the job's %s only %s, and leaves out %s.", count(len(c.usedGPUs()), "GPU"), namePorts(chosen), namePorts(unused)))
	finding.Values["adapters"] = c.listOf(compute)
	finding.Cost = c.price(ceiling{now, "on " + count(len(chosen), "port")}, ceiling{fixed, "on " + count(wanted, "rail")})
	return &finding
}

// listsDiffer is true of a launch script that gives each rank its own adapter.
func (c *Case) listsDiffer() bool {
	return c.Job != nil && slices.ContainsFunc(c.Job.Ranks, func(p facts.Process) bool { return p.Env["NCCL_IB_HCA"] != c.Job.Ranks[0].Env["NCCL_IB_HCA"] })
}

func (c *Case) railsUnattached(ports []facts.Port) *verdict.Finding {
	finding, most := c.efaUnattached()
	if finding != nil {
		finding.Cost = c.priceRails(ports[0], len(ports), most)
	}
	return finding
}

// railsIdle finds an active port that sends nothing while most of its siblings do, and a GPU has none to itself.
func (c *Case) railsIdle(ports []facts.Port) *verdict.Finding {
	ports = largestAlike(ports)
	var rates []float64
	for _, port := range ports {
		rate, _ := c.sendRate(port)
		rates = append(rates, rate)
	}
	usual := median(rates)
	idle := filter(ports, func(port facts.Port) bool {
		rate, known := c.sendRate(port)
		return known && rate < usual/50
	})
	moving, wanted := len(ports)-len(idle), c.railsWanted(ports)
	if usual < 50*movingRate || len(idle) == 0 || moving >= wanted {
		return nil
	}
	finding := c.oddity(rdmaIdleRail, fmt.Sprintf("Only %d rails move data, for %s. %s %s active, and %s nothing.",
		moving, count(len(c.usedGPUs()), "GPU"), namePorts(idle), verb(len(idle), "is", "are"), verb(len(idle), "sends", "send")),
		evidenceFor(idle, 4, func(port facts.Port) verdict.Evidence {
			rate, _ := c.sendRate(port)
			return reading(portSource(port), "sends %s/s, and its siblings %s/s", size(rate), size(usual))
		}), map[string]string{"device": idle[0].Adapter})
	finding.Cost = c.priceRails(ports[0], moving, wanted)
	return &finding
}

// strayRails finds a slower port that carries data in place of a compute port, or that a prefix has let in.
func (c *Case) strayRails(ports []facts.Port) *verdict.Finding {
	compute := largestAlike(ports)
	strays := filter(ports, func(p facts.Port) bool {
		return c.adapterOf(p).PCIID != c.adapterOf(compute[0]).PCIID && topology.LineRate(p) < topology.LineRate(compute[0]) && c.adapterOf(p).Access == facts.DeviceOpen
	})
	// Storage traffic is no part of a collective, in which every rail sends as much as the others.
	usual, _ := c.sendRate(compute[0])
	strays = filter(strays, func(p facts.Port) bool {
		rate, _ := c.sendRate(p)
		return usual >= movingRate && rate > 0.9*usual && rate < 1.1*usual
	})
	if len(strays) == 0 {
		return nil
	}
	finding := c.listFinding(fmt.Sprintf("%s, at %s, %s as much as each compute port, so it seems to be a rail. The slowest sets the pace of all.",
		namePorts(strays), strays[0].Rate, verb(len(strays), "sends", "send")))
	finding.Confidence, finding.Values["adapters"] = verdict.Likely, c.listOf(compute)
	n := float64(len(filter(ports, c.isMoving)))
	finding.Cost = c.price(ceiling{n * topology.LineRate(strays[0]), "at that pace"}, ceiling{railCeiling(compute, len(c.usedGPUs())), "on the compute ports alone"})
	return &finding
}

// railsInLogs compares the ports that NCCL listed on each host.
func (c *Case) railsInLogs() Outcome {
	lists := c.remarks(facts.RemarkPorts)
	switch {
	case c.overTCP():
		return skipped("data goes over TCP")
	case len(lists) == 0 && c.RDMA != nil:
		return skipped("the job uses no RDMA port")
	case len(lists) == 0:
		return c.notLogged("its RDMA ports")
	}
	if finding := cmp.Or(c.hostsLackingRails(lists), c.prefixedRails(lists)); finding != nil {
		return found(*finding)
	}
	return pass("NCCL took " + verdict.FoldHosts(strings.Fields(lists[0].Detail))).showing(c.quote(lists[0].Line))
}

// hostsLackingRails needs most hosts to agree on more ports, or else one of two to have a part of the other's.
func (c *Case) hostsLackingRails(lists []facts.Remark) *verdict.Finding {
	ofHost, lineOf := map[string][]string{}, map[string]facts.Line{}
	for _, list := range lists {
		for _, host := range c.hostsIn(list) {
			ofHost[host], lineOf[host] = sortedSet(append(ofHost[host], strings.Fields(list.Detail)...)), list.Line
		}
	}
	hosts := slices.Sorted(maps.Keys(ofHost))
	if len(hosts) < 2 {
		return nil
	}
	slices.SortStableFunc(hosts, func(a, b string) int { return len(ofHost[a]) - len(ofHost[b]) })
	usual := hosts[len(hosts)/2]
	lacking := filter(hosts, func(host string) bool {
		return len(ofHost[host]) < len(ofHost[usual]) && !slices.ContainsFunc(ofHost[host], func(port string) bool { return !slices.Contains(ofHost[usual], port) })
	})
	if len(lacking) == 0 {
		return nil
	}
	missing := filter(ofHost[usual], func(port string) bool { return !slices.Contains(ofHost[lacking[0]], port) })
	device, _, _ := strings.Cut(missing[0], ":")
	return &verdict.Finding{
		Cause: rdmaPortDown, Confidence: verdict.Likely, Hosts: sortedSet(lacking), Values: map[string]string{"device": device},
		Summary: fmt.Sprintf("%s has %s, and %s has %d. It lacks %s, which NCCL leaves out without a word when it is down.",
			lacking[0], count(len(ofHost[lacking[0]]), "RDMA port"), usual, len(ofHost[usual]), verdict.FoldHosts(missing)),
		Evidence: []verdict.Evidence{c.quote(lineOf[lacking[0]]), c.quote(lineOf[usual])},
	}
}

// prefixedRails finds a list that mixes link layers. That is only a fault if a name in it has let in a longer one.
func (c *Case) prefixedRails(lists []facts.Remark) *verdict.Finding {
	for _, list := range lists {
		if _, named, _ := strings.Cut(list.Line.Text, "Using"); !strings.Contains(named, "/IB") || !strings.Contains(named, "/RoCE") {
			continue
		}
		ports := strings.Fields(list.Detail)
		finding := &verdict.Finding{
			Cause: rdmaWrongDevice, Confidence: verdict.Possible, Evidence: []verdict.Evidence{c.quote(list.Line)},
			Summary: "NCCL took both InfiniBand and RoCE ports. The RoCE ones are often a slower network, for storage.",
		}
		named := c.adapterList()
		for _, port := range ports {
			for _, entry := range named.Entries {
				if !named.Exact && !named.Exclude && slices.Contains(ports, entry.Name) && port != entry.Name && strings.HasPrefix(port, entry.Name) &&
					!slices.ContainsFunc(named.Entries, func(e nccl.AdapterEntry) bool { return e.Name == port }) {
					finding.Summary = fmt.Sprintf("NCCL_IB_HCA names %s, and so also takes %s, because its names are prefixes. They mix InfiniBand and RoCE.", entry.Name, port)
					finding.Confidence, finding.Values = verdict.Likely, map[string]string{"device": port}
				}
			}
		}
		return finding
	}
	return nil
}
