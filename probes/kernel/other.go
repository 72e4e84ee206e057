//go:build !linux

package kernel

import (
	"unstick/probes/facts"
	"unstick/probes/host"
)

// Read finds nothing: only Linux has /dev/kmsg.
func Read(host.Machine, *facts.Job) (facts.Kernel, error) { return facts.Kernel{}, nil }
