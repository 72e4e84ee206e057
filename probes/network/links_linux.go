// Package network reads a job's network namespace: interfaces, sockets, routes and firewall rules.
// It sends no packet.
package network

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"slices"

	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"

	"unstick/probes/facts"
	"unstick/probes/host"
)

// ReadLinks lists the interfaces that the job sees.
func ReadLinks(m host.Machine, job *facts.Job) (links facts.Links, err error) {
	if denied := m.InNetworkOf(job.View(), func() { links, err = linksFromNetlink() }); denied != nil || err != nil {
		links, err = linksFromProc(m, m.Viewpoint(job.View()))
	}
	slices.SortStableFunc(links.List, func(a, b facts.Link) int { return a.Index - b.Index })
	for i := range links.List {
		link := &links.List[i]
		addressed, bonded := len(link.Addresses) > 0 && !leadsToPod(*link), link.Master != 0 && link.Kind == "device"
		if addressed || bonded {
			addHardware(m, job.View(), link)
		}
	}
	return links, err
}

// leadsToPod recognises the node's end of a container's link, which has at most the address that IPv6 gives it unasked.
func leadsToPod(link facts.Link) bool {
	return link.Kind == "veth" && !slices.ContainsFunc(link.Addresses, func(a facts.LinkAddress) bool {
		return a.Address.Is4() || !a.Address.IsLinkLocalUnicast()
	})
}

// whole accepts a dump during which something changed: on a busy node that is every dump.
func whole[T any](list []T, err error) ([]T, error) {
	if errors.Is(err, netlink.ErrDumpInterrupted) {
		err = nil
	}
	return list, err
}

func linksFromNetlink() (facts.Links, error) {
	found, err := whole(netlink.LinkList())
	if err != nil {
		return facts.Links{}, err
	}
	addresses, err := whole(netlink.AddrList(nil, netlink.FAMILY_ALL))
	if err != nil {
		return facts.Links{}, err
	}
	byLink := map[int][]netlink.Addr{}
	for _, address := range addresses {
		byLink[address.LinkIndex] = append(byLink[address.LinkIndex], address)
	}
	var links facts.Links
	for _, one := range found {
		attrs := one.Attrs()
		link := facts.Link{
			Index: attrs.Index, Name: facts.Printable(attrs.Name), Kind: one.Type(), MTU: attrs.MTU, Master: attrs.MasterIndex,
			Up: attrs.Flags&net.FlagUp != 0, Running: attrs.RawFlags&unix.IFF_RUNNING != 0,
		}
		for _, address := range byLink[attrs.Index] {
			bits, _ := address.Mask.Size()
			entry := facts.LinkAddress{Address: facts.AddressOf(address.IP), Bits: bits}
			if address.Label != attrs.Name {
				entry.Label = facts.Printable(address.Label)
			}
			link.Addresses = append(link.Addresses, entry)
		}
		links.List = append(links.List, link)
	}
	addReturnPaths(links.List)
	return links, nil
}

// addReturnPaths asks the kernel only about subnets that several links share. Source rules then count too.
func addReturnPaths(links []facts.Link) {
	sharers := map[netip.Prefix]int{}
	for _, link := range links {
		for _, address := range link.Addresses {
			sharers[address.Subnet()]++
		}
	}
	for i := range links {
		link, settingsRead := &links[i], false
		for j, address := range link.Addresses {
			if !address.Address.Is4() || address.Address.IsLoopback() {
				continue
			}
			if !settingsRead {
				link.ReversePath, link.ARPIgnore, settingsRead = applying(link.Name, "rp_filter"), applying(link.Name, "arp_ignore"), true
			}
			if sharers[address.Subnet()] > 1 {
				link.Addresses[j].RepliesBy = otherWayOut(links, link.Index, address)
			}
		}
	}
}

// applying gives the larger of a link's own setting and the one for all, as the kernel does.
func applying(link, name string) int {
	return max(host.Number("/proc/sys/net/ipv4/conf/all/"+name), host.Number("/proc/sys/net/ipv4/conf/"+link+"/"+name))
}

func otherWayOut(links []facts.Link, own int, address facts.LinkAddress) string {
	subnet := address.Subnet()
	for neighbour := subnet.Addr().Next(); subnet.Contains(neighbour); neighbour = neighbour.Next() {
		routes, err := netlink.RouteGetWithOptions(neighbour.AsSlice(), &netlink.RouteGetOptions{SrcAddr: address.Address.AsSlice()})
		if err != nil || len(routes) == 0 {
			break
		}
		if routes[0].Type != unix.RTN_LOCAL {
			if i := slices.IndexFunc(links, func(l facts.Link) bool { return l.Index == routes[0].LinkIndex }); i >= 0 && links[i].Index != own {
				return links[i].Name
			}
			break
		}
	}
	return ""
}

const ethernetAddressSize = 6

// addHardware uses the first sysfs that shows this very interface: the job's own may be closed, or not mounted.
func addHardware(m host.Machine, pid int, link *facts.Link) {
	for _, dir := range []string{m.Proc(pid, "root/sys/class/net", link.Name), m.Path("sys/class/net", link.Name)} {
		if host.Number(dir+"/ifindex") == link.Index {
			link.Speed = max(0, host.Number(dir+"/speed"))
			bus, _ := os.Readlink(dir + "/device/subsystem")
			link.USB = filepath.Base(bus) == "usb"
			if vendor := host.Number(dir + "/device/vendor"); vendor != 0 {
				link.PCIID = fmt.Sprintf("%04x:%04x", vendor, host.Number(dir+"/device/device"))
			}
			if address, _ := net.ParseMAC(host.Text(dir + "/address")); len(address) == ethernetAddressSize && link.Name != "lo" {
				link.MAC = facts.HardwareAddress(address.String())
			}
			return
		}
	}
}
