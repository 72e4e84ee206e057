package rules

import (
	"fmt"
	"slices"
	"strconv"

	"unstick/diagnose/prose"
	"unstick/diagnose/verdict"
	"unstick/probes/facts"
)

const (
	hostCPUAffinity = "host.cpu-affinity"
	hostNUMA        = "host.numa"

	// cpusPerRank is one to launch work, and one for NCCL's proxy thread.
	cpusPerRank = 2
	// longQueue is the share of the time in which some thread of a rank waits for a processor that it should have had.
	longQueue = 0.25
	// fewPeriods of a quota say nothing. The kernel's default is ten in a second.
	fewPeriods = 5
)

func cpuPlacement(c *Case) Outcome {
	usage := c.usage.Latest()
	if c.Job == nil || usage == nil {
		if findings := c.loggedCrowding(); len(findings) > 0 {
			return found(findings...)
		}
		return c.without(facts.KindUsage, "the job's use of processors")
	}
	bound := filter(usage.Ranks, func(u facts.RankUsage) bool { return u.CPUs != "" })
	if len(bound) == 0 {
		return unknown("The ranks' processors could not be read")
	}
	far, placed := c.farFromGPUs(usage)
	if findings := slices.Concat(c.quotaThrottles(), c.tooFewCPUs(usage), far); len(findings) > 0 {
		return found(findings...)
	}
	if awaiting(c.usage) {
		return Outcome{Status: verdict.Pending}
	}
	fewest := len(slices.MinFunc(bound, func(a, b facts.RankUsage) int { return len(a.CPUs.List()) - len(b.CPUs.List()) }).CPUs.List())
	outcome := pass("Each may use " + count(fewest, "CPU"))
	if placed {
		outcome.RulesOut = []string{hostNUMA}
	}
	switch first, _, _ := c.usage.Span(); {
	case usage.QuotaHidden:
		outcome.Detail += "; a quota is not in sight"
	case usage.Quota != nil && first == nil:
		outcome.Detail += fmt.Sprintf(", within a quota of %.3g", usage.Quota.CPUs)
	case usage.Quota != nil:
		outcome.Detail += fmt.Sprintf("; a quota of %.3g is enough", usage.Quota.CPUs)
		fallthrough
	default:
		outcome.RulesOut = append(outcome.RulesOut, hostCPUAffinity)
	}
	return outcome
}

func usageOf(usage *facts.Usage, r rank) (facts.RankUsage, bool) {
	if usage != nil && r.live != nil {
		if i := slices.IndexFunc(usage.Ranks, func(u facts.RankUsage) bool { return u.PID == r.live.PID }); i >= 0 {
			return usage.Ranks[i], true
		}
	}
	return facts.RankUsage{}, false
}

// rateOf gives how fast one of a rank's totals rose through the samples, or 0.
func (c *Case) rateOf(r rank, total func(facts.RankUsage) uint64) float64 {
	rate, _ := rateOver(c.usage, func(usage *facts.Usage) *facts.RankUsage {
		if own, ok := usageOf(usage, r); ok {
			return &own
		}
		return nil
	}, func(own *facts.RankUsage) uint64 { return total(*own) })
	return rate
}

// queueing gives the seconds that a rank's threads wait for a processor in each second.
func (c *Case) queueing(r rank) float64 {
	return c.rateOf(r, func(u facts.RankUsage) uint64 { return uint64(u.Queued) }) / 1e9
}

func (c *Case) quotaThrottles() []verdict.Finding {
	first, last, elapsed := c.usage.Span()
	if first == nil || first.Quota == nil || last.Quota == nil || first.Quota.Group != last.Quota.Group {
		return nil
	}
	quota := last.Quota
	periods, throttled := rise(first.Quota.Periods, quota.Periods), rise(first.Quota.Throttled, quota.Throttled)
	if periods < fewPeriods || throttled < periods/4 {
		return nil
	}
	return []verdict.Finding{{
		Cause: hostCPUAffinity, Confidence: sureIf(throttled >= periods*3/4), Hosts: c.here(),
		Summary: fmt.Sprintf("The job used up its CPU quota of %.3g in %.0f%% of the scheduler's periods. Each time, %s stood still until the next.",
			quota.CPUs, 100*min(1, throttled/periods), verb(len(c.Job.Ranks), "its rank", "its "+count(len(c.Job.Ranks), "rank"))),
		Evidence: []verdict.Evidence{reading("cpu.stat of "+string(quota.Group), "throttled in %.0f of %.0f periods, over %s", throttled, periods, span(elapsed))},
		Values:   map[string]string{"quota": "yes", "cpus": strconv.Itoa(max(4*len(c.Job.Ranks), 2*int(quota.CPUs)))},
	}}
}

