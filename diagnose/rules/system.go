package rules

import (
	"fmt"
	"slices"
	"strconv"

	"unstick/diagnose/verdict"
	"unstick/probes/facts"
)

const (
	// shmSegment is what NCCL takes in /dev/shm for one connection.
	shmSegment = 9_637_888
	// containerShm is Docker's and Kubernetes' default, which four ranks overflow.
	containerShm = 64 << 20
	// smallShm is less than half the memory of any GPU node, which is what the kernel gives by default.
	smallShm = 4 << 30
	// spareDescriptors is fewer than any step of NCCL's start-up opens.
	spareDescriptors = 4
)

// stuckIn gives the confidence of a shortage: likely while ranks are held in start-up, and otherwise only odd.
func (c *Case) stuckIn() verdict.Confidence { return likelyIf(c.anyRank(rank.waiting)) }

func sharedMemory(c *Case) Outcome {
	if c.System == nil {
		return c.without(facts.KindSystem, "/dev/shm")
	}
	outcome := unknown("The job's /dev/shm cannot be seen")
	if space := c.System.SharedMemory; space != nil {
		state := fmt.Sprintf("%s free of %s in /dev/shm", size(float64(space.Free)), size(float64(space.Total)))
		finding := verdict.Finding{
			Cause: "host.shm", Confidence: verdict.Possible, Hosts: c.here(), Evidence: []verdict.Evidence{reading("/dev/shm", "%s", state)},
			Values: map[string]string{"shm_size": size(float64(space.Total))},
		}
		if space.Total <= smallShm {
			finding.Values["shm_small"] = "yes"
		}
		switch {
		case space.Free < shmSegment:
			finding.Summary = "There is " + state + ", less than one of NCCL's connections needs."
			// Ranks in bootstrap have not asked for any yet.
			if c.NodeCheck() || c.anyRank(func(r rank) bool { return r.waiting() && !r.inBootstrap() }) {
				finding.Confidence = verdict.Likely
			}
			outcome = found(finding)
		case space.Total <= containerShm && !c.running():
			finding.Summary = "/dev/shm has a container's default size, which four ranks can overflow."
			outcome = pass(state)
			outcome.Notes = append(outcome.Notes, finding)
		default:
			outcome = pass(state)
		}
	} else if c.Job == nil {
		outcome = skipped("a capture does not show it")
	}
	if finding := c.cuMemBlocked(); finding != nil {
		outcome = found(append(outcome.Findings, *finding)...)
	}
	return outcome
}

// cuMemBlocked is only possible, because a seccomp filter need not be Docker's. From 2.26.3 NCCL tries the calls first.
func (c *Case) cuMemBlocked() *verdict.Finding {
	version := c.version()
	unguarded := version.Since(2, 24) && (version.Before(2, 26) || version.Before(2, 27) && version.Patch < 3)
	enabled := c.variable("NCCL_CUMEM_HOST_ENABLE")
	oldDriver := c.GPUs != nil && c.GPUs.CUDA.Before(facts.CUDAVersion{Major: 12, Minor: 6})
	off := enabled == "0" || enabled == "" && oldDriver
	// The job may have ended since its filter was read.
	if c.Job == nil || !c.System.NUMAFiltered || !unguarded || off || c.running() || c.anyRank(rank.inBootstrap) {
		return nil
	}
	return &verdict.Finding{
		Cause: "host.cumem", Confidence: verdict.Possible, Hosts: c.here(),
		Summary:  "NCCL " + version.String() + " allocates host memory with NUMA calls, which the job's container may block.",
		Evidence: []verdict.Evidence{reading(fmt.Sprintf("/proc/%d/status", c.Job.PID), "a seccomp filter, and no CAP_SYS_NICE")},
	}
}

func limits(c *Case) Outcome {
	switch {
	case c.System == nil:
		return c.without(facts.KindSystem, "the job's limits")
	case c.Job == nil:
		return skipped("there is no live job")
	}
	var findings []verdict.Finding
	// NCCL raises the soft limit itself, but only once bootstrap is over.
	full := filter(c.System.Descriptors, func(d facts.Descriptors) bool { return uint64(d.Open+spareDescriptors) > d.Soft })
	if len(full) > 0 {
		first := full[0]
		short := filter(c.ranks, func(r rank) bool {
			return r.live != nil && slices.ContainsFunc(full, func(d facts.Descriptors) bool { return d.PID == r.live.PID })
		})
		findings = append(findings, verdict.Finding{
			Cause: "host.fd-limit", Confidence: c.stuckIn(), Hosts: c.here(), Ranks: numbersOf(short),
			Summary: fmt.Sprintf("Process %d has %d files open, and may have %d.", first.PID, first.Open, first.Soft),
			Evidence: []verdict.Evidence{reading(fmt.Sprintf("/proc/%d/limits", first.PID), "open files: soft %d, hard %d; %d in use",
				first.Soft, first.Hard, first.Open)},
			Values: map[string]string{"limit": strconv.FormatUint(first.Soft, 10)},
		})
	}
	if c.System.SysfsHidden && !c.running() {
		findings = append(findings, verdict.Finding{
			Cause: "host.sysfs-hidden", Confidence: verdict.Possible, Hosts: c.here(),
			Summary:  "The job sees no PCI bus in sysfs, from which NCCL builds its topology.",
			Evidence: []verdict.Evidence{reading(fmt.Sprintf("/proc/%d/root/sys/class/pci_bus", c.Job.PID), "empty, unlike the node's")},
		})
	}
	switch {
	case len(findings) > 0:
		return found(findings...)
	case len(c.System.Descriptors) == 0:
		return unknown("The job's descriptors cannot be counted")
	}
	most := slices.MaxFunc(c.System.Descriptors, func(a, b facts.Descriptors) int { return a.Open - b.Open })
	return pass(fmt.Sprintf("%d of %d descriptors in use", most.Open, most.Soft), "host.fd-limit")
}
