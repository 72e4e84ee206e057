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
			Cause: setting.cause, Confidence: likelyIf(sure), Summary: fmt.Sprintf("%s=%s %s.", setting.variable, value, effect),
			Evidence: c.settingEvidence(setting.variable), Values: map[string]string{"variable": setting.variable, "setting_file": string(file)},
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
		return c.railCeiling(ports, c.rails().wanted)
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
	perCall := slices.ContainsFunc([]string{"coll", "tuning", "proxy", "call"}, func(name string) bool { return allows(value, name) })
	if excludes := strings.HasPrefix(value, "^"); allows(value, "all") != excludes {
		perCall = !excludes // the list has ALL in it
	}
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
