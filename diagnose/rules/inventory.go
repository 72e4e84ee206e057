package rules

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"unstick/diagnose/prose"
	"unstick/probes/facts"
)

// Shelf is what one source says of how a node is set up. It leaves out whatever moves while a node is healthy.
type Shelf struct {
	Area   string // versions, settings, links or topology
	Source string
	Traits []Trait
	// Partial means that a trait is left out when it could not be read, so that its absence says nothing.
	Partial bool
}

// Trait is one value that another node, or another day, can be held against.
type Trait struct {
	Name, Value string
	Private     bool // the value may hold a name, an address or a path
	// kind stands for the name among nodes, if that holds a device's, which need not agree between them.
	kind string
	// worth is more for a better value, where values have an order.
	worth float64
}

func (s *Shelf) add(name, value string) {
	if value != "" {
		s.Traits = append(s.Traits, Trait{Name: name, Value: value})
	}
}

// Inventory has a shelf for each source that was read.
func (c *Case) Inventory() (shelves []Shelf) {
	for _, shelf := range []*Shelf{
		c.versionShelf(), c.variableShelf(), c.confShelf(), c.cufileShelf(), c.interfaceShelf(), c.portShelf(), c.gpuShelf(),
		c.pcieShelf(), c.pcieLinkShelf(),
	} {
		if shelf != nil {
			shelves = append(shelves, *shelf)
		}
	}
	return shelves
}

func versionText(version facts.Version) string {
	if !version.Known() {
		return ""
	}
	return version.String()
}

func (c *Case) versionShelf() *Shelf {
	s, system := &Shelf{Area: "versions", Source: "versions", Partial: true}, cmp.Or(c.System, &facts.System{})
	s.add("OS", system.OS)
	s.add("Kernel", system.Kernel)
	s.add("GPU driver", cmp.Or(c.GPUs, &facts.GPUs{}).Module)
	s.add("CUDA", system.CUDA)
	s.add("NCCL", versionText(c.version()))
	s.add("Installed NCCL", versionText(system.NCCL))
	s.add("PyTorch", system.PyTorch)
	if c.RDMA != nil {
		s.add("OFED", cmp.Or(c.RDMA.OFED, "none"))
		for _, adapter := range c.RDMA.Adapters {
			if adapter.Firmware != "" {
				kind := cmp.Or(adapter.Model, adapter.PCIID, "NIC") + " firmware"
				s.Traits = append(s.Traits, Trait{Name: adapter.Name + " firmware", Value: adapter.Firmware, kind: kind})
			}
		}
	}
	if gds := c.GDS; gds != nil {
		s.add("libcufile", versionText(cmp.Or(gds.Software, &facts.GDSSoftware{}).Version))
		if gds.Host != nil {
			s.add("nvidia-fs", cmp.Or(versionText(cmp.Or(gds.Host.NVFS, &facts.NVFS{}).Version), "not loaded"))
		}
	}
	return s
}

// tuningPrefixes begin the variables that are the same for every rank and every run of a job.
var tuningPrefixes = []string{"NCCL_", "TORCH_NCCL_", "FI_", "OFI_NCCL_", "NVSHMEM_", "CUFILE_", "GLOO_", "CUDA_LAUNCH_", "CUDA_DEVICE_", "TORCH_DISTRIBUTED_"}

func (s *Shelf) addSettings(values map[string]string, suffix string) *Shelf {
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if slices.ContainsFunc(tuningPrefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) }) {
			private := strings.Contains(values[name], "/") || strings.Contains(name, "ADDR") || strings.HasSuffix(name, "ID") || strings.HasSuffix(name, "FILE")
			s.Traits = append(s.Traits, Trait{Name: name + suffix, Value: cmp.Or(values[name], `""`), Private: private})
		}
	}
	return s
}

const loggedSettings = "the settings in the log"

// variableShelf keeps the log's settings apart from the environment's, since NCCL logs only those that it has read.
func (c *Case) variableShelf() *Shelf {
	for _, p := range cmp.Or(c.Job, &facts.Job{}).Ranks {
		if p.Env != nil {
			return (&Shelf{Area: "settings", Source: "the job's variables"}).addSettings(p.Env, "")
		}
	}
	if logged := c.firstLogged(); logged != nil && logged.Bootstrap != nil {
		return (&Shelf{Area: "settings", Source: loggedSettings}).addSettings(logged.Settings, "")
	}
	return nil
}

func (c *Case) confShelf() *Shelf {
	if c.Settings == nil || len(c.Settings.Unreadable) > 0 {
		return nil
	}
	values := map[string]string{}
	for _, file := range slices.Backward(c.Settings.Files) {
		maps.Copy(values, file.Values)
	}
	return (&Shelf{Area: "settings", Source: "nccl.conf"}).addSettings(values, " in nccl.conf")
}

