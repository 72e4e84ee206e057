package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"

	"unstick/diagnose/prose"
	"unstick/diagnose/verdict"
	"unstick/probes/facts"
)

const (
	storageSlow   = "storage.slow"
	netSharedLink = "net.shared-link"

	// savingRate, in bytes a second, is far above any log.
	savingRate = 10 << 20
	// realShare of a link is what file traffic must take before it matters.
	realShare = 0.2
	// heavyFiles stands in for that, in bytes a second, on a link that does not tell its speed.
	heavyFiles = 250e6
)

func storage(c *Case) Outcome {
	usage := c.usage.Latest()
	switch {
	case c.Job == nil || usage == nil:
		return c.without(facts.KindUsage, "the job's use of storage")
	case c.inStartUp():
		return skipped("the job is still in start-up")
	case len(c.usage.Samples) < 2 || awaiting(c.load):
		return Outcome{Status: verdict.Pending}
	case len(usage.Ranks) == 0:
		return unknown("The ranks' states could not be read")
	}
	flows := c.fileFlows()
	if findings := slices.Concat(c.waitingForFiles(flows), c.sharedLinks(flows)); len(findings) > 0 {
		return found(findings...)
	}
	outcome := pass("No GPU idles for I/O", storageSlow)
	if i := slices.IndexFunc(usage.Mounts, func(m facts.MountUsage) bool { return m.Uncounted }); i >= 0 {
		outcome.Detail += "; " + usage.Mounts[i].Type + " traffic is not in sight"
	} else if outcome.RulesOut = append(outcome.RulesOut, netSharedLink); len(flows) > 0 {
		outcome.Detail += fmt.Sprintf("; %s moves %s/s", flows[0].Point, size(flows[0].rate()))
	}
	return outcome
}

// saving reports whether a rank writes as much as only a checkpoint does.
func (c *Case) saving(r rank) bool {
	return c.rateOf(r, func(u facts.RankUsage) uint64 { return u.Written }) >= savingRate
}

// loadNear gives the reading of a GPU that is closest to a time. Two workers take the samples, each at its own pace.
func (c *Case) loadNear(bus string, at time.Time) (facts.GPULoad, bool) {
	readings := filter(c.loadsOf(bus), func(s facts.Sample[facts.GPULoad]) bool { return s.Value.Busy != facts.Unknown })
	if len(readings) == 0 {
		return facts.GPULoad{}, false
	}
	return slices.MinFunc(readings, func(a, b facts.Sample[facts.GPULoad]) int { return cmp.Compare(a.At.Sub(at).Abs(), b.At.Sub(at).Abs()) }).Value, true
}

// ioWait is what the samples show of one rank waiting for files while its GPU has nothing to do.
type ioWait struct {
	samples int
	usage   facts.RankUsage // in the last of them
	gpu     *facts.GPULoad  // nil if its use is not known
}

// ioWaitOf leaves out loaders that read ahead of a busy GPU, which is what they are for.
func (c *Case) ioWaitOf(r rank) (wait ioWait) {
	gpus := c.gpusOfRank(r.live)
	for _, sample := range c.usage.Samples {
		own, _ := usageOf(&sample.Value, r)
		if own.Blocked == 0 {
			continue
		}
		var loads []facts.GPULoad
		for _, g := range gpus {
			if load, ok := c.loadNear(g.Bus, sample.At); ok {
				loads = append(loads, load)
			}
		}
		if len(filter(loads, underused)) == len(loads) {
			wait.samples, wait.usage = wait.samples+1, own
			if len(loads) > 0 {
				wait.gpu = &loads[0]
			}
		}
	}
	return wait
}

func (c *Case) waitingForFiles(flows []fileFlow) []verdict.Finding {
	var ranks []rank
	var first ioWait
	samples := len(c.usage.Samples)
	for _, r := range filter(c.ranks, func(r rank) bool { return r.live != nil }) {
		if wait := c.ioWaitOf(r); lasting(wait.samples, samples) || samples >= manySamples && 2*wait.samples >= samples {
			ranks = append(ranks, r)
			if len(ranks) == 1 {
				first = wait
			}
		}
	}
	if len(ranks) == 0 {
		return nil
	}
	saving := slices.ContainsFunc(ranks, c.saving)
	finding := verdict.Finding{
		// In another user's job, a wait for the GPU driver looks the same.
		Cause: storageSlow, Confidence: likelyIf(first.gpu != nil && !saving && !c.Job.Denied), Hosts: c.here(), Ranks: numbersOf(ranks),
		Summary: fmt.Sprintf("%s or %s data loaders waited for I/O in %d of %d samples", prose.Capitalised(nameRanks(ranks)),
			verb(len(ranks), "its", "their"), first.samples, samples),
		Evidence: []verdict.Evidence{reading(fmt.Sprintf("/proc/%d and its helpers", first.usage.PID), "%s blocked in %s",
			count(first.usage.Blocked, "process"), cmp.Or(first.usage.BlockedIn, "the kernel"))},
		Values: map[string]string{"late_pid": strconv.Itoa(first.usage.PID)},
	}
	if first.gpu != nil {
		finding.Summary += fmt.Sprintf(", while GPU %s stood idle %d%% of the time", first.gpu.Bus, 100-first.gpu.Busy)
		finding.Evidence = append(finding.Evidence, describeUse(*first.gpu))
	}
	finding.Summary += "."
	if saving {
		finding.Summary += " It looks like a checkpoint, which will pass."
		finding.Values["saving"] = "yes"
	}
	finding.Evidence = append(finding.Evidence, evidenceFor(flows, 2, fileFlow.describe)...)
	return []verdict.Finding{finding}
}

