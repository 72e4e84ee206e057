package rendezvous

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"time"

	"github.com/prometheus/procfs"

	"unstick/probes/facts"
	"unstick/probes/host"
)

// The states in /proc/net/tcp.
const established, listening = 1, 10

const (
	// searchLimit bounds the search of all other processes for a listener's owner.
	searchLimit = 700 * time.Millisecond
	// maxLaunchers is deeper than any stack of launchers and wrappers.
	maxLaunchers = 8
)

// readPort lists the sockets on the master's port, from the tables of the job's network namespace.
//
//nolint:staticcheck // procfs prefers netlink, which cannot see into another namespace without root
func readPort(m host.Machine, job *facts.Job, found *facts.Rendezvous) error {
	network, err := procfs.NewFS(m.Proc(job.PID))
	if err != nil {
		return err
	}
	v4, err := network.NetTCP()
	if errors.Is(err, fs.ErrNotExist) && !m.Live() {
		return nil // a capture need not have them
	} else if err != nil {
		return err
	}
	v6, _ := network.NetTCP6() // the kernel may lack IPv6
	processes, err := procfs.NewFS(m.Path("proc"))
	if err != nil {
		return err
	}
	family := socketsOfFamily(processes, job)
	port := uint64(found.Port)
	for _, socket := range append(v4, v6...) {
		owner, ours := family[socketName(socket.Inode)]
		switch {
		case socket.St == listening && socket.LocalPort == port:
			if !ours {
				owner, _ = host.Within(searchLimit, func() (procfs.Proc, error) { return ownerOf(processes, socket.Inode) })
			}
			found.Listeners = append(found.Listeners, describeHolder(owner, facts.AddressOf(socket.LocalAddr), ours))
		case socket.St == established && socket.LocalPort == port:
			found.Callers = append(found.Callers, facts.AddressOf(socket.RemAddr))
		case socket.St == established && socket.RemPort == port && ours && !slices.Contains(found.Connected, owner.PID):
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
