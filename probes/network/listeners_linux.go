package network

import (
	"github.com/vishvananda/netlink"

	"unstick/probes/facts"
	"unstick/probes/host"
)

// ListenersOn gives the listeners that the job's ranks hold on a port of their namespace, and counts everyone else's.
func ListenersOn(m host.Machine, job facts.Job, port uint16) (own []facts.Endpoint, strangers int) {
	owned := ownersOf(job)
	count := func(entry tcpEntry) {
		socket := entry.describe()
		if socket.State != facts.Listening || socket.Local.Port != port {
			return
		}
		if _, ours := owned.inode[entry.inode]; ours {
			own = append(own, socket.Local)
		} else {
			strangers++
		}
	}
	var err error
	if denied := m.InNetworkOf(job.PID, func() { err = tcpFromNetlink([]uint8{netlink.TCP_LISTEN}, count) }); denied != nil || err != nil {
		if own, strangers = nil, 0; tcpFromProc(m, job.PID, count) != nil {
			return nil, 0 // a stranger may be in the part that was not read
		}
	}
	return own, strangers
}
