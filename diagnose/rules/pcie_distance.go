package rules

import (
	"fmt"
	"slices"
	"strings"

	"unstick/diagnose/topology"
	"unstick/diagnose/verdict"
	"unstick/probes/facts"
)

// traffic gives the job's GPUs, and the NICs that carry its data to other nodes.
func (c *Case) traffic() topology.Traffic {
	tree := c.pciTree()
	traffic := topology.Traffic{Tree: tree, GPUs: tree.All(c.usedGPUs())}
	if c.Job == nil {
		traffic.GPUs = tree.Having(facts.PCIGPU)
	}
	var adapters, interfaces []string
	for _, port := range c.dataPorts() {
		adapters = append(adapters, c.adapterOf(port).BusID)
	}
	for _, link := range c.dataLinks() {
		interfaces = append(interfaces, link.Name)
		for _, member := range filter(c.Links.List, func(l facts.Link) bool { return l.Master == link.Index }) {
			interfaces = append(interfaces, member.Name)
		}
	}
	traffic.NICs = filter(tree.Having(facts.PCINIC), func(nic *topology.Device) bool {
		return slices.Contains(adapters, nic.BusID) || slices.ContainsFunc(nic.Names, func(name string) bool { return slices.Contains(interfaces, name) })
	})
	return traffic
}

// withoutGPUsOnPCIe is the outcome when no GPU of the job is known on the bus.
func (c *Case) withoutGPUsOnPCIe() Outcome {
	if c.Job != nil && c.GPUs == nil {
		return c.without(facts.KindGPUs, "the GPUs")
	}
	return skipped("no GPU in use is on the PCI bus")
}

func nicDistance(c *Case) Outcome {
	if c.PCIe == nil {
		return c.without(facts.KindPCIe, "PCI devices")
	}
	traffic := c.traffic()
	switch {
	case c.RDMA == nil:
		return c.without(facts.KindRDMA, "RDMA devices")
	case len(traffic.GPUs) == 0:
		return c.withoutGPUsOnPCIe()
	case len(traffic.NICs) == 0 || !traffic.NICs[0].RDMA:
		return skipped("no data goes over RDMA")
	case traffic.Hidden():
		return c.hiddenPlacement(traffic)
	}
	placements := traffic.Placements()
	reaching := func(reach topology.Reach) []topology.Placement {
		return filter(placements, func(p topology.Placement) bool { return p.Reach == reach })
	}
	near, far := reaching(topology.Near), reaching(topology.Far)
	if finding := c.nearerNICUnused(traffic, far); finding != nil {
		return found(*finding)
	}
	switch stranded := traffic.Stranded(); {
	case len(stranded) > 0:
		return found(c.strandedGPUs(traffic, stranded))
	case len(near) == len(placements):
		return pass(verb(len(near), "The GPU has a NIC near it", fmt.Sprintf("All %d GPUs have a NIC near them", len(near))), topology.CauseDistance)
	case len(far) == 0:
		return pass(fmt.Sprintf("%d near; %d reach one over NVLink", len(near), len(placements)-len(near)))
	case len(near) > 0:
		// A ring enters and leaves the node at those that are.
		return pass(fmt.Sprintf("%d of %d are, and none could be nearer", len(near), len(placements)))
	}
	return c.noNICNear(far)
}

// hiddenPlacement suspects the lack of the vendor's file only where it would have NICs to pair with GPUs.
// EFA's plugin brings its own.
func (c *Case) hiddenPlacement(traffic topology.Traffic) Outcome {
	switch {
	case c.variable("NCCL_TOPO_FILE") != "":
		return unknown("A VM; NCCL follows NCCL_TOPO_FILE")
	case c.Job == nil || !c.settingsKnown() || len(traffic.GPUs) < 2 || len(traffic.NICs) < 2, c.forcesOrLogsGPUDirect(topology.PHB),
		slices.ContainsFunc(c.adapters(), facts.Adapter.EFA):
		return unknown("The VM hides its PCIe switches")
	}
	summary := "This virtual machine hides its PCIe switches and NCCL_TOPO_FILE is not set, so NCCL may take every NIC for far."
	evidence := []verdict.Evidence{reading("/sys/bus/pci/devices", "no switch above %s", topology.Names(traffic.GPUs))}
	return found(suspects(summary, evidence, map[string]string{"hidden": "yes", "placed": "yes"}, topology.CauseDistance)...)
}

func (c *Case) forcesOrLogsGPUDirect(distance topology.Distance) bool {
	return c.reachSetBy("NCCL_NET_GDR_LEVEL", defaultReach) >= distance || slices.ContainsFunc(c.remarks(facts.RemarkReceive), isDirect)
}

