package rules

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"unstick/diagnose/prose"
	"unstick/diagnose/topology"
	"unstick/probes/facts"
	"unstick/probes/nccl"
)

// The traits that the comparison of nodes knows by name.
const (
	traitSubnet   = "Subnet"
	traitRails    = "RDMA ports in use"
	traitTCPLinks = "TCP links in use"
	traitGID      = "GID"
	traitGPUs     = "GPUs"
	traitNVLinks  = "NVLinks of a GPU"
	traitGPUWidth = "GPU PCIe width"
	traitGPUSpeed = "GPU PCIe speed under load"
	traitNICLink  = "NIC PCIe link"
	traitPower    = "GPU power limit"
	traitClock    = "GPU clock under load"
)

// fleetInventory is the Inventory as other nodes can be held against it. Bus ids and device names shift when a card is
// lost, and a VM makes them up, so links and topology are summed up over the devices that the job uses.
func (c *Case) fleetInventory(gpus []facts.GPU) []*Shelf {
	variables := c.variableShelf()
	if variables != nil && variables.Source == loggedSettings {
		variables.Partial = true // NCCL logs a variable when it first needs it, and nodes have not all come as far
	}
	shelves := []*Shelf{c.versionShelf(), variables, c.confShelf(), c.cufileShelf(), c.hardwareShelf(), c.choiceShelf(gpus)}
	return slices.DeleteFunc(shelves, func(s *Shelf) bool { return s == nil })
}

// workingGPUs is gpusInUse, but asks each rank once, and not once for each GPU.
func (c *Case) workingGPUs() []facts.GPU {
	if c.Job == nil {
		return c.gpus()
	}
	var buses []string
	for i := range c.Job.Ranks {
		for _, gpu := range c.gpusOfRank(&c.Job.Ranks[i]) {
			buses = append(buses, gpu.Bus)
		}
	}
	return slices.DeleteFunc(slices.Clone(c.gpus()), func(g facts.GPU) bool { return g.Bus == "" || !slices.Contains(buses, g.Bus) })
}

func (s *Shelf) rate(name, value string, worth float64) {
	s.Traits = append(s.Traits, Trait{Name: name, Value: value, worth: worth})
}

func (c *Case) hardwareShelf() *Shelf {
	s := &Shelf{Area: "topology", Source: "the node's devices", Partial: true}
	if gpus := c.gpus(); len(gpus) > 0 {
		n := countOf(gpus, func(g *facts.GPU) bool { return !g.Silent })
		s.rate(traitGPUs, strconv.Itoa(n), float64(n))
	}
	if c.RDMA != nil {
		s.add("RDMA adapters", strconv.Itoa(c.physicalAdapters()))
		s.add("Active RDMA ports", strconv.Itoa(c.activePorts()))
		s.add("The peer memory module", prose.Either(c.RDMA.PeerMemory, "loaded", "not loaded"))
	}
	return s
}

// isPhysical leaves out virtual functions, which come and go with a node's other tenants.
func isPhysical(a *facts.Adapter) bool { return !a.Virtual && !a.Management }

func (c *Case) physicalAdapters() int { return countOf(c.RDMA.Adapters, isPhysical) }

func (c *Case) activePorts() (n int) {
	for _, adapter := range c.RDMA.Adapters {
		if isPhysical(&adapter) {
			n += countOf(adapter.Ports, func(p *facts.Port) bool { return p.State == facts.PortActive })
		}
	}
	return n
}

// choiceShelf is what the job uses. An idle node has what one would use, and is compared only with other idle nodes.
func (c *Case) choiceShelf(gpus []facts.GPU) *Shelf {
	s := &Shelf{Area: "links", Source: "what the job uses", Partial: true}
	if c.NodeCheck() {
		s.Source = "what a job would use"
	} else if c.Job == nil {
		return nil
	}
	c.addInterface(s)
	var ports []facts.Port
	if c.settingsKnown() || c.HasInfoLines() {
		ports = c.dataPorts()
		c.addRails(s, ports)
	}
	c.addGPUs(s, gpus, ports)
	return s
}

