package gpu

import (
	"unstick/probes/facts"
	"unstick/probes/host"
)

// ReadLoad takes one reading. job is nil when the node runs none.
func ReadLoad(m host.Machine, job *facts.Job) (facts.Load, error) { return facts.Load{}, nil }
