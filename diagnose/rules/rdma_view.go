package rules

import (
	"cmp"
	"slices"
	"strings"

	"unstick/probes/facts"
	"unstick/probes/nccl"
)

func (c *Case) adapterList() nccl.AdapterList {
	return nccl.ParseAdapterList(c.variable("NCCL_IB_HCA"), c.version())
}

// adapters gives those that could carry a job's data.
func (c *Case) adapters() []facts.Adapter {
	return c.memo.adapters.get(c.findAdapters)
}

func (c *Case) findAdapters() []facts.Adapter {
	if c.RDMA == nil {
		return nil
	}
	return filter(c.RDMA.Adapters, func(a facts.Adapter) bool { return !a.Management })
}

func (c *Case) adapterOf(port facts.Port) facts.Adapter {
	return c.RDMA.Adapters[slices.IndexFunc(c.RDMA.Adapters, func(a facts.Adapter) bool { return a.Name == port.Adapter })]
}

// everyPortOf gives the adapters' ports, each with its adapter's name.
func everyPortOf(adapters []facts.Adapter) []facts.Port {
	ports := slices.Grow([]facts.Port(nil), len(adapters))
	for _, adapter := range adapters {
		for _, port := range adapter.Ports {
			port.Adapter = adapter.Name
			ports = append(ports, port)
		}
	}
	return ports
}

// portsOf leaves out EFA, whose driver calls every port active.
func portsOf(adapters []facts.Adapter) []facts.Port {
	return everyPortOf(sieve(adapters, func(a facts.Adapter) bool { return !a.EFA() }))
}

func (c *Case) efaInReach() []facts.Adapter {
	return filter(c.adapters(), func(a facts.Adapter) bool { return a.EFA() && adapterInReach(a) })
}

func adapterIsOpen(a facts.Adapter) bool { return a.Access == facts.DeviceOpen }

func adapterInReach(a facts.Adapter) bool { return !a.Access.Barred() }

// chosenPorts gives the ports that NCCL's IB transport takes. NCCL closes an adapter that it has no use for,
// so once some are open, the others are out whatever the settings in sight say.
func (c *Case) chosenPorts() []facts.Port {
	return c.memo.chosenPorts.get(c.findChosenPorts)
}

func (c *Case) findChosenPorts() []facts.Port {
	if c.RDMA == nil {
		return nil
	}
	candidates := filter(c.RDMA.Adapters, adapterInReach)
	if open := filter(candidates, adapterIsOpen); len(open) > 0 && c.networkChosen() {
		candidates = open
	}
	return c.adapterList().Choose(portsOf(candidates))
}

// networkChosen reports whether NCCL has settled on a network here, which it does before bootstrap.
func (c *Case) networkChosen() bool {
	return c.anyRank(func(r rank) bool { return r.live != nil && r.phase >= facts.PhaseBootstrap })
}

// loggedNetwork is "IB", "Socket" or a plugin's name, if NCCL has said.
func (c *Case) loggedNetwork() string {
	if logged := c.firstLogged(); logged != nil {
		return logged.Network
	}
	return ""
}

// rdmaSwitch names the variable that turns RDMA off, if one does.
func (c *Case) rdmaSwitch() string {
	switch {
	case strings.EqualFold(c.variable("NCCL_NET"), "Socket"):
		return "NCCL_NET"
	case nccl.Integer(c.variable("NCCL_IB_DISABLE"), 0) != 0 && !slices.ContainsFunc(c.adapters(), facts.Adapter.EFA):
		return "NCCL_IB_DISABLE"
	}
	return ""
}

// avoidsRDMA reports whether the job is known to send nothing over RDMA.
func (c *Case) avoidsRDMA() bool {
	if network := c.loggedNetwork(); network != "" {
		return network == "Socket" || c.oneNode()
	}
	return c.oneNode() || c.rdmaSwitch() != ""
}

// usedAdapters gives the PCI bus ids of the adapters that the job uses, or that one would.
func (c *Case) usedAdapters() []string {
	if c.avoidsRDMA() {
		return nil
	}
	used := c.efaInReach()
	for _, port := range c.chosenPorts() {
		used = append(used, c.adapterOf(port))
	}
	var ids []string
	for _, adapter := range used {
		if adapter.BusID != "" && !adapter.Management {
			ids = append(ids, adapter.BusID)
		}
	}
	return sortedSet(ids)
}

// rdmaStack has a line for each kind of adapter, such as "8 x mlx5 MT4129, firmware 28.39.1002".
func (c *Case) rdmaStack() []string {
	if c.RDMA == nil {
		return nil
	}
	var kinds []string
	for _, adapter := range c.RDMA.Adapters {
		family, _, _ := strings.Cut(cmp.Or(strings.TrimPrefix(adapter.Driver, "ib_"), strings.TrimRight(adapter.Name, "0123456789")), "_")
		kind := strings.TrimSpace(family + " " + cmp.Or(adapter.Model, adapter.Board, adapter.PCIID))
		if strings.Trim(adapter.Firmware, "0.") != "" {
			kind += ", firmware " + adapter.Firmware
		}
		kinds = append(kinds, kind)
	}
	return countKinds(kinds)
}
