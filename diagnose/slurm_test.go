package diagnose

import (
	"slices"
	"strings"
	"testing"
	"time"

	"unstick/diagnose/verdict"
	"unstick/probes/facts"
)

const (
	slurmTimeLimit = "slurmstepd: error: *** JOB 7 ON node-a CANCELLED AT 2026-03-01T12:00:00 DUE TO TIME LIMIT ***\n"
	slurmCancel    = "slurmstepd: error: *** JOB 7 ON node-a CANCELLED AT 2026-03-01T12:00:00 ***\n"
	slurmStall     = "[rank0]:[E301 10:20:00.1 ProcessGroupNCCL.cpp:1] [Rank 0] Watchdog caught collective operation timeout: WorkNCCL(SeqNum=9, OpType=ALLREDUCE) ran for 600014 milliseconds\n"
	slurmFullGPU   = "[rank1]: Traceback (most recent call last):\n[rank1]:   File \"train.py\", line 9, in step\n[rank1]: torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB.\n"
	slurmBootstrap = `node-a:1:1 [0] NCCL INFO Bootstrap: Using eth0:192.0.2.1<0>
node-a:1:1 [0] NCCL INFO ncclCommInitRank comm 0x551 rank 0 nranks 2 cudaDev 0 nvmlDev 0 busId 10000 commId 0xc0ffee - Init START
node-b:2:2 [0] NCCL INFO Bootstrap: Using eth0:192.0.2.2<0>
node-b:2:2 [0] NCCL INFO ncclCommInitRank comm 0x552 rank 1 nranks 2 cudaDev 0 nvmlDev 0 busId 10000 commId 0xc0ffee - Init START
`
)

var slurmEnd = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)

func slurmNode(state, reason string, after time.Duration) func(*facts.SlurmJob) {
	return func(job *facts.SlurmJob) {
		job.Unwell = []facts.SlurmNode{{Host: "node-b", State: state, Reason: reason, Since: slurmEnd.Add(after)}}
	}
}

func slurmStep(run facts.SlurmRun) func(*facts.SlurmJob) {
	return func(job *facts.SlurmJob) { job.FailedSteps = []facts.SlurmStep{{ID: "0", SlurmRun: run}} }
}

func slurmReason(reason string) func(*facts.SlurmJob) {
	return func(job *facts.SlurmJob) { job.Reason, job.Started = reason, time.Time{} }
}