func (c *Case) addInterface(s *Shelf) {
	chosen := c.bootstrap
	if chosen == nil || chosen.doubtful {
		return
	}
	if chosen.link == nil || !chosen.link.USB && !strings.HasPrefix(chosen.name, "enx") { // those are named after their MAC
		s.add("Interface", chosen.name)
	}
	if chosen.link != nil {
		s.add("MTU", strconv.Itoa(chosen.link.MTU))
	}
	if subnet := c.subnetOf(chosen.address); subnet.IsValid() {
		s.Traits = append(s.Traits, Trait{Name: traitSubnet, Value: subnet.String(), Private: true})
	}
}

func (c *Case) addRails(s *Shelf, ports []facts.Port) {
	var rates []float64
	for _, port := range ports {
		rates = append(rates, c.lineRate(port))
		if link := c.Links.Named(port.Interface); link != nil && port.LinkLayer == facts.Ethernet {
			s.add("RoCE MTU", strconv.Itoa(link.MTU))
		}
		if port.GIDSlots > 0 {
			s.addGID(nccl.GID(port, c.gidSettings()))
		}
	}
	s.addRates(traitRails, rates)
	if len(ports) > 0 {
		return
	}
	for _, link := range c.dataLinks() {
		rates = append(rates, linkRate(link))
	}
	s.addRates(traitTCPLinks, rates)
}

// addRates gives "7 at 400 Gb/s and 1 at 200 Gb/s". The slowest sets the pace of all.
func (s *Shelf) addRates(name string, rates []float64) {
	if len(rates) == 0 || slices.Min(rates) <= 0 {
		return
	}
	counts := map[float64]int{}
	for _, rate := range rates {
		counts[rate]++
	}
	var parts []string
	for _, rate := range slices.Backward(slices.Sorted(maps.Keys(counts))) {
		parts = append(parts, fmt.Sprintf("%d at %s", counts[rate], lineSpeed(rate)))
	}
	s.rate(name, strings.Join(parts, " and "), slices.Min(rates)*float64(len(rates)))
}

// addGID leaves out the index, which rightly differs with the order in which addresses were added.
func (s *Shelf) addGID(gid facts.GID) {
	if !gid.Address.IsValid() {
		s.rate(traitGID, "empty", 0)
		return
	}
	family, worth := "link-local", 0.0
	if nccl.Global(gid) {
		family = prose.Either(gid.Address.Is4(), "IPv4", "IPv6")
	}
	if routable(gid) {
		worth = 1
	}
	if gid.Version != 0 {
		s.rate(traitGID, "RoCE v"+strconv.Itoa(gid.Version)+" "+family, worth)
	}
}

// addGPUs gives the worst of each figure, since the others wait for that device.
func (c *Case) addGPUs(s *Shelf, gpus []facts.GPU, ports []facts.Port) {
	if bus, up := leastLinked(gpus); bus != "" {
		s.rate(traitNVLinks, strconv.Itoa(up)+" up", float64(up))
	}
	if weakest := c.weakestGPU(gpus); weakest.LimitWatts > 0 {
		s.rate(traitPower, strconv.Itoa(weakest.LimitWatts)+" W", float64(weakest.LimitWatts))
	}
	if bus, width := c.narrowestGPU(gpus); bus != "" {
		s.rate(traitGPUWidth, "x"+strconv.Itoa(width), float64(width))
	}
	if bus, speed := c.slowestGPULink(gpus); bus != "" {
		s.rate(traitGPUSpeed, fmt.Sprintf("%g GT/s", speed), speed)
	}
	if bus, mode, carries := c.tightestNIC(ports); bus != "" {
		s.rate(traitNICLink, fmt.Sprintf("x%d at %g GT/s", mode.Width, mode.Speed), carries)
	}
}

