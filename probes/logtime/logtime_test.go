package logtime

import (
	"testing"
	"time"
)

func TestParse(t *testing.T) {
	for _, test := range []struct {
		line, want string
		clock      Clock
	}{
		{"12: [rank12]:[E301 11:00:01.563927602 ProcessGroupNCCL.cpp:629] [Rank 12] Watchdog", "03-01 11:00:01", Job},
		{"[rank0]:[W1130 23:59:58.000000001 socket.cpp:462] waiting", "11-30 23:59:58", Job},
		{"W0229 08:15:00.120000 4411 torch/distributed/elastic/multiprocessing/api.py:897] Sending", "02-29 08:15:00", Job},
		{"E20250301 11:00:01.563927 4411 store.cc:12] gone", "2025-03-01 11:00:01", Job},
		{"[2025-03-01 10:50:34] n1:34:35 [5] transport/net_ib.cc:2307 NCCL WARN NET/IB", "2025-03-01 10:50:34", Job},
		{"2025-03-01 10:00:00,007 - trainer - ERROR - stop", "2025-03-01 10:00:00", Job},
		{"  time      : 2025-03-01_11:00:09", "2025-03-01 11:00:09", Job},
		{"03/01/2025 10:00:00 - ERROR - __main__ - stop", "2025-03-01 10:00:00", Job},
		{"(Worker pid=9) ERROR 03-01 10:00:00 [core.py:1] stop", "03-01 10:00:00", Job},
		{" 01-03-2025 10:00:00:123 [pid=9 tid=9] ERROR  cufio:1", "2025-03-01 10:00:00", Job},
		{"[10:00:00] stop", "10:00:00", Job},
		{"slurmstepd: error: *** STEP 812.0 ON n1 CANCELLED AT 2026-03-01T10:00:00 DUE TO TIME LIMIT ***", "2026-03-01 10:00:00", Host},
		{"Mar  1 10:49:59 n1 kernel: NVRM: Xid (PCI:0000:3b:00): 79", "03-01 10:49:59", Host},
		{"[Sat Mar 15 10:49:59 2025] NVRM: Xid", "2025-03-15 10:49:59", Host},
		{"2025-03-01T10:00:00.123456789Z stderr F [E301 19:00:00.1 a.cpp:1] x", "2025-03-01 10:00:00Z", Zoned},
		{"kern  :err   : 2025-03-01T10:00:00,123456+05:30 NVRM", "2025-03-01 10:00:00+05:30", Zoned},
		{"2025-03-01T10:00:00-0800 n1 kernel: x", "2025-03-01 10:00:00-08:00", Zoned},
		{"[ 3725.123456] NVRM: Xid (PCI:0000:10:00): 79", "boot+1h2m5s", Uptime},

		{"Epoch: [0] eta: 12:41:07 time: 1.1", "", None},
		{"10%|# | 18/9000 [10:12:07<12:41:07, 1.10s/it]", "", None},
		{"mlx5_core 0000:10:00.0 eth0: Link down", "", None},
		{"link/ether 00:11:22:33:44:55", "", None},
		{"00:11:22:33:44:55 is the address", "", None},
		{"2025-13-01 10:00:00 no such month", "", None},
		{"[E ProcessGroupNCCL.cpp:828] [Rank 1] Watchdog", "", None},
		{"[0] n1:34:35", "", None},
	} {
		if got := Parse(test.line); got.String() != test.want || got.Clock != test.clock {
			t.Errorf("%s: got %q of clock %d", test.line, got, got.Clock)
		}
		for cut := range test.line {
			Parse(test.line[:cut]) // torn lines must not panic
			Parse(test.line[cut:])
		}
	}
}

func TestNearCrossesMidnightAndNewYear(t *testing.T) {
	for _, test := range []struct {
		line, other string
		after       time.Duration
	}{
		{"[E101 00:00:05.5 a.cpp:1]", "[2025-12-31 23:59:55]", 10500 * time.Millisecond},
		{"[E1231 23:59:55.0 a.cpp:1]", "[E101 00:00:05.0 a.cpp:1]", -10 * time.Second},
		{"[E301 00:00:05.0 a.cpp:1]", "[2025-02-28 23:59:55]", 10 * time.Second},
		{"[00:00:05] x", "[2025-06-30 23:59:55]", 10 * time.Second},
	} {
		other := Parse(test.other)
		if got := Parse(test.line).Near(other).Time.Sub(other.Time); got != test.after {
			t.Errorf("%s is %v after %s", test.line, got, test.other)
		}
	}
}
