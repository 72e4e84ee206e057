package cufile

import (
	"reflect"
	"testing"

	"unstick/probes/fuzztest"
)

func FuzzStats(f *testing.F) {
	f.Add("NVFS Driver(version: 2:17:5)\nActive Process: 2\nReads : n=9 ok=8 err=1 readMiB=4 io_state_err=1\n" +
		"GPU 0000:3b:00.0  uuid:ab : Registered_MiB=1 Cache_MiB=0 max_pinned_MiB=1 cross_root_port(%)=5\nError : cpu-gpu-pages=0 sg-ext=2\n")
	f.Fuzz(func(t *testing.T, text string) {
		const dump = "\nNVFS Driver(version: 1.2.3)\nWrites : n=7 ok=7\n"
		stats, _ := ParseStats(text)
		fuzztest.Storable(t, stats)
		want, _ := ParseStats(dump)
		if last, ok := ParseStats(text + dump); !ok || !reflect.DeepEqual(last, want) {
			t.Errorf("the last dump reads as %+v", last)
		}
	})
}
