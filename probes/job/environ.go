package job

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"unstick/probes/facts"
)

// Only these variables leave the process: the rest of an environment is full of secrets.
var (
	wantedPrefixes = []string{"TORCH_NCCL_", "FI_", "OFI_NCCL_"}
	wantedNames    = []string{
		"RANK", "LOCAL_RANK", "WORLD_SIZE", "LOCAL_WORLD_SIZE", "GROUP_WORLD_SIZE", "MASTER_ADDR", "MASTER_PORT",
		"TORCHELASTIC_RUN_ID", "GLOO_SOCKET_IFNAME", "CUDA_VISIBLE_DEVICES", "HOME", "HOSTNAME",
		"LD_LIBRARY_PATH", "CUDA_DEVICE_ORDER", "JAX_COORDINATOR_ADDRESS", "VLLM_HOST_IP",
		"CUDA_LAUNCH_BLOCKING", "TORCH_DISTRIBUTED_DEBUG", "TORCH_EXTENSIONS_DIR", "XDG_CACHE_HOME",
		"NVSHMEM_IB_ENABLE_IBGDA", "NVSHMEM_HCA_LIST", "NVSHMEM_SYMMETRIC_SIZE", "NVSHMEM_REMOTE_TRANSPORT",
		"SLURM_JOB_ID", "SLURM_STEP_ID", "SLURM_PROCID", "SLURM_LOCALID", "SLURM_NODEID",
		"SLURM_STEP_NUM_TASKS", "SLURM_STEP_NUM_NODES", "SLURM_STEP_TASKS_PER_NODE",
		"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_LOCAL_RANK", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_SIZE",
		"PMI_RANK", "PMI_SIZE", "MPI_LOCALRANKID", "MPI_LOCALNRANKS", "PMIX_NAMESPACE", "KUBERNETES_SERVICE_PORT",
	}
)

// parseEnviron returns nil when setproctitle has overwritten the block, which says nothing of what was set.
func parseEnviron(block []byte) map[string]string {
	env, intact := map[string]string{}, false
	for entry := range strings.SplitSeq(string(block), "\x00") {
		name, value, ok := strings.Cut(entry, "=")
		if !ok || name == "" || strings.Contains(name, " ") || strings.Contains(name, "-") {
			continue
		}
		intact = true
		if wanted(name) {
			env[facts.Printable(strings.Clone(name))] = cleanValue(name, value)
		}
	}
	if !intact {
		return nil
	}
	return env
}

func wanted(name string) bool {
	if facts.MeantForNCCL(name) || slices.ContainsFunc(wantedPrefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) }) {
		return !facts.SecretName(name)
	}
	return slices.Contains(wantedNames, name) || slices.Contains(facts.CuFileVariables, name)
}

// cleanValue passes the name along, because it is what marks a value as secret.
func cleanValue(name, value string) string {
	_, cleaned, _ := strings.Cut(facts.Clean(name+"="+value), "=")
	return cleaned
}

// placementOf takes the innermost launcher's numbering: torchrun under srun numbers the real ranks.
func placementOf(env map[string]string) facts.Placement {
	number := func(name string) int {
		if n, err := strconv.Atoi(env[name]); err == nil && n >= 0 && n <= facts.MaxRanks {
			return n
		}
		return facts.Unknown
	}
	size := func(name string) int { return max(0, number(name)) }
	for _, names := range [][5]string{
		{"RANK", "LOCAL_RANK", "WORLD_SIZE", "LOCAL_WORLD_SIZE", "GROUP_WORLD_SIZE"},
		{"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_LOCAL_RANK", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_SIZE"},
		{"PMI_RANK", "MPI_LOCALRANKID", "PMI_SIZE", "MPI_LOCALNRANKS"},
	} {
		if rank, local := number(names[0]), number(names[1]); rank != facts.Unknown || local != facts.Unknown {
			return facts.Placement{Rank: rank, LocalRank: local, World: size(names[2]), LocalWorld: size(names[3]), Nodes: size(names[4])}
		}
	}
	// A batch script has SLURM_PROCID too, but only the tasks of a step have its size.
	if tasks := size("SLURM_STEP_NUM_TASKS"); tasks > 0 {
		return facts.Placement{
			Rank: number("SLURM_PROCID"), LocalRank: number("SLURM_LOCALID"), World: tasks,
			LocalWorld: tasksOnNode(env["SLURM_STEP_TASKS_PER_NODE"], number("SLURM_NODEID")),
			Nodes:      size("SLURM_STEP_NUM_NODES"),
		}
	}
	return facts.Placement{Rank: facts.Unknown, LocalRank: facts.Unknown, World: size("WORLD_SIZE")}
}

// tasksOnNode reads Slurm's "8(x3),4": eight tasks on each of three nodes, then four.
func tasksOnNode(list string, node int) int {
	for entry := range strings.SplitSeq(list, ",") {
		tasks, repeat, _ := strings.Cut(strings.TrimSuffix(entry, ")"), "(x")
		nodes, err := strconv.Atoi(cmp.Or(repeat, "1"))
		if err != nil || node < 0 {
			break
		}
		if node -= nodes; node < 0 {
			n, _ := strconv.Atoi(tasks)
			return min(max(n, 0), facts.MaxRanks)
		}
	}
	return 0
}
