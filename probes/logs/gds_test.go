package logs

import (
	"reflect"
	"strings"
	"testing"
)

const cufileLog = ` 03-02-2026 08:00:00:1 [pid=5 tid=5] ERROR  cufio:1 x: connect to 192.0.2.1<1> returned old
 03-02-2026 09:00:00:1 [pid=7 tid=7] INFO   cufio-drv:72 GDS release version: 1.15.1.6

 03-02-2026 09:00:00:1 [pid=7 tid=7] INFO   cufio-drv:254 NVMe               : Supported
 03-02-2026 09:00:09:1 [pid=8 tid=9] ERROR  0:1 x: connect to 192.0.2.1<1> returned old
NVFS Driver(version: 2.20.5)
Reads		: err=3 io_state_err=0
`

func TestCufileRunsDoNotDependOnChunks(t *testing.T) {
	want := scanText(t, cufileLog)
	if gds := want.GDS; gds.Processes != 2 || gds.Earlier != 1 || !gds.Checks[0].Logged || !gds.Checks[0].Storage[0].Good || gds.Stats[0].Reads.Failed != 3 {
		t.Errorf("got %+v", gds)
	}
	if m := want.Matches; len(m) != 2 || !m[0].Earlier || m[1].Earlier || m[1].PID != 8 {
		t.Errorf("got %+v", m)
	}
	if m := scanText(t, strings.ReplaceAll(cufileLog, "\n", "\r")).Matches; len(m) != 2 || !m[0].Earlier || m[1].Earlier {
		t.Errorf("with carriage returns: got %+v", m)
	}
	for size := 100; size < len(cufileLog); size += 7 {
		got, _ := scan(t, size, Input{Name: "log", Stream: strings.NewReader(cufileLog)})
		if !reflect.DeepEqual(got.GDS, want.GDS) || !reflect.DeepEqual(got.Matches, want.Matches) {
			t.Fatalf("in chunks of %d: got %+v", size, got)
		}
	}
}

func TestWakingLiteralsAreLongEnough(t *testing.T) {
	for _, literal := range gdsLiterals() {
		if len(literal) < MinLiteral {
			t.Errorf("%q is too short", literal)
		}
	}
}
