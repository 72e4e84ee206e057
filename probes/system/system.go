// Package system reads the operating system.
package system

import (
	"unstick/probes/facts"
	"unstick/probes/host"
)

// Read takes the job's view. job is nil when the node runs none.
func Read(host.Machine, *facts.Job) (facts.System, error) { return facts.System{}, nil }