// tooFewCPUs judges each set of processors with the ranks that are confined to it.
func (c *Case) tooFewCPUs(usage *facts.Usage) (findings []verdict.Finding) {
	var pinned, starved []rank
	judged := map[facts.CPUSet]bool{"": true}
	for _, r := range c.ranks {
		own, _ := usageOf(usage, r)
		cpus := own.CPUs.List()
		if judged[own.CPUs] {
			continue
		}
		judged[own.CPUs] = true
		sharing := filter(c.ranks, func(other rank) bool { u, _ := usageOf(usage, other); return u.CPUs == own.CPUs })
		queued := filter(sharing, func(r rank) bool { return c.queueing(r) >= longQueue })
		confined := len(cpus) < len(usage.Online.List()) || usage.Online == "" && len(cpus) == 1
		switch oneCore := own.OneCore || len(cpus) == 1; {
		case confined && oneCore && len(sharing) == 1:
			pinned = append(pinned, r)
		case confined && (oneCore || len(cpus) < len(sharing) || len(cpus) < cpusPerRank*len(sharing) && len(queued) > 0):
			findings = append(findings, c.shortOfCPU(sharing, sureIf(len(queued) > 0), fmt.Sprintf("%s must share %s (%s), and each needs %d.",
				prose.Capitalised(nameRanks(sharing)), count(len(cpus), "CPU"), own.CPUs, cpusPerRank)))
		default:
			starved = append(starved, filter(queued, func(r rank) bool { return c.queueing(r) >= 2*longQueue })...)
		}
	}
	if len(pinned) > 0 {
		findings = append(findings, c.shortOfCPU(pinned, sureIf(slices.ContainsFunc(pinned, func(r rank) bool { return c.queueing(r) >= longQueue })),
			fmt.Sprintf("%s %s bound to a single core, on which the program, NCCL's proxy and the data loaders take turns.",
				prose.Capitalised(nameRanks(pinned)), verb(len(pinned), "is", "are each"))))
	}
	if len(starved) > 0 { // a pool of threads that wake together queues on a healthy node too
		finding := c.shortOfCPU(starved, verdict.Possible, fmt.Sprintf("%s %s for processors that are busy with other work.",
			prose.Capitalised(nameRanks(starved)), verb(len(starved), "waits", "wait")))
		finding.Values = map[string]string{"crowded": "yes"}
		findings = append(findings, finding)
	}
	return findings
}

func (c *Case) shortOfCPU(ranks []rank, confidence verdict.Confidence, summary string) verdict.Finding {
	if queue := c.queueing(ranks[0]); queue >= longQueue {
		summary += fmt.Sprintf(" A rank's threads queue for %.1f s in each second.", queue)
	}
	return verdict.Finding{
		Cause: hostCPUAffinity, Confidence: confidence, Summary: summary, Hosts: c.here(), Ranks: numbersOf(ranks),
		Evidence: evidenceFor(ranks, 4, c.describeBinding), Values: map[string]string{"bound": "yes"},
	}
}

func (c *Case) describeBinding(r rank) verdict.Evidence {
	usage := c.usage.Latest()
	own, _ := usageOf(usage, r)
	return reading(fmt.Sprintf("/proc/%d/status", own.PID), "Cpus_allowed_list: %s", own.CPUs)
}

