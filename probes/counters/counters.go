package counters

import (
	"unstick/probes/facts"
	"unstick/probes/host"
)

// Read takes one reading. job is nil when the node runs none.
func Read(m host.Machine, job *facts.Job) (facts.Counters, error) { return facts.Counters{}, nil }
