package rules

import (
	"fmt"
	"slices"
	"strings"

	"unstick/diagnose/cost"
	"unstick/diagnose/verdict"
	"unstick/probes/facts"
	"unstick/probes/nccl"
)

const (
	forcedAlgorithm = "collective.forced-algorithm"
	debugOverhead   = "launch.debug-overhead"
	latencyBound    = "collective.latency-bound"
)

// costlySetting judges one variable's value. It gives what that does, or nothing, and whether it is sure to cost much.
type costlySetting struct {
	variable, cause string
	judge           func(c *Case, value string) (effect string, costly bool)
}

var costly = []costlySetting{
	{"NCCL_PROTO", forcedAlgorithm, judgeProtocols},
	{"NCCL_ALGO", forcedAlgorithm, judgeAlgorithms},
	{"NCCL_MAX_NCHANNELS", forcedAlgorithm, judgeChannels},
	{"NCCL_MAX_CTAS", forcedAlgorithm, judgeChannels},
	{"NCCL_MAX_NRINGS", forcedAlgorithm, judgeChannels},
	{"NCCL_BUFFSIZE", forcedAlgorithm, func(_ *Case, value string) (string, bool) {
		if bytes := nccl.Integer(value, 0); bytes >= cost.KiB && bytes < cost.MiB {
			return "leaves each connection too little in flight; NCCL's own is 4 MiB", bytes <= 256*cost.KiB
		}
		return "", false
	}},
	{"NCCL_NVLS_ENABLE", forcedAlgorithm, func(c *Case, value string) (string, bool) {
		canReduce := slices.ContainsFunc(c.gpusInUse(), func(g facts.GPU) bool { return g.NVLinks.ToSwitch && g.Capability.Major >= 9 })
		if value == "0" && (canReduce || c.GPUs == nil) {
			return "keeps NVSwitches from reducing, which helps a large all-reduce from Hopper on", false
		}
		return "", false
	}},
	{"NCCL_DEBUG_SUBSYS", debugOverhead, judgeSubsystems},
	{"NCCL_DEBUG", debugOverhead, func(c *Case, value string) (string, bool) {
		if strings.EqualFold(value, "TRACE") {
			return "lets NCCL write a line for every call", c.logsPourOut()
		}
		return "", false
	}},
	{"TORCH_DISTRIBUTED_DEBUG", debugOverhead, func(_ *Case, value string) (string, bool) {
		if strings.EqualFold(value, "DETAIL") {
			return "makes the ranks compare notes over Gloo before every collective", true
		}
		return "", false
	}},
	{"CUDA_LAUNCH_BLOCKING", debugOverhead, func(_ *Case, value string) (string, bool) {
		if value == "1" {
			return "waits for each kernel, so that nothing overlaps with communication", true
		}
		return "", false
	}},
}

func costlySettings(c *Case) Outcome {
	var findings []verdict.Finding
	for _, setting := range costly {
		value, file := c.setting(setting.variable)
		if value == "" || c.world() == 1 && setting.cause == forcedAlgorithm {
			continue
		}
		effect, sure := setting.judge(c, value)
		if effect == "" {
			continue
		}
		finding := verdict.Finding{
			Cause: setting.cause, Confidence: verdict.Possible, Summary: fmt.Sprintf("%s=%s %s.", setting.variable, value, effect),
			Evidence: c.settingEvidence(setting.variable), Values: map[string]string{"variable": setting.variable, "setting_file": string(file)},
		}
		if sure {
			finding.Confidence = verdict.Likely
		}
		if limit := c.lineCeiling(); setting.variable == "NCCL_PROTO" && sure {
			finding.Cost = c.price(ceiling{limit / 2, "with LL"}, ceiling{limit, "without"})
		}
		findings = append(findings, finding)
	}
	switch {
	case len(findings) > 0:
		return found(findings...)
	case c.settingsKnown():
		return pass("None of those that are known to", forcedAlgorithm, debugOverhead)
	case c.HasInfoLines():
		return pass("None of those that NCCL logged")
	}
	return unknown("The job's settings are not in sight")
}

// lineCeiling is the most that the job's links allow: its rails, or on one node its NVLinks. It is 0 when unknown.
func (c *Case) lineCeiling() float64 {
	if ports := c.dataPorts(); len(ports) > 0 {
		return railCeiling(ports, c.rails().wanted)
	}
	if used := c.usedGPUs(); c.oneNode() && len(used) > 1 && c.linkedByNVLink(used[0], used[1]) {
		gpu, _ := cost.FindGPU(c.gpuAt(used[0]).Name)
		return gpu.NVLink
	}
	return c.tcpCeiling().rate
}

// allows reads a list of NCCL's, in which "^" excludes. From 2.24, later lists after ";" are for single collectives.
func allows(list, word string) bool {
	general, _, _ := strings.Cut(strings.ToLower(list), ";")
	if strings.Contains(general, ":") || general == "" {
		return true
	}
	names, excludes := strings.CutPrefix(general, "^")
	return slices.Contains(strings.Split(names, ","), word) != excludes
}

func judgeProtocols(c *Case, value string) (string, bool) {
	switch simple, ll128, ll := allows(value, "simple"), allows(value, "ll128"), allows(value, "ll"); {
	case ll && !simple && !ll128:
		return "fills half of every message with flags, which halves the bandwidth", true
	case !ll && !ll128 && simple && !c.onOtherPlugin(): // AWS's plugin sets that itself
		return "slows small messages, which have protocols of their own", false
	case ll128 && !simple:
		return "keeps NCCL from its protocol for large messages", false
	}
	return "", false
}

