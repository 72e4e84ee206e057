package usage

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"unstick/probes/facts"
	"unstick/probes/host"
)

// readRanks leaves out a rank that has ended.
func readRanks(m host.Machine, job *facts.Job) (ranks []facts.RankUsage) {
	children := readChildren(m, job)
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
		for family := slices.Clone(children[p.PID]); len(family) > 0; family = family[1:] {
			helper := family[0]
			noteIOWait(&rank, m.Proc(helper.pid), helper.state)
			family = append(family, children[helper.pid]...)
		}
		ranks = append(ranks, rank)
	}
	return ranks
}

type child struct {
	pid   int
	state string
}

// readChildren lists processes by their parents. Ranks are nobody's helpers, so no path from one leads round in a loop.
func readChildren(m host.Machine, job *facts.Job) map[int][]child {
	children := map[int][]child{}
	names, _ := host.Names(m.Path("proc"))
	for _, name := range names {
		pid, err := strconv.Atoi(name)
		if err != nil || strconv.Itoa(pid) != name || slices.ContainsFunc(job.Ranks, func(p facts.Process) bool { return p.PID == pid }) {
			continue
		}
		stat := text(m.Proc(pid, "stat"))
		words := strings.Fields(stat[strings.LastIndexByte(stat, ')')+1:])
		parent := int(number(wordAt(words, 1)))
		children[parent] = append(children[parent], child{pid, wordAt(words, 0)})
	}
	return children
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
	function := strings.TrimPrefix(text(dir+"/wchan"), "0")
	among := func(names []string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return strings.HasPrefix(function, name) })
	}
	if among(lightWaits) || state == "D" && !among(otherWaits) {
		rank.Blocked++
		rank.BlockedIn = cmp.Or(rank.BlockedIn, facts.Clean(function))
	}
}
