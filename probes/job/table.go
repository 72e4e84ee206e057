package job

import (
	"slices"
	"time"

	"github.com/prometheus/procfs"
	"golang.org/x/sync/errgroup"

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

func readTable(m host.Machine) (*table, error) {
	fs, err := procfs.NewFS(m.Path("proc"))
	if err != nil {
		return nil, err
	}
	all, err := fs.AllProcs()
	if err != nil {
		return nil, err
	}
	t := &table{machine: m, procfs: fs, processes: make([]*process, len(all))}
	if stat, err := fs.Stat(); err == nil {
		t.boot = time.Unix(int64(stat.BootTime), 0)
	}
	var group errgroup.Group
	group.SetLimit(readers)
	for i, proc := range all {
		group.Go(func() error {
			t.processes[i] = readProcess(m, proc)
			return nil
		})
	}
	_ = group.Wait() // no reader fails
	t.processes = slices.DeleteFunc(t.processes, func(p *process) bool { return p == nil })
	slices.SortFunc(t.processes, func(a, b *process) int { return a.pid() - b.pid() })
	for _, p := range t.processes {
		// A PID reused during the scan could otherwise make a process its own ancestor.
		if parent := t.find(p.stat.PPID); parent != nil && parent != p && !slices.Contains(slices.Collect(parent.above), p) {
			p.parent, parent.children = parent, append(parent.children, p)
		}
	}
	return t, nil
}

// readProcess returns nil for what cannot be part of a job: a kernel thread or a dead process.
func readProcess(m host.Machine, proc procfs.Proc) *process {
	stat, err := proc.Stat()
	if err != nil || stat.Flags&flagKernelThread != 0 || stat.State == "Z" && stat.NumThreads <= 1 {
		return nil
	}
	p := &process{stat: stat, uid: ownerOf(m.Proc(proc.PID))}
	p.private, err = host.Within(processLimit, func() (private, error) { return readPrivate(m, stat) })
	switch facts.StateOf(err) {
	case facts.Denied:
		p.denied = true
	case facts.TimedOut:
		p.blocked, p.placement = true, placementOf(nil)
	}
	return p
}

func (t *table) find(pid int) *process {
	i, found := slices.BinarySearchFunc(t.processes, pid, func(p *process, pid int) int { return p.pid() - pid })
	if !found {
		return nil
	}
	return t.processes[i]
}
