// Package network reads a job's network namespace: interfaces, sockets, routes and firewall rules.
// It sends no packet.
package network

import (
	"errors"
	"net"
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
		links, err = linksFromProc(m, job.View())
	}
	slices.SortStableFunc(links.List, func(a, b facts.Link) int { return a.Index - b.Index })
	for i := range links.List {
		if link := &links.List[i]; len(link.Addresses) > 0 {
			addHardware(m, job.View(), link)
		}
	}
	return links, err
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
	return links, nil
}

// addHardware uses the first sysfs that shows this very interface: the job's own may be closed, or not mounted.
func addHardware(m host.Machine, pid int, link *facts.Link) {
	for _, dir := range []string{m.Proc(pid, "root/sys/class/net", link.Name), m.Path("sys/class/net", link.Name)} {
		if host.Number(dir+"/ifindex") == link.Index {
			link.Speed = max(0, host.Number(dir+"/speed"))
			bus, _ := os.Readlink(dir + "/device/subsystem")
			link.USB = filepath.Base(bus) == "usb"
			return
		}
	}
}