func judgeAlgorithms(_ *Case, value string) (string, bool) {
	switch ring, tree, nvls := allows(value, "ring"), allows(value, "tree"), allows(value, "nvls"); {
	case tree && !ring && !nvls:
		return "rules out the ring, which has the higher bandwidth for large messages", true
	case ring && !tree && !nvls:
		return "rules out trees, which have less latency on many nodes", false
	}
	return "", false
}

// judgeChannels goes by NCCL's own numbers: 8 to 32 with NVLink or several rails, and 2 to 4 on PCIe alone.
func judgeChannels(c *Case, value string) (string, bool) {
	most := nccl.Integer(value, 0)
	needsFew := c.GPUs != nil && len(c.dataPorts()) <= 1 && !slices.ContainsFunc(c.gpusInUse(), func(g facts.GPU) bool { return g.NVLinks.Up > 0 })
	if most <= 0 || most >= 16 || needsFew && most > 1 {
		return "", false
	}
	return "limits NCCL to " + count(most, "channel") + ", and each can use only one rail and a part of NVLink", most <= 4
}

func judgeSubsystems(c *Case, value string) (string, bool) {
	level := strings.ToUpper(c.variable("NCCL_DEBUG"))
	perCall := slices.ContainsFunc([]string{"coll", "tuning", "proxy", "call", "all"}, func(name string) bool { return allows(value, name) })
	if !perCall || level != "INFO" && level != "TRACE" {
		return "", false
	}
	return "makes every rank write and flush a line for each collective", c.logsPourOut()
}

// logsPourOut is true of about 2,000 lines a second from each rank, at which writing them takes a real share of its time.
func (c *Case) logsPourOut() bool {
	const perRank = 400e3
	interval := c.snapshot.Logs.Interval()
	return c.Job != nil && interval > 0 && float64(c.logsGrewBy())/interval.Seconds() >= perRank*float64(len(c.Job.Ranks))
}

// messageSize compares the mean size of a collective with the one at which its bytes cost as much as its latency.
func messageSize(c *Case) Outcome {
	const enough = 20
	if runs, _ := c.benchmarkRuns(); len(runs) > 0 {
		return c.sweepSize(runs[0])
	}
	if c.Logs == nil || c.Logs.Collectives.Sampled < enough || c.Logs.Collectives.Ranks < 2 {
		return c.packetSize()
	}
	seen := c.Logs.Collectives
	mean := seen.Bytes / float64(seen.Sampled)
	estimate := c.cluster(seen.Ranks).Best(mean)
	evidence := []verdict.Evidence{c.quote(seen.Line), reading("COLL lines", "%d sampled: %s on average, and %s at most", seen.Sampled, size(mean), size(seen.Largest))}
	if !estimate.LatencyBound() {
		return pass("Yes, at "+size(mean)+" on average", latencyBound).showing(evidence...)
	}
	finding := verdict.Finding{
		Cause: latencyBound, Confidence: verdict.Possible, Evidence: evidence,
		Summary: fmt.Sprintf("Its collectives average %s. Over %d ranks, latency costs more than bandwidth up to about %s.", size(mean), seen.Ranks, size(estimate.Crossover())),
	}
	// The hardware may be a guess, and a job's first collectives are small.
	if mean < estimate.Crossover()/4 && seen.Sampled >= 5*enough {
		finding.Confidence, finding.LastResort = verdict.Likely, true
	}
	if c.lineCeiling() > 0 {
		finding.Cost = c.price(ceiling{mean / estimate.Latency * 2, "at that size"}, ceiling{c.lineCeiling(), "with large messages"})
	}
	return found(finding)
}

// sweepSize finds a benchmark that never got to the sizes at which any hardware shows its bandwidth.
func (c *Case) sweepSize(run benchmarkRun) Outcome {
	const small = cost.MiB
	if largest := reach(run.facts); largest == 0 || largest > small || run.Ranks == 1 {
		return skipped("a benchmark chooses its own sizes")
	}
	return found(verdict.Finding{
		Cause: latencyBound, Confidence: verdict.Likely, LastResort: true, Evidence: c.benchmarkEvidence(run), Values: map[string]string{"sweep": "yes"},
		Summary: "The benchmark ends at " + verdict.MessageSize(reach(run.facts)) + ". At that size it measures latency, and is slow on any hardware.",
	})
}

// packetSize is for a job that logs no collectives. Large messages travel in packets of 1 to 4 KiB, and even
// with their acknowledgements the mean stays above this.
func (c *Case) packetSize() Outcome {
	const small, busy = 400, 20_000 // bytes, and packets a second
	first, last, elapsed := c.counters.Span()
	ports := c.dataPorts()
	if first == nil || len(ports) == 0 {
		return skipped("it needs COLL lines, or a job on RDMA")
	}
	var bytes, packets float64
	for _, port := range ports {
		if before, now := countersOf(first, port), countersOf(last, port); before != nil && now != nil {
			bytes, packets = bytes+rise(before.Sent, now.Sent), packets+rise(before.SentPackets, now.SentPackets)
		}
	}
	if packets/elapsed.Seconds() < busy {
		return unknown("Too little was sent to tell")
	}
	evidence := reading(adaptersSource, "%.0f packets a second, of %s on average", packets/elapsed.Seconds(), size(bytes/packets))
	if bytes/packets >= small {
		return pass("Its packets average " + size(bytes/packets)).showing(evidence)
	}
	finding := c.oddity(latencyBound, fmt.Sprintf("The rails carry packets of %s on average, where large messages would fill them.", size(bytes/packets)), []verdict.Evidence{evidence}, nil)
	finding.Confidence, finding.LastResort, finding.Hosts = verdict.Likely, true, nil
	return found(finding)
}
