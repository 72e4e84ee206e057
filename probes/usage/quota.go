package usage

import (
	"os"
	"path"
	"slices"
	"strconv"
	"strings"

	"unstick/probes/facts"
	"unstick/probes/host"
)

// readQuota gives the tightest quota on the way up from a process's control group.
func readQuota(m host.Machine, pid int) (tightest *facts.CPUQuota, hidden bool) {
	mount, group := cpuGroup(text(m.Proc(pid, "cgroup")))
	if !path.IsAbs(group) {
		return nil, true
	}
	// The path is of no use where only a container's own group is mounted, or if it leads out of our namespace.
	if _, err := os.Stat(m.Path(mount, group)); err != nil || slices.Contains(strings.Split(group, "/"), "..") {
		for _, view := range []host.Machine{m, m.SeenBy(pid)} {
			if slices.Contains(strings.Fields(text(view.Path(mount, "cgroup.procs"))), strconv.Itoa(pid)) {
				return quotaIn(view.Path(mount), group), false
			}
		}
		return nil, true
	}
	for ; ; group = path.Dir(group) {
		quota := quotaIn(m.Path(mount, group), group)
		if quota != nil && (tightest == nil || tighter(quota, tightest)) {
			tightest = quota
		}
		if group == "/" {
			return tightest, false
		}
	}
}

// tighter goes by throttling among equals. A pod and its container often have the same limit,
// and the kernel counts at only one of them.
func tighter(a, b *facts.CPUQuota) bool {
	return a.CPUs < b.CPUs || a.CPUs == b.CPUs && a.Throttled > b.Throttled
}

// cpuGroup reads /proc/PID/cgroup. Where both versions are mounted, the controller belongs to the first if that lists it.
func cpuGroup(memberships string) (mount, group string) {
	for line := range strings.Lines(memberships) {
		switch parts := strings.SplitN(strings.TrimSpace(line), ":", 3); {
		case len(parts) < 3:
		case slices.Contains(strings.Split(parts[1], ","), "cpu"):
			return "sys/fs/cgroup/cpu", parts[2]
		case parts[1] == "":
			mount, group = "sys/fs/cgroup", parts[2]
		}
	}
	return mount, group
}

// quotaIn gives nil for no limit, which version 2 writes as "max" and version 1 as -1.
func quotaIn(dir, group string) *facts.CPUQuota {
	limit := strings.Fields(text(dir + "/cpu.max"))
	if len(limit) != 2 {
		limit = []string{text(dir + "/cpu.cfs_quota_us"), text(dir + "/cpu.cfs_period_us")}
	}
	allowed, period := number(limit[0]), number(limit[1])
	if allowed == 0 || period == 0 {
		return nil
	}
	stat := text(dir + "/cpu.stat")
	return &facts.CPUQuota{
		Group: facts.Path(facts.Clean(group)), CPUs: float64(allowed) / float64(period),
		Periods: number(wordAt(wordsAfter("nr_periods", stat), 0)), Throttled: number(wordAt(wordsAfter("nr_throttled", stat), 0)),
	}
}
