package network

import (
	"github.com/vishvananda/netlink"

	"unstick/probes/facts"
	"unstick/probes/host"
)

// OnPort gives the listeners and connections, whoever holds them, that have the port at either end. pid names the namespace.
func OnPort(m host.Machine, pid int, port uint16) ([]PortSocket, error) {
	return findSockets(m, pid, []uint8{netlink.TCP_LISTEN, netlink.TCP_ESTABLISHED}, func(entry tcpEntry) bool {
		return entry.localPort == port || entry.remotePort == port
	})
}

// ListenersOf gives the inodes of a user's listeners in the namespace of pid, as far as they can be read.
// Those on loopback are left out: the user's own sshd has them for ssh -X and -R.
func ListenersOf(m host.Machine, pid int, uid uint32) map[uint64]bool {
	sockets, _ := findSockets(m, pid, []uint8{netlink.TCP_LISTEN}, func(entry tcpEntry) bool { return entry.uid == uid })
	inodes := map[uint64]bool{}
	for _, socket := range sockets {
		if socket.State == facts.Listening && !socket.Local.Address.IsLoopback() {
			inodes[socket.Inode] = true
		}
	}
	return inodes
}

// findSockets gives sockets in other states too, where it has to read /proc.
func findSockets(m host.Machine, pid int, states []uint8, wanted func(tcpEntry) bool) (found []PortSocket, err error) {
	keep := func(entry tcpEntry) {
		if wanted(entry) {
			found = append(found, PortSocket{entry.describe(), entry.inode})
		}
	}
	denied := m.InNetworkOf(pid, func() { err = tcpFromNetlink(states, keep) })
	if denied != nil || err != nil {
		found = nil
		err = tcpFromProc(m, pid, keep)
	}
	return found, err
}
