// Package gpu reads NVML.
package gpu

import (
	"unstick/probes/facts"
	"unstick/probes/host"
)

// Read takes the job's view. job is nil when the node runs none.
func Read(host.Machine, *facts.Job) (facts.GPUs, error) { return facts.GPUs{}, nil }
