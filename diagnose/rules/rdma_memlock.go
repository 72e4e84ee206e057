package rules

import (
	"fmt"
	"slices"

	"unstick/diagnose/verdict"
	"unstick/probes/facts"
)

const (
	rdmaMemlock   = "rdma.memlock"
	rdmaGPUDirect = "rdma.gpudirect-broken"

	// hopelessMemlock is the old default, which a few queues use up.
	hopelessMemlock = 64 << 10
	// ampleMemlock is the room beyond which a refusal may have another reason. One connection pins several megabytes.
	ampleMemlock = 256 << 20
)

func memlock(c *Case) Outcome {
	switch {
	case c.RDMA == nil:
		return c.without(facts.KindRDMA, "the RDMA devices")
	case c.Job == nil:
		return skipped("the limit that counts is a job's own")
	case len(c.adapters()) == 0, c.avoidsRDMA(), c.rdmaObstacle() != nil:
		return skipped("the job does not use RDMA")
	case c.RDMA.Memlock == nil:
		return unknown("The job's limits could not be read")
	}
	lock := *c.RDMA.Memlock
	switch {
	case lock.Unlimited:
		return c.weighed(c.gpuMemoryRefused(), pass("Its locked memory is unlimited", rdmaMemlock))
	case lock.Exempt:
		return c.weighed(c.gpuMemoryRefused(), pass("CAP_IPC_LOCK lifts its limit", rdmaMemlock))
	}
	return c.weighed(slices.Concat(c.limitReached(lock), c.gpuMemoryRefused()), pass("It may pin "+binarySize(lock.Limit)))
}

func (c *Case) limitReached(lock facts.Memlock) []verdict.Finding {
	refusals := c.errorsHere(pinRefused)
	tight := lock.Limit-lock.Pinned < ampleMemlock
	if !tight && len(refusals) == 0 {
		return nil
	}
	evidence := reading(fmt.Sprintf("/proc/%d/limits", lock.PID), "Max locked memory is %d bytes, of which %d are pinned; no CAP_IPC_LOCK lifts it",
		lock.Limit, lock.Pinned)
	finding := c.oddity(rdmaMemlock, "The job may pin only "+binarySize(lock.Limit)+", and RDMA pins every buffer.",
		[]verdict.Evidence{evidence}, map[string]string{"limit": binarySize(lock.Limit)})
	if len(refusals) > 0 || lock.Limit <= hopelessMemlock && c.provenOnRDMA() && c.stuckInTransports() {
		finding = c.provenBy(finding, refusals, tight && len(refusals) > 0)
	}
	return []verdict.Finding{finding}
}

// gpuMemoryRefused needs an error. A node that merely lacks GPUDirect copies through host memory, which costs only speed.
func (c *Case) gpuMemoryRefused() []verdict.Finding {
	refusals := c.errorsHere(gpuPinRefused)
	if len(refusals) == 0 {
		return nil
	}
	state, values := "nvidia_peermem is not loaded, and the GPU driver offers no DMA-BUF", map[string]string{"no_peermem": "yes"}
	switch {
	case c.RDMA.PeerMemory:
		state, values = "nvidia_peermem is loaded, so it may have been built for other RDMA drivers", nil
	case c.RDMA.DMABuf:
		state = "nvidia_peermem is not loaded, which leaves only DMA-BUF"
	}
	finding := c.oddity(rdmaGPUDirect, "The adapter could not register GPU memory: "+state+".", []verdict.Evidence{reading("/sys/module", "%s", state)}, values)
	return []verdict.Finding{c.provenBy(finding, refusals, false)}
}

// binarySize gives a limit in the units in which it was set.
func binarySize(bytes int64) string {
	if bytes < 1<<20 {
		return fmt.Sprintf("%d KiB", bytes>>10)
	}
	return fmt.Sprintf("%d MiB", bytes>>20)
}
