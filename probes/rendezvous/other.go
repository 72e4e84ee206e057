//go:build !linux

package rendezvous

import (
	"errors"
	"net"

	"unstick/probes/host"
)

func dialFrom(host.Machine, int, string) (net.Conn, error) { return nil, errors.ErrUnsupported }

func hostNameOf(host.Machine, int) string { return "" }
