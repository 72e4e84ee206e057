package rules

import (
	"cmp"
	"fmt"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"unstick/diagnose/verdict"
	"unstick/probes/facts"
	"unstick/probes/nccl"
)

// chosenInterface is where NCCL's bootstrap listens.
type chosenInterface struct {
	name     string
	address  facts.Address
	link     *facts.Link // nil without the live node
	seen     bool        // logged or open, not merely worked out
	foreseen bool        // what NCCL's rules give for the settings in sight
	doubtful bool        // only listeners point to it, and NCCL's rules point elsewhere: they may be another library's
	because  nccl.Rule   // set when foreseen
	evidence verdict.Evidence
}

func (i *chosenInterface) String() string { return fmt.Sprintf("%s (%s)", i.name, i.address) }

// subnetOf gives the subnet of one of this node's addresses, or an invalid one.
func (c *Case) subnetOf(local facts.Address) netip.Prefix {
	if link := c.Links.Holding(local); link != nil {
		for _, address := range link.Addresses {
			if address.Address == local {
				return address.Subnet()
			}
		}
	}
	return netip.Prefix{}
}

func (c *Case) socketSettings() nccl.SocketSettings {
	settings := nccl.SocketSettings{Version: c.version()}
	settings.Names = c.variable("NCCL_SOCKET_IFNAME")
	settings.Family = c.variable("NCCL_SOCKET_FAMILY")
	settings.CommID = c.variable("NCCL_COMM_ID")
	return settings
}

// predict works out NCCL's choice, if everything that decides it is known.
func (c *Case) predict() (nccl.Choice, bool) {
	if c.Links == nil || !c.settingsKnown() {
		return nccl.Choice{}, false
	}
	return nccl.Bootstrap(c.Links.List, c.socketSettings())
}

// chooseInterface trusts the log first, then the listeners, then NCCL's rules.
func (c *Case) chooseInterface() *chosenInterface {
	var predicted nccl.Interface
	choice, _ := c.predict()
	if len(choice.Interfaces) > 0 {
		predicted = choice.Interfaces[0]
	}
	chosen := &chosenInterface{seen: true}
	if logged := c.firstLogged(); logged != nil && logged.Bootstrap != nil {
		chosen.name, chosen.address, chosen.evidence = logged.Bootstrap.Name, logged.Bootstrap.Address, c.quote(logged.Bootstrap.Line)
	} else if address, n := c.listenedAddress(predicted.Address.Address); c.Links.Holding(address) != nil {
		chosen.name, chosen.address = c.Links.Holding(address).Name, address
		chosen.evidence = reading("TCP sockets", "the job has %s on %s (%s)", count(n, "listener"), address, chosen.name)
	} else if predicted.Link != nil {
		chosen.name, chosen.address, chosen.seen = predicted.Name, predicted.Address.Address, false
		chosen.evidence = reading("network interfaces", "NCCL's rules lead to %s", chosen)
	} else {
		return nil
	}
	chosen.link = cmp.Or(c.Links.Named(chosen.name), c.Links.Holding(chosen.address))
	chosen.foreseen = chosen.address == predicted.Address.Address
	if chosen.foreseen {
		chosen.because = choice.Rule
	}
	chosen.doubtful = predicted.Link != nil && !chosen.foreseen && chosen.evidence.Line == 0
	return chosen
}

// listenedAddress finds the address on which a rank has NCCL's two listeners, and counts them.
func (c *Case) listenedAddress(predicted facts.Address) (best facts.Address, most int) {
	if c.Sockets == nil {
		return best, 0
	}
	for i := range c.Job.Ranks {
		p := &c.Job.Ranks[i]
		listeners := c.listeners(p)
		for _, listener := range listeners {
			address := listener.Local.Address
			n := len(filter(listeners, func(s facts.Socket) bool { return s.Local.Address == address }))
			// Gloo's listeners look the same. They may be on this address, unless the rest account for them.
			if len(listeners)-n < p.GlooLoops || address != predicted {
				n -= p.GlooLoops
			}
			if n >= 2 && address == predicted {
				return address, n
			}
			if n >= 2 && n > most {
				best, most = address, n
			}
		}
	}
	return best, most
}

