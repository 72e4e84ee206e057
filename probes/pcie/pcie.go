// Package pcie reads the PCI tree from sysfs: GPUs, NICs, NVMe drives and the bridges above them.
package pcie

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"unstick/probes/facts"
	"unstick/probes/host"
)

const devicesDir = "sys/bus/pci/devices"

// Intel's VMD and some hypervisors use domains of more than four digits.
var (
	busID   = regexp.MustCompile(`^[0-9a-f]{4,8}:[0-9a-f]{2}:[0-9a-f]{2}\.[0-7]$`)
	rootBus = regexp.MustCompile(`^pci[0-9a-f]{4,8}:[0-9a-f]{2}$`)
)

// Read takes the machine's view even under a job: a container that hides sysfs has the same wires.
func Read(m host.Machine, _ *facts.Job) (facts.PCIe, error) {
	names, err := host.Names(m.Path(devicesDir))
	if errors.Is(err, fs.ErrPermission) {
		return facts.PCIe{}, err
	}
	kept := map[string]facts.PCIDevice{}
	for _, name := range names {
		dir := m.Path(devicesDir, name)
		role := facts.PCIRoleOf(host.Number(dir+"/class"), vendorOf(m, name))
		if role == "" || !busID.MatchString(name) {
			continue
		}
		// The device, and then each bridge above it that is not yet known.
		for name != "" && kept[name].BusID == "" {
			kept[name] = readDevice(m, name, role)
			name, role = kept[name].Parent, facts.PCIBridge
		}
	}
	var tree facts.PCIe
	for _, name := range slices.Sorted(maps.Keys(kept)) {
		tree.Devices = append(tree.Devices, kept[name])
	}
	tree.Platform, tree.CPUVendor = readPlatform(m, tree.Devices)
	tree.Sockets = readSockets(m, tree.Devices)
	return tree, nil
}

// vendorOf falls back on the GPU driver's word, for a capture that lacks the file.
func vendorOf(m host.Machine, name string) int {
	vendor := host.Number(m.Path(devicesDir, name, "vendor"))
	if vendor == 0 {
		if _, err := os.Stat(m.Path("proc/driver/nvidia/gpus", name)); err == nil {
			return facts.PCIVendorNVIDIA
		}
	}
	return vendor
}

func readSockets(m host.Machine, devices []facts.PCIDevice) map[int]int {
	sockets := map[int]int{}
	for _, device := range devices {
		if _, known := sockets[device.NUMA]; known || device.NUMA == facts.Unknown || device.CPUs == "" {
			continue
		}
		cpu := "cpu" + strconv.Itoa(device.CPUs.List()[0])
		if socket, err := strconv.Atoi(host.Text(m.Path("sys/devices/system/cpu", cpu, "topology/physical_package_id"))); err == nil && socket >= 0 {
			sockets[device.NUMA] = socket
		}
	}
	return sockets
}

func readDevice(m host.Machine, name string, role facts.PCIRole) facts.PCIDevice {
	dir := m.Path(devicesDir, name)
	device := facts.PCIDevice{
		BusID: name, Role: role, NUMA: facts.Unknown,
		Class: host.Number(dir + "/class"), Vendor: host.Number(dir + "/vendor"), Device: host.Number(dir + "/device"),
		Subsystem: host.Number(dir + "/subsystem_device"), Driver: facts.Clean(host.LinkName(dir + "/driver")),
		IOMMU: facts.Clean(host.Text(dir + "/iommu_group/type")), Names: readNames(dir),
	}
	if node, err := strconv.Atoi(host.Text(dir + "/numa_node")); err == nil && node >= 0 {
		device.NUMA = node
	}
	if cpus := facts.CPUSet(host.Text(dir + "/local_cpulist")); cpus.List() != nil {
		device.CPUs = cpus
	}
	place, _ := os.Readlink(dir)
	if parent := filepath.Base(filepath.Dir(place)); busID.MatchString(parent) {
		device.Parent = parent
	}
	for part := range strings.SplitSeq(place, "/") {
		if rootBus.MatchString(part) {
			device.RootBus = strings.TrimPrefix(part, "pci")
		}
	}
	// To read a device's configuration, the kernel resumes the bridge above it, and the device itself if it is cold.
	// The link's speed and width are part of it.
	if asleep(dir) || device.Parent != "" && asleep(m.Path(devicesDir, device.Parent)) {
		return device
	}
	device.Link = readLink(dir)
	// A virtual function shows no state of the link that it shares.
	if device.Link.Speed == 0 && !asleep(dir+"/physfn") {
		device.Link = cmp.Or(readLink(dir+"/physfn"), device.Link)
	}
	if role == facts.PCIBridge || role == facts.PCINIC {
		device.ACS, device.ATS, device.Config = readConfig(dir + "/config")
	}
	return device
}

func readLink(dir string) facts.PCILink {
	return facts.PCILink{
		Speed: facts.PCISpeed(host.Text(dir + "/current_link_speed")), Width: facts.PCIWidth(host.Text(dir + "/current_link_width")),
		MaxSpeed: facts.PCISpeed(host.Text(dir + "/max_link_speed")), MaxWidth: facts.PCIWidth(host.Text(dir + "/max_link_width")),
	}
}

func readNames(dir string) (names []string) {
	for _, pattern := range []string{"infiniband/*", "net/*", "virtio*/net/*", "nvme/*"} {
		paths, _ := fs.Glob(os.DirFS(dir), pattern)
		for _, path := range paths {
			names = append(names, facts.Clean(filepath.Base(path)))
		}
	}
	return names
}

func asleep(dir string) bool {
	return strings.HasPrefix(host.Text(dir+"/power/runtime_status"), "suspend") || strings.HasPrefix(host.Text(dir+"/power_state"), "D3")
}
