//go:build !linux

package ras

import (
	"errors"
	"net"
	"time"

	"unstick/probes/facts"
)

func (*Client) dial(facts.Endpoint, time.Time) (net.Conn, error) { return nil, errors.ErrUnsupported }
