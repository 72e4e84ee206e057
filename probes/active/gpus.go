package active

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"unstick/probes/facts"
)

// GPU is one that a test could use.
type GPU struct {
	facts.GPU
	Index int    // as nvidia-smi numbers it
	Doubt string // why it may be in use; empty if it was seen to be idle
}

// ErrNotIdle marks a refusal that the user may overrule.
var ErrNotIdle = errors.New("a test would slow a job that uses them, and could take its memory")

// ListGPUs gives the GPUs that this shell may use. visible is its CUDA_VISIBLE_DEVICES, if that is set.
func ListGPUs(node facts.Node, visible *string) (list []GPU) {
	found := cmp.Or(node.GPUs.Latest(), &facts.GPUs{})
	for _, g := range found.List {
		// Once NVML has answered for all, what it does not show is hidden from CUDA too.
		if g.Seen || found.NVML != facts.NVMLStarted || found.Stuck != nil {
			list = append(list, GPU{g, len(list), doubt(node, g)})
		}
	}
	if visible == nil {
		return list
	}
	var allowed []GPU
	for name := range strings.SplitSeq(*visible, ",") {
		name = strings.TrimSpace(name)
		i := slices.IndexFunc(list, func(g GPU) bool {
			return name == strconv.Itoa(g.Index) || strings.HasPrefix(name, "GPU-") && strings.HasPrefix(g.UUID, name)
		})
		if i < 0 {
			break // as CUDA does
		}
		allowed = append(allowed, list[i])
		list = slices.Delete(list, i, i+1)
	}
	return allowed
}

func doubt(node facts.Node, g facts.GPU) string {
	found := node.GPUs.Latest()
	if len(g.Processes) > 0 {
		return fmt.Sprint("in use by process ", g.Processes[0])
	}
	// NVML does not list the processes of other containers, but their work shows.
	measured := false
	for _, sample := range node.Load.Samples {
		for _, load := range sample.Value.GPUs {
			if load.Bus == g.Bus && load.Busy > 0 {
				return fmt.Sprintf("%d%% busy", load.Busy)
			}
			measured = measured || load.Bus == g.Bus && load.Busy == 0
		}
	}
	// A job that is starting has no context yet. One that has may hold open GPUs that it does not use.
	for _, j := range cmp.Or(node.Jobs.Latest(), &facts.Jobs{}).List {
		placed := slices.ContainsFunc(found.List, func(other facts.GPU) bool {
			return slices.ContainsFunc(j.Ranks, func(p facts.Process) bool { return slices.Contains(other.Processes, p.PID) })
		})
		if !placed && slices.ContainsFunc(j.Ranks, func(p facts.Process) bool { return slices.Contains(p.GPUs, g.Minor) }) {
			return fmt.Sprint("held open by job ", j.PID)
		}
	}
	if !g.Seen || !measured || g.Error != 0 || found.Stuck != nil || slices.Contains(found.Lacks, "nvmlDeviceGetComputeRunningProcesses") {
		return "of unknown use, since NVML does not tell"
	}
	return ""
}

// Choose takes n GPUs, idle ones first, or all if n is 0. With ErrNotIdle it still gives the choice.
func Choose(list []GPU, n int) ([]GPU, error) {
	n = cmp.Or(n, len(list))
	switch {
	case len(list) == 0:
		return nil, errors.New("no GPU can be seen from this shell: see what nvidia-smi and CUDA_VISIBLE_DEVICES say")
	case n > len(list):
		return nil, fmt.Errorf("the test needs %d GPUs, and this shell has %d: use --gpus %[2]d", n, len(list))
	}
	chosen := slices.Clone(list)
	slices.SortStableFunc(chosen, func(a, b GPU) int { return min(len(a.Doubt), 1) - min(len(b.Doubt), 1) })
	idle := slices.IndexFunc(chosen[:n], func(g GPU) bool { return g.Doubt != "" })
	if idle < 0 {
		return chosen[:n], nil
	}
	first := chosen[idle]
	return chosen[:n], fmt.Errorf("%d of %d GPUs are idle, and GPU %d is %s: %w", idle, n, first.Index, first.Doubt, ErrNotIdle)
}

// Pin makes the test use these GPUs and no others.
func (t *Test) Pin(gpus []GPU) {
	names := make([]string, len(gpus))
	for i, g := range gpus {
		names[i] = cmp.Or(g.UUID, strconv.Itoa(g.Index))
		if g.UUID == "" { // CUDA's own order puts the fastest first
			t.Env["CUDA_DEVICE_ORDER"] = "PCI_BUS_ID"
		}
	}
	t.GPUs, t.Env["CUDA_VISIBLE_DEVICES"] = len(gpus), strings.Join(names, ",")
}

// FullSweep is where published results are taken.
const FullSweep = "8G"

var memoryInName = regexp.MustCompile(`(\d+)GB`)

// LargestSize fits three buffers into each GPU, which releases before 2021 do not see to themselves.
func LargestSize(gpus []GPU) string {
	const hopper, enoughGB = 9, 32
	size := FullSweep
	for _, g := range gpus {
		roomy := g.Capability.Major >= hopper
		if groups := memoryInName.FindStringSubmatch(g.Name); groups != nil {
			gigabytes, _ := strconv.Atoi(groups[1])
			roomy = gigabytes >= enoughGB
		}
		switch {
		case g.Doubt != "":
			return "128M" // the least that can be judged, since the memory may be a job's
		case !roomy || g.NVLinks.Up == 0:
			size = "1G" // over PCIe, more would only take minutes
		}
	}
	return size
}