// farFromGPUs finds ranks that may run only on another socket than their GPU's. placed is false if that cannot be told of some.
func (c *Case) farFromGPUs(usage *facts.Usage) (findings []verdict.Finding, placed bool) {
	if len(usage.NUMA) < 2 {
		return nil, len(usage.NUMA) == 1
	}
	var far []rank
	var first *facts.PCIDevice
	placed = true
	for _, r := range c.ranks {
		own, ok := usageOf(usage, r)
		if !ok || own.CPUs == "" || own.CPUs == usage.Online {
			continue
		}
		gpus := c.gpusOfRank(r.live)
		var distant []*facts.PCIDevice
		for _, g := range gpus {
			if device := c.nodeOfGPU(usage, g); device == nil {
				placed = false
			} else if !reachesSocket(usage, own.CPUs, device.NUMA) {
				distant = append(distant, device)
			}
		}
		placed = placed && len(gpus) > 0
		if len(gpus) > 0 && len(distant) == len(gpus) {
			far = append(far, r)
			if first == nil {
				first = distant[0]
			}
		}
	}
	if len(far) == 0 {
		return nil, placed
	}
	near := usage.NUMA[first.NUMA]
	return []verdict.Finding{{
		// With more nodes than two and no word on sockets, the next node may be on the same one.
		Cause: hostNUMA, Confidence: likelyIf(len(usage.Sockets) > 0 || len(usage.NUMA) == 2), Hosts: c.here(), Ranks: numbersOf(far),
		Summary: fmt.Sprintf("%s may run only on the far socket from %s %s. Every launch, and every copy from host memory, crosses between sockets.",
			prose.Capitalised(nameRanks(far)), verb(len(far), "its GPU,", "their GPUs, such as"), first.BusID),
		Evidence: append([]verdict.Evidence{reading("/sys/bus/pci/devices/"+first.BusID, "NUMA node %d, which has CPUs %s", first.NUMA, near)},
			evidenceFor(far, 4, c.describeBinding)...),
		Values: map[string]string{"bus": first.BusID, "node": strconv.Itoa(first.NUMA), "near": string(near)},
	}}, placed
}

// nodeOfGPU gives the GPU's PCI device, if that names a memory node with processors.
func (c *Case) nodeOfGPU(usage *facts.Usage, g facts.GPU) *facts.PCIDevice {
	if c.PCIe == nil {
		return nil
	}
	if device := c.PCIe.At(g.Bus); device != nil && usage.NUMA[device.NUMA] != "" {
		return device
	}
	return nil
}

// reachesSocket reports whether any of the processors is on the socket of a memory node.
func reachesSocket(usage *facts.Usage, cpus facts.CPUSet, home int) bool {
	allowed := cpus.List()
	socket, known := usage.Sockets[home]
	for node, own := range usage.NUMA {
		if (node == home || known && usage.Sockets[node] == socket) && slices.ContainsFunc(own.List(), func(cpu int) bool {
			_, found := slices.BinarySearch(allowed, cpu)
			return found
		}) {
			return true
		}
	}
	return false
}

// loggedCrowding finds processes of one host that NCCL logged on the same single processor. The signatures alone make
// the cause only possible, since a benchmark does well enough on a core of its own.
func (c *Case) loggedCrowding() []verdict.Finding {
	type place struct {
		host facts.Host
		cpu  string
	}
	sharing := map[place][]facts.Match{}
	for _, m := range filter(c.matches, func(m facts.Match) bool {
		return c.signatures[m.Signature].Cause == hostCPUAffinity && m.Process != facts.Unknown
	}) {
		at := place{c.Logs.Processes[m.Process].Host, m.Values["cpu"] + m.Values["mask"]}
		if !slices.ContainsFunc(sharing[at], func(other facts.Match) bool { return other.Process == m.Process || other.Attempt != m.Attempt }) {
			sharing[at] = append(sharing[at], m)
		}
		if lines := sharing[at]; len(lines) > 1 {
			return []verdict.Finding{{
				Cause: hostCPUAffinity, Confidence: verdict.Likely, Hosts: []string{string(at.host)}, Evidence: evidenceFor(lines, 2, c.quoteMatch),
				Summary: fmt.Sprintf("Ranks on %s are bound to the same single CPU, and each needs %d.", at.host, cpusPerRank),
			}}
		}
	}
	return nil
}
