package cluster

import (
	"fmt"
	"sync"

	"unstick/probes/facts"
)

// names gives each target's Node a key of its own, and the same one in every round.
type names struct {
	mu     sync.Mutex
	keys   map[facts.Host]facts.Host // by target
	owners map[facts.Host]facts.Host // the target that has a name, or the first right to it
}

// expect keeps a node from taking the name by which the launcher knows another.
func (n *names) expect(targets []facts.Host) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.keys == nil {
		n.keys, n.owners = map[facts.Host]facts.Host{}, map[facts.Host]facts.Host{}
	}
	for _, target := range targets {
		if n.owners[target] == "" {
			n.owners[target] = target
		}
	}
}

// key is the node's own name if that is free, because its logs use that one.
func (n *names) key(target, own facts.Host) facts.Host {
	n.mu.Lock()
	defer n.mu.Unlock()
	if key, known := n.keys[target]; known {
		return key
	}
	taken := func(name facts.Host) bool { return n.owners[name] != "" && n.owners[name] != target }
	key := own
	if !hostName.MatchString(string(own)) || len(own) > maxHostName || own.Short() == "localhost" || taken(own) || taken(own.Short()) {
		key = target
	}
	for i := 2; taken(key); i++ {
		key = facts.Host(fmt.Sprint(target, "-", i))
	}
	n.keys[target], n.owners[key] = key, target
	return key
}
