//go:build !linux || !cgo

package gpu

import "unstick/probes/facts"

type device struct{}

func (r *reader) readLoads([]device) {}

func (r *reader) readNVML() { r.found.NVML = facts.NVMLLeftOut }
