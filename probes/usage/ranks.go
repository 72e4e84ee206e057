package usage

import (
	"cmp"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"unstick/probes/facts"
	"unstick/probes/host"
)

// readRanks leaves out a rank that has ended.
func readRanks(m host.Machine, job *facts.Job) (ranks []facts.RankUsage) {
	childrenOf := childLister(m, job)
	for _, p := range job.Ranks {
		threads, err := host.Names(m.Proc(p.PID, "task"))
		if err != nil {
			continue
		}
		rank := facts.RankUsage{PID: p.PID, Written: number(wordAt(wordsAfter("wchar:", text(m.Proc(p.PID, "io"))), 0))}
		var lists []string
		for _, thread := range threads {
			dir := m.Proc(p.PID, "task", thread)
			status, times := text(dir+"/status"), strings.Fields(text(dir+"/schedstat"))
			rank.Ran += time.Duration(number(wordAt(times, 0)))
			rank.Queued += time.Duration(number(wordAt(times, 1)))
			if list := wordAt(wordsAfter("Cpus_allowed_list:", status), 0); list != "" && !slices.Contains(lists, list) {
				lists = append(lists, list)
			}
			// Of the threads that merely sleep, only the main one is worth a look at its stack.
			if state := wordAt(wordsAfter("State:", status), 0); rank.Blocked == 0 && (state == "D" || thread == strconv.Itoa(p.PID)) {
				noteIOWait(&rank, dir, state)
			}
		}
		if rank.CPUs = cpuSet(strings.Join(lists, ",")); rank.CPUs != "" {
			rank.OneCore = cpuSet(topologyOf(m, rank.CPUs, "thread_siblings_list")) == rank.CPUs
		}
		for family := childrenOf(host.Stat{PID: p.PID}); len(family) > 0; family = family[1:] {
			noteIOWait(&rank, m.Proc(family[0].PID), family[0].State)
			family = append(family, childrenOf(family[0])...)
		}
		ranks = append(ranks, rank)
	}
	return ranks
}

// childLister gives a function that lists each process's children once. Ranks are nobody's helpers, and are left out.
// It reads the whole process table only where the kernel, or a capture, has no list of a thread's children.
func childLister(m host.Machine, job *facts.Job) func(parent host.Stat) []host.Stat {
	seen := map[int]bool{}
	for _, rank := range job.Ranks {
		seen[rank.PID] = true
	}
	unseen := func(pids []int) (found []host.Stat) {
		for _, pid := range pids {
			if stat, alive := m.Stat(pid); alive && !seen[pid] {
				seen[pid], found = true, append(found, stat)
			}
		}
		return found
	}
	if _, err := os.Stat(m.Proc(job.PID, "task", strconv.Itoa(job.PID), "children")); err != nil {
		pids, _ := m.PIDs()
		children := map[int][]host.Stat{}
		for _, stat := range unseen(pids) {
			children[stat.PPID] = append(children[stat.PPID], stat)
		}
		return func(parent host.Stat) []host.Stat { return slices.Clone(children[parent.PID]) }
	}
	return func(parent host.Stat) []host.Stat {
		threads := []string{strconv.Itoa(parent.PID)}
		if parent.Threads != 1 {
			threads, _ = host.Names(m.Proc(parent.PID, "task"))
		}
		var pids []int
		for _, thread := range threads {
			for word := range strings.FieldsSeq(host.Text(m.Proc(parent.PID, "task", thread, "children"))) {
				pids = append(pids, int(number(word)))
			}
		}
		return unseen(pids)
	}
}

var (
	// lightWaits are where FUSE, Lustre and GPFS wait for a server without going into state D.
	lightWaits = []string{"request_wait_answer", "ptlrpc_set_wait", "cl_sync_io_wait", "osc_extent_wait", "cxiWaitEventWait"}
	// otherWaits start the names of what is state D and no I/O: the GPU driver's locks, memory locks, vfork and RCU.
	otherWaits = []string{"os_", "nv", "_nv", "uvm_", "rwsem_", "down", "__mutex", "vm_mmap", "lock_mm", "kernel_clone", "synchronize_", "__refrigerator"}
)

// noteIOWait counts the task in dir if it waits for I/O. Another user's wchan reads 0, which leaves only the state to go by.
func noteIOWait(rank *facts.RankUsage, dir, state string) {
	if state != "D" && state != "S" && state != "I" {
		return
	}
	function := strings.TrimPrefix(host.Text(dir+"/wchan"), "0")
	among := func(names []string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return strings.HasPrefix(function, name) })
	}
	if among(lightWaits) || state == "D" && !among(otherWaits) {
		rank.Blocked++
		rank.BlockedIn = cmp.Or(rank.BlockedIn, facts.Clean(function))
	}
}
