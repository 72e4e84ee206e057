package rules

import (
	"fmt"
	"slices"
	"time"

	"unstick/diagnose/verdict"
	"unstick/probes/facts"
)

// stuckAfter tells a call that hangs from the one that happened to be under way when time ran out.
const stuckAfter = time.Second

func gpuHealth(c *Case) Outcome {
	events := c.gpuEvents()
	findings := c.judgeGPUEvents(events)
	if c.GPUs != nil {
		findings = slices.Concat(findings, c.failedGPUs(), c.stuckDriver(), c.absentGPU())
	}
	outcome := found(findings...)
	switch fault := slices.ContainsFunc(findings, isSure); {
	case fault && (c.running() || c.Job == nil && c.Logs != nil && !c.anyRank(rank.waiting)):
		outcome.Symptom = runHang
	case c.GPUs != nil && c.GPUs.Stuck != nil && len(findings) > 0 && c.gpuStartOpen():
		outcome.Symptom = initHang // unknown is not healthy
	}
	if len(findings) > 0 {
		return outcome
	}
	return c.nothingWrongWithGPUs(events)
}

func (c *Case) nothingWrongWithGPUs(events []gpuEvent) Outcome {
	if recent := filter(events, func(e gpuEvent) bool { return e.current && e.onUsedGPU }); len(recent) > 0 {
		return pass("No GPU fault. " + recent[0].describe()).showing(evidenceFor(recent, 3, func(e gpuEvent) verdict.Evidence { return e.evidence })...)
	}
	if len(c.gpus()) == 0 {
		return c.withoutGPUs()
	}
	log := "the kernel log is not in sight"
	switch {
	case c.Status(facts.KindKernel).State == facts.Denied:
		log = "the kernel log needs root"
	case c.Kernel != nil && c.Kernel.Records > 0:
		log = "no fault in the kernel log"
	}
	answering := filter(c.gpus(), func(g facts.GPU) bool { return g.Seen })
	switch {
	case c.whyNoNVML() != "":
		return unknown(c.whyNoNVML() + "; " + log)
	case c.GPUs.Stuck != nil:
		return unknown("NVML was too slow to tell all; " + log)
	}
	return pass(fmt.Sprintf("%s %s no fault; %s", count(len(answering), "GPU"), verb(len(answering), "reports", "report"), log))
}

// remedy is the value that picks a fault's advice.
type remedy string

const (
	byReset   remedy = "reset"
	byReboot  remedy = "reboot"
	byReplace remedy = "replace"
)

// ailment is one thing wrong with a GPU.
type ailment struct {
	says, shown string
	remedy      remedy
	stopsWork   bool // that has already begun
	unfit       bool // for new work
}

// recoveries says what each action asks for. The fabric's rule has that for IMEX.
var recoveries = map[facts.Recovery]ailment{
	facts.RecoveryReset:         {says: "needs a reset", remedy: byReset, stopsWork: true},
	facts.RecoveryReboot:        {says: "needs its node rebooted", remedy: byReboot, stopsWork: true},
	facts.RecoveryDrainP2P:      {says: "needs its peer traffic stopped", remedy: byReset, stopsWork: true},
	facts.RecoveryDrainAndReset: {says: "needs a reset once its work is done", remedy: byReset},
	facts.RecoveryBusReset:      {says: "needs its PCIe bus reset", remedy: byReboot, stopsWork: true},
	facts.RecoverySystemReboot:  {says: "needs its system rebooted", remedy: byReboot, stopsWork: true},
}

// ailmentsOf lists the gravest first.
func (c *Case) ailmentsOf(g facts.GPU) (all []ailment) {
	answer := g.FailedCall + ": " + nvmlErrorName(g.Error)
	sibling := slices.ContainsFunc(c.gpus(), func(other facts.GPU) bool { return other.Model == g.Model && other.Driver == "nvidia" })
	var recovery ailment
	if g.Recovery != nil {
		recovery = recoveries[*g.Recovery]
		recovery.shown, recovery.unfit = fmt.Sprint("recovery action ", int(*g.Recovery)), true
	}
	for _, check := range []struct {
		holds bool
		ailment
	}{
		{g.Error == facts.NVMLGPULost, ailment{"has fallen off the bus", answer, byReboot, true, true}},
		{g.Silent && !g.Seen && (g.Driver == "nvidia" || sibling),
			ailment{"no longer answers on the PCI bus", "its PCI configuration reads as all ones", byReboot, true, true}},
		{g.Error == facts.NVMLResetRequired, ailment{"needs a reset", answer, byReset, true, true}},
		{g.Error != 0 && g.Error != facts.NVMLGPULost && g.Error != facts.NVMLResetRequired, ailment{"cannot be opened", answer, byReboot, true, true}},
		{recovery.says != "", recovery},
		{g.RemapFailed, ailment{"could not remap a bad row of memory", "row remapping has failed", byReplace, false, true}},
		{g.SRAMWornOut, ailment{"has had too many SRAM errors", "the SRAM error threshold is exceeded", byReplace, false, true}},
		{g.RemapPending, ailment{"needs a reset to retire bad memory", "a remapping is pending", byReset, false, true}},
		{g.Driver == "" && g.Model != 0 && sibling && !g.Silent, ailment{"has no driver, unlike its siblings", "it is bound to no driver", byReboot, false, true}},
		{g.Uncorrected > 0, ailment{"has had uncorrectable memory errors", fmt.Sprint(g.Uncorrected, " uncorrected ECC errors since the driver was loaded"),
			byReset, false, false}},
	} {
		if check.holds {
			all = append(all, check.ailment)
		}
	}
	return all
}

