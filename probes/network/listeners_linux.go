package network

import (
	"strconv"

	"github.com/vishvananda/netlink"

	"unstick/probes/facts"
	"unstick/probes/host"
)

// ListenersOn gives the listeners that the job's ranks hold on a port of their namespace, and counts everyone else's.
func ListenersOn(m host.Machine, job facts.Job, port uint16) (own []facts.Endpoint, strangers int) {
	owned := ownersOf(job)
	for _, table := range []string{"tcp", "tcp6"} {
		found, _ := rows(m, job.PID, table, 10)
		for _, row := range found {
			if hexNumber(row[3]) != netlink.TCP_LISTEN || hexEndpoint(row[1]).Port != port {
				continue
			}
			inode, _ := strconv.ParseUint(row[9], 10, 64)
			if _, ours := owned.inode[inode]; ours {
				own = append(own, hexEndpoint(row[1]))
			} else {
				strangers++
			}
		}
	}
	return own, strangers
}
