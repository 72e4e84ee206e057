package report

import (
	"testing"
	"time"

	"unstick/probes/facts"
)

func TestReading(t *testing.T) {
	for want, progress := range map[string]facts.Progress{
		"Reading █████░░░░░ 50%  1 MiB of 2 MiB  1 MiB/s":     {Files: 1, TotalBytes: 2 << 20},
		"Reading ██░░░░░░░░ 25%  1 MiB  file 2 of 4  1 MiB/s": {Files: 2, TotalFiles: 4},
		"Reading 1 MiB  1 MiB/s": {Files: 1, TotalBytes: 9}, // it has grown
	} {
		if progress.Bytes, progress.Elapsed = 1<<20, time.Second; Reading(progress) != want {
			t.Errorf("got %q, want %q", Reading(progress), want)
		}
	}
}
