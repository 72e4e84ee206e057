package rules

import (
	"slices"

	"unstick/diagnose/topology"
	"unstick/probes/facts"
)

// lineRate is an RDMA port's, in bytes a second, or 0 when unknown.
func (c *Case) lineRate(port facts.Port) float64 { return topology.PortRate(port, c.RDMA, c.Links) }

// lineSpeed words a rate in bytes a second as links are sold.
func lineSpeed(rate float64) string { return speed(int(rate * 8 / 1e6)) }

// linkRate is an interface's line rate in bytes a second, or 0 when unknown.
func linkRate(link *facts.Link) float64 {
	if hasNoLine(link) {
		return 0
	}
	return nominalRate(link)
}

// nominalRate is what an interface says of itself. It serves as a scale, and not as a ceiling.
func nominalRate(link *facts.Link) float64 { return float64(link.Speed) * 1e6 / 8 }

// hasNoLine is true of the interfaces for which the kernel makes up a speed, as it does for every pod's.
func hasNoLine(link *facts.Link) bool {
	return slices.Contains([]string{"veth", "netkit", "tun", "tuntap"}, link.Kind)
}

// dataPorts gives the active RDMA ports that may carry the job's data, or without a job those that could.
func (c *Case) dataPorts() []facts.Port {
	return c.memo.dataPorts.get(c.findDataPorts)
}

func (c *Case) findDataPorts() []facts.Port {
	if c.RDMA == nil || c.avoidsRDMA() || !c.nodeAlone() && c.rdmaObstacle() != nil {
		return nil
	}
	ports := filter(c.chosenPorts(), func(p facts.Port) bool { return !c.adapterOf(p).Management })
	return append(ports, everyPortOf(c.efaInReach())...)
}

// dataLinks gives the interfaces that carry the job's data to other nodes over TCP. It has none on RDMA.
func (c *Case) dataLinks() []*facts.Link {
	if !c.overTCP() {
		return nil
	}
	// Bootstrap keeps quiet connections on its own interface, which need not be one for data.
	sockets := c.peerSockets()
	if carrying := filter(sockets, func(s facts.Socket) bool { return s.Sent+s.Received >= 1<<20 }); len(carrying) > 0 {
		sockets = carrying
	}
	var links []*facts.Link
	for _, s := range sockets {
		if link := c.Links.Holding(s.Local.Address); link != nil && !slices.Contains(links, link) {
			links = append(links, link)
		}
	}
	return links
}

// peerSockets gives the job's connections to ranks on other nodes.
func (c *Case) peerSockets() []facts.Socket {
	if c.Sockets == nil {
		return nil
	}
	ephemeral := func(port uint16) bool { return port >= c.Sockets.FirstEphemeral && port <= c.Sockets.LastEphemeral }
	return filter(c.Sockets.List, func(s facts.Socket) bool {
		return s.State == facts.Established && c.isRemote(s.Remote.Address) && ephemeral(s.Local.Port) && ephemeral(s.Remote.Port)
	})
}
