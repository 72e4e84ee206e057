package rules

import (
	"fmt"
	"slices"

	"unstick/diagnose/verdict"
	"unstick/probes/facts"
)

const (
	gpuFabricManager = "gpu.fabric-manager"
	gpuNVLinkDown    = "gpu.nvlink-down"
	gpuIMEX          = "gpu.imex"
	gpuP2POff        = "gpu.p2p-off"
)

func gpuFabric(c *Case) Outcome {
	if len(c.gpus()) == 0 {
		return c.withoutGPUs()
	}
	findings := c.fabricUnready()
	if len(findings) == 0 { // links and peer access wait for the fabric
		findings = slices.Concat(c.nvlinksDown(), c.peersRefused())
	}
	findings = append(findings, c.imexMissing()...)
	if len(findings) > 0 {
		return found(findings...)
	}
	links, registered := 0, 0
	for _, g := range c.gpus() {
		links += g.NVLinks.Up
		if g.Fabric.State == facts.FabricCompleted {
			registered++
		}
	}
	switch {
	case c.whyNoNVML() != "":
		return unknown(c.whyNoNVML())
	case c.GPUs.Stuck != nil:
		return unknown("NVML did not answer in time")
	case registered > 0:
		return pass(fmt.Sprintf("The fabric is ready, with %s up on %s", count(links, "NVLink"), count(registered, "GPU")))
	case links > 0:
		return pass(count(links, "NVLink") + verb(links, " is up", " are up"))
	case c.GPUs.Switches > 0:
		return unknown("The node has NVSwitches, and NVML shows no link to them")
	}
	return skipped("the GPUs use no NVLink")
}

func (c *Case) fabricUnready() []verdict.Finding {
	// With MIG on, a GPU leaves the fabric.
	gpus := filter(c.gpusAtStake(), func(g facts.GPU) bool { return !g.MIG })
	failed := filter(gpus, func(g facts.GPU) bool { return g.Fabric.Error != 0 })
	waiting := filter(gpus, func(g facts.GPU) bool {
		return g.Fabric.State == facts.FabricNotStarted || g.Fabric.State == facts.FabricInProgress
	})
	unhealthy := filter(gpus, func(g facts.GPU) bool { return g.Fabric.Unhealthy })
	stopped := c.GPUs.FabricManager != nil && !*c.GPUs.FabricManager && len(gpus) > 0
	var finding verdict.Finding
	switch {
	case len(failed) > 0:
		finding = c.aboutGPUs(gpuFabricManager, c.cudaInDoubt(),
			count(len(failed), "GPU")+" failed to join the NVSwitch fabric, so CUDA cannot start there.", evidenceFor(failed, 3, describeFabric)...)
	// A GPU registers whenever the driver starts it, and on an idle node our own look may have been the occasion.
	case len(waiting) > 0 && c.Job == nil && !stopped && !slices.ContainsFunc(waiting, heldOpen):
		finding = c.aboutGPUs(gpuFabricManager, false,
			fmt.Sprintf("%s not yet joined the NVSwitch fabric. Without persistence mode, that takes a moment at each first use.",
				count(len(waiting), "GPU")+verb(len(waiting), " has", " have")), evidenceFor(waiting, 3, describeFabric)...)
	case len(waiting) > 0:
		finding = c.aboutGPUs(gpuFabricManager, c.cudaInDoubt(), fmt.Sprintf("%s still %s for Fabric Manager, and CUDA cannot start until it answers.",
			count(len(waiting), "GPU"), verb(len(waiting), "waits", "wait")), evidenceFor(waiting, 3, describeFabric)...)
	case len(unhealthy) > 0:
		finding = c.aboutGPUs(gpuFabricManager, c.gpuPathsInDoubt(),
			"The fabric's routes have failed for "+count(len(unhealthy), "GPU")+".", evidenceFor(unhealthy, 3, describeFabric)...)
	case stopped:
		// Before Hopper, NVML has no state to show. A guest's Fabric Manager may run on its host.
		trained := slices.ContainsFunc(gpus, func(g facts.GPU) bool { return g.Fabric.State == facts.FabricCompleted })
		finding = c.aboutGPUs(gpuFabricManager, c.cudaInDoubt() && !trained && !c.GPUs.Virtual, "Fabric Manager is not running, and the node's NVSwitches need it.")
	default:
		return nil
	}
	if stopped {
		finding.Values["stopped"] = "yes"
		finding.Evidence = append(finding.Evidence, reading("/proc", "no nv-fabricmanager process, on a node with %d NVSwitches", c.GPUs.Switches))
	}
	// A registration in progress may yet end, but not if nobody is there to end it.
	// "Not supported" is no answer of Fabric Manager's: the driver says it of a GPU that it never tried to register.
	refused := slices.ContainsFunc(failed, func(g facts.GPU) bool { return g.Fabric.Error != facts.NVMLNotSupported })
	if finding.Confidence == verdict.Likely && (refused || len(waiting) > 0 && stopped && !c.GPUs.Virtual) {
		finding.Confidence = verdict.Confirmed
	}
	return []verdict.Finding{finding}
}

