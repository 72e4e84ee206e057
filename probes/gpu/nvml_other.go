//go:build !linux || !cgo

package gpu

import "unstick/probes/facts"

func (r *reader) readNVML() { r.found.NVML = facts.NVMLLeftOut }
