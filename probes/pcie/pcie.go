// Package pcie reads PCI devices.
package pcie

import (
	"unstick/probes/facts"
	"unstick/probes/host"
)

// Read takes the job's view. job is nil when the node runs none.
func Read(host.Machine, *facts.Job) (facts.PCIe, error) { return facts.PCIe{}, nil }
