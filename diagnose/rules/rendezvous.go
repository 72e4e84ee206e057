package rules

import (
	"slices"

	"unstick/probes/facts"
)

const (
	nameResolution = "rendezvous.name-resolution"

	// ownName tells the advice that the name at fault is the node's own, and not the master's.
	ownName = "own_name"
)

func masterName(c *Case) Outcome {
	if findings := slices.Concat(c.loggedLookups(), c.loggedLoopback()); len(findings) > 0 {
		return failedToMeet(findings)
	}
	return c.without(facts.KindRendezvous, "the master's address")
}

func masterListens(c *Case) Outcome {
	if findings := c.loggedMaster(); len(findings) > 0 {
		return failedToMeet(findings)
	}
	return c.without(facts.KindRendezvous, "the master's address")
}
