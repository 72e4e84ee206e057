package rules

import (
	"fmt"
	"slices"

	"unstick/diagnose/topology"
	"unstick/diagnose/verdict"
	"unstick/probes/facts"
)

const gdsFarDrive = "gds.topology"

func gdsTopology(c *Case) Outcome { return c.onDrives(c.judgeDrivePaths) }

func (c *Case) judgeDrivePaths(d *facts.Directory) Outcome {
	if c.PCIe == nil {
		return c.without(facts.KindPCIe, "PCI devices")
	}
	traffic := c.traffic()
	var drives []*topology.Device
	for _, drive := range d.Drives {
		drives = append(drives, traffic.All([]string{drive.BusID})...)
	}
	switch {
	case len(drives) == 0:
		return skipped("no drive of it is on this PCI bus")
	case len(traffic.GPUs) == 0:
		return c.withoutGPUsOnPCIe()
	case traffic.Hidden():
		return unknown("The VM hides its PCIe switches")
	}
	far := filter(traffic.GPUs, func(gpu *topology.Device) bool { return len(c.onSocketOf(gpu, drives)) == 0 })
	if len(far) == len(traffic.GPUs) {
		return found(c.farDrives(d, far, drives, traffic.Having(facts.PCINVMe)))
	}
	var unread bool
	for _, gpu := range traffic.GPUs {
		for _, drive := range drives {
			for _, port := range topology.PortsBetween(gpu, drive) {
				if c.PCIe.Platform == facts.PlatformX86 && port.ACS.Redirects() {
					return found(c.redirectedDrive(gpu, drive, port))
				}
				unread = unread || c.PCIe.Platform == facts.PlatformX86 && port.Config == facts.Denied
			}
		}
	}
	switch {
	case unread:
		return unknown("Near, but reading ACS needs root")
	case len(far) > 0: // which no single directory can avoid for a job on both sockets
		return pass(fmt.Sprintf("For %d of %d GPUs; the rest cross sockets", len(traffic.GPUs)-len(far), len(traffic.GPUs)))
	}
	return pass("No GPU crosses sockets to reach one", gdsFarDrive)
}

// onSocketOf keeps the drives that are not known to be on another socket than a GPU. One socket may have several NUMA nodes.
func (c *Case) onSocketOf(gpu *topology.Device, drives []*topology.Device) []*topology.Device {
	return filter(drives, func(drive *topology.Device) bool {
		own, ownKnown := c.PCIe.Sockets[gpu.NUMA]
		other, otherKnown := c.PCIe.Sockets[drive.NUMA]
		return topology.Apart(gpu, drive) < topology.SYS || gpu.NUMA == facts.Unknown || drive.NUMA == facts.Unknown || ownKnown && otherKnown && own == other
	})
}

// farDrives is only a guess on a node that has no nearer drive.
func (c *Case) farDrives(d *facts.Directory, gpus, drives, all []*topology.Device) verdict.Finding {
	nearer, distance := topology.Nearest(gpus[0], c.onSocketOf(gpus[0], all))
	summary := fmt.Sprintf("%s %s %s, below %s, only across CPU sockets.", topology.Names(gpus), verb(len(gpus), "reaches", "reach"), topology.Names(drives), d.Path)
	if nearer != nil {
		summary += fmt.Sprintf(" %s %s nearer (%s).", topology.Names(nearer), verb(len(nearer), "is", "are"), distance)
	}
	finding := c.aboutDirectory(gdsFarDrive, likelyIf(nearer != nil && c.Job != nil), summary, map[string]string{"nearer": topology.Names(nearer)},
		evidenceFor(slices.Concat(gpus[:1], drives), 4, func(device *topology.Device) verdict.Evidence {
			return reading("/sys/bus/pci/devices/"+device.BusID+"/numa_node", "%s is on node %d", device.Name, device.NUMA)
		})...)
	finding.LastResort = true
	if finding.Confidence != verdict.Possible {
		finding.Ranks = c.ranksOnDevices(gpus)
	}
	return finding
}

func (c *Case) redirectedDrive(gpu, drive *topology.Device, port *facts.PCIDevice) verdict.Finding {
	finding := c.aboutDirectory(gdsFarDrive, verdict.Likely,
		fmt.Sprintf("ACS is on at %s, so transfers between %s and %s go round by the CPU, although they share a switch.", port.BusID, gpu.Name, drive.Name),
		map[string]string{"bridge": port.BusID}, reading("/sys/bus/pci/devices/"+port.BusID+"/config", "ACS control is %04x, which redirects", port.ACS.Control))
	finding.LastResort = true
	return finding
}
