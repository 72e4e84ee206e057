package job

import (
	"testing"

	"unstick/probes/facts"
	"unstick/probes/fuzztest"
	"unstick/probes/host"
)

func FuzzProcessFiles(f *testing.F) {
	f.Add("RANK=1\x00WORLD_SIZE=4\x00LOCAL_RANK=1\x00SLURM_STEP_TASKS_PER_NODE=2(x3),1\x00SLURM_NODEID=1\x00NCCL_DEBUG=INFO\x00NCCL_TOKEN=s\x00")
	f.Add("SLURM_PROCID=3\x00SLURM_STEP_ID=0\x00SLURM_NTASKS=7\x00SLURM_LOCALID=1\x00SLURM_TASKS_PER_NODE=2(x3),1\x00SLURM_NODEID=1\x00")
	f.Add("export NCCL_DEBUG=INFO\nNCCL_SOCKET_IFNAME=^lo\r\n# none\n")
	m := host.At(f.TempDir())
	f.Fuzz(func(t *testing.T, text string) {
		fuzztest.Frugal(t)
		fuzztest.Put(t, m.Root, text, "etc/nccl.conf")
		env := parseEnviron([]byte(text))
		fuzztest.Storable(t, []any{env, ReadNodeSettings(m)})
		if p := placementOf(env); min(p.Rank, p.LocalRank) < facts.Unknown || min(p.World, p.LocalWorld, p.Nodes) < 0 || max(p.Rank, p.LocalRank, p.World, p.LocalWorld, p.Nodes) > facts.MaxRanks {
			t.Errorf("%+v", p)
		}
	})
}
