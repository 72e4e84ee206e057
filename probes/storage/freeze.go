package storage

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"unstick/probes/facts"
	"unstick/probes/host"
)

const (
	// freezeGap outlasts the other waits for this kind of lock, such as a move between control groups.
	freezeGap  = 150 * time.Millisecond
	maxWaiters = 16
)

// thawWaits are where a writer sleeps: from Linux 5.7 on, and before.
var thawWaits = []string{"percpu_rwsem_wait", "__sb_start_write"}

// freezeWaiters looks at each thread of the ranks, and the first of every other process. Only root sees another user's.
func (r *reader) freezeWaiters(device string) (waiters []facts.FreezeWaiter) {
	tasks, _ := r.PIDs()
	ranks := map[int]bool{}
	for _, rank := range cmp.Or(r.job, &facts.Job{}).Ranks {
		threads, _ := host.Names(r.Proc(rank.PID, "task"))
		for _, thread := range numbers(threads) {
			tasks, ranks[thread] = append(tasks, thread), true
		}
	}
	slices.Sort(tasks)
	moving := func(task int) bool { return !slices.Contains(thawWaits, host.Text(r.Proc(task, "wchan"))) }
	tasks = slices.DeleteFunc(slices.Compact(tasks), moving)
	if len(tasks) == 0 {
		return nil
	}
	time.Sleep(freezeGap)
	for _, task := range tasks {
		if moving(task) || len(waiters) == maxWaiters {
			continue
		}
		mounts, _ := r.Mounts(task)
		written := r.deviceWritten(task, mounts)
		if written != "" && written != device {
			continue
		}
		cwd, _ := os.Readlink(r.Proc(task, "cwd"))
		at := table(mounts).holding(cwd)
		waiters = append(waiters, facts.FreezeWaiter{
			PID: task, Name: facts.Clean(host.PlainText(r.Proc(task, "comm"))), Waits: facts.Clean(host.PlainText(r.Proc(task, "wchan"))),
			Writes: written == device, Near: ranks[task] || at != nil && at.Device == device,
		})
	}
	return waiters
}

// deviceWritten is empty for a call that names its file by a path, which lies in the process's memory.
func (r *reader) deviceWritten(task int, mounts []host.Mount) string {
	var call, fd int
	if _, err := fmt.Sscanf(host.PlainText(r.Proc(task, "syscall")), "%d %v", &call, &fd); err != nil || !slices.Contains(writeCalls, call) {
		return ""
	}
	id := strings.Join(field(host.PlainText(r.Proc(task, "fdinfo", strconv.Itoa(fd))), "mnt_id"), "")
	if i := slices.IndexFunc(mounts, func(m host.Mount) bool { return m.ID == id }); i >= 0 {
		return mounts[i].Device
	}
	return ""
}