func leastLinked(gpus []facts.GPU) (bus string, up int) {
	for _, g := range gpus {
		if g.Seen && g.Error == 0 && !g.MIG && (bus == "" || g.NVLinks.Up < up) {
			bus, up = g.Bus, g.NVLinks.Up
		}
	}
	return bus, up
}

// weakestGPU gives the latest reading of the one with the lowest power limit.
func (c *Case) weakestGPU(gpus []facts.GPU) (weakest facts.GPULoad) {
	latest := cmp.Or(c.load.Latest(), &facts.Load{})
	for _, gpu := range gpus {
		if g, read := loadAt(*latest, gpu.Bus); read && g.LimitWatts > 0 && (weakest.Bus == "" || g.LimitWatts < weakest.LimitWatts) {
			weakest = g
		}
	}
	return weakest
}

// linkOf is empty where it is unknown, and on a VM, which may invent it.
func (c *Case) linkOf(bus string) facts.PCILink {
	if c.PCIe == nil || c.PCIe.Platform == facts.PlatformVM {
		return facts.PCILink{}
	}
	// PCIe.At would copy every device that it passes, which over thousands of nodes is much of the work.
	for i := range c.PCIe.Devices {
		if c.PCIe.Devices[i].BusID == bus {
			return c.PCIe.Devices[i].Link
		}
	}
	return facts.PCILink{}
}

func (c *Case) narrowestGPU(gpus []facts.GPU) (bus string, width int) {
	for _, gpu := range gpus {
		if link := c.linkOf(gpu.Bus); link.Width > 0 && (bus == "" || link.Width < width) {
			bus, width = gpu.Bus, link.Width
		}
	}
	return bus, width
}

// slowestGPULink heeds only GPUs at work, since an idle one slows its link to save power.
func (c *Case) slowestGPULink(gpus []facts.GPU) (bus string, speed float64) {
	for _, gpu := range gpus {
		var best float64
		for _, g := range c.underLoad(gpu.Bus) {
			best = max(best, g.Link.Speed)
		}
		if best > 0 && c.linkOf(gpu.Bus).Width > 0 && (bus == "" || best < speed) {
			bus, speed = gpu.Bus, best
		}
	}
	return bus, speed
}

// tightestNIC also gives how much that adapter can send, which a port slower than its link limits.
func (c *Case) tightestNIC(ports []facts.Port) (bus string, mode topology.Mode, carries float64) {
	for _, port := range ports {
		at := c.adapterOf(port).BusID
		link := c.linkOf(at)
		if own := (topology.Mode{Speed: link.Speed, Width: link.Width}); own.Rate() > 0 && (bus == "" || own.Rate() < mode.Rate()) {
			bus, mode, carries = at, own, min(own.Rate(), c.lineRate(port))
		}
	}
	return bus, mode, carries
}

// underLoad gives a GPU's readings if there are several, and it was busy in all of them.
func (c *Case) underLoad(bus string) (readings []facts.GPULoad) {
	for _, sample := range c.load.Samples {
		g, read := loadAt(sample.Value, bus)
		if !read || g.Busy < busyPercent || len(c.load.Samples) < 2 {
			return nil
		}
		readings = append(readings, g)
	}
	return readings
}

// slowestBusyGPU gives the best reading of the GPU whose best is the lowest, so that a blip is not taken for its pace.
func (c *Case) slowestBusyGPU(gpus []facts.GPU) (slowest facts.GPULoad) {
	for _, gpu := range gpus {
		if readings := c.underLoad(gpu.Bus); readings != nil {
			best := slices.MaxFunc(readings, func(a, b facts.GPULoad) int { return a.Clock - b.Clock })
			if best.Clock > 0 && (slowest.Clock == 0 || best.Clock < slowest.Clock) {
				slowest = best
			}
		}
	}
	return slowest
}
