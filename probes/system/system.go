// Package system reads the operating system, the software stack, and the resources that NCCL needs from them.
package system

import (
	"fmt"
	"regexp"
	"strconv"

	"golang.org/x/sys/unix"

	"unstick/probes/facts"
	"unstick/probes/host"
)

// Read takes the job's view. job is nil when the node runs none.
func Read(m host.Machine, job *facts.Job) (facts.System, error) {
	seen := m.SeenBy(job.View())
	system := readStack(m, seen, job)
	var space unix.Statfs_t
	// A tmpfs without a limit has no blocks, and another user's job may have a /dev/shm other than ours.
	if m.Live() && (job == nil || !job.Denied) && unix.Statfs(seen.Path("dev/shm"), &space) == nil && space.Blocks > 0 {
		system.SharedMemory = &facts.Space{Total: space.Blocks * uint64(space.Bsize), Free: space.Bavail * uint64(space.Bsize)}
	}
	if job == nil {
		return system, nil
	}
	own, _ := host.Names(m.Path("sys/class/pci_bus"))
	jobs, _ := host.Names(seen.Path("sys/class/pci_bus"))
	system.SysfsHidden = len(own) > 0 && len(jobs) == 0

	const seccompFilter, capSysNice = "2", 1 << 23
	status := host.Text(m.Proc(job.PID, "status"))
	capabilities, _ := strconv.ParseUint(capture(`CapEff:\s*(\w+)`, status), 16, 64)
	system.NUMAFiltered = capture(`Seccomp:\s*(\d)`, status) == seccompFilter && capabilities&capSysNice == 0

	for _, rank := range job.Ranks {
		open, err := host.Names(m.Proc(rank.PID, "fd"))
		count := facts.Descriptors{PID: rank.PID, Open: len(open)}
		_, parseErr := fmt.Sscan(capture(`Max open files\s+(\d+\s+\d+)`, host.Text(m.Proc(rank.PID, "limits"))), &count.Soft, &count.Hard)
		if err == nil && parseErr == nil {
			system.Descriptors = append(system.Descriptors, count)
		}
	}
	return system, nil
}

// capture gives the pattern's first group, or nothing.
func capture(pattern, text string) string {
	if match := regexp.MustCompile(pattern).FindStringSubmatch(text); match != nil {
		return facts.Clean(match[1])
	}
	return ""
}
