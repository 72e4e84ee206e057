package cufile

import (
	"reflect"
	"strings"
	"testing"

	"unstick/probes/facts"
)

const countingStats = `GDS Version: 1.15.1.6 
NVFS statistics(ver: 4.0)
NVFS Driver(version: 2.26.6)
Mellanox PeerDirect Supported: True
IO stats: Enabled, peer IO stats: Enabled
Logging level: info

Active Shadow-Buffer (MiB): 16
Active Process: 2
Batches				: n=3 ok=3 err=0 Avg-Submit-Latency(usec)=9
Reads				: n=40 ok=39 err=1 readMiB=624 io_state_err=1
Reads				: Bandwidth(MiB/s)=600 Avg-Latency(usec)=2100
Sparse Reads		        : n=7 io=7 holes=1 pages=4 
Writes				: n=90 ok=85 err=5 writeMiB=1360 io_state_err=2 pg-cache=8 pg-cache-fail=0 pg-cache-eio=0
Writes				: Bandwidth(MiB/s)=900 Avg-Latency(usec)=3100
Mmap				: n=12 ok=12 err=0 munmap=4
Bar1-map			: n=12 ok=10 err=2 free=4 callbacks=0 active=6 delay-frees=0
Error				: cpu-gpu-pages=0 sg-ext=0 dma-map=5 dma-ref=0
Ops				: Read=1 Write=2 BatchIO=0
GPU 0000:1b:00.0  uuid:00112233-4455-6677-8899-aabbccddeeff : Registered_MiB=200 Cache_MiB=16 max_pinned_MiB=220 cross_root_port(%)=0
`

func TestStats(t *testing.T) {
	want := facts.NVFSStats{
		Version: facts.ParseVersion("2.26.6"), Counting: true, Processes: 2, InFlight: 3,
		Reads: facts.NVFSCount{Begun: 40, Done: 39, Failed: 1, MiB: 624}, Writes: facts.NVFSCount{Begun: 90, Done: 85, Failed: 5, MiB: 1360},
		Batches: facts.NVFSCount{Begun: 3, Done: 3}, Mmaps: facts.NVFSCount{Begun: 12, Done: 12}, Pins: facts.NVFSCount{Begun: 12, Done: 10, Failed: 2},
		Faults: map[string]uint64{"io_state_err": 3, "dma-map": 5},
		GPUs:   []facts.NVFSGPU{{Bus: "0000:1b:00.0", RegisteredMiB: 200, CacheMiB: 16, PeakMiB: 220}},
	}
	for name, text := range map[string]string{
		"as written": countingStats,
		"pasted":     "\ufeff" + strings.NewReplacer("\n", "\r\n3: ", "\t", "    ").Replace(countingStats),
		"two dumps":  strings.ReplaceAll(countingStats, "dma-ref=0", "dma-ref=9") + countingStats,
	} {
		if got, ok := ParseStats(text); !ok || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v", name, got, ok)
		}
	}
}

func TestStatsThatCountOnlyErrors(t *testing.T) {
	got, ok := ParseStats("Reads\t\t: err=4 io_state_err=0\nMmap\t\t: n=2 ok=2 err=0 munmap=0\n")
	if !ok || got.Counting || got.Reads.Failed != 4 || got.Faults != nil {
		t.Errorf("got %+v, %v", got, ok)
	}
}

func TestOtherTextIsNotStats(t *testing.T) {
	for _, text := range []string{"", "Error: code=5\n", "Reads : n=4 err=0\n", "GPU 0 uuid:x : a=1"} {
		if _, ok := ParseStats(text); ok {
			t.Errorf("%q was taken for statistics", text)
		}
	}
}
