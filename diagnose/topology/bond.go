package topology

import (
	"slices"

	"unstick/probes/facts"
)

// PortRate is what an RDMA port can send, in bytes a second, or 0 when unknown. links may be nil.
// An adapter that joins its cables in a bond shows one port, with the rate of one cable. The bond's own speed counts
// those that may send.
func PortRate(port facts.Port, rdma *facts.RDMA, links *facts.Links) float64 {
	if bond := bondOf(port, rdma, links); bond != nil {
		speed := bond.Speed
		// A bond without an address has its speed read from the VLANs on it.
		for _, gid := range port.GIDs {
			if vlan := links.Named(gid.Interface); speed == 0 && vlan != nil && vlan.Kind == "vlan" {
				speed = vlan.Speed
			}
		}
		if speed > 0 {
			return float64(speed) * 1e6 / 8
		}
	}
	return LineRate(port)
}

// bondOf gives the bond that a port stands for. It stands for none if another member is a port itself, or another kind of card.
func bondOf(port facts.Port, rdma *facts.RDMA, links *facts.Links) (bond *facts.Link) {
	if port.LinkLayer != facts.Ethernet || port.Interface == "" {
		return nil
	}
	own := links.Named(port.Interface)
	if own == nil || own.Master == 0 {
		return nil
	}
	for i := range links.List {
		switch link := &links.List[i]; {
		case link.Index == own.Master && link.Kind != "bridge":
			bond = link
		case link.Master == own.Master && link != own && (link.PCIID != own.PCIID || hasPort(rdma, link.Name)):
			return nil
		}
	}
	return bond
}

func hasPort(rdma *facts.RDMA, link string) bool {
	return slices.ContainsFunc(rdma.Adapters, func(a facts.Adapter) bool {
		return slices.ContainsFunc(a.Ports, func(p facts.Port) bool { return p.Interface == link })
	})
}
