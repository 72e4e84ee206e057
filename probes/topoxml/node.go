package topoxml

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math/bits"
	"slices"
	"strconv"
	"strings"
	"time"

	"unstick/probes/facts"
)

const (
	source = "NCCL's topology XML"
	// assumedSpeed is what NCCL writes for an interface that gives none, in Mb/s.
	assumedSpeed = 10000
	// The classes at the far end of an NVLink.
	classNVSwitch, classGPU = 0x068000, 0x03
)

// Read gives the facts that a file holds of its first node, and counts the other nodes in it.
func Read(r io.Reader) (node facts.Node, otherNodes int, err error) {
	system, err := parse(r)
	if err != nil {
		return node, 0, err
	}
	cpus, otherNodes := hosts(system)
	b := builder{tree: facts.PCIe{Described: true}}
	for _, cpu := range cpus {
		place := facts.PCIDevice{NUMA: max(facts.Unknown, number(cpu.get("numaid"), facts.Unknown)), CPUs: cpuSet(cpu.get("affinity"))}
		if err := b.addBelow(cpu, place, 0); err != nil {
			return node, 0, err
		}
	}
	if len(b.tree.Devices) == 0 {
		return node, 0, errors.New("it lists no device")
	}
	slices.SortFunc(b.tree.Devices, func(a, b facts.PCIDevice) int { return strings.Compare(a.BusID, b.BusID) })
	var undated time.Time
	return facts.Node{
		PCIe: facts.Read(source, undated, b.tree, nil), GPUs: facts.Read(source, undated, b.gpus, nil), RDMA: facts.Read(source, undated, b.rdma, nil),
		Networks: map[uint64]facts.Network{0: {Links: facts.Read(source, undated, b.links, nil)}},
	}, otherNodes, nil
}

type builder struct {
	tree  facts.PCIe
	gpus  facts.GPUs
	rdma  facts.RDMA
	links facts.Links
}

// addBelow adds what hangs from a processor or a switch. place holds what those devices have in common.
func (b *builder) addBelow(parent element, place facts.PCIDevice, depth int) error {
	if depth > maxDepth {
		return fmt.Errorf("its switches are nested more than %d deep", maxDepth)
	}
	for _, pci := range parent.all("pci") {
		device := b.describe(pci, place)
		if err := b.add(device); err != nil {
			return err
		}
		inside := place
		inside.Parent = device.BusID
		if err := b.addBelow(pci, inside, depth+1); err != nil {
			return err
		}
	}
	if depth > 0 {
		return nil
	}
	// A virtual interface is on no bus, so its name stands for a bus id.
	for _, nic := range parent.all("nic") {
		for _, net := range nic.all("net") {
			device := place
			device.Role, device.BusID = facts.PCINIC, netName(net)
			if b.tree.At(device.BusID) != nil {
				continue
			}
			b.addNet(&device, net)
			if err := b.add(device); err != nil {
				return err
			}
		}
	}
	return nil
}

func (b *builder) add(device facts.PCIDevice) error {
	switch {
	case device.BusID == "":
		return errors.New(`a <pci> element lacks a busid such as "0000:3b:00.0"`)
	case b.tree.At(device.BusID) != nil:
		return fmt.Errorf("it lists the device %s twice", device.BusID)
	case len(b.tree.Devices) == maxDevices:
		return fmt.Errorf("it lists more than %d devices", maxDevices)
	}
	b.tree.Devices = append(b.tree.Devices, device)
	return nil
}

func (b *builder) describe(pci element, device facts.PCIDevice) facts.PCIDevice {
	device.BusID = facts.GPUBusID(pci.get("busid"))
	device.Class, device.Vendor = number(pci.get("class"), 0), number(pci.get("vendor"), 0)
	device.Device, device.Subsystem = number(pci.get("device"), 0), number(pci.get("subsystem_device"), 0)
	device.Link = facts.PCILink{MaxSpeed: facts.PCISpeed(pci.get("link_speed")), MaxWidth: facts.PCIWidth(pci.get("link_width"))}
	// NCCL knows no other make of GPU, so a display with no vendor is NVIDIA's.
	device.Role = facts.PCIRoleOf(device.Class, cmp.Or(device.Vendor, facts.PCIVendorNVIDIA))
	for _, nic := range pci.all("nic") {
		device.Role = facts.PCINIC
		for _, net := range nic.all("net") {
			b.addNet(&device, net)
		}
	}
	if gpus := pci.all("gpu"); len(gpus) > 0 {
		device.Role = facts.PCIGPU
		b.addGPU(device.BusID, gpus[0])
	}
	if device.Role == "" && (len(pci.all("pci")) > 0 || device.Class>>8 == 0x0604) {
		device.Role = facts.PCIBridge
	}
	return device
}

func (b *builder) addGPU(busID string, e element) {
	sm := number(e.get("sm"), 0)
	gpu := facts.GPU{Bus: busID, Seen: true, Minor: number(e.get("dev"), facts.Unknown), Capability: facts.CUDAVersion{Major: sm / 10, Minor: sm % 10}}
	for _, link := range e.all("nvlink") {
		gpu.NVLinks.Up += number(link.get("count"), 0)
		if class := number(link.get("tclass"), 0); class == classNVSwitch {
			gpu.NVLinks.ToSwitch = true
		} else if class>>16 == classGPU {
			gpu.NVLinks.Peers = append(gpu.NVLinks.Peers, facts.GPUBusID(link.get("target")))
		}
	}
	if len(e.all("c2c")) > 0 {
		b.tree.Platform = facts.PlatformGrace
	}
	b.gpus.List = append(b.gpus.List, gpu)
}

// addNet tells RDMA from a socket by the port's number, which only RDMA counts from 1.
func (b *builder) addNet(device *facts.PCIDevice, net element) {
	name, speed := netName(net), max(0, number(net.get("speed"), 0))
	if len(device.Names) == maxDevices || slices.Contains(device.Names, name) {
		return
	}
	device.Names = append(device.Names, name)
	if port := number(net.get("port"), 0); port > 0 || net.get("gdr") == "1" {
		b.rdma.Adapters = append(b.rdma.Adapters, facts.Adapter{Name: name, BusID: device.BusID,
			Ports: []facts.Port{{Adapter: name, Number: port, State: facts.PortActive, Rate: fmt.Sprintf("%g Gb/sec", float64(speed)/1000)}}})
		return
	}
	if speed == assumedSpeed {
		speed = 0
	}
	b.links.List = append(b.links.List, facts.Link{Name: name, Up: true, Running: true, Speed: speed})
}

func netName(net element) string { return facts.Clean(cmp.Or(net.get("name"), "net"+net.get("dev"))) }

func number(text string, otherwise int) int {
	if n, err := strconv.ParseInt(text, 0, 32); err == nil {
		return int(n)
	}
	return otherwise
}

// cpuSet reads a mask such as "000000ff,ffff0000". Each group is 32 bits, however many digits it has.
func cpuSet(mask string) facts.CPUSet {
	const maxGroups, groupBits = 256, 32
	groups := strings.Split(mask, ",")
	var cpus []int
	for i, group := range slices.Backward(groups) {
		word, err := strconv.ParseUint(group, 16, groupBits)
		if err != nil || len(groups) > maxGroups {
			return ""
		}
		for ; word != 0; word &= word - 1 {
			cpus = append(cpus, (len(groups)-1-i)*groupBits+bits.TrailingZeros64(word))
		}
	}
	return facts.CPUSetOf(cpus)
}
