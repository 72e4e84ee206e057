package rules

import (
	"cmp"
	"fmt"
	"slices"

	"unstick/probes/facts"
	"unstick/probes/nccl"
)

// phaseFromSockets places a rank that logs nothing. In bootstrap it has two listeners. It accepts its ring neighbour
// on one of them, from 2.22 opens a Unix socket once the ring is whole, and at last connects to its own proxy thread.
func (c *Case) phaseFromSockets(p *facts.Process) facts.Phase {
	listeners := c.listeners(p)
	accepted := filter(c.Sockets.List, func(s facts.Socket) bool {
		return s.PID == p.PID && s.State == facts.Established &&
			slices.ContainsFunc(listeners, func(l facts.Socket) bool { return l.Local == s.Local })
	})
	toItself := slices.ContainsFunc(accepted, func(in facts.Socket) bool {
		return slices.ContainsFunc(c.Sockets.List, func(out facts.Socket) bool { return out.PID == p.PID && out.Local == in.Remote })
	})
	pastBootstrap := slices.Contains(c.Sockets.PastBootstrap, p.PID)
	switch version := c.version(); {
	case pastBootstrap && toItself && len(c.awaitedTransports(p)) > 0:
		return facts.PhaseConnecting
	case pastBootstrap && toItself:
		return facts.PhaseComplete
	case pastBootstrap:
		return facts.PhaseTopology
	case len(p.GPUs) == 0 && len(listeners) <= p.GlooLoops && c.glooConnected(p):
		return facts.PhaseComplete // it has no use for NCCL
	case len(listeners)-p.GlooLoops < 2: // Gloo's look the same, and it has one for each loop thread
		return facts.PhaseNone
	case !version.Since(2, 22) && len(accepted) > 0 && p.GlooLoops == 0, !version.Since(2, 22) && toItself:
		return facts.PhaseComplete // older releases accept nobody until every rank has joined, and show no more than that
	case c.bootstrap != nil && c.bootstrap.doubtful:
		if doing, _ := workOf(p, cmp.Or(c.earlier(p), p), c.interval); doing != "" || c.solitary() {
			return facts.PhaseNone
		}
	}
	return facts.PhaseBootstrap
}

// solitary reports whether the job is one process that nothing ties to any other, and so may never need NCCL.
func (c *Case) solitary() bool {
	if c.Job == nil || len(c.Job.Ranks) > 1 {
		return false
	}
	p := c.Job.Ranks[0]
	return p.World <= 1 && p.Nodes <= 1 && p.Env["MASTER_ADDR"] == "" && p.Env["JAX_COORDINATOR_ADDRESS"] == "" && (c.Rendezvous == nil || c.Rendezvous.Agent == nil)
}

// awaitedTransports gives a rank's listeners on further interfaces that the Socket transport uses. It closes each
// once the peer has called.
func (c *Case) awaitedTransports(p *facts.Process) []facts.Socket {
	// Gloo, MPI and UCX listen on further interfaces for good, and UCX on loopback too. With RDMA, NCCL has none there.
	listeners := c.listeners(p)
	others := p.GlooLoops > 0 || c.Launcher() == facts.MPI || slices.ContainsFunc(listeners, func(s facts.Socket) bool { return s.Local.Address.IsLoopback() })
	if c.bootstrap == nil || c.Links == nil || others || c.RDMA != nil && slices.ContainsFunc(c.RDMA.Adapters, adapterInReach) {
		return nil
	}
	used := nccl.Sockets(c.Links.List, c.socketSettings()).Interfaces
	return filter(listeners, func(s facts.Socket) bool {
		return s.Local.Address != c.bootstrap.address &&
			slices.ContainsFunc(used, func(i nccl.Interface) bool { return i.Address.Address == s.Local.Address })
	})
}

// rasPort is where NCCL answers status queries.
const rasPort = 28028

// listeners gives a rank's listeners that can be NCCL's: on one address, and on a port that the kernel picked.
func (c *Case) listeners(p *facts.Process) []facts.Socket {
	return filter(c.Sockets.List, func(s facts.Socket) bool {
		return (p == nil || s.PID == p.PID) && s.State == facts.Listening && !s.Local.Address.IsUnspecified() &&
			s.Local.Port >= c.Sockets.FirstEphemeral && s.Local.Port <= c.Sockets.LastEphemeral && s.Local.Port != rasPort
	})
}

// glooConnected reports whether a rank has a Gloo connection to every other. Between two ranks, one calls the
// other's listener, so each connection has the address of Gloo's listener at this end.
func (c *Case) glooConnected(p *facts.Process) bool {
	if p.GlooLoops == 0 || p.World == 0 || c.Sockets == nil {
		return false
	}
	listeners := c.listeners(p)
	connections := filter(c.Sockets.List, func(s facts.Socket) bool {
		store := c.isRendezvous(s) || fmt.Sprint(s.Local.Port) == p.Env["MASTER_PORT"]
		return s.PID == p.PID && s.State == facts.Established && !store && slices.ContainsFunc(listeners, func(l facts.Socket) bool {
			return l.Local.Address == s.Local.Address || l.Local.Address.IsLoopback() && s.Local.Address.IsLoopback()
		})
	})
	return len(connections)+c.Sockets.Omitted[p.PID] >= p.World-1
}
