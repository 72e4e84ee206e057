package network

import "unstick/probes/facts"

// RouteTo asks the calling thread's network namespace how it would reach a peer. It is nil if that cannot be known.
func RouteTo(peer facts.Address) *facts.Route {
	if routes := routesFromNetlink([]facts.Address{peer}); len(routes) > 0 {
		return &routes[0]
	}
	return nil
}
