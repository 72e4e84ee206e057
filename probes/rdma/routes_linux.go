package rdma

import (
	"cmp"

	"github.com/vishvananda/netlink"

	"unstick/probes/facts"
	"unstick/probes/host"
)

// interfacesWithGateways looks in every routing table, since each rail often has its own.
func interfacesWithGateways(m host.Machine, job *facts.Job) (map[string]bool, error) {
	names := map[string]bool{}
	var routesErr, linksErr error
	err := m.InNetworkOf(job.View(), func() {
		indexes := map[int]bool{}
		routesErr = netlink.RouteListFilteredIter(netlink.FAMILY_ALL, &netlink.Route{}, netlink.RT_FILTER_TABLE, func(route netlink.Route) bool {
			if route.Gw != nil || route.Via != nil {
				indexes[route.LinkIndex] = true
			}
			for _, hop := range route.MultiPath {
				indexes[hop.LinkIndex] = true
			}
			return true
		})
		var links []netlink.Link
		links, linksErr = netlink.LinkList()
		for _, link := range links {
			names[facts.Printable(link.Attrs().Name)] = indexes[link.Attrs().Index]
		}
	})
	return names, cmp.Or(err, routesErr, linksErr)
}
