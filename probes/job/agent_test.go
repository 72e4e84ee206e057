package job

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

func TestAgentOptions(t *testing.T) {
	for line, want := range map[string]string{
		"python /bin/torchrun --nnodes 2 --node_rank=1 --master-addr head --master_port 6000 a.py":  "{head 6000 2 1}",
		"python -u -m torch.distributed.run --nnode=2:4 --rdzv-backend c10d --rdzv_endpoint head a": "{head 29400 2 -1}",
		"torchrun -t 3 --no-python --nnodes 2 --rdzv-endpoint [2001:db8::1]:7 a":                    "{2001:db8::1 7 2 0}",
		"torchrun --nnodes 2 -m pkg.train --master-addr other":                                      "{127.0.0.1 29500 2 0}",
		"PET_MASTER_ADDR=pod-0 PET_NNODES=9 PET_NODE_RANK=3 torchrun --nnodes 4 a.py":               "{pod-0 29500 4 3}",
		"torchrun --standalone a.py":                                    "{ 0 1 -1}",
		"torchrun --nproc-per-node 8 a.py":                              "{ 0 1 0}",
		"torchrun --rdzv-backend etcd --rdzv-endpoint db:2379 --nnodes": "{ 0 1 -1}",
		"python train.py torchrun":                                      "none",
	} {
		var environ []string
		words := strings.Fields(line)
		for ; strings.HasPrefix(words[0], "PET_"); words = words[1:] {
			environ = append(environ, words[0])
		}
		got := "none"
		if args, isTorchrun := torchrunArguments(words); isTorchrun {
			got = fmt.Sprint(*agentFrom(parseOptions(args, environ)))
		}
		if got != want {
			t.Errorf("%s: got %s, want %s", line, got, want)
		}
	}
}

func TestJobsThatHaveNoRanksOrNoGPUs(t *testing.T) {
	const task = "SLURM_JOB_ID=7 SLURM_PROCID=1 SLURM_LOCALID=0 SLURM_STEP_NUM_TASKS=2 "
	agent := fake{pid: 10, parent: 2, name: "pt_elastic"}
	for name, test := range map[string]struct {
		want      string
		processes []fake
	}{
		"an agent in the rendezvous":       {"shell 10=-1", []fake{agent}},
		"one under srun is not rank 1":     {"slurm 10=-1", []fake{{pid: 10, parent: 1, name: "pt_elastic", env: task, torch: true}}},
		"its ranks, which use no GPU":      {"shell 11=0", []fake{agent, {pid: 11, parent: 10, name: "python", env: torchrun(0, 1)}}},
		"ranks that it forked":             {"shell 11=-1", []fake{agent, {pid: 11, parent: 10, name: "pt_elastic", gpu: true, forked: true}}},
		"one process that drives the GPUs": {"shell 11=-1", []fake{{pid: 11, parent: 2, name: "python", gpu: true}}},
	} {
		if got := outline(find(t, Choice{}, test.processes...)); got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestPyTorchForTheCPUIsAJobOnlyWithAMaster(t *testing.T) {
	for env, want := range map[string]int{torchrun(0, 1): 1, "SLURM_PROCID=0 SLURM_STEP_NUM_TASKS=1": 0} {
		m := machineWith(t, fake{pid: 11, parent: 2, name: "python", env: env})
		if err := os.WriteFile(m.Proc(11, "maps"), []byte("7f00-7f01 r-xp 0 08:01 7 /lib/libtorch_cpu.so\n"), 0o600); err != nil {
			t.Fatal(err)
		}
		if jobs, err := Find(m, Choice{}); err != nil || len(jobs.List) != want {
			t.Errorf("%s: %q, %v", env, outline(jobs), err)
		}
	}
}

func FuzzAgentOptions(f *testing.F) {
	f.Add("--nnodes=2 --rdzv-endpoint [::1]:7 -m a")
	f.Fuzz(func(t *testing.T, line string) {
		if agent := agentFrom(parseOptions(strings.Split(line, " "), nil)); agent.Nodes < 0 || agent.Port == 0 && agent.Master != "" {
			t.Errorf("%+v", agent)
		}
	})
}
