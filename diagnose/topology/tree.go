// Package topology arranges a node's PCI devices as a tree, and judges the paths between its GPUs and NICs.
// The rules and the drawing both rest on it, so that they cannot disagree.
package topology

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"unstick/probes/facts"
)

// Tree is a node's switches and devices.
type Tree struct {
	*facts.PCIe
	Devices []*Device // GPUs, NICs and the rest by bus id; no switches
	Top     []*Device // those that hang from a CPU, switches too

	nvSwitched bool
}

// Device is a GPU, a NIC, a drive or a whole switch.
type Device struct {
	*facts.PCIDevice
	Name   string // "GPU0", "mlx5_0", "nvme0"; the bus id if it has no other
	Switch *Device
	Below  []*Device
	Uplink Link

	GPU  facts.GPU
	Busy bool // a GPU that is known to be under load

	Ports    []facts.Port
	LineRate float64 // of a NIC's working ports, in bytes a second; 0 when unknown
	RDMA     bool
	Usable   bool // a NIC that could carry a job's data, for all that is known

	bridges []*facts.PCIDevice // above it, the nearest first
}

// New arranges a node's facts. links may be nil. A node whose PCI devices were not read gives an empty tree.
func New(node facts.Node, links *facts.Links) *Tree {
	t := &Tree{PCIe: cmp.Or(node.PCIe.Latest(), &facts.PCIe{})}
	for i := range t.PCIe.Devices {
		if found := &t.PCIe.Devices[i]; found.Role != facts.PCIBridge {
			t.Devices = append(t.Devices, t.newDevice(found, t.Above(found)))
		}
	}
	slices.SortStableFunc(t.Devices, func(a, b *Device) int { return strings.Compare(a.BusID, b.BusID) })
	switches := map[*facts.PCIDevice]*Device{}
	for _, device := range t.Devices {
		t.attach(device, switches)
	}
	t.addGPUs(cmp.Or(node.GPUs.Latest(), &facts.GPUs{}), node.Load)
	t.addNICs(cmp.Or(node.RDMA.Latest(), &facts.RDMA{}), links)
	return t
}

func (t *Tree) newDevice(found *facts.PCIDevice, bridges []*facts.PCIDevice) *Device {
	device := &Device{PCIDevice: found, Name: found.BusID, bridges: bridges}
	if len(found.Names) > 0 {
		device.Name = found.Names[0]
	}
	var port facts.PCILink
	if t.Described {
		port = found.Link
	} else if len(bridges) > 0 {
		port = bridges[0].Link
	}
	device.Uplink = newLink(found.Link, port)
	return device
}

// attach hangs a device from its switch, and that from its own. In sysfs, ports and switches take turns.
func (t *Tree) attach(device *Device, switches map[*facts.PCIDevice]*Device) {
	step := 2
	if t.Described {
		step = 1
	}
	above := device.bridges
	if len(above) < step {
		t.Top = append(t.Top, device)
		return
	}
	above = above[step-1:]
	if len(above) > step && isPartOf(above[0], above[step]) {
		above = above[step:]
	}
	parent, known := switches[above[0]]
	if !known {
		parent = t.newDevice(above[0], above[1:])
		t.attach(parent, switches)
		switches[above[0]] = parent
	}
	device.Switch, parent.Below = parent, append(parent.Below, device)
}

// isPartOf knows Broadcom's chips, which show as two levels of switches with no real link between. NCCL joins them too.
func isPartOf(inner, outer *facts.PCIDevice) bool {
	const broadcom, gen4, gen5 = 0x1000, 0xc010, 0xc030
	if inner.Vendor != broadcom || outer.Vendor != broadcom || inner.Device != outer.Device {
		return false
	}
	innerLevel, outerLevel := inner.Subsystem>>12, outer.Subsystem>>12
	return inner.Device == gen4 && innerLevel == 0xa && outerLevel == 0xa || inner.Device == gen5 && innerLevel == 1 && outerLevel == 0
}

func (t *Tree) addGPUs(gpus *facts.GPUs, load facts.Fact[facts.Load]) {
	t.nvSwitched = gpus.Switches > 0 || len(t.Having(facts.PCINVSwitch)) > 0
	for index, device := range t.Having(facts.PCIGPU) {
		if i := slices.IndexFunc(gpus.List, func(g facts.GPU) bool { return g.Bus == device.BusID }); i >= 0 {
			// nvidia-smi counts along the bus. A dump holds only the job's GPUs, under their own numbers.
			device.GPU = gpus.List[i]
			if t.Described && device.GPU.Minor != facts.Unknown {
				index = device.GPU.Minor
			}
		}
		device.Name = fmt.Sprint("GPU", index)
		device.takeLoad(load)
	}
}

