package storage

import (
	"unstick/probes/facts"
	"unstick/probes/host"
)

// Read takes the job's view. job is nil when the node runs none.
func Read(m host.Machine, job *facts.Job, directory string) (facts.Storage, error) {
	return facts.Storage{}, nil
}
