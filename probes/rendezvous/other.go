//go:build !linux

package rendezvous

import (
	"errors"
	"net"

	"unstick/probes/host"
)

func dialFrom(host.Machine, int, string) (net.Conn, error) { return nil, errors.ErrUnsupported }

// HostName is known only on Linux.
func HostName(host.Machine, int) string { return "" }
