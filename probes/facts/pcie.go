package facts

import (
	"slices"
	"strconv"
	"strings"
)

// PCIe is the part of the PCI tree that a job's data can cross.
type PCIe struct {
	Platform  Platform    `json:"platform,omitempty"`
	CPUVendor string      `json:"cpu_vendor,omitempty"` // as x86 gives it: "GenuineIntel", "AuthenticAMD"
	Devices   []PCIDevice `json:"devices,omitempty"`    // by bus id
	// Sockets gives the processor package of each NUMA node that has a device.
	Sockets map[int]int `json:"sockets,omitempty"`
	// Described is set when NCCL's topology XML is the source. A bridge is then a whole switch, without its ports,
	// and a link has only its maxima.
	Described bool `json:"described,omitempty"`
}

// Platform is the kind of machine, which decides how ACS and the IOMMU should be set.
type Platform string

// The platforms that can be told apart.
const (
	PlatformUnknown Platform = ""
	PlatformX86     Platform = "x86" // bare metal
	PlatformVM      Platform = "vm"
	PlatformGrace   Platform = "grace"
)

// PCIRole is what a device is to a job.
type PCIRole string

// Bridges are kept only if one of the others lies below them.
const (
	PCIGPU      PCIRole = "gpu"
	PCINVSwitch PCIRole = "nvswitch"
	PCINIC      PCIRole = "nic"
	PCINVMe     PCIRole = "nvme"
	PCIBridge   PCIRole = "bridge"
)

// PCIVendorNVIDIA is the vendor id of NVIDIA's GPUs and NVSwitches.
const PCIVendorNVIDIA = 0x10de

const pciVendorAMD = 0x1002

// PCIRoleOf tells what a device is by its class and vendor. It is empty for one that carries none of a job's data.
func PCIRoleOf(class, vendor int) PCIRole {
	switch base, sub := class>>16, class>>8; {
	// The display of a management controller has the same class as a desktop GPU.
	case base == 0x03 && (vendor == PCIVendorNVIDIA || vendor == pciVendorAMD), sub == 0x0302:
		return PCIGPU
	case sub == 0x0680 && vendor == PCIVendorNVIDIA:
		return PCINVSwitch
	case base == 0x02, sub == 0x0c06: // early InfiniBand adapters are serial buses
		return PCINIC
	case sub == 0x0108:
		return PCINVMe
	}
	return ""
}

// PCIDevice is one function on the bus.
type PCIDevice struct {
	BusID     string  `json:"bus_id"` // as sysfs names it: "0000:3b:00.0"
	Role      PCIRole `json:"role"`
	Class     int     `json:"class"`
	Vendor    int     `json:"vendor"`
	Device    int     `json:"device"`
	Subsystem int     `json:"subsystem,omitempty"` // the subsystem's device id
	Driver    string  `json:"driver,omitempty"`
	Parent    string  `json:"parent,omitempty"`   // the bridge above it; none on a root bus
	RootBus   string  `json:"root_bus,omitempty"` // "0000:3a"
	NUMA      int     `json:"numa"`               // or Unknown
	IOMMU     string  `json:"iommu,omitempty"`    // its group's type: "identity", "DMA", "DMA-FQ"; none without a group
	CPUs      CPUSet  `json:"cpus,omitempty"`     // the processors that are nearest
	Link      PCILink `json:"link,omitzero"`      // not read while it sleeps
	// Names are the kernel's for what it provides: "mlx5_0" before "eth0", or "nvme0".
	Names []string `json:"names,omitempty"`

	// Config says how reading the configuration space went. It is collected only for bridges and NICs that are awake.
	// When it is ok, a capability that is nil is one that the device lacks.
	Config State `json:"config,omitempty"`
	ACS    *ACS  `json:"acs,omitempty"`
	ATS    *ATS  `json:"ats,omitempty"`
}

// PCILink is one end's account of a link: the one above a device or a switch's upstream port, and the one below a
// root port or a downstream port. The maxima are that end's own. A figure is 0 when unknown.
type PCILink struct {
	Speed    float64 `json:"speed,omitempty"` // GT/s on each lane
	Width    int     `json:"width,omitempty"`
	MaxSpeed float64 `json:"max_speed,omitempty"`
	MaxWidth int     `json:"max_width,omitempty"`
}

// PCISpeed reads "16.0 GT/s PCIe" or the older "16 GT/s". "Unknown" and the like give 0.
func PCISpeed(text string) float64 {
	number, _, _ := strings.Cut(text, "GT/s")
	if speed, err := strconv.ParseFloat(strings.TrimSpace(number), 64); err == nil && speed >= 2.5 && speed <= 256 {
		return speed
	}
	return 0
}

// PCIWidth reads a number of lanes. A link that is down or absent shows 0, 63 or 255, which all give 0.
func PCIWidth(text string) int {
	if lanes, err := strconv.Atoi(strings.TrimSpace(text)); err == nil && lanes > 0 && lanes <= 32 {
		return lanes
	}
	return 0
}

// Translated reports whether the IOMMU maps the addresses that the device reads and writes.
func (d PCIDevice) Translated() bool { return strings.HasPrefix(d.IOMMU, "DMA") }

// ACS holds the two registers of Access Control Services.
type ACS struct {
	Supported uint16 `json:"supported"`
	Control   uint16 `json:"control"`
}

// The bits of ACS that keep peer traffic from turning round in a switch.
const (
	ACSRequestRedirect    = 0x04
	ACSCompletionRedirect = 0x08
	ACSEgressControl      = 0x20
)

// Redirects reports whether any of those bits is set.
func (a *ACS) Redirects() bool {
	return a != nil && a.Control&(ACSRequestRedirect|ACSCompletionRedirect|ACSEgressControl) != 0
}

// ATS is Address Translation Services, with which a NIC in a virtual machine reaches its peers directly.
type ATS struct {
	Enabled bool `json:"enabled"`
}

// At finds a device by its bus id, or gives nil.
func (p *PCIe) At(busID string) *PCIDevice {
	if i := slices.IndexFunc(p.Devices, func(d PCIDevice) bool { return d.BusID == busID }); i >= 0 {
		return &p.Devices[i]
	}
	return nil
}

// Above lists the bridges between a device and the CPU, the nearest first.
func (p *PCIe) Above(device *PCIDevice) []*PCIDevice {
	var bridges []*PCIDevice
	// Facts can come from a file, so the parents may form a loop.
	for up := p.At(device.Parent); up != nil && !slices.Contains(bridges, up); up = p.At(up.Parent) {
		bridges = append(bridges, up)
	}
	return bridges
}
