package rules

import (
	"slices"

	"unstick/diagnose/topology"
	"unstick/probes/facts"
)

// memo keeps what many rules ask of a Case. Working it out each time would be most of a walk.
type memo struct {
	tree                   *topology.Tree
	inUse, withLoad        remembered[facts.GPU]
	adapters               remembered[facts.Adapter]
	ports                  remembered[facts.Port]
	overTCP                *bool
	dataPorts, chosenPorts remembered[facts.Port]
	uplinks                remembered[uplink]
	remote                 remembered[facts.Socket]
	pairs                  remembered[peerPair]
	foreground             remembered[facts.Match]
	ownAddresses           *map[facts.Address]bool
	ranksOnGPU             map[string][]rank
	gpusOfRank             map[*facts.Process][]facts.GPU
}

type remembered[T any] struct {
	list  []T
	known bool
}

// get gives a list that the caller must not change.
func (r *remembered[T]) get(find func() []T) []T {
	if !r.known {
		r.list, r.known = slices.Clip(find()), true
	}
	return r.list
}

// lookUp gives a list that the caller must not change.
func lookUp[K comparable, T any](table *map[K][]T, key K, find func(K) []T) []T {
	list, known := (*table)[key]
	if !known {
		list = slices.Clip(find(key))
		if *table == nil {
			*table = map[K][]T{}
		}
		(*table)[key] = list
	}
	return list
}

func once[T any](kept **T, find func() T) T {
	if *kept == nil {
		*kept = new(find())
	}
	return **kept
}

// Forget frees what the rules have worked out along the way. A whole job holds thousands of Cases.
func (c *Case) Forget() { c.memo = memo{} }
