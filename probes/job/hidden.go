package job

import (
	"os"
	"slices"

	"github.com/prometheus/procfs"

	"unstick/probes/facts"
	"unstick/probes/host"
)

// Hiding says whom the hidepid option of /proc keeps from this user. It spares root and one group, so the option
// alone proves nothing.
func Hiding(m host.Machine, job *facts.Job) facts.Hiding {
	if host.Text(m.Proc(1, "stat")) != "" {
		return ""
	}
	mounts, _ := m.Mounts(0)
	if !slices.ContainsFunc(mounts, func(mount host.Mount) bool { return mount.Point == m.Path("proc") && mount.Option("hidepid") != "" }) {
		return ""
	}
	viewpoint := m.Path("proc/self")
	if job != nil {
		viewpoint = m.Proc(job.PID)
	}
	if listensUnseen(m, viewpoint) {
		return facts.HidesOwn
	}
	return facts.HidesOthers
}

// listensUnseen reports whether this user has a listener that no process in sight holds. hidepid also hides a user's
// own process if it has another group, or may not be traced, but the table of sockets is open to all.
//
//nolint:staticcheck // procfs prefers netlink, which cannot see into another namespace without root
func listensUnseen(m host.Machine, viewpoint string) bool {
	const listening = 10
	network, networkErr := procfs.NewFS(viewpoint)
	processes, err := procfs.NewFS(m.Path("proc"))
	if err != nil || networkErr != nil {
		return false
	}
	v4, _ := network.NetTCP()
	v6, _ := network.NetTCP6()
	var held private
	inSight, _ := processes.AllProcs()
	for _, process := range inSight {
		held.readDescriptors(m, process.PID, func() bool { return true })
	}
	for _, socket := range append(v4, v6...) {
		if socket.St == listening && socket.UID == uint64(os.Geteuid()) && !slices.Contains(held.sockets, socket.Inode) {
			return true
		}
	}
	return false
}
