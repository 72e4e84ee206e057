package job

import (
	"os"
	"testing"
)

func TestChoiceBySlurmJob(t *testing.T) {
	processes := []fake{
		{pid: 11, parent: 2, name: "python", env: "SLURM_JOB_ID=7 " + torchrun(0, 1), gpu: true},
		{pid: 12, parent: 2, name: "python", env: "SLURM_JOB_ID=8 " + torchrun(0, 2), gpu: true},
		{pid: 13, parent: 2, name: "python", env: torchrun(0, 3), gpu: true},
	}
	for id, want := range map[string]int{"7": 11, "8": 12, "9": 13} {
		if got := find(t, Choice{SlurmJob: id}, processes...).Chosen; got != want {
			t.Errorf("job %s: chose %d, want %d", id, got, want)
		}
	}
}

func TestOurOwnStepIsNoJob(t *testing.T) {
	const task = "SLURM_JOB_ID=7 SLURM_STEP_ID=1 SLURM_PROCID=0 SLURM_LOCALID=0 SLURM_STEP_NUM_TASKS=1"
	m := machineWith(t, fake{pid: 10, parent: 1, name: "unstick", env: task}, fake{pid: 11, parent: 10, name: "exe", env: task, gpu: true})
	for pid, line := range map[int]string{10: "/proc/self/fd/4\x00__agent\x00", 11: "unstick\x00__worker\x00"} {
		if err := os.WriteFile(m.Proc(pid, "cmdline"), []byte(line), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if jobs, err := Find(m, Choice{SlurmJob: "7"}); err != nil || len(jobs.List) > 0 {
		t.Errorf("found %s, %v", outline(jobs), err)
	}
}
