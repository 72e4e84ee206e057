package network

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"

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

// tcpEntry is a socket in the kernel's table. Most are strangers', so the rest of it is decoded only on request.
type tcpEntry struct {
	inode                 uint64
	uid                   uint32
	localPort, remotePort uint16
	describe              func() facts.Socket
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
	keep := func(entry tcpEntry) {
		if pid, ours := owned.claim(entry.inode, entry.uid); ours {
			socket := entry.describe()
			socket.PID = pid
			sockets.List = append(sockets.List, socket)
		}
	}
	var err error
	denied := m.InNetworkOf(job.PID, func() {
		_, _ = fmt.Sscan(host.Text("/proc/sys/net/ipv4/ip_local_port_range"), &sockets.FirstEphemeral, &sockets.LastEphemeral)
		if err = tcpFromNetlink(slices.Collect(maps.Keys(socketStates)), keep); err == nil {
			sockets.Paths, sockets.Reach = routesFromNetlink(peersOf(sockets.List)), destinations()
		}
	})
	if denied != nil || err != nil {
		sockets.FromProc, sockets.List = true, nil
		if err = tcpFromProc(m, job.PID, keep); err != nil {
			return sockets, err
		}
		sockets.Paths = routesFromProc(m, job.PID, peersOf(sockets.List))
	}
	sockets.PastBootstrap = pastBootstrap(m, owned)
	sockets.ReversePathDrops = reversePathDrops(m, job.PID)
	return sockets, nil
}

func peersOf(sockets []facts.Socket) []facts.Address {
	var peers []facts.Address
	seen := map[facts.Address]bool{}
	for _, troubled := range []bool{true, false} {
		for _, socket := range sockets {
			wanted := socket.State != facts.Listening && troubled == (socket.State == facts.Connecting || socket.Resends > 0)
			if wanted && len(peers) < maxPeers && !seen[socket.Remote.Address] {
				seen[socket.Remote.Address], peers = true, append(peers, socket.Remote.Address)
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
	const ofAnyTable = netlink.RT_FILTER_TABLE | netlink.RT_FILTER_TYPE
	err := netlink.RouteListFilteredIter(netlink.FAMILY_ALL, &netlink.Route{Type: unix.RTN_UNICAST}, ofAnyTable, func(route netlink.Route) bool {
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

// pastBootstrap gives the ranks that hold the Unix socket of NCCL's proxy.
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

// RouteTo asks the calling thread's network namespace how it would reach a peer. It is nil if that cannot be known.
func RouteTo(peer facts.Address) *facts.Route {
	if routes := routesFromNetlink([]facts.Address{peer}); len(routes) > 0 {
		return &routes[0]
	}
	return nil
}