// nearerNICUnused passes over a NIC that is slower or on another kind of network, which is there for something else.
func (c *Case) nearerNICUnused(traffic topology.Traffic, far []topology.Placement) *verdict.Finding {
	var misplaced []topology.Placement
	var better []*topology.Device
	for _, p := range far {
		used := p.NICs[0]
		idle := filter(traffic.Whole().NICs, func(nic *topology.Device) bool {
			return !slices.Contains(traffic.NICs, nic) && nic.LineRate >= used.LineRate && nic.LinkLayer() == used.LinkLayer()
		})
		if nearer, distance := topology.Nearest(p.GPU, idle); nearer != nil && distance < p.Distance {
			misplaced = append(misplaced, p)
			better = append(better, filter(nearer, func(nic *topology.Device) bool { return !slices.Contains(better, nic) })...)
		}
	}
	if len(misplaced) == 0 {
		return nil
	}
	first := misplaced[0]
	nearer, distance := topology.Nearest(first.GPU, better)
	finding := c.placementFinding(misplaced, verdict.Likely, fmt.Sprintf("%s reaches %s %s (%s), while %s is nearer (%s) and unused.",
		first.GPU.Label(), first.NICs[0].Name, first.Distance.Way(), first.Distance, nearer[0].Name, distance))
	fixed := traffic
	fixed.NICs = slices.Concat(traffic.NICs, better)
	var names []string
	for _, nic := range fixed.Rails() {
		names = append(names, nic.Name)
	}
	if slices.ContainsFunc(c.adapters(), func(a facts.Adapter) bool { return a.BusID == nearer[0].BusID && !adapterInReach(a) }) {
		finding.Values["barred"] = topology.Names(better)
	} else {
		finding.Values["nearer"] = strings.Join(names, ",")
	}
	finding.Evidence = append(finding.Evidence, c.settingEvidence("NCCL_IB_HCA")...)
	finding.Cost = c.price(ceiling{traffic.Ceiling(traffic.Rate, topology.Between), "on these paths"},
		ceiling{fixed.Ceiling(traffic.Rate, topology.Between), "with the nearer NICs"})
	return &finding
}

func (c *Case) strandedGPUs(traffic topology.Traffic, stranded []topology.Placement) verdict.Finding {
	finding := c.placementFinding(stranded, verdict.Likely, stranded[0].Stranding())
	finding.Values["stranded"] = stranded[0].GPU.BusID
	served := traffic
	served.GPUs = filter(traffic.GPUs, func(gpu *topology.Device) bool {
		return !slices.ContainsFunc(stranded, func(p topology.Placement) bool { return p.GPU == gpu })
	})
	direct := served.Ceiling(traffic.Rate, topology.Between)
	finding.Cost = c.price(ceiling{direct, "by GPUDirect RDMA"},
		ceiling{direct * float64(len(traffic.GPUs)) / float64(len(served.GPUs)), "with a NIC near each GPU"})
	return finding
}

// noNICNear is a limit of the node's design, so only ever a guess at why a job is slow.
func (c *Case) noNICNear(far []topology.Placement) Outcome {
	switch {
	case c.variable("NCCL_TOPO_FILE") != "" || c.forcesOrLogsGPUDirect(far[0].Distance):
		return pass("No, but NCCL is told to go direct")
	case c.Job == nil || isGeForce(far[0].GPU.Model()):
		return pass("No, by this node's design")
	}
	return found(c.placementFinding(far, verdict.Possible, fmt.Sprintf(
		"No GPU shares a PCIe switch with a NIC: %s reaches %s %s (%s). NCCL then copies through host memory.",
		far[0].GPU.Label(), far[0].NICs[0].Name, far[0].Distance.Way(), far[0].Distance)))
}

func (c *Case) placementFinding(placements []topology.Placement, confidence verdict.Confidence, summary string) verdict.Finding {
	finding := verdict.Finding{
		Cause: topology.CauseDistance, Confidence: confidence, Summary: summary, Values: map[string]string{},
		Evidence: evidenceFor(placements, verdict.MaxEvidence-2, func(p topology.Placement) verdict.Evidence {
			return reading("/sys/bus/pci/devices/"+p.GPU.BusID, "%s to %s: %s, %s", p.GPU.Name, topology.Names(p.NICs), p.Distance, p.Distance.Way())
		}),
	}
	if confidence == verdict.Possible {
		return finding
	}
	var gpus []*topology.Device
	for _, p := range placements {
		gpus = append(gpus, p.GPU)
	}
	if len(gpus) > 1 {
		finding.Summary += " So it is with " + topology.Names(gpus[1:]) + "."
	}
	finding.Hosts, finding.Ranks, finding.Values["placed"] = c.here(), c.ranksOnDevices(gpus), "yes"
	return finding
}

func (c *Case) ranksOnDevices(gpus []*topology.Device) []int {
	var ranks []rank
	for _, gpu := range gpus {
		ranks = append(ranks, c.ranksOnGPU(gpu.BusID)...)
	}
	return numbersOf(ranks)
}