func (t *Tree) addNICs(rdma *facts.RDMA, links *facts.Links) {
	for _, nic := range t.Having(facts.PCINIC) {
		for _, adapter := range rdma.Adapters {
			if adapter.BusID == nic.BusID {
				nic.takeAdapter(adapter, rdma, links)
			}
		}
		if nic.RDMA {
			continue
		}
		nic.Usable = links == nil || t.Described
		for _, name := range nic.Names {
			if link := links.Named(name); link != nil && link.Running {
				nic.Usable, nic.LineRate = true, nic.LineRate+float64(max(0, link.Speed))*1e6/8
			}
		}
	}
}

func (d *Device) takeAdapter(adapter facts.Adapter, rdma *facts.RDMA, links *facts.Links) {
	if !d.RDMA {
		d.RDMA, d.Name = true, adapter.Name
	}
	d.Ports = append(d.Ports, adapter.Ports...)
	for _, port := range adapter.Ports {
		if port.State == facts.PortActive && !adapter.Management {
			d.Usable, d.LineRate = true, d.LineRate+PortRate(port, rdma, links)
		}
	}
}

// LinkLayer is that of an RDMA adapter, or empty.
func (d *Device) LinkLayer() string {
	if len(d.Ports) == 0 {
		return ""
	}
	return d.Ports[0].LinkLayer
}

// LineRate reads "400 Gb/sec (4X NDR)", and gives bytes a second. It is 0 when unknown.
func LineRate(port facts.Port) float64 {
	number, _, _ := strings.Cut(port.Rate, " ")
	gigabits, _ := strconv.ParseFloat(number, 64)
	const fastest = 1e5
	if plausible := gigabits > 0 && gigabits < fastest; !plausible { // ParseFloat also takes NaN and Inf
		return 0
	}
	return gigabits * 1e9 / 8
}

// Having lists the devices of one role.
func (t *Tree) Having(role facts.PCIRole) []*Device {
	return where(t.Devices, func(d *Device) bool { return d.Role == role })
}

// All lists the devices that have one of the bus ids.
func (t *Tree) All(busIDs []string) []*Device {
	return where(t.Devices, func(d *Device) bool { return slices.Contains(busIDs, d.BusID) })
}

// Flat reports whether no GPU lies below a switch. In a virtual machine, that says nothing of the real wires.
func (t *Tree) Flat() bool {
	return !slices.ContainsFunc(t.Having(facts.PCIGPU), func(gpu *Device) bool { return gpu.Switch != nil })
}

// Hidden reports whether the tree is a hypervisor's invention.
func (t *Tree) Hidden() bool { return t.Platform == facts.PlatformVM && t.Flat() }

// NVLinked reports whether two GPUs can pass data without PCIe. Where NVML has not said, the board must tell.
func (t *Tree) NVLinked(a, b *Device) bool {
	if !a.GPU.Seen || !b.GPU.Seen {
		return t.nvSwitched || strings.Contains(a.Model(), "SXM")
	}
	from, to := a.GPU.NVLinks, b.GPU.NVLinks
	switched := from.ToSwitch && to.ToSwitch || t.nvSwitched && from.Up > 0 && to.Up > 0
	return switched || slices.Contains(from.Peers, b.BusID) || slices.Contains(to.Peers, a.BusID)
}

// Label names a device so that both a person and lspci can find it.
func (d *Device) Label() string {
	switch {
	case d.Role == facts.PCIBridge:
		return "switch " + d.BusID
	case d.Name == d.BusID:
		return d.BusID
	}
	return d.Name + " (" + d.BusID + ")"
}

// chain is the device and the switches above it.
func (d *Device) chain() (chain []*Device) {
	for ; d != nil; d = d.Switch {
		chain = append(chain, d)
	}
	return chain
}

// Leaves gives the devices below a switch, or the device itself.
func (d *Device) Leaves() []*Device {
	if d.Role != facts.PCIBridge {
		return []*Device{d}
	}
	var leaves []*Device
	for _, below := range d.Below {
		leaves = append(leaves, below.Leaves()...)
	}
	return leaves
}

func where(devices []*Device, keep func(*Device) bool) []*Device {
	return slices.DeleteFunc(slices.Clone(devices), func(d *Device) bool { return !keep(d) })
}

// Kind is a device's role as people say it.
func (d *Device) Kind() string {
	switch d.Role {
	case facts.PCIBridge:
		return "switch"
	case "":
		return "device"
	}
	return string(d.Role)
}
