package pcie

import (
	"bufio"
	"slices"
	"strings"

	"unstick/probes/facts"
	"unstick/probes/host"
)

// A hypervisor can hide its CPU flag, and with a GPU passed through it often does. Its firmware and bridges remain.
var (
	virtualFirmware = []string{"QEMU", "KVM", "Bochs", "VMware", "Xen", "HVM domU", "Virtual Machine", "VirtualBox", "OpenStack", "Cloud Hypervisor"}
	virtualBridges  = []int{0x1b36, 0x15ad} // QEMU, VMware
)

// graceSoCs are the ids that the firmware gives for the Grace CPU (T241) and for GB10.
var graceSoCs = []string{"jep106:036b:0241", "jep106:0426:8901"}

// readPlatform calls only x86 bare metal. Other processors have no flag whose absence would show it.
func readPlatform(m host.Machine, devices []facts.PCIDevice) (platform facts.Platform, cpuVendor string) {
	cpu := firstProcessor(m)
	flags := strings.Fields(cpu["flags"])
	emulated := func(d facts.PCIDevice) bool {
		return d.Role == facts.PCIBridge && slices.Contains(virtualBridges, d.Vendor)
	}
	switch {
	case showsHypervisor(m, flags), slices.ContainsFunc(devices, emulated):
		platform = facts.PlatformVM
	case isGrace(m):
		platform = facts.PlatformGrace
	case slices.Contains(flags, "lm"): // long mode, which every x86-64 has
		platform = facts.PlatformX86
	}
	return platform, facts.Clean(cpu["vendor_id"])
}

// IsGuest reports whether the processor or the firmware shows a virtual machine. It asks no device.
func IsGuest(m host.Machine) bool {
	return showsHypervisor(m, strings.Fields(firstProcessor(m)["flags"]))
}

func showsHypervisor(m host.Machine, cpuFlags []string) bool {
	firmware := host.Text(m.Path("sys/class/dmi/id/sys_vendor")) + " " + host.Text(m.Path("sys/class/dmi/id/product_name"))
	return slices.Contains(cpuFlags, "hypervisor") || slices.ContainsFunc(virtualFirmware, func(name string) bool { return strings.Contains(firmware, name) })
}

func isGrace(m host.Machine) bool {
	names, _ := host.Names(m.Path("sys/bus/soc/devices"))
	return slices.ContainsFunc(names, func(name string) bool {
		return slices.Contains(graceSoCs, host.Text(m.Path("sys/bus/soc/devices", name, "soc_id")))
	})
}

// firstProcessor stops at the first blank line, since the kernel may interrupt each core that it describes.
func firstProcessor(m host.Machine) map[string]string {
	file, err := host.OpenRegular(m.Path("proc/cpuinfo"))
	if err != nil {
		return nil
	}
	defer file.Close()
	fields := map[string]string{}
	for lines := bufio.NewScanner(file); lines.Scan() && lines.Text() != ""; {
		name, value, _ := strings.Cut(lines.Text(), ":")
		fields[strings.TrimSpace(name)] = strings.TrimSpace(value)
	}
	return fields
}
