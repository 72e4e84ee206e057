// Package gpu reads a node's NVIDIA GPUs from the PCI bus, the driver's files and NVML. It never opens a CUDA context.
package gpu

import (
	"slices"
	"strings"
	"sync"
	"time"

	"unstick/probes/facts"
	"unstick/probes/host"
)

// patience leaves time to send what was read before the worker gives up on the probe.
const patience = 2300 * time.Millisecond

// Read takes the job's view. job is nil when the node runs none. A call that does not return is named in the result,
// and left behind.
func Read(m host.Machine, job *facts.Job) (facts.GPUs, error) {
	r := &reader{machine: m}
	r.mu.Lock()
	done := make(chan struct{})
	go func() {
		defer close(done)
		defer r.mu.Unlock()
		r.readAll(job)
	}()
	// The job's memory map has a lock of its own, which must not cost us the GPUs.
	ofJob := make(chan facts.JobCUDA, 1)
	go func() {
		cuda, _ := host.Within(patience, func() (facts.JobCUDA, error) { return readJob(m, job), nil })
		ofJob <- cuda
	}()
	select {
	case <-done:
	case <-time.After(patience):
	}
	r.mu.Lock() // for good: a call that returns late changes nothing
	found := r.found
	if found.Job = <-ofJob; r.current.Name != "" {
		r.current.Waited = time.Since(r.since)
		found.Stuck = &r.current
	}
	slices.SortStableFunc(found.List, func(a, b facts.GPU) int { return strings.Compare(a.Bus, b.Bus) })
	return found, nil
}

// reader holds its lock except while it waits for the driver, so that what it has found can be taken at any such time.
type reader struct {
	machine host.Machine
	mu      sync.Mutex
	found   facts.GPUs
	current facts.StuckCall
	since   time.Time
}

// await makes a call that may never return. The call must not touch what has been found.
func await[T any](r *reader, name, gpu string, call func() T) T {
	r.current, r.since = facts.StuckCall{Name: name, GPU: gpu}, time.Now()
	r.mu.Unlock()
	result := call()
	r.mu.Lock()
	r.current = facts.StuckCall{}
	return result
}

func (r *reader) readAll(job *facts.Job) {
	m := r.machine
	r.found = await(r, "a read of sysfs", "", func() facts.GPUs { return readBus(m) })
	switch bound := slices.ContainsFunc(r.found.List, func(g facts.GPU) bool { return g.Driver == nvidiaDriver }); {
	case !m.Live():
	case len(r.found.List) > 0 && !bound && r.found.Module == "" && job == nil:
		r.found.NVML = facts.NVMLNoDriver
	default:
		if r.found.Switches > 0 {
			r.found.FabricManager = await(r, "a read of /proc", "", func() *bool { return fabricManagerRuns(m) })
			r.found.Virtual = await(r, "a read of /proc", "", func() bool { return isGuest(m) })
		}
		r.readNVML()
	}
	for i := range r.found.List {
		if g := &r.found.List[i]; !g.Seen && g.Bus != "" {
			path := m.Path("proc/driver/nvidia/gpus", g.Bus, "information")
			*g = withInformation(*g, await(r, "a read of /proc/driver/nvidia", g.Bus, func() string { return text(path) }))
		}
	}
}
