package gds

import (
	"unstick/probes/facts"
	"unstick/probes/host"
)

// Read takes the job's view. job is nil when the node runs none.
func Read(m host.Machine, job *facts.Job) (facts.GDS, error) { return facts.GDS{}, nil }
