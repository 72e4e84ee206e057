package network

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"

	"unstick/probes/facts"
	"unstick/probes/host"
)

// maxPeers bounds the route look-ups of an all-to-all job. Peers of troubled sockets come first.
const maxPeers = 512

// The kernel's default range, for when the namespace's own cannot be read.
const defaultFirstEphemeral, defaultLastEphemeral = 32768, 60999

var socketStates = map[uint8]facts.SocketState{
	netlink.TCP_LISTEN: facts.Listening, netlink.TCP_SYN_SENT: facts.Connecting, netlink.TCP_ESTABLISHED: facts.Established,
	netlink.TCP_CLOSE_WAIT: facts.PeerClosed,
}

// owners ties sockets to the job: by inode, or for another user's job by uid alone.
type owners struct {
	job   facts.Job
	inode map[uint64]int
}

func ownersOf(job facts.Job) owners {
	o := owners{job, map[uint64]int{}}
	for _, rank := range job.Ranks {
		for _, inode := range rank.Sockets {
			o.inode[inode] = rank.PID
		}
	}
	return o
}

func (o owners) claim(inode uint64, uid uint32) (pid int, ok bool) {
	if o.job.Denied {
		return 0, uid == o.job.UID && inode != 0
	}
	pid, ok = o.inode[inode]
	return pid, ok
}

// ReadSockets lists the job's TCP sockets, and looks up the route to their peers.
func ReadSockets(m host.Machine, job facts.Job) (facts.Sockets, error) {
	sockets := facts.Sockets{FirstEphemeral: defaultFirstEphemeral, LastEphemeral: defaultLastEphemeral}
	owned := ownersOf(job)
	var err error
	denied := m.InNetworkOf(job.PID, func() {
		_, _ = fmt.Sscan(host.Text("/proc/sys/net/ipv4/ip_local_port_range"), &sockets.FirstEphemeral, &sockets.LastEphemeral)
		if sockets.List, err = socketsFromNetlink(owned); err == nil {
			sockets.Paths, sockets.Reach = routesFromNetlink(peersOf(sockets.List)), destinations()
		}
	})
	if denied != nil || err != nil {
		sockets.FromProc = true
		if sockets.List, err = socketsFromProc(m, owned); err != nil {
			return sockets, err
		}
		sockets.Paths = routesFromProc(m, job.PID, peersOf(sockets.List))
	}
	sockets.PastBootstrap = pastBootstrap(m, owned)
	sockets.ReversePathDrops = reversePathDrops(m, job.PID)
	return sockets, nil
}

func socketsFromNetlink(owned owners) ([]facts.Socket, error) {
	var sockets []facts.Socket
	// PyTorch reaches IPv4 peers through IPv6 sockets too.
	for _, family := range []uint8{unix.AF_INET, unix.AF_INET6} {
		found, err := whole(netlink.SocketDiagTCPInfo(family))
		if err != nil && family == unix.AF_INET {
			return nil, err
		}
		for _, one := range found {
			diag := one.InetDiagMsg
			pid, ours := owned.claim(uint64(diag.INode), diag.UID)
			state, telling := socketStates[diag.State]
			if !ours || !telling {
				continue
			}
			socket := facts.Socket{
				PID: pid, State: state, RecvQueue: int(diag.RQueue), Resends: int(diag.Retrans),
				Local:  facts.Endpoint{Address: facts.AddressOf(diag.ID.Source), Port: diag.ID.SourcePort},
				Remote: facts.Endpoint{Address: facts.AddressOf(diag.ID.Destination), Port: diag.ID.DestinationPort},
			}
			if state == facts.Established {
				socket.SendQueue = int(diag.WQueue)
				if info := one.TCPInfo; info != nil {
					socket.MSS, socket.SinceAck = int(info.Snd_mss), time.Duration(info.Last_ack_recv)*time.Millisecond
					socket.Traffic = facts.Traffic{
						Sent: info.Bytes_acked, Received: info.Bytes_received, SentPackets: uint64(info.Data_segs_out), ReceivedPackets: uint64(info.Data_segs_in),
					}
					socket.Resent = uint64(info.Total_retrans)
				}
			}
			sockets = append(sockets, socket)
		}
	}
	return sockets, nil
}

func peersOf(sockets []facts.Socket) []facts.Address {
	var peers []facts.Address
	for _, troubled := range []bool{true, false} {
		for _, socket := range sockets {
			wanted := socket.State != facts.Listening && troubled == (socket.State == facts.Connecting || socket.Resends > 0)
			if wanted && len(peers) < maxPeers && !slices.Contains(peers, socket.Remote.Address) {
				peers = append(peers, socket.Remote.Address)
			}
		}
	}
	return peers
}

// routesFromNetlink asks the kernel, so policy rules and every table count.
func routesFromNetlink(peers []facts.Address) []facts.Route {
	type hop struct {
		link    int
		address facts.Address
	}
	neighbours := map[hop]facts.NeighbourState{}
	found, _ := whole(netlink.NeighList(0, netlink.FAMILY_ALL))
	for _, neighbour := range found {
		state := facts.NeighbourAnswers
		if neighbour.State&(netlink.NUD_INCOMPLETE|netlink.NUD_FAILED) != 0 {
			state = facts.NeighbourSilent
		}
		neighbours[hop{neighbour.LinkIndex, facts.AddressOf(neighbour.IP)}] = state
	}
	names := map[int]string{}
	var routes []facts.Route
	for _, peer := range peers {
		// The route to a link-local peer depends on the socket's scope, which the address does not hold.
		if peer.Is6() && peer.IsLinkLocalUnicast() {
			continue
		}
		route := facts.Route{Peer: peer}
		if answers, err := netlink.RouteGet(peer.AsSlice()); err == nil && len(answers) > 0 {
			answer := answers[0]
			if _, known := names[answer.LinkIndex]; !known {
				if link, err := netlink.LinkByIndex(answer.LinkIndex); err == nil {
					names[answer.LinkIndex] = facts.Printable(link.Attrs().Name)
				}
			}
			route.Link, route.Gateway = names[answer.LinkIndex], facts.AddressOf(answer.Gw)
			route.Local = answer.Type == unix.RTN_LOCAL
			route.Neighbour = neighbours[hop{answer.LinkIndex, route.NextHop()}]
		}
		routes = append(routes, route)
	}
	return routes
}

// maxDestinations stops at a table that has a route for each node or pod.
const maxDestinations = 256

func destinations() (all []facts.Destination) {
	err := netlink.RouteListFilteredIter(netlink.FAMILY_ALL, &netlink.Route{Type: unix.RTN_UNICAST}, netlink.RT_FILTER_TABLE|netlink.RT_FILTER_TYPE, func(route netlink.Route) bool {
		if route.Dst != nil {
			bits, _ := route.Dst.Mask.Size()
			all = append(all, facts.Destination{Network: facts.AddressOf(route.Dst.IP), Bits: bits})
		}
		return len(all) <= maxDestinations
	})
	if err != nil || len(all) > maxDestinations {
		return nil
	}
	return all
}

func pastBootstrap(m host.Machine, owned owners) []int {
	table, _ := os.ReadFile(m.Proc(owned.job.PID, "net/unix"))
	var pids []int
	for line := range strings.Lines(string(table)) {
		if fields := strings.Fields(line); len(fields) > 7 && strings.Contains(fields[7], "tmp/nccl-socket-") {
			inode, _ := strconv.ParseUint(fields[6], 10, 64)
			if pid, ours := owned.inode[inode]; ours && !slices.Contains(pids, pid) {
				pids = append(pids, pid)
			}
		}
	}
	return pids
}
