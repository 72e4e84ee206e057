package diagnose

import (
	"fmt"
	"strings"
	"testing"

	"unstick/diagnose/report"
	"unstick/playbooks"
)

func timedOut(rank int, at string) string {
	return fmt.Sprintf("[rank%d]:[E%s.250000000 ProcessGroupNCCL.cpp:629] [Rank %[1]d] Watchdog caught collective operation timeout: WorkNCCL(SeqNum=40, "+
		"OpType=ALLREDUCE, NumelIn=8, NumelOut=8, Timeout(ms)=600000) ran for 600000 milliseconds before timing out.\n", rank, at)
}

func TestTimeline(t *testing.T) {
	const (
		crash = "[rank2]: Traceback (most recent call last):\n[rank2]:   File \"/w/train.py\", line 17, in <module>\n[rank2]:     step()\n[rank2]: KeyError: 'mask'\n"
		xid   = "[Sat Mar  1 %s 2025] NVRM: Xid (PCI:0000:3b:00): 79, pid=0, GPU has fallen off the bus.\n"
	)
	var many string
	for rank := 3; rank < 1500; rank++ {
		many += timedOut(rank, fmt.Sprintf("301 11:00:%02d", 9-rank%9))
	}
	for _, test := range []struct{ name, log, want string }{
		{
			"a fault without a time leads, and victims fold at their earliest",
			many + crash + "slurmstepd: error: *** STEP 8.0 ON n1 CANCELLED AT 2025-03-01T11:02:01 ***\n", `
			no time  ✗ rank 2: Raised KeyError at train.py:17.
			10:50:01 +0s 1,497 ranks: Began to wait in ALLREDUCE.
			11:00:01 +10m00s 1,497 ranks: Timed out in ALLREDUCE.
			11:02:01 +12m00s The scheduler ended the job.`,
		},
		{
			"the kernel's clock agrees with the job's", timedOut(0, "301 11:00:01") + fmt.Sprintf(xid, "10:49:58"), `
			10:49:58 +0s ✗ The driver reported Xid 79
			10:50:01 +3.2s rank 0: Began to wait
			11:00:01 +10m03s rank 0: Timed out`,
		},
		{
			"the kernel's clock is of another zone", timedOut(0, "301 11:00:01") + fmt.Sprintf(xid, "19:49:58"), `
			19:49:58 ? ✗ The driver reported Xid 79
			10:50:01 +0s rank 0: Began to wait
			11:00:01 +10m00s rank 0: Timed out`,
		},
		{
			"the wait began last year", timedOut(0, "101 00:01:00") + timedOut(1, "1231 23:59:59"), `
			23:49:59 +0s ranks 0-1: Began to wait
			23:59:59 +10m00s ranks 0-1: Timed out`,
		},
		{
			"lines without a time keep their order", "[rank0]:[E ProcessGroupNCCL.cpp:563] [Rank 0] Watchdog caught collective operation timeout: " +
				"WorkNCCL(SeqNum=40, OpType=BROADCAST, Timeout(ms)=600000) ran for 600000 milliseconds before timing out.\nsrun: error: n1: task 0: Aborted (core dumped)\n", `
			no time  rank 0: Timed out in BROADCAST.
			no time  n1: Ended by SIGABRT.`,
		},
		{
			"lines that the cause does not quote fold with those that it does",
			"slurmstepd: error: *** JOB 8 ON n1 CANCELLED AT 2025-03-01T11:02:01 DUE TO TIME LIMIT ***\n" +
				"slurmstepd: error: *** STEP 8.0 ON n1 CANCELLED AT 2025-03-01T11:02:01 DUE TO TIME LIMIT ***\n", `
			11:02:01 +0s ✗ 2 times: The scheduler ended the job: time limit.`,
		},
		{"a healthy job has none", "[2025-03-01 10:00:00,007] [INFO] step=5 loss=1.5\n", ""},
	} {
		var got []string
		for _, event := range walkLog(t, []byte(test.log)).Timeline {
			clock, offset := report.When(event)
			got = append(got, clock+" "+offset+map[bool]string{true: " ✗ ", false: " "}[event.Fault]+report.Happening(event))
		}
		want := strings.Split(test.want, "\n\t\t\t")[1:]
		same := len(got) == len(want)
		for i := 0; same && i < len(got); i++ {
			same = strings.HasPrefix(got[i], want[i])
		}
		if !same {
			t.Errorf("%s: got\n%s", test.name, strings.Join(got, "\n"))
		}
	}
}

func TestTheReportsOfAHang(t *testing.T) {
	log := timedOut(0, "301 11:00:01") + timedOut(3, "301 11:00:02") + "[rank1]: torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 3.00 GiB.\n"
	result := Walk(loadBook(t), scanned(t, []byte(log)), playbooks.RunHang)
	for format, texts := range map[string][]string{
		"text":     {"  Ranks  1 culprit, 2 waiting, 1 silent (rank 2)\n", "  11:00:01 +10m00s  ranks 0,3: Timed out in ALLREDUCE. (log:1)\n"},
		"markdown": {"- **Ranks:** 1 culprit", "| 03-01 10:50:01 | +0s | ranks 0,3 | Began to wait in ALLREDUCE. | log:1 |"},
		"json":     {`"ranks": "0,3"`, `"offset": 600,`, `"lasted": 1,`},
	} {
		var written strings.Builder
		if err := report.Formats[format](&written, result); err != nil {
			t.Fatal(err)
		}
		for _, text := range texts {
			if !strings.Contains(written.String(), text) {
				t.Errorf("%q is not in:\n%s", text, written.String())
			}
		}
	}
}
