// Package rdma reads RDMA devices.
package rdma

import (
	"unstick/probes/facts"
	"unstick/probes/host"
)

// Read takes the job's view. job is nil when the node runs none.
func Read(host.Machine, *facts.Job) (facts.RDMA, error) { return facts.RDMA{}, nil }
