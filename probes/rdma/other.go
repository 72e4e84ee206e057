//go:build !linux

package rdma

import (
	"errors"

	"unstick/probes/facts"
	"unstick/probes/host"
)

func interfacesWithGateways(host.Machine, *facts.Job) (map[string]bool, error) {
	return nil, errors.ErrUnsupported
}
