package job

import (
	"cmp"
	"os"
	"slices"

	"unstick/probes/facts"
	"unstick/probes/host"
	"unstick/probes/network"
)

// hiding says whom the hidepid option of /proc keeps from this user. It spares root and one group, so the option
// alone proves nothing.
func hiding(m host.Machine, job *facts.Job) facts.Hiding {
	if host.Text(m.Proc(1, "stat")) != "" {
		return ""
	}
	mounts, _ := m.Mounts(0)
	if !slices.ContainsFunc(mounts, func(mount host.Mount) bool { return mount.Point == m.Path("proc") && mount.Option("hidepid") != "" }) {
		return ""
	}
	if listensUnseen(m, cmp.Or(job.View(), os.Getpid())) {
		return facts.HidesOwn
	}
	return facts.HidesOthers
}

// listensUnseen reports whether this user has a listener that no process in sight holds. hidepid also hides a user's
// own process if it has another group, or may not be traced, but the table of sockets is open to all.
func listensUnseen(m host.Machine, viewpoint int) bool {
	unseen := network.ListenersOf(m, viewpoint, uint32(os.Geteuid()))
	inSight, _ := m.PIDs()
	for _, pid := range inSight {
		if len(unseen) == 0 {
			break
		}
		for _, inode := range socketsOf(m, pid) {
			delete(unseen, inode)
		}
	}
	return len(unseen) > 0
}