func (c *Case) cufileShelf() *Shelf {
	gds := c.GDS
	if gds == nil || gds.Config == nil || gds.Config.State != facts.OK && gds.Config.State != facts.Absent {
		return nil
	}
	s := &Shelf{Area: "settings", Source: "cufile.json"}
	for _, name := range slices.Sorted(maps.Keys(gds.Config.Switches)) {
		s.add(name+" in cufile.json", strconv.FormatBool(gds.Config.Switches[name].On))
	}
	return s
}

func (c *Case) interfaceShelf() *Shelf {
	if c.Links == nil {
		return nil
	}
	s := &Shelf{Area: "links", Source: "the node's interfaces"}
	if c.InOtherNamespace() {
		s.Source = "the container's interfaces"
	}
	for _, link := range c.Links.List {
		// Each container leaves one end of a pair on its node, under a new name. A USB port's name is its MAC.
		if link.Kind == "veth" && len(link.Addresses) == 0 || link.USB {
			continue
		}
		state := prose.Either(link.Running, "up", "down")
		if link.Running && link.Speed > 0 {
			state += fmt.Sprintf(" at %g Gb/s", float64(link.Speed)/1000)
		}
		s.add(link.Name, fmt.Sprintf("%s, MTU %d", state, link.MTU))
		var subnets []string
		for _, address := range link.Addresses {
			if address.Address.IsGlobalUnicast() {
				subnets = append(subnets, address.Subnet().String())
			}
		}
		if subnets != nil {
			s.Traits = append(s.Traits, Trait{Name: link.Name + " subnet", Value: strings.Join(sortedSet(subnets), ", "), Private: true})
		}
	}
	return s
}

func (c *Case) portShelf() *Shelf {
	if c.RDMA == nil {
		return nil
	}
	s := &Shelf{Area: "links", Source: "RDMA ports"}
	for _, adapter := range c.RDMA.Adapters {
		for _, port := range adapter.Ports {
			state := port.LinkLayer + ", " + port.State
			if port.Physical == "LinkUp" && port.Rate != "" {
				state += " at " + port.Rate
			}
			s.add(fmt.Sprintf("%s port %d", adapter.Name, port.Number), state)
		}
	}
	if c.RDMA.PeerMemory {
		s.add("The peer memory module", "loaded")
	}
	return s
}

func (c *Case) gpuShelf() *Shelf {
	s := &Shelf{Area: "links", Source: "NVML", Partial: true}
	for _, gpu := range c.gpus() {
		if gpu.Seen && gpu.Error == 0 {
			s.add("GPU "+gpu.Bus+" NVLinks", fmt.Sprint(gpu.NVLinks.Up, " up"))
			s.add("GPU "+gpu.Bus+" MIG", prose.Either(gpu.MIG, "on", "off"))
		}
	}
	if s.Traits == nil {
		return nil
	}
	return s
}

var roleNames = map[facts.PCIRole]string{facts.PCIGPU: "GPU", facts.PCINVSwitch: "NVSwitch", facts.PCINIC: "NIC", facts.PCINVMe: "NVMe drive"}

func (c *Case) pcieShelf() *Shelf {
	if c.PCIe == nil {
		return nil
	}
	s := &Shelf{Area: "topology", Source: "PCIe devices"}
	for _, device := range c.PCIe.Devices {
		if role := roleNames[device.Role]; role != "" {
			place := []string{fmt.Sprintf("%04x:%04x below %s", device.Vendor, device.Device, cmp.Or(device.Parent, device.RootBus))}
			if device.NUMA != facts.Unknown {
				place = append(place, fmt.Sprint("NUMA node ", device.NUMA))
			}
			if device.Translated() {
				place = append(place, "behind the IOMMU")
			}
			s.add(role+" "+device.BusID, strings.Join(place, ", "))
		}
	}
	return s
}

// pcieLinkShelf is partial, since a device that sleeps shows no link, and only root can read ACS.
func (c *Case) pcieLinkShelf() *Shelf {
	if c.PCIe == nil {
		return nil
	}
	s := &Shelf{Area: "topology", Source: "PCIe links", Partial: true}
	for _, device := range c.PCIe.Devices {
		name, link := cmp.Or(roleNames[device.Role], "Bridge")+" "+device.BusID, device.Link
		if device.Role == facts.PCIGPU || device.Role == facts.PCINVSwitch {
			link.Speed = link.MaxSpeed // it drops while idle
		}
		if device.Role != facts.PCIBridge && link.Width > 0 && link.Speed > 0 {
			s.add(name+" link", fmt.Sprintf("x%d at %g GT/s", link.Width, link.Speed))
		}
		if device.Role == facts.PCIBridge && device.ACS != nil {
			s.add(name+" ACS", prose.Either(device.ACS.Redirects(), "redirecting", "off"))
		}
	}
	return s
}
