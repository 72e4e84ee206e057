// Package gpu reads a node's NVIDIA GPUs from the PCI bus, the driver's files and NVML. It never opens a CUDA context.
package gpu

import (
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"unstick/probes/facts"
	"unstick/probes/host"
	"unstick/probes/pcie"
)

// patience leaves time to send what was read before the worker gives up on the probe.
const patience = 2300 * time.Millisecond

// Read takes the job's view. job is nil when the node runs none. A call that does not return is named in the result,
// and left behind.
func Read(m host.Machine, job *facts.Job) (facts.GPUs, error) {
	// The job's memory map has a lock of its own, which must not cost us the GPUs.
	ofJob := make(chan facts.JobCUDA, 1)
	go func() {
		cuda, _ := host.Within(patience, func() (facts.JobCUDA, error) { return readJob(m, job), nil })
		ofJob <- cuda
	}()
	found := survey(m, job).found
	found.Job = <-ofJob
	found.List = slices.SortedStableFunc(slices.Values(found.List), func(a, b facts.GPU) int { return strings.Compare(a.Bus, b.Bus) })
	return found, nil
}

// thisNode is surveyed once in a process, so that NVML is started once, whichever probes need it.
var thisNode struct {
	once   sync.Once
	reader *reader
}

// survey finds the GPUs. Nothing changes the reader afterwards.
func survey(m host.Machine, job *facts.Job) *reader {
	read := func() *reader {
		r := &reader{machine: m}
		r.run(patience, func() { r.readAll(job) })
		return r
	}
	if !m.Live() {
		return read()
	}
	thisNode.once.Do(func() { thisNode.reader = read() })
	return thisNode.reader
}

// reader holds its lock except while it waits for the driver, so that what it has found can be taken at any such time.
type reader struct {
	machine host.Machine
	mu      sync.Mutex
	found   facts.GPUs
	opened  []device // set only if every call about them returned
	loads   []facts.GPULoad
	current facts.StuckCall
	since   time.Time

	abandoned bool
	ended     chan struct{} // closed once no call is under way, or ever will be
}

// run does the work, and gives up on it after the limit.
func (r *reader) run(limit time.Duration, work func()) {
	r.ended = make(chan struct{})
	r.mu.Lock()
	go func() {
		defer close(r.ended)
		defer r.mu.Unlock()
		work()
	}()
	select {
	case <-r.ended:
	case <-time.After(limit):
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.abandoned = true
	if r.current.Name != "" {
		r.current.Waited = time.Since(r.since)
		r.found.Stuck = &r.current
	}
}

// await makes a call that may never return. The call must not touch what has been found.
func await[T any](r *reader, name, gpu string, call func() T) T {
	r.current, r.since = facts.StuckCall{Name: name, GPU: gpu}, time.Now()
	r.mu.Unlock()
	result := call()
	r.mu.Lock()
	if r.abandoned {
		runtime.Goexit() // a call that returns late changes nothing, and no other follows it
	}
	r.current = facts.StuckCall{}
	return result
}

func (r *reader) readAll(job *facts.Job) {
	m := r.machine
	r.found = await(r, "a read of sysfs", "", func() facts.GPUs { return readBus(m) })
	bound := slices.ContainsFunc(r.found.List, func(g facts.GPU) bool { return g.Driver == nvidiaDriver })
	driverless := len(r.found.List) > 0 && !bound && r.found.Module == ""
	switch {
	case !m.Live():
	case driverless && job == nil:
		r.found.NVML = facts.NVMLNoDriver
	default:
		if r.found.Switches > 0 {
			r.found.FabricManager = await(r, "a read of /proc", "", func() *bool { return fabricManagerRuns(m) })
			r.found.Virtual = await(r, "a read of /proc", "", func() bool { return pcie.IsGuest(m) })
		}
		r.readNVML()
	}
	for i := range r.found.List {
		if g := &r.found.List[i]; !g.Seen && g.Bus != "" {
			path := m.Path("proc/driver/nvidia/gpus", g.Bus, "information")
			*g = withInformation(*g, await(r, "a read of /proc/driver/nvidia", g.Bus, func() string { return host.PlainText(path) }))
		}
	}
}