func (c *Case) failedGPUs() (findings []verdict.Finding) {
	if slices.Contains([]facts.NVMLError{facts.NVMLGPULost, facts.NVMLResetRequired, facts.NVMLNoPower}, c.GPUs.Start) {
		finding := c.aboutGPUs(gpuFault, c.NodeCheck(), "A GPU has failed, and NVML cannot start.", reading("NVML", "nvmlInit: %s", nvmlErrorName(c.GPUs.Start)))
		finding.Values[string(byReboot)] = "yes"
		findings = append(findings, finding)
	}
	var bystanders []verdict.Finding
	for _, g := range c.gpus() {
		ailments, ranks := c.ailmentsOf(g), c.ranksOnGPU(g.Bus)
		if len(ailments) == 0 {
			continue
		}
		worst, used := ailments[0], len(ranks) > 0
		// Another job's GPU is no concern of this one, unless its loss may be what keeps CUDA from starting.
		if c.Job != nil && !used && g.Bus != "" && (!worst.stopsWork || !c.cudaInDoubt()) {
			continue
		}
		name := "GPU " + g.Bus
		if g.Bus == "" {
			name = "A GPU"
		}
		finding := c.aboutGPUs(gpuFault, used && worst.stopsWork || c.NodeCheck() && worst.unfit, name+" "+worst.says+".",
			evidenceFor(ailments, 4, func(a ailment) verdict.Evidence { return reading("the GPU driver", "%s: %s", name, a.shown) })...)
		// A GPU that is bound to nothing, silent or gives an unknown error may be in the middle of a reset.
		if said := g.Seen || g.Error == facts.NVMLGPULost || g.Error == facts.NVMLResetRequired; said && finding.Confidence == verdict.Likely {
			finding.Confidence = verdict.Confirmed
		}
		finding.Values["bus"], finding.Values[string(worst.remedy)] = g.Bus, "yes"
		// After one GPU's fault, the driver asks for a reboot on behalf of all of them.
		if len(ailments) == 1 && g.Recovery != nil && *g.Recovery == facts.RecoveryReboot {
			bystanders = append(bystanders, finding)
			continue
		}
		finding.Ranks = numbersOf(ranks)
		findings = append(findings, finding)
	}
	return append(findings, bystanders...)
}

// stuckDriver minds that opening a GPU takes seconds on a healthy node without persistence mode, and that any call
// can wait for the lock of a driver that is busy. Only a rank that is blocked too makes it more than a guess.
func (c *Case) stuckDriver() []verdict.Finding {
	stuck := c.GPUs.Stuck
	if stuck == nil {
		return nil
	}
	hangs := stuck.Waited >= stuckAfter
	if !hangs && c.Job != nil {
		return nil
	}
	call, g := stuck.Name, c.gpuAt(stuck.GPU)
	if stuck.GPU != "" {
		call += " on GPU " + stuck.GPU
	}
	blocked := filter(c.ranksOnGPU(stuck.GPU), func(r rank) bool {
		earlier := c.earlier(r.live)
		return r.live.State == "D" && earlier != nil && earlier.State == "D"
	})
	summary := "The driver did not answer " + call + "."
	if !hangs {
		summary = "The driver answers so slowly that time ran out in " + call + "."
	}
	if g == nil || !hangs {
		summary += " Without persistence mode, a healthy one can be that slow."
	}
	finding := c.aboutGPUs(gpuFault, len(blocked) > 0 && c.gpuStartOpen(), summary, reading("the GPU driver", "%s had not returned after %s", call, span(stuck.Waited)))
	finding.Evidence = append(finding.Evidence, evidenceFor(blocked, 2, func(r rank) verdict.Evidence { return describeProcess(*r.live) })...)
	finding.Ranks, finding.Values["stuck"] = numbersOf(blocked), "yes"
	if g != nil {
		finding.Values["bus"] = g.Bus
	}
	return []verdict.Finding{finding}
}

// absentGPU goes by the boards that carry NVSwitches, which have eight GPUs. A guest may be given 1, 2 or 4 of them.
func (c *Case) absentGPU() []verdict.Finding {
	const perBoard = 8
	n := len(filter(c.GPUs.List, func(g facts.GPU) bool { return g.Model != 0 }))
	if !c.NodeCheck() || c.GPUs.Switches == 0 || n >= perBoard || n <= perBoard/2 {
		return nil
	}
	finding := c.aboutGPUs(gpuFault, !c.GPUs.Virtual && c.GPUs.NVML != facts.NVMLCapture,
		fmt.Sprintf("Only %d GPUs are on the bus, and a board with NVSwitches has %d.", n, perBoard),
		reading("/sys/bus/pci/devices", "%d GPUs and %d NVSwitches", n, c.GPUs.Switches))
	finding.Values[string(byReboot)] = "yes"
	return []verdict.Finding{finding}
}