var (
	// containerName matches what container and VM runtimes call their bridges and tunnels.
	containerName = regexp.MustCompile(`^(docker|br-[0-9a-f]{6,}$|virbr|cni|podman|lxcbr|lxdbr|cbr\d|flannel|kube-|nodelocaldns|cilium_|vmnet|vboxnet)`)
	podNetwork    = regexp.MustCompile(`^(cni|cbr\d|flannel|kube-bridge|cilium_)`)
	// containerPort matches their ends of the links to guests.
	containerPort = regexp.MustCompile(`^(veth|vnet|tap|cali|lxc)`)
)

// isolation says why no other node can reach an interface, or nothing if one may. link can be nil.
func (c *Case) isolation(name string, address facts.Address, link *facts.Link) string {
	switch {
	case address.IsLoopback():
		return "the loopback interface"
	case link != nil && link.Kind == "bridge":
		uplink := slices.ContainsFunc(c.Links.List, func(port facts.Link) bool {
			return port.Master == link.Index && !containerPort.MatchString(port.Name)
		})
		if !uplink {
			return "a container bridge with no uplink"
		}
	case containerName.MatchString(name):
		return "a container bridge"
	case address.Is4() && address.IsLinkLocalUnicast() && isOverUSB(name, link):
		return "the link to this node's management controller"
	}
	return ""
}

func isOverUSB(name string, link *facts.Link) bool {
	return link != nil && link.USB || strings.Contains(name, "usb") || strings.HasPrefix(name, "enx") || name == "idrac"
}

// candidate names the interface that the job should use instead, or nothing if there is no clear best.
func (c *Case) candidate(except string) string {
	if c.Links == nil {
		return ""
	}
	name := c.variable("MASTER_ADDR")
	master := facts.ParseAddress(name)
	merit := func(link facts.Link) (merit int) {
		for _, a := range link.Addresses {
			if a.Address.IsLinkLocalUnicast() || c.isolation(link.Name, a.Address, &link) != "" {
				continue
			}
			// Reaching a peer proves more than any speed.
			const proof = 1 << 30
			merit = max(merit, 1+link.Speed)
			if c.talksFrom(a.Address) || a.Subnet().Contains(master.Addr) {
				return proof + merit
			}
		}
		return merit
	}
	links := filter(c.Links.List, func(link facts.Link) bool { return link.Running && link.Name != except && merit(link) > 0 })
	slices.SortStableFunc(links, func(a, b facts.Link) int { return merit(b) - merit(a) })
	if len(links) == 0 || len(links) > 1 && merit(links[0]) == merit(links[1]) {
		return ""
	}
	return links[0].Name
}

// isRemote reports whether an address belongs to another node.
func (c *Case) isRemote(address facts.Address) bool {
	return !address.IsLoopback() && !once(&c.memo.ownAddresses, c.findOwnAddresses)[address]
}

func (c *Case) findOwnAddresses() map[facts.Address]bool {
	own := map[facts.Address]bool{}
	for _, link := range cmp.Or(c.Links, &facts.Links{}).List {
		for _, a := range link.Addresses {
			own[a.Address] = a.Address.IsValid()
		}
	}
	return own
}

// talksFrom reports whether the job has a connection from that address to a rank on another node.
func (c *Case) talksFrom(address facts.Address) bool {
	return c.Sockets != nil && slices.ContainsFunc(c.Sockets.List, func(s facts.Socket) bool {
		return s.State == facts.Established && s.Local.Address == address && c.isRemote(s.Remote.Address) && c.isPeerPort(s.Remote.Port)
	})
}
