package cluster

import (
	"fmt"
	"maps"
	"slices"
	"sync"

	"unstick/probes/facts"
)

// names gives each target's Node a key of its own, and the same one in every round.
type names struct {
	mu         sync.Mutex
	keys       map[facts.Host]facts.Host // by target
	owners     map[facts.Host]facts.Host // the target that has a name, or the first right to it
	namespaces map[facts.Host][]uint64   // the keys of its latest Networks
}

// expect keeps a node from taking the name by which the launcher knows another.
func (n *names) expect(targets []facts.Host) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.keys == nil {
		n.keys, n.owners, n.namespaces = map[facts.Host]facts.Host{}, map[facts.Host]facts.Host{}, map[facts.Host][]uint64{}
	}
	for _, target := range targets {
		if n.owners[target] == "" {
			n.owners[target] = target
		}
	}
}

// known is empty for a target that has never answered.
func (n *names) known(target facts.Host) facts.Host {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.keys[target]
}

// namespacesOf gives at least one.
func (n *names) namespacesOf(target facts.Host) []uint64 {
	n.mu.Lock()
	defer n.mu.Unlock()
	if len(n.namespaces[target]) == 0 {
		return []uint64{0}
	}
	return n.namespaces[target]
}

// key is the node's own name if that is free, because its logs use that one.
func (n *names) key(target facts.Host, node facts.Node) facts.Host {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.namespaces[target] = slices.Collect(maps.Keys(node.Networks))
	if key, known := n.keys[target]; known {
		return key
	}
	taken := func(name facts.Host) bool { return n.owners[name] != "" && n.owners[name] != target }
	key, own := node.Host, node.Host
	if !hostName.MatchString(string(own)) || len(own) > maxHostName || own.Short() == "localhost" || taken(own) || taken(own.Short()) {
		key = target
	}
	for i := 2; taken(key); i++ {
		key = facts.Host(fmt.Sprint(target, "-", i))
	}
	n.keys[target], n.owners[key] = key, target
	return key
}
