package rdma

import (
	"strconv"
	"strings"

	"unstick/probes/facts"
	"unstick/probes/host"
)

// readMemlock gives the limit of the rank that may pin least.
func readMemlock(m host.Machine, job *facts.Job) *facts.Memlock {
	if job == nil {
		return nil
	}
	binds := func(lock *facts.Memlock) bool { return !lock.Unlimited && !lock.Exempt }
	var least *facts.Memlock
	for _, rank := range job.Ranks {
		lock := memlockOf(m, rank.PID)
		if lock != nil && (least == nil || !binds(least) || binds(lock) && lock.Limit < least.Limit) {
			least = lock
		}
	}
	return least
}

func memlockOf(m host.Machine, pid int) *facts.Memlock {
	const (
		capIPCLock = 14
		everyUID   = "4294967295" // the length of the initial user namespace's map
	)
	soft := firstWordAfter(host.Text(m.Proc(pid, "limits")), "Max locked memory")
	limit, err := strconv.ParseInt(soft, 10, 64)
	if err != nil && soft != "unlimited" {
		return nil
	}
	status, uids := host.Text(m.Proc(pid, "status")), host.Text(m.Proc(pid, "uid_map"))
	pinned, _ := strconv.ParseInt(firstWordAfter(status, "VmPin:"), 10, 64)
	capabilities, _ := strconv.ParseUint(firstWordAfter(status, "CapEff:"), 16, 64)
	return &facts.Memlock{
		PID: pid, Unlimited: soft == "unlimited", Limit: limit, Pinned: pinned << 10,
		Exempt: capabilities&(1<<capIPCLock) != 0 && (uids == "" || strings.HasSuffix(uids, everyUID)),
	}
}

func firstWordAfter(table, label string) string {
	_, rest, _ := strings.Cut(table, "\n"+label)
	for word := range strings.FieldsSeq(rest) {
		return word
	}
	return ""
}
