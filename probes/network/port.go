package network

import (
	"slices"

	"unstick/probes/facts"
	"unstick/probes/host"
)

// PortSocket is a socket with the inode by which its holder can be found.
type PortSocket struct {
	facts.Socket
	Inode uint64
}

// ListenersOn gives the listeners that the job's ranks hold on a port of their namespace, and counts everyone else's.
func ListenersOn(m host.Machine, job facts.Job, port uint16) (own []facts.Endpoint, strangers int) {
	sockets, err := OnPort(m, job.PID, port)
	if err != nil {
		return nil, 0 // a stranger may be in the part that was not read
	}
	for _, socket := range sockets {
		switch {
		case socket.State != facts.Listening:
		case slices.ContainsFunc(job.Ranks, func(rank facts.Process) bool { return slices.Contains(rank.Sockets, socket.Inode) }):
			own = append(own, socket.Local)
		default:
			strangers++
		}
	}
	return own, strangers
}
