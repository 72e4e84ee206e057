package nodetest

import (
	"cmp"
	"fmt"
	"net/netip"
	"path"
	"slices"
	"strings"

	"unstick/probes/facts"
)

const (
	classBridge = 0x060400
	classNVMe   = 0x010802
)

// node is a description with every bridge in place.
type node struct {
	description
	devices []*device // by bus id
	index   int       // among the job's nodes
}

// device is one PCI function.
type device struct {
	slot
	part    *part
	network *segment
	bus     string
	dir     string // below the root of the capture
	numa    int
	link    facts.PCILink
	acs     *uint16
	salt    string // tells it from the same device of another node
}

// seed gives the device readings of its own.
func (d *device) seed() string { return d.bus + d.salt }

func (n *node) assemble() error {
	rootPort := &part{Vendor: n.Parts[n.CPU.Vendor].Vendor, Device: n.Parts[n.CPU.Vendor].Device, Class: classBridge, Driver: "pcieport"}
	for _, root := range n.Roots {
		first := busID(cmp.Or(root.Port, root.Below[0].At))
		above := &device{dir: "sys/devices/pci" + busOf(first), numa: root.NUMA}
		if root.Port != "" {
			above = n.add(above, first, rootPort, *cmp.Or(root.Link, &n.CPU.Link))
			above.acs = n.ACS.Roots
		}
		for _, s := range root.Below {
			if err := n.plug(above, s); err != nil {
				return err
			}
		}
	}
	slices.SortFunc(n.devices, func(a, b *device) int { return strings.Compare(a.bus, b.bus) })
	return nil
}

func (n *node) add(above *device, bus string, p *part, best pciLink) *device {
	d := &device{part: p, bus: bus, dir: path.Join(above.dir, bus), numa: above.numa}
	d.link = facts.PCILink{Speed: best.speed, Width: best.width, MaxSpeed: best.speed, MaxWidth: best.width}
	n.devices = append(n.devices, d)
	return d
}

// plug trains the link to what both ends can do, and gives a switch a port for each bus below it.
func (n *node) plug(port *device, s slot) error {
	p, cabled := n.Parts[s.Is], n.Networks[s.On]
	if p == nil || cabled == nil && s.RDMA+s.Interface != "" {
		return fmt.Errorf("%s of %s needs a known part, and a known network if it has a port", s.At, n.Host)
	}
	d := n.add(port, busID(s.At), p, p.Link)
	d.slot, d.network = s, cabled
	d.link.Speed, d.link.Width = min(d.link.MaxSpeed, port.link.MaxSpeed), min(d.link.MaxWidth, port.link.MaxWidth)
	if s.Spare {
		d.link.Speed = 2.5
	}
	if port.link.Speed, port.link.Width = d.link.Speed, d.link.Width; port.part == nil {
		d.link = facts.PCILink{} // a hypervisor shows no link
	}
	var domain, bus int
	if _, err := fmt.Sscanf(d.bus, "%x:%x", &domain, &bus); err != nil {
		return fmt.Errorf("%s of %s: %w", s.At, n.Host, err)
	}
	ports := map[string]*device{}
	for _, below := range s.Below {
		on := busOf(busID(below.At))
		if ports[on] == nil {
			ports[on] = n.add(d, fmt.Sprintf("%04x:%02x:%02x.0", domain, bus+1, len(ports)), p, p.Link)
			ports[on].acs = n.ACS.Switches
		}
		if err := n.plug(ports[on], below); err != nil {
			return err
		}
	}
	return nil
}

// busID completes "1b" or "29:00.1" to the name in sysfs.
func busID(short string) string {
	if !strings.Contains(short, ".") {
		short += ":00.0"
	}
	if strings.Count(short, ":") == 1 {
		return "0000:" + short
	}
	return short
}

func busOf(id string) string { return id[:len("0000:00")] }

func (n *node) those(keep func(*device) bool) []*device {
	return slices.DeleteFunc(slices.Clone(n.devices), func(d *device) bool { return !keep(d) })
}

// gpus are in the order of their minor numbers.
func (n *node) gpus() []*device { return n.those(func(d *device) bool { return d.part.GPU != nil }) }

// adapters are in the order of their uverbs files.
func (n *node) adapters() []*device { return n.those(func(d *device) bool { return d.RDMA != "" }) }

func (n *node) adapter(name string) *device {
	return n.devices[slices.IndexFunc(n.devices, func(d *device) bool { return d.RDMA == name })]
}

func (n *node) interfaces() []*device {
	return n.those(func(d *device) bool { return d.Interface != "" })
}

// front is the interface of the job's sockets.
func (n *node) front() *device {
	return n.those(func(d *device) bool { return d.Address.IsValid() && d.network.Job })[0]
}

func (n *node) online() facts.CPUSet {
	count := 0
	for _, cpus := range n.CPU.NUMA {
		count += len(cpus.List())
	}
	return facts.CPUSet(fmt.Sprintf("0-%d", count-1))
}

func (n *node) socketOf(numa int) int { return numa / max(1, n.CPU.PerSocket) }

func (d *device) cabled() bool { return d.network.Gigabits > 0 }

func (d *device) efa() bool { return d.part.Driver == "efa" }

func (d *device) mtu() int { return cmp.Or(d.network.MTU, 1500) }

// links lists loopback, the interfaces, and Docker's bridge, which has no container.
func (n *node) links() facts.Links {
	addressed := func(prefix netip.Prefix) []facts.LinkAddress {
		return []facts.LinkAddress{{Address: facts.Address{Addr: prefix.Addr()}, Bits: prefix.Bits()}}
	}
	list := []facts.Link{{Name: "lo", Kind: "device", MTU: 65536, Up: true, Running: true, Addresses: addressed(netip.MustParsePrefix("127.0.0.1/8"))}}
	for i, d := range n.interfaces() {
		link := facts.Link{Name: d.Interface, Kind: "device", MTU: d.mtu()}
		if d.network.Layer == facts.InfiniBand {
			link.Kind = "ipoib"
		}
		if d.Address.IsValid() {
			link.Up, link.Running, link.Speed, link.Addresses = true, true, d.network.Gigabits*1000, addressed(d.Address)
			if link.PCIID = fmt.Sprintf("%04x:%04x", d.part.Vendor, d.part.Device); d.network.Layer == facts.Ethernet {
				link.MAC = facts.HardwareAddress(fmt.Sprintf("00:00:5e:00:53:%02x", i))
			}
		}
		list = append(list, link)
	}
	list = append(list, facts.Link{Name: "docker0", Kind: "bridge", MTU: 1500, Up: true, Addresses: addressed(netip.MustParsePrefix("172.17.0.1/16"))})
	for i := range list {
		list[i].Index = i + 1
	}
	return facts.Links{List: list}
}
