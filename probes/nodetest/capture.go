package nodetest

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"testing"

	"unstick/probes/facts"
)

const (
	driverRelease = "570.172.08"
	ncclRelease   = "2.27.3"
	sitePackages  = "/opt/conda/lib/python3.12/site-packages"
)

// capture writes a node's files.
type capture struct {
	*node
	t    testing.TB
	root string
	made map[string]bool // folders
}

// files holds the text of each file of a folder.
type files map[string]string

func write(t testing.TB, n *node) string {
	t.Helper()
	c := capture{n, t, t.TempDir(), map[string]bool{}}
	c.system()
	c.processors()
	for group, d := range n.devices {
		c.function(d, group)
	}
	c.gpuDriver()
	c.drives()
	c.rdmaClass()
	c.netClass()
	return c.root
}

// place makes the folder above a name, and gives its full path.
func (c capture) place(name string) string {
	full := filepath.Join(c.root, name)
	if dir := filepath.Dir(full); !c.made[dir] {
		must(c.t, os.MkdirAll(dir, 0o755))
		c.made[dir] = true
	}
	return full
}

func (c capture) put(dir string, texts files) {
	for name, text := range texts {
		must(c.t, os.WriteFile(c.place(path.Join(dir, name)), []byte(text+"\n"), 0o644))
	}
}

// symlink makes a link to a folder as sysfs does: relative, and ending in the folder's name.
func (c capture) symlink(name, target string) {
	must(c.t, os.MkdirAll(filepath.Join(c.root, target), 0o755))
	relative, err := filepath.Rel(path.Dir(name), path.Dir(target))
	must(c.t, err)
	must(c.t, os.Symlink(path.Join(relative, path.Base(target)), c.place(name)))
}

// member makes the folder that a device has for a class, with the links to and from it.
func (c capture) member(d *device, class, name string) (dir string) {
	dir = path.Join(d.dir, class, name)
	c.symlink(path.Join("sys/class", class, name), dir)
	c.symlink(dir+"/device", d.dir)
	return dir
}

func (c capture) system() {
	c.put("", files{
		"etc/hostname": string(c.Host), "etc/os-release": `PRETTY_NAME="Ubuntu 24.04.2 LTS"`,
		"proc/sys/kernel/osrelease":        "6.8.0-60-generic",
		sitePackages + "/torch/version.py": "__version__ = '2.8.0+cu128'\ncuda: Optional[str] = '12.8'",
	})
	c.put("sys/class/dmi/id", files{"sys_vendor": c.Vendor, "product_name": c.Product})
	for module, version := range c.Modules {
		c.put("sys/module/"+module, files{"version": version})
	}
}

func (c capture) processors() {
	about := "vendor_id\t: " + c.CPU.Vendor + "\nmodel name\t: " + c.CPU.Model + "\nflags\t\t: fpu sse2 lm avx2"
	switch {
	case c.CPU.SoC != "":
		about = "Features\t: fp asimd sve2\nCPU implementer\t: 0x41\nCPU part\t: 0xd4f"
		c.put("sys/bus/soc/devices/soc0", files{"soc_id": c.CPU.SoC})
	case c.CPU.Virtual:
		about += " hypervisor"
	}
	var cpuinfo []byte
	for _, cpu := range c.online().List() {
		cpuinfo = fmt.Appendf(cpuinfo, "processor\t: %d\n%s\n\n", cpu, about)
	}
	c.put("", files{"proc/cpuinfo": string(cpuinfo), "sys/devices/system/cpu/online": string(c.online())})
	for i, cpus := range c.CPU.NUMA {
		c.put(fmt.Sprint("sys/devices/system/node/node", i), files{"cpulist": string(cpus)})
		// The first processor stands for its node.
		c.put(fmt.Sprint("sys/devices/system/cpu/cpu", cpus.List()[0]), files{"topology/physical_package_id": strconv.Itoa(c.socketOf(i))})
	}
}

func (c capture) function(d *device, group int) {
	cpus := c.online()
	if d.numa != facts.Unknown {
		cpus = c.CPU.NUMA[d.numa]
	}
	c.put(d.dir, files{
		"vendor": fmt.Sprintf("0x%04x", d.part.Vendor), "device": fmt.Sprintf("0x%04x", d.part.Device), "class": fmt.Sprintf("0x%06x", d.part.Class),
		"numa_node": strconv.Itoa(d.numa), "local_cpulist": string(cpus), "power_state": "D0", "power/runtime_status": "active",
		"current_link_speed": speedText(d.link.Speed), "current_link_width": strconv.Itoa(d.link.Width),
		"max_link_speed": speedText(d.link.MaxSpeed), "max_link_width": strconv.Itoa(cmp.Or(d.link.MaxWidth, 255)),
	})
	must(c.t, os.WriteFile(c.place(d.dir+"/config"), d.config(), 0o644))
	c.symlink("sys/bus/pci/devices/"+d.bus, d.dir)
	c.symlink(d.dir+"/driver", "sys/bus/pci/drivers/"+d.part.Driver)
	if c.IOMMU != "" {
		dir := fmt.Sprint("sys/kernel/iommu_groups/", group)
		c.put(dir, files{"type": c.IOMMU})
		c.symlink(d.dir+"/iommu_group", dir)
	}
}

func speedText(speed float64) string {
	if speed == 0 {
		return "Unknown"
	}
	return fmt.Sprintf("%.1f GT/s PCIe", speed)
}

// config is the configuration space as root reads it. ACS, if any, is the first extended capability.
func (d *device) config() []byte {
	const extended, acsVersion1, supported = 0x100, 0x0001_000d, 0x5f
	space := make([]byte, 0x1000)
	binary.LittleEndian.PutUint32(space, uint32(d.part.Device<<16|d.part.Vendor))
	binary.LittleEndian.PutUint32(space[8:], uint32(d.part.Class<<8))
	if d.acs != nil {
		binary.LittleEndian.PutUint32(space[extended:], acsVersion1)
		binary.LittleEndian.PutUint32(space[extended+4:], uint32(*d.acs)<<16|supported)
	}
	return space
}

func (c capture) gpuDriver() {
	c.put("", files{
		"sys/module/nvidia/version":  driverRelease,
		"proc/driver/nvidia/version": "NVRM version: NVIDIA UNIX Open Kernel Module for " + c.architecture() + "  " + driverRelease + "  Release Build",
	})
	for minor, d := range c.gpus() {
		c.put("proc/driver/nvidia/gpus/"+d.bus, files{"information": fmt.Sprintf(
			"Model: \t\t %s\nGPU UUID: \t GPU-%08x-0000-4000-8000-00000000cafe\nBus Location: \t %s\nDevice Minor: \t %d", d.part.Name, 0xfeed0000+minor, d.bus, minor)})
	}
}

func (n *node) architecture() string {
	if n.CPU.SoC != "" {
		return "aarch64"
	}
	return "x86_64"
}

func (c capture) drives() {
	for i, d := range c.those(func(d *device) bool { return d.part.Class == classNVMe }) {
		dir := c.member(d, "nvme", fmt.Sprint("nvme", i))
		c.put(dir, files{"model": d.part.Name, "serial": fmt.Sprintf("EXAMPLE%04d", i), "address": d.bus, "transport": "pcie", "state": "live"})
	}
}
