package job

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/procfs"

	"unstick/probes/facts"
	"unstick/probes/host"
)

const (
	// processLimit is ample on a loaded node, and leaves most of the budget when one process blocks its readers.
	processLimit = time.Second
	// readers is high so that a node's worth of blocked ranks time out together.
	readers = 32
)

// table is the node's live user processes, by rising PID.
type table struct {
	machine   host.Machine
	procfs    procfs.FS
	processes []*process
	boot      time.Time
}

// readTable leaves out the descriptors of data loaders, unless told otherwise: each has a copy of all its rank's.
func readTable(m host.Machine, withLoaders bool) (*table, error) {
	fs, err := procfs.NewFS(m.Path("proc"))
	if err != nil {
		return nil, err
	}
	pids, err := m.PIDs()
	if err != nil {
		return nil, err
	}
	t := &table{machine: m, procfs: fs, processes: make([]*process, len(pids))}
	if stat, err := fs.Stat(); err == nil {
		t.boot = time.Unix(int64(stat.BootTime), 0)
	}
	sideBySide(len(pids), func(i int) { t.processes[i] = readProcess(m, pids[i]) })
	t.processes = slices.DeleteFunc(t.processes, func(p *process) bool { return p == nil })
	var forks []*process
	for _, p := range t.processes {
		// A PID reused during the scan could otherwise make a process its own ancestor.
		if parent := t.find(p.stat.PPID); parent != nil && parent != p && !slices.Contains(slices.Collect(parent.above), p) {
			p.parent, parent.children = parent, append(parent.children, p)
		}
		if p.mayWork && p.forked() {
			forks = append(forks, p)
		}
	}
	if !withLoaders {
		forks = slices.DeleteFunc(forks, forkedFromGPUWork)
	}
	sideBySide(len(forks), func(i int) { forks[i].readOpenFiles(m) })
	return t, nil
}

func sideBySide(count int, read func(i int)) {
	var taken atomic.Int64
	var group sync.WaitGroup
	for range min(readers, count) {
		group.Go(func() {
			for i := int(taken.Add(1)) - 1; i < count; i = int(taken.Add(1)) - 1 {
				read(i)
			}
		})
	}
	group.Wait()
}

// readProcess returns nil for what cannot be part of a job: a kernel thread or a dead process.
// What a fork has open is left until its parent is known.
func readProcess(m host.Machine, pid int) *process {
	stat, alive := m.Stat(pid)
	if !alive || stat.Flags&flagKernelThread != 0 || stat.State == "Z" && stat.Threads <= 1 {
		return nil
	}
	p := &process{stat: stat, uid: ownerOf(m.Proc(pid))}
	p.readPrivate(func(private) (private, error) { return readEnvironment(m, stat) })
	if p.mayWork && !p.forked() {
		p.readOpenFiles(m)
	}
	return p
}

// readPrivate gives the read a copy, since one that is abandoned may wake later.
func (p *process) readPrivate(read func(private) (private, error)) {
	known := p.private
	var err error
	p.private, err = host.Within(processLimit, func() (private, error) { return read(known) })
	switch facts.StateOf(err) {
	case facts.Denied:
		p.denied = true
	case facts.TimedOut:
		p.blocked, p.placement = true, placementOf(nil)
	}
}

func (t *table) find(pid int) *process {
	i, found := slices.BinarySearchFunc(t.processes, pid, func(p *process, pid int) int { return p.pid() - pid })
	if !found {
		return nil
	}
	return t.processes[i]
}
