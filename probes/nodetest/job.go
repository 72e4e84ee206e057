package nodetest

import (
	"maps"
	"slices"
	"strconv"
	"time"

	"unstick/probes/facts"
)

const (
	namespace   = 4026531840
	agentPID    = 41000
	firstPID    = 41100
	masterPort  = 29500
	rankWritten = 64 << 10 // bytes
)

// firstReading is the time of every fact that is read once.
var firstReading = time.Date(2026, time.March, 3, 3, 0, 0, 0, time.UTC)

// pid is that of a local rank.
func (n *node) pid(rank int) int { return firstPID + 37*n.index + rank }

// working gives the GPU of each local rank.
func (n *node) working() []*device {
	return n.those(func(d *device) bool { return d.part.GPU != nil && !d.Spare })
}

// peer is the address of one of the job's nodes, counted from this one. A job on one node stays on loopback.
func (n *node) peer(index int) facts.Address {
	if n.Job.Nodes == 1 {
		return facts.ParseAddress("127.0.0.1")
	}
	return facts.Address{Addr: shifted(n.front().Address.Addr(), (n.index+index)%n.Job.Nodes-n.index)}
}

func (n *node) master() facts.Address { return n.peer(n.Job.Nodes - n.index) }

func (n *node) jobs(reading int) facts.Jobs {
	job := facts.Job{
		PID: n.pid(0), UID: 1000, User: "trainer", Command: "python3 -u train.py", Launcher: facts.Shell, Namespace: namespace,
		Outputs: []facts.Output{{Kind: facts.OutputTerminal, Name: "/dev/pts/0"}},
	}
	working := n.working()
	for rank, d := range working {
		place := facts.Placement{Rank: n.index*len(working) + rank, LocalRank: rank, World: len(working) * n.Job.Nodes, LocalWorld: len(working), Nodes: n.Job.Nodes}
		env := map[string]string{
			"HOME": "/home/trainer", "MASTER_ADDR": n.master().String(), "MASTER_PORT": strconv.Itoa(masterPort),
			"RANK": strconv.Itoa(place.Rank), "LOCAL_RANK": strconv.Itoa(rank), "WORLD_SIZE": strconv.Itoa(place.World), "LOCAL_WORLD_SIZE": strconv.Itoa(place.LocalWorld),
		}
		maps.Copy(env, n.Job.Env)
		job.Ranks = append(job.Ranks, facts.Process{
			PID: n.pid(rank), InnerPID: n.pid(rank), Name: "python3", State: "R", Started: firstReading.Add(-age), Placement: place, Env: env,
			GPUs: []int{slices.Index(n.gpus(), d)}, Library: sitePackages + "/nvidia/nccl/lib/libnccl.so.2",
			IO: facts.IO{Read: 90 << 20, Written: rankWritten}, Helpers: facts.IO{Read: total(fileRate/float64(len(working)), d.seed(), reading)},
		})
	}
	return facts.Jobs{List: []facts.Job{job}, Chosen: job.PID, Namespace: namespace, Root: true}
}

func (n *node) rendezvous() facts.Rendezvous {
	master, ranks := n.master(), len(n.working())
	r := facts.Rendezvous{
		Master: facts.Lookup{Name: facts.Host(master.String()), Addresses: []facts.Address{master}}, Port: masterPort,
		Own:       facts.Lookup{Name: n.Host, Addresses: []facts.Address{{Addr: n.front().Address.Addr()}}, Source: "/etc/hosts"},
		Listeners: []facts.PortHolder{{Address: facts.ParseAddress("::"), Ours: true, PID: agentPID, Name: "pt_elastic", Started: firstReading.Add(-age - 5*time.Second)}},
		Connected: []int{agentPID},
	}
	if n.index > 0 {
		r.Listeners = nil
	} else {
		for index := range n.Job.Nodes {
			r.Callers = append(r.Callers, slices.Repeat([]facts.Address{n.peer(index)}, ranks+1)...)
		}
	}
	for rank := range ranks {
		r.Connected = append(r.Connected, n.pid(rank))
	}
	return r
}

// sockets gives each rank what it keeps after start-up: its listeners, and connections to the store, to its own proxy,
// and to its neighbours on the next and the last node. Those carry the data when RDMA does not.
func (n *node) sockets(reading int) facts.Sockets {
	const headers = 52
	front, working := n.front(), n.working()
	here := facts.Address{Addr: front.Address.Addr()}
	s := facts.Sockets{FirstEphemeral: 32768, LastEphemeral: 60999, Paths: []facts.Route{{Peer: here, Link: "lo", Local: true}}}
	if n.Job.Nodes == 1 {
		s.Paths = append(s.Paths, facts.Route{Peer: n.peer(0), Link: "lo", Local: true})
	} else {
		for _, index := range []int{1, n.Job.Nodes - 1} {
			s.Paths = append(s.Paths, facts.Route{Peer: n.peer(index), Link: front.Interface, Neighbour: facts.NeighbourAnswers})
		}
	}
	for rank, d := range working {
		pid := n.pid(rank)
		at := func(address facts.Address, offset int) facts.Endpoint {
			return facts.Endpoint{Address: address, Port: uint16(40000 + 100*rank + offset)}
		}
		connect := func(local, remote facts.Endpoint, sent, received float64) {
			socket := facts.Socket{PID: pid, State: facts.Established, Local: local, Remote: remote, MSS: front.mtu() - headers}
			if socket.Traffic = traffic(sent, received, socket.MSS, d.seed(), reading); sent+received == 0 {
				socket.Traffic, socket.SinceAck = facts.Traffic{Sent: 2048, Received: 2048, SentPackets: 12, ReceivedPackets: 12}, age+elapsed(reading)
			}
			socket.Resent = socket.SentPackets / 100_000
			s.List = append(s.List, socket)
		}
		bootstrap, proxy := at(here, 0), at(here, 1)
		for _, local := range []facts.Endpoint{bootstrap, proxy} {
			s.List = append(s.List, facts.Socket{PID: pid, State: facts.Listening, Local: local, Remote: facts.Endpoint{Address: facts.ParseAddress("0.0.0.0")}})
		}
		connect(at(n.peer(0), 2), facts.Endpoint{Address: n.master(), Port: masterPort}, 0, 0)
		connect(at(here, 3), proxy, 0, 0)
		connect(proxy, at(here, 3), 0, 0)
		if n.Job.Nodes > 1 {
			share := front.network.Moves * 1e9 / float64(len(working))
			connect(at(here, 4), at(n.peer(1), 5), share, 0)
			connect(at(here, 5), at(n.peer(n.Job.Nodes-1), 4), 0, share)
		}
		s.PastBootstrap = append(s.PastBootstrap, pid)
	}
	return s
}
