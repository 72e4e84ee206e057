package network

import (
	"github.com/vishvananda/netlink"

	"unstick/probes/host"
)

// OnPort gives the listeners and connections, whoever holds them, that have the port at either end. pid names the namespace.
func OnPort(m host.Machine, pid int, port uint16) (found []PortSocket, err error) {
	keep := func(entry tcpEntry) {
		if entry.localPort == port || entry.remotePort == port {
			found = append(found, PortSocket{entry.describe(), entry.inode})
		}
	}
	denied := m.InNetworkOf(pid, func() { err = tcpFromNetlink([]uint8{netlink.TCP_LISTEN, netlink.TCP_ESTABLISHED}, keep) })
	if denied != nil || err != nil {
		found = nil
		err = tcpFromProc(m, pid, keep)
	}
	return found, err
}
