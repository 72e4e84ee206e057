package rules

import (
	"cmp"
	"slices"

	"unstick/diagnose/topology"
	"unstick/probes/facts"
)

// railPlan says which RDMA ports were put in to carry collectives, whatever their state and the job's settings.
type railPlan struct {
	ofNode []facts.Port
	ofJob  []facts.Port // those that the job's GPUs would take; all, if that cannot be told
	placed bool         // the PCIe tree shows which GPU each one serves
	wanted int          // how many of them the job can keep busy
}

func (c *Case) rails() *railPlan {
	if c.plan == nil {
		c.plan = c.planRails()
	}
	return c.plan
}

func (c *Case) planRails() *railPlan {
	all := everyPortOf(filter(c.adapters(), func(a facts.Adapter) bool { return !a.Virtual || adapterIsOpen(a) }))
	plan := &railPlan{ofNode: c.largestFamily(all)}
	if len(plan.ofNode) == 0 {
		return plan
	}
	gpus, used := len(c.gpus()), len(c.usedGPUs())
	plan.ofJob = plan.ofNode
	if near := c.portsBeside(busesOf(c.gpus()), all); len(near) > 0 {
		// A card that replaced another may be of a different board.
		model := slices.MaxFunc(plan.ofNode, func(a, b facts.Port) int { return cmp.Compare(c.lineRate(a), c.lineRate(b)) })
		near = filter(near, func(p facts.Port) bool {
			return hasPort(plan.ofNode, p) || p.LinkLayer == model.LinkLayer && p.Rate == model.Rate
		})
		plan.placed = len(near) > 0
		if plan.placed {
			plan.ofNode, plan.ofJob = near, near
		}
		if own := c.portsBeside(c.usedGPUs(), near); len(own) > 0 {
			plan.ofJob = own
		}
	}
	// NCCL gives a GPU one adapter, or its share of EFA's.
	plan.wanted = min(used, len(plan.ofJob))
	if gpus > 0 && c.adapterOf(plan.ofNode[0]).EFA() {
		plan.wanted = len(plan.ofNode) * used / gpus
	}
	return plan
}

func hasPort(ports []facts.Port, port facts.Port) bool {
	return slices.ContainsFunc(ports, func(p facts.Port) bool { return p.Adapter == port.Adapter && p.Number == port.Number })
}

// largestFamily gives the ports of the one model that has the most capacity. Some of them must be active.
func (c *Case) largestFamily(ports []facts.Port) (best []facts.Port) {
	families := map[portKind][]facts.Port{}
	for _, port := range ports {
		families[c.kindOf(port)] = append(families[c.kindOf(port)], port)
	}
	most := -1.0
	for _, port := range filter(ports, portIsActive) {
		family := families[c.kindOf(port)]
		if capacity := float64(len(family)) * c.lineRate(port); capacity > most || capacity == most && port.LinkLayer == facts.InfiniBand {
			best, most = family, capacity
		}
	}
	return best
}

// portsBeside gives the ports that those GPUs would choose, if the tree shows that they lie near.
func (c *Case) portsBeside(gpus []string, ports []facts.Port) []facts.Port {
	if c.PCIe == nil {
		return nil
	}
	var buses []string
	for _, port := range ports {
		buses = append(buses, c.adapterOf(port).BusID)
	}
	tree := c.pciTree()
	traffic := topology.Traffic{Tree: tree, GPUs: tree.All(gpus), NICs: tree.All(sortedSet(buses))}
	if tree.Hidden() {
		return nil
	}
	var chosen []*topology.Device
	for _, placement := range traffic.Placements() {
		if placement.Reach == topology.Near {
			chosen = append(chosen, placement.NICs...)
		}
	}
	return filter(ports, func(port facts.Port) bool {
		return slices.ContainsFunc(chosen, func(nic *topology.Device) bool { return nic.BusID == c.adapterOf(port).BusID })
	})
}

// servesOthers is true of a rail that belongs to a GPU which the job does not use.
func (c *Case) servesOthers(port facts.Port) bool {
	plan := c.rails()
	switch {
	case c.Job == nil || !hasPort(plan.ofNode, port) || plan.wanted == 0 || len(c.usedGPUs()) == len(c.gpus()):
		return false
	case plan.placed:
		return !hasPort(plan.ofJob, port)
	}
	return plan.wanted < len(plan.ofNode) && !c.isMoving(port) && !c.adapterList().Names(port)
}
