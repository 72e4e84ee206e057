package tui

import "testing"

func TestTheTimelineLeadsToTheLog(t *testing.T) {
	m := fromLog(t, `[rank0]:[E301 11:00:01.250000000 ProcessGroupNCCL.cpp:629] [Rank 0] Watchdog caught collective operation timeout: WorkNCCL(SeqNum=40, OpType=ALLREDUCE, NumelIn=8, NumelOut=8, Timeout(ms)=600000) ran for 600000 milliseconds before timing out.
[rank1]: torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 3.00 GiB. GPU 1 has a total capacity of 79.10 GiB
`)
	shows(t, typed(m, ""), "e timeline")
	shows(t, typed(m, "e"), "▸ no time          ✗ rank 1: GPU 1 has no room", "10:50:01     +0s • rank 0: Began to wait in ALLREDUCE.",
		"11:00:01 +10m00s • rank 0: Timed out", "job.log:2", "The line has no time.")
	shows(t, typed(m, "G"), "3 of 3", "03-01 11:00:01.", "job.log:1: [rank0]: Watchdog caught", "before timing out.")
	shows(t, typed(m, "enter"), "job.log:1")
	fitsEveryWindow(t, m, "esc", "g", "a")
}
