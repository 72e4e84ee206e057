package rendezvous

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/prometheus/procfs"

	"unstick/probes/facts"
	"unstick/probes/host"
	"unstick/probes/network"
)

const (
	// searchLimit bounds the search of all other processes for a listener's owner.
	searchLimit = 700 * time.Millisecond
	// maxLaunchers is deeper than any stack of launchers and wrappers.
	maxLaunchers = 8
)

// readPort lists the sockets on the master's port, from the tables of the job's network namespace.
func readPort(m host.Machine, job *facts.Job, found *facts.Rendezvous) error {
	sockets, err := network.OnPort(m, job.PID, found.Port)
	if err != nil && !m.Live() {
		return nil // a capture need not have them
	} else if err != nil {
		return err
	}
	processes, err := procfs.NewFS(m.Path("proc"))
	if err != nil {
		return err
	}
	family := socketsOfFamily(processes, job)
	for _, socket := range sockets {
		owner, ours := family[socketName(socket.Inode)]
		switch {
		case socket.State == facts.Listening:
			if !ours {
				owner, _ = host.Within(searchLimit, func() (procfs.Proc, error) { return ownerOf(processes, socket.Inode) })
			}
			found.Listeners = append(found.Listeners, describeHolder(owner, socket.Local.Address, ours))
		case socket.State == facts.Established && socket.Local.Port == found.Port:
			found.Callers = append(found.Callers, socket.Remote.Address)
		case socket.State == facts.Established && ours && !slices.Contains(found.Connected, owner.PID):
			found.Connected = append(found.Connected, owner.PID)
		}
	}
	return nil
}

func socketName(inode uint64) string { return "socket:[" + strconv.FormatUint(inode, 10) + "]" }

// socketsOfFamily maps the descriptors of the ranks and of their launchers, which often host the store, to their owners.
func socketsOfFamily(processes procfs.FS, job *facts.Job) map[string]procfs.Proc {
	owners, seen := map[string]procfs.Proc{}, map[int]bool{}
	for _, rank := range job.Ranks {
		for pid, depth := rank.PID, 0; pid > 0 && !seen[pid] && depth <= maxLaunchers; depth++ {
			seen[pid] = true
			process, err := processes.Proc(pid)
			if err != nil {
				break
			}
			targets, _ := process.FileDescriptorTargets()
			for _, target := range targets {
				owners[target] = process
			}
			stat, _ := process.Stat()
			pid = stat.PPID
		}
	}
	return owners
}

func ownerOf(processes procfs.FS, inode uint64) (procfs.Proc, error) {
	all, _ := processes.AllProcs()
	for _, process := range all {
		if targets, _ := process.FileDescriptorTargets(); slices.Contains(targets, socketName(inode)) {
			return process, nil
		}
	}
	return procfs.Proc{}, fmt.Errorf("no process in sight holds socket %d", inode)
}

func describeHolder(owner procfs.Proc, address facts.Address, ours bool) facts.PortHolder {
	holder := facts.PortHolder{Address: address, Ours: ours, PID: owner.PID}
	if owner.PID == 0 {
		return holder
	}
	if stat, err := owner.Stat(); err == nil {
		holder.Name = facts.Printable(stat.Comm)
		if seconds, err := stat.StartTime(); err == nil {
			holder.Started = time.Unix(int64(seconds), 0)
		}
	}
	return holder
}
