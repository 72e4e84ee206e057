// Package nccl reproduces NCCL's own decisions as pure functions.
package nccl

import (
	"net/netip"
	"slices"
	"strings"

	"unstick/probes/facts"
)

// maxInterfaces is how many the Socket transport takes.
const maxInterfaces = 16

// SocketSettings holds what decides NCCL's choice of interface. An unknown version is taken to be a recent one.
type SocketSettings struct {
	Version facts.Version
	Names   string // NCCL_SOCKET_IFNAME
	Family  string // NCCL_SOCKET_FAMILY
	CommID  string // NCCL_COMM_ID
}

// Interface is an entry of getifaddrs: an alias has its own name.
type Interface struct {
	Name    string
	Address facts.LinkAddress
	Link    *facts.Link
}

// Choice is NCCL's selection, and the rule that made it.
type Choice struct {
	Interfaces []Interface // best first; empty when NCCL gives up
	Rule       Rule
}

// Rule names a step of NCCL's selection, in words that follow "from".
type Rule string

// The steps, in NCCL's order.
const (
	ByCommID Rule = "the subnet of NCCL_COMM_ID"
	ByNames  Rule = "NCCL_SOCKET_IFNAME"
	ByIB     Rule = "NCCL's preference for names that start with ib"
	ByOrder  Rule = "NCCL's default order"
	ByLack   Rule = "the lack of any other interface"
)

// Bootstrap chooses the interface on which ranks find each other. It takes only the first of the Choice.
// The choice cannot be reproduced when NCCL_COMM_ID holds a host name.
func Bootstrap(links []facts.Link, settings SocketSettings) (choice Choice, known bool) {
	if settings.CommID == "" {
		return Sockets(links, settings), true
	}
	root, err := netip.ParseAddrPort(settings.CommID)
	return Choice{inSubnet(entries(links), root.Addr()), ByCommID}, err == nil
}

// Sockets chooses the interfaces over which the Socket transport sends data.
func Sockets(links []facts.Link, settings SocketSettings) Choice {
	all := entries(links)
	usable := slices.DeleteFunc(slices.Clone(all), func(i Interface) bool {
		address := i.Address.Address
		skippedAsDown := !i.Link.Running && !settings.Version.Before(2, 28)
		otherFamily := address.Is6() && settings.Family == "AF_INET" || address.Is4() && settings.Family == "AF_INET6"
		return skippedAsDown || otherFamily || address.Is6() && address.IsLoopback()
	})
	if len(settings.Names) > 1 {
		return Choice{matching(usable, settings.Names), ByNames}
	}
	lastResorts := []string{"docker", "lo", "virbr"}
	if settings.Version.Before(2, 28) {
		lastResorts = lastResorts[:2]
	}
	root, _ := netip.ParseAddrPort(settings.CommID)
	choices := []Choice{
		{matching(usable, "ib"), ByIB},
		{inSubnet(all, root.Addr()), ByCommID},
		{matching(usable, "^"+strings.Join(lastResorts, ",")), ByOrder},
	}
	for _, prefix := range lastResorts {
		choices = append(choices, Choice{matching(usable, prefix), ByLack})
	}
	for _, choice := range choices {
		if len(choice.Interfaces) > 0 {
			return choice
		}
	}
	return Choice{Rule: ByOrder}
}

// entries lists addresses in the order of getifaddrs: IPv4 by interface index, then IPv6.
func entries(links []facts.Link) []Interface {
	var v4, v6 []Interface
	for i := range links {
		link := &links[i]
		for _, address := range link.Addresses {
			entry := Interface{Name: link.Name, Address: address, Link: link}
			if address.Label != "" {
				entry.Name = address.Label
			}
			if address.Address.Is4() {
				v4 = append(v4, entry)
			} else {
				v6 = append(v6, entry)
			}
		}
	}
	return append(v4, v6...)
}

func inSubnet(all []Interface, address netip.Addr) []Interface {
	if i := slices.IndexFunc(all, func(i Interface) bool { return i.Address.Subnet().Contains(address) }); i >= 0 {
		return all[i : i+1]
	}
	return nil
}

func matching(usable []Interface, list string) []Interface {
	filter := ParseList(list)
	var found []Interface
	for _, entry := range usable {
		repeated := slices.ContainsFunc(found, func(i Interface) bool { return i.Name == entry.Name })
		if filter.Matches(entry.Name) && !repeated && len(found) < maxInterfaces {
			found = append(found, entry)
		}
	}
	return found
}

// List is a value of NCCL_SOCKET_IFNAME.
type List struct {
	Exclude bool
	Exact   bool
	Names   []string
}

// ParseList reads "^" and then "=" at the very start only, and trims nothing.
func ParseList(text string) List {
	var list List
	text, list.Exclude = strings.CutPrefix(text, "^")
	text, list.Exact = strings.CutPrefix(text, "=")
	for entry := range strings.SplitSeq(text, ",") {
		if name, _, _ := strings.Cut(entry, ":"); name != "" {
			list.Names = append(list.Names, name)
		}
	}
	return list
}

// Matches reports whether the list selects the name.
func (l List) Matches(name string) bool {
	listed := len(l.Names) == 0 || slices.ContainsFunc(l.Names, func(entry string) bool {
		return name == entry || !l.Exact && strings.HasPrefix(name, entry)
	})
	return listed != l.Exclude
}
