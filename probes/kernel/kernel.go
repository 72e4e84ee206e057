// Package kernel reads the kernel log.
package kernel

import (
	"unstick/probes/facts"
	"unstick/probes/host"
)

// Read takes the job's view. job is nil when the node runs none.
func Read(host.Machine, *facts.Job) (facts.Kernel, error) { return facts.Kernel{}, nil }
