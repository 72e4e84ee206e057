package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"unstick/probes/facts"
)

// gpus lists the node's GPUs, less those that are set aside for virtual machines.
func (c *Case) gpus() []facts.GPU {
	if c.GPUs == nil {
		return nil
	}
	setAside := func(g facts.GPU) bool { return strings.Contains(g.Driver, "vfio") || g.Driver == "pci-stub" }
	if !slices.ContainsFunc(c.GPUs.List, setAside) {
		return slices.Clip(c.GPUs.List) // rules ask for every rank and GPU, and a copy each time would be most of a walk
	}
	return slices.DeleteFunc(slices.Clone(c.GPUs.List), setAside)
}

func (c *Case) gpuAt(bus string) *facts.GPU {
	gpus := c.gpus()
	if i := slices.IndexFunc(gpus, func(g facts.GPU) bool { return g.Bus == bus }); i >= 0 && bus != "" {
		return &gpus[i]
	}
	return nil
}

// gpuCount gives the GPUs on this node, of which a job may see fewer. Under a job, none means that they are hidden.
func (c *Case) gpuCount() (n int, known bool) {
	onBus := filter(c.gpus(), func(g facts.GPU) bool { return g.Model != 0 })
	if len(onBus) > 0 {
		return len(onBus), true
	}
	n = len(c.gpus())
	return n, c.GPUs != nil && c.GPUs.Stuck == nil && (n > 0 || c.Job == nil)
}

// usedGPUs gives the bus ids of the GPUs that the job uses, or of all when there is no job.
func (c *Case) usedGPUs() []string { return busesOf(c.gpusInUse()) }

func busesOf(gpus []facts.GPU) (buses []string) {
	for i := range gpus {
		if gpus[i].Bus != "" {
			buses = append(buses, gpus[i].Bus)
		}
	}
	return buses
}

func (c *Case) gpusInUse() []facts.GPU {
	return c.memo.inUse.get(c.findGPUsInUse)
}

func (c *Case) findGPUsInUse() []facts.GPU {
	if c.Job == nil {
		return c.gpus()
	}
	return filter(c.gpus(), func(g facts.GPU) bool { return len(c.ranksOnGPU(g.Bus)) > 0 })
}

func (c *Case) ranksOnGPU(bus string) []rank {
	return slices.Clone(lookUp(&c.memo.ranksOnGPU, bus, c.findRanksOnGPU))
}

func (c *Case) findRanksOnGPU(bus string) []rank {
	return filter(c.ranks, func(r rank) bool {
		return r.live != nil && bus != "" && slices.ContainsFunc(c.gpusOfRank(r.live), func(g facts.GPU) bool { return g.Bus == bus })
	})
}

// gpusOfRank prefers the GPUs on which a rank has a context. CUDA and NVML open every device file that they may, so
// those must be narrowed by the rank's variables.
func (c *Case) gpusOfRank(p *facts.Process) []facts.GPU {
	return lookUp(&c.memo.gpusOfRank, p, c.findGPUsOfRank)
}

func (c *Case) findGPUsOfRank(p *facts.Process) []facts.GPU {
	held := filter(c.gpus(), func(g facts.GPU) bool { return slices.Contains(p.GPUs, g.Minor) })
	candidates := held
	if list := p.Env["CUDA_VISIBLE_DEVICES"]; list != "" && len(held) > strings.Count(list, ",")+1 {
		candidates = visibleAmong(held, list)
	}
	if p.LocalWorld > 1 && p.LocalRank >= 0 && p.LocalRank < len(candidates) && len(candidates) > 1 {
		candidates = candidates[p.LocalRank : p.LocalRank+1]
	}
	hasContext := func(g facts.GPU) bool { return slices.Contains(g.Processes, p.PID) }
	if withContext := filter(c.gpus(), hasContext); len(withContext) > 0 {
		// A GPU that has failed no longer lists its processes.
		return append(withContext, filter(candidates, func(g facts.GPU) bool { return g.Error != 0 || !g.Seen })...)
	}
	return candidates
}

// visibleAmong reads CUDA_VISIBLE_DEVICES. CUDA numbers GPUs of one model in the order of the bus.
func visibleAmong(gpus []facts.GPU, list string) (visible []facts.GPU) {
	for entry := range strings.SplitSeq(list, ",") {
		entry = strings.TrimSpace(entry)
		i, err := strconv.Atoi(entry)
		if err != nil {
			i = slices.IndexFunc(gpus, func(g facts.GPU) bool { return entry != "" && strings.HasPrefix(g.UUID, entry) })
		}
		if i < 0 || i >= len(gpus) {
			break // as CUDA does
		}
		visible = append(visible, gpus[i])
	}
	return visible
}

// linkedByNVLink reports whether two GPUs have a link that is up, directly or through the switches.
func (c *Case) linkedByNVLink(busA, busB string) bool {
	a, b := c.gpuAt(busA), c.gpuAt(busB)
	if a == nil || b == nil || busA == busB {
		return false
	}
	return a.NVLinks.ToSwitch && b.NVLinks.ToSwitch || slices.Contains(a.NVLinks.Peers, busB) || slices.Contains(b.NVLinks.Peers, busA)
}

// gpuStack describes the GPUs and their driver, a line for each model and one for the versions.
func (c *Case) gpuStack() []string {
	var models []string
	for _, g := range c.gpus() {
		if g.Bus != "" {
			models = append(models, c.gpuModel(g))
		}
	}
	lines := countKinds(models)
	if versions := c.driverVersions(); versions != "" {
		lines = append(lines, versions)
	}
	return lines
}

// gpuModel names a GPU that NVML does not show after a sibling that it does.
func (c *Case) gpuModel(g facts.GPU) string {
	for _, sibling := range c.gpus() {
		if sibling.Model == g.Model {
			g.Name = cmp.Or(g.Name, sibling.Name)
		}
	}
	if g.Model == 0 {
		return cmp.Or(g.Name, "NVIDIA GPU")
	}
	return cmp.Or(g.Name, fmt.Sprintf("NVIDIA GPU 10de:%04x", g.Model))
}

func (c *Case) driverVersions() string {
	if c.GPUs == nil || c.GPUs.Module == "" {
		return ""
	}
	if c.GPUs.CUDA.Major > 0 {
		return fmt.Sprintf("Driver %s, CUDA %s", c.GPUs.Module, c.GPUs.CUDA)
	}
	return "Driver " + c.GPUs.Module
}

// gpusAtStake gives the job's GPUs, or all while it has not got as far as opening any.
func (c *Case) gpusAtStake() []facts.GPU {
	if used := c.gpusInUse(); len(used) > 0 {
		return used
	}
	return c.gpus()
}

func isSuperchip(g facts.GPU) bool {
	return slices.ContainsFunc(strings.Fields(g.Name), func(word string) bool { return strings.HasPrefix(word, "GB") || word == "GH200" })
}

// isGeForce is true of the consumer cards, which have no GPUDirect.
func isGeForce(model string) bool { return strings.Contains(model, "GeForce") }