// slurmCases are of a job that had three nodes for two hours. says is in the summary.
var slurmCases = []struct {
	want, says string
	state      facts.SlurmState
	log        string
	change     func(*facts.SlurmJob)
}{
	{"confirmed job.waiting", "other jobs are ahead", facts.SlurmPending, "", slurmReason("Priority")},
	{"confirmed job.waiting", "more than one job may have", facts.SlurmPending, "", slurmReason("QOSMaxWallDurationPerJobLimit")},
	{"confirmed job.waiting", "less than its QOS requires", facts.SlurmPending, "", slurmReason("QOSMinGRES")},
	{"confirmed job.waiting", "a limit of its QOS", facts.SlurmPending, "", slurmReason("QOSMaxGRESPerUser")},
	{"confirmed job.waiting", "has been deleted", facts.SlurmPending, "", slurmReason("ReservationDeleted")},
	{"confirmed job.waiting", "has not begun", facts.SlurmPending, "", slurmReason("Reservation")},
	{"confirmed job.waiting", "burst buffer", facts.SlurmPending, "", slurmReason("BurstBufferResources")},
	{"confirmed job.waiting", "the reason SomethingNew", facts.SlurmPending, "", slurmReason("SomethingNew")},
	{"confirmed job.waiting", "suspended", facts.SlurmSuspended, "", nil},
	{"not job.waiting", "", facts.SlurmRunning, "", nil},
	{"confirmed job.gpu-oom", "", facts.SlurmPending, slurmFullGPU, func(job *facts.SlurmJob) { job.Restarts = 1 }},

	{"likely job.killed", "time limit after 2 h", facts.SlurmTimeout, "", nil},
	{"likely job.killed", "time limit after 2 h", facts.SlurmTimeout, "2026-03-01 11:59:50 saving\n" + slurmTimeLimit, nil},
	{"not job.killed", "", facts.SlurmTimeout, "2026-03-01 10:30:00 saving\n" + slurmTimeLimit, nil},
	{"not job.killed", "", facts.SlurmTimeout, slurmStall + slurmTimeLimit, nil},
	{"not job.killed", "Ranks 0-1", facts.SlurmTimeout, slurmBootstrap + slurmTimeLimit, nil},
	{"confirmed job.gpu-oom", "", facts.SlurmTimeout, slurmFullGPU + slurmTimeLimit, nil},
	{"likely job.killed", "preempted", facts.SlurmPreempted, "", nil},
	{"likely job.killed", "by root", facts.SlurmCancelled, slurmCancel, func(job *facts.SlurmJob) { job.CancelledBy = "root" }},
	{"possible job.killed", "by its owner", facts.SlurmCancelled, slurmCancel, func(job *facts.SlurmJob) { job.CancelledBy = "ada" }},

	{"confirmed job.host-oom", "", facts.SlurmOutOfMemory, "", nil},
	{"likely job.host-oom", "Step 0", facts.SlurmTimeout, "", slurmStep(facts.SlurmRun{State: facts.SlurmOutOfMemory, Signal: 125})},
	{"confirmed job.gpu-oom", "", facts.SlurmOutOfMemory, slurmFullGPU, nil},
	{"confirmed job.killed at node-b", "Not responding", facts.SlurmNodeFail, slurmStall, slurmNode("down", "Not responding", 0)},
	{"confirmed job.killed at ", "one of its nodes", facts.SlurmNodeFail, "", slurmNode("down", "Not responding", 48*time.Hour)},
	{"likely job.rank-crashed", "SIGSEGV", facts.SlurmFailed, "", slurmStep(facts.SlurmRun{State: facts.SlurmCancelled, Signal: 11})},
	{"possible job.rank-crashed", "went on", facts.SlurmCompleted, "", slurmStep(facts.SlurmRun{State: facts.SlurmFailed, ExitCode: 1})},
	{"clear", "completed after 2 h", facts.SlurmCompleted, "", nil},

	{"possible host.drained at node-b", "GPU 3 is lost", facts.SlurmFailed, "", slurmNode("drained", "GPU 3 is lost", -time.Minute)},
	{"not host.drained", "", facts.SlurmFailed, "", slurmNode("drained", "new kernel", 48*time.Hour)},
}

func TestSlurm(t *testing.T) {
	for _, c := range slurmCases {
		job := facts.SlurmJob{ID: "7", Owner: "ada", Submitted: slurmEnd.Add(-3 * time.Hour), Nodes: []facts.Host{"node-a", "node-b", "node-c"}}
		if job.State, job.Started = c.state, slurmEnd.Add(-2*time.Hour); c.state.Over() {
			job.Ended = slurmEnd
		}
		if c.change != nil {
			c.change(&job)
		}
		var snapshot facts.Snapshot
		if c.log != "" {
			snapshot = scanned(t, []byte(c.log))
		}
		snapshot.Now, snapshot.Cluster = slurmEnd, facts.Read("slurm", slurmEnd, facts.Cluster{Via: facts.ViaSlurm, Slurm: &job}, nil)
		if result := Walk(loadBook(t), snapshot, ""); !meets(result, c.want) || !strings.Contains(result.Summary, c.says) {
			t.Errorf("%s, want %s with %q: got %s\n%s", c.state, c.want, c.says, outline(result), result.Summary)
		}
	}
}

func TestADrainedNodeSpeaksForARunningJobWithAFailedStep(t *testing.T) {
	job := facts.SlurmJob{ID: "7", SlurmRun: facts.SlurmRun{State: facts.SlurmRunning}, Nodes: []facts.Host{"node-a", "node-b", "node-c"}}
	slurmNode("draining", "GPU 3 is lost", 0)(&job)
	slurmStep(facts.SlurmRun{State: facts.SlurmFailed, ExitCode: 1})(&job)
	snapshot := facts.Snapshot{Now: slurmEnd, Cluster: facts.Read("slurm", slurmEnd, facts.Cluster{Via: facts.ViaSlurm, Slurm: &job}, nil)}
	steps := Walk(loadBook(t), snapshot, "run-hang").Steps
	if !slices.ContainsFunc(steps, func(s verdict.Step) bool { return strings.HasPrefix(s.Detail, "Slurm has node-b as draining") }) {
		t.Errorf("no step names the node: %v", steps[:3])
	}
}