func heldOpen(g facts.GPU) bool { return !g.Transient || len(g.Processes) > 0 }

func describeFabric(g facts.GPU) verdict.Evidence {
	state := "in progress"
	switch {
	case g.Fabric.Error != 0:
		state = "ended with " + nvmlErrorName(g.Fabric.Error)
	case g.Fabric.Unhealthy:
		state = "completed, with unhealthy routes"
	case g.Fabric.State == facts.FabricNotStarted:
		state = "not started"
	}
	return reading("NVML", "GPU %s: fabric registration %s", g.Bus, state)
}

// gpuPeersMatter is false for a job that sends nothing from GPU to GPU within the node.
func (c *Case) gpuPeersMatter() bool {
	return len(c.usedGPUs()) > 1 && c.variable("NCCL_P2P_DISABLE") != "1"
}

// nvlinksDown compares siblings, since models differ in their links.
func (c *Case) nvlinksDown() (findings []verdict.Finding) {
	if !c.gpuPeersMatter() {
		return nil
	}
	for _, g := range filter(c.gpusInUse(), func(g facts.GPU) bool { return len(g.NVLinks.Down) > 0 && !g.MIG }) {
		best := c.siblingLinks(g)
		if g.NVLinks.Up == best.Up {
			continue
		}
		finding := c.aboutGPUs(gpuNVLinkDown, best.ToSwitch && c.gpuPathsInDoubt(),
			fmt.Sprintf("GPU %s has %d NVLinks up, and its siblings have %d.", g.Bus, g.NVLinks.Up, best.Up), describeLinksDown(g))
		finding.Ranks, finding.Values["bus"] = numbersOf(c.ranksOnGPU(g.Bus)), g.Bus
		findings = append(findings, finding)
	}
	return findings
}

// peersRefused finds what NCCL ends its start-up for, unless it is told to ignore it.
func (c *Case) peersRefused() []verdict.Finding {
	if ignored := c.variable("NCCL_IGNORE_DISABLED_P2P"); !c.gpuPeersMatter() || ignored != "" && ignored != "0" {
		return nil
	}
	used := c.usedGPUs()
	for _, g := range c.gpusInUse() {
		for _, peer := range g.NoP2P {
			if slices.Contains(used, peer) && c.linkedByNVLink(g.Bus, peer) {
				finding := c.aboutGPUs(gpuP2POff, c.gpuPathsInDoubt(),
					fmt.Sprintf("GPUs %s and %s are joined by NVLink, but may not read each other's memory.", g.Bus, peer),
					reading("NVML", "P2P reads from %s to %s are not supported", g.Bus, peer))
				finding.Values["bus"], finding.Values["other_bus"] = g.Bus, peer
				return []verdict.Finding{finding}
			}
		}
	}
	return nil
}

func (c *Case) imexMissing() []verdict.Finding {
	for _, g := range c.gpusInUse() {
		if g.Recovery != nil && *g.Recovery == facts.RecoveryIMEX {
			finding := c.aboutGPUs(gpuIMEX, c.gpuStartOpen(), "GPU "+g.Bus+" needs its IMEX domain recovered.",
				reading("NVML", "GPU %s: recovery action %d", g.Bus, int(*g.Recovery)))
			finding.Values["recover"] = "yes"
			return []verdict.Finding{finding}
		}
	}
	// Schedulers make a channel for each job, so a node without a job needs none.
	channels := c.GPUs.Job.IMEXChannels
	clustered := filter(c.gpusInUse(), func(g facts.GPU) bool { return g.Fabric.Clustered })
	spansNodes := len(clustered) > 0 && c.GPUs.Switches == 0
	turnedOff := c.variable("NCCL_MNNVL_ENABLE") == "0" || c.variable("NCCL_CUMEM_ENABLE") == "0"
	if channels == nil || *channels > 0 || !spansNodes || turnedOff || !c.gpuPathsInDoubt() {
		return nil
	}
	// A board of its own can have a cluster id too. Racks whose NVLink spans nodes are built of Grace superchips.
	return []verdict.Finding{c.aboutGPUs(gpuIMEX, isSuperchip(clustered[0]), "The job has no IMEX channel, which NCCL needs where NVLink spans nodes.",
		reading("NVML", "GPU %s belongs to an NVLink cluster", clustered[0].Bus), reading("the job's /dev", "nothing in /dev/nvidia-caps-imex-channels"))}
}
