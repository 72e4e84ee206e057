//go:build !linux

// Package network reads a job's network namespace, which only Linux has.
package network

import (
	"errors"

	"unstick/probes/facts"
	"unstick/probes/host"
)

// ReadLinks needs Linux.
func ReadLinks(host.Machine, *facts.Job) (facts.Links, error) {
	return facts.Links{}, errors.ErrUnsupported
}

// ReadSockets needs Linux.
func ReadSockets(host.Machine, facts.Job) (facts.Sockets, error) {
	return facts.Sockets{}, errors.ErrUnsupported
}

// ReadFirewall needs Linux.
func ReadFirewall(host.Machine, facts.Job) (facts.Firewall, error) {
	return facts.Firewall{}, errors.ErrUnsupported
}

// ReadCounters needs Linux.
func ReadCounters(host.Machine, *facts.Job, map[string]bool) []facts.LinkCounters { return nil }

// OnPort needs Linux.
func OnPort(host.Machine, int, uint16) ([]PortSocket, error) { return nil, errors.ErrUnsupported }

// ListenersOf needs Linux.
func ListenersOf(host.Machine, int, uint32) map[uint64]bool { return nil }