// fileFlow is what a network file system moved through the samples, in bytes a second, for every job on the node.
type fileFlow struct {
	facts.MountUsage
	reads, writes float64
}

// rate takes the busier direction, since a link carries both at once.
func (f fileFlow) rate() float64 { return max(f.reads, f.writes) }

func (f fileFlow) describe() verdict.Evidence {
	return reading(f.Type+" mount "+string(f.Point), "reads %s/s, writes %s/s", size(f.reads), size(f.writes))
}

// fileFlows lists the mounts that moved anything, the busiest first.
func (c *Case) fileFlows() (flows []fileFlow) {
	first, last, elapsed := c.usage.Span()
	if first == nil {
		return nil
	}
	earlier := make(map[facts.Path]facts.MountUsage, len(first.Mounts))
	for _, mount := range slices.Backward(first.Mounts) {
		if !mount.Uncounted {
			earlier[mount.Point] = mount
		}
	}
	for _, now := range last.Mounts {
		if before, known := earlier[now.Point]; known {
			flows = append(flows, fileFlow{now, rise(before.Read, now.Read) / elapsed.Seconds(), rise(before.Written, now.Written) / elapsed.Seconds()})
		}
	}
	slices.SortStableFunc(flows, func(a, b fileFlow) int { return cmp.Compare(b.rate(), a.rate()) })
	return filter(flows, func(f fileFlow) bool { return f.rate() > 0 })
}

// linkToServer gives the interface by which a mount reaches its server. For a server behind a router it can only guess,
// by the one interface that moved enough.
func (c *Case) linkToServer(flow fileFlow) (link *facts.Link, sure bool) {
	if flow.Client.IsValid() && !flow.Client.IsUnspecified() {
		return c.Links.Holding(flow.Client), true
	}
	var carriers []*facts.Link
	bits := -1
	for i := range c.Links.List {
		candidate := &c.Links.List[i]
		if len(candidate.Addresses) == 0 || !flow.RDMA && !c.couldCarry(candidate.Name, flow) {
			continue
		}
		carriers = append(carriers, candidate)
		for _, address := range candidate.Addresses {
			if address.Bits > bits && address.Subnet().Contains(flow.Server.Addr) {
				link, bits = candidate, address.Bits
			}
		}
	}
	if link == nil && len(carriers) == 1 && !flow.RDMA {
		return carriers[0], false
	}
	return link, true
}

// couldCarry is false of an interface whose own counters show much less than the flow.
func (c *Case) couldCarry(name string, flow fileFlow) bool {
	sent, _ := rateOver(c.counters, trafficOfLink(name), bytesSent)
	received, _ := rateOver(c.counters, trafficOfLink(name), bytesReceived)
	return c.counterInterval() == 0 || max(sent, received) >= flow.rate()/2
}

// collectiveLinks gives the line rate of each interface that the collectives use, by name, and the sum over the node.
func (c *Case) collectiveLinks() (rates map[string]float64, total float64) {
	rates = map[string]float64{}
	for _, link := range c.dataLinks() {
		rates[link.Name], total = linkRate(link), total+linkRate(link)
	}
	for _, port := range c.dataPorts() {
		rate := c.lineRate(port)
		rates[port.Interface], total = rate, total+rate
		for _, gid := range port.GIDs { // a VLAN shows only here
			rates[gid.Interface] = rate
		}
	}
	return rates, total
}

func (c *Case) sharedLinks(flows []fileFlow) (findings []verdict.Finding) {
	if c.Links == nil || len(flows) == 0 || c.oneNode() {
		return nil
	}
	var names []string
	byLink, guessed := map[string][]fileFlow{}, map[string]bool{}
	rates, total := c.collectiveLinks()
	for _, flow := range flows {
		if link, sure := c.linkToServer(flow); link != nil {
			if byLink[link.Name] == nil {
				names, guessed[link.Name] = append(names, link.Name), !sure
			}
			byLink[link.Name] = append(byLink[link.Name], flow)
		}
	}
	for _, name := range names {
		sum := fileFlow{MountUsage: byLink[name][0].MountUsage}
		for _, flow := range byLink[name] {
			sum.reads, sum.writes = sum.reads+flow.reads, sum.writes+flow.writes
		}
		rate, shared := rates[name]
		if !shared || sum.rate() < cmp.Or(realShare*rate, heavyFiles) {
			continue
		}
		summary := fmt.Sprintf("Files on %s move %s/s over %s, which the collectives use too.", sum.Point, size(sum.rate()), name)
		if rate > 0 {
			summary += fmt.Sprintf(" That is %.0f%% of its line rate.", 100*min(1, sum.rate()/rate))
		}
		findings = append(findings, verdict.Finding{
			Cause: netSharedLink, Confidence: likelyIf(rate > 0 && !guessed[name]), Summary: summary, Hosts: c.here(),
			Evidence: evidenceFor(byLink[name], 3, fileFlow.describe), Values: map[string]string{"mount": string(sum.Point), "interface": name},
			Cost: c.price(ceiling{total - sum.rate(), "beside the files"}, ceiling{total, "without them"}),
		})
	}
	return findings
}
