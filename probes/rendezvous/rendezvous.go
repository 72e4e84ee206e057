// Package rendezvous reads the master's address.
package rendezvous

import (
	"unstick/probes/facts"
	"unstick/probes/host"
)

// Read takes the job's view. job is nil when the node runs none.
func Read(host.Machine, *facts.Job) (facts.Rendezvous, error) { return facts.Rendezvous{}, nil }
