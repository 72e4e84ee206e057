//go:build linux && cgo

package gpu

import (
	"testing"

	"unstick/probes/facts"
)

func TestAGPUThatFailedOnceOpenDoesNotHideOneThatDidNotOpen(t *testing.T) {
	s := &session{reader: &reader{found: facts.GPUs{List: []facts.GPU{
		{Bus: "0000:01:00.0", Driver: nvidiaDriver, Error: facts.NVMLResetRequired},
		{Bus: "0000:02:00.0", Driver: nvidiaDriver},
	}}}}
	s.place([]facts.GPU{{Error: facts.NVMLGPULost}})
	if list := s.found.List; len(list) != 2 || list[0].Error != facts.NVMLResetRequired || list[1].Error != facts.NVMLGPULost {
		t.Errorf("%+v", list)
	}
}
