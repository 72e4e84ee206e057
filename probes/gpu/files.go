package gpu

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"unstick/probes/facts"
	"unstick/probes/host"
)

const (
	nvidiaVendor = 0x10de
	nvidiaDriver = "nvidia"

	classVGA    = 0x0300
	class3D     = 0x0302
	classBridge = 0x0680
	// firstSwitch is the lowest device id of an NVSwitch. NVIDIA's old chipsets have bridges of the same class.
	firstSwitch = 0x1ac0
)

// readBus asks nothing of the driver, so it works when that does not.
func readBus(m host.Machine) facts.GPUs {
	found := facts.GPUs{Module: facts.Clean(host.PlainText(m.Path("sys/module/nvidia/version")))}
	if found.Module == "" {
		found.Module = moduleVersion(host.PlainText(m.Path("proc/driver/nvidia/version")))
	}
	devices := m.Path("sys/bus/pci/devices")
	names, _ := host.Names(devices)
	slices.Sort(names)
	for _, name := range names {
		dir := filepath.Join(devices, name)
		if host.Number(dir+"/vendor") != nvidiaVendor || facts.GPUBusID(name) == "" {
			continue
		}
		if _, err := os.Lstat(dir + "/physfn"); err == nil {
			continue // a virtual function is a slice of a GPU that is listed already
		}
		switch class, model := host.Number(dir+"/class")>>8, host.Number(dir+"/device"); {
		case class == classBridge && model >= firstSwitch:
			found.Switches++
		case class == classVGA, class == class3D:
			found.List = append(found.List, facts.GPU{
				Bus: facts.GPUBusID(name), Model: model, Driver: facts.Clean(host.LinkName(dir + "/driver")), Minor: facts.Unknown,
				Silent: isSilent(dir), BAR1: windowIn(host.PlainText(dir + "/resource")),
			})
		}
	}
	if len(found.List) == 0 { // sysfs may be hidden, or captured in part
		names, _ = host.Names(m.Path("proc/driver/nvidia/gpus"))
		slices.Sort(names)
		for _, name := range names {
			if bus := facts.GPUBusID(name); bus != "" {
				found.List = append(found.List, facts.GPU{Bus: bus, Driver: nvidiaDriver, Minor: facts.Unknown})
			}
		}
	}
	return found
}

// moduleVersion reads "NVRM version: NVIDIA UNIX Open Kernel Module for x86_64  575.57.08  Release Build ...".
func moduleVersion(banner string) string {
	first, _, _ := strings.Cut(banner, "\n")
	for word := range strings.FieldsSeq(first) {
		if isRelease(word) {
			return word
		}
	}
	return ""
}

// isRelease is true of a driver's version, such as 575.57.08 or 550.120.
func isRelease(word string) bool {
	branch, rest, _ := strings.Cut(word, ".")
	return len(branch) >= 3 && rest != "" && len(word) < 20 && strings.Trim(word, "0123456789.") == ""
}

// isSilent is true of a device that has left the bus. Reading its configuration would wake one that only sleeps.
func isSilent(dir string) bool {
	const idAndRevision = 12
	if host.PlainText(dir+"/power/runtime_status") == "suspended" {
		return false
	}
	config, _ := host.Head(dir+"/config", idAndRevision)
	return bytes.Equal(config, bytes.Repeat([]byte{0xff}, idAndRevision))
}

// withInformation adds what /proc/driver/nvidia says about a GPU that NVML does not show.
func withInformation(g facts.GPU, information string) facts.GPU {
	for line := range strings.Lines(information) {
		name, value, _ := strings.Cut(line, ":")
		// A GPU that the driver has not started, or has lost, has question marks for values.
		switch value = facts.Clean(strings.TrimSpace(value)); {
		case strings.Contains(value, "??"), value == "Unknown":
		case name == "Model":
			g.Name = value
		case name == "GPU UUID":
			g.UUID = value
		case name == "Device Minor":
			if minor, err := strconv.Atoi(value); err == nil && minor >= 0 {
				g.Minor = minor
			}
		}
	}
	return g
}

// fabricManagerRuns gives nil unless the kernel's own threads are in sight, as they are not in a pod or under hidepid.
func fabricManagerRuns(m host.Machine) *bool {
	pids, _ := m.PIDs()
	for _, pid := range pids {
		if host.Text(m.Proc(pid, "comm")) == "nv-fabricmanage" { // the kernel keeps 15 bytes of a name
			return new(true)
		}
	}
	if host.Text(m.Proc(2, "comm")) != "kthreadd" {
		return nil
	}
	return new(false)
}

// windowIn takes the largest region of memory for BAR1. Its place in the list depends on how wide BAR0 is.
func windowIn(resource string) *facts.BAR1 {
	const standardBARs, memoryFlag = 6, 0x200
	var sizes []uint64
	lines := strings.Split(resource, "\n")
	for _, line := range lines[:min(len(lines), standardBARs)] {
		var start, end, flags uint64
		if _, err := fmt.Sscan(line, &start, &end, &flags); err == nil && flags&memoryFlag != 0 && end > start {
			sizes = append(sizes, end-start+1)
		}
	}
	switch len(sizes) {
	case 0:
		return nil
	case 1:
		return &facts.BAR1{} // that one holds the registers
	}
	return &facts.BAR1{Total: slices.Max(sizes)}
}
