package job

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"unstick/probes/facts"
	"unstick/probes/host"
)

// fake is a process to write into a /proc of our own.
type fake struct {
	pid, parent int
	name, env   string
	gpu, torch  bool // holds a GPU; has only loaded the library
	forked      bool
	fds         map[int]string
}

func machineWith(t *testing.T, processes ...fake) host.Machine {
	t.Helper()
	m := host.Machine{Root: t.TempDir()}
	for _, p := range append(processes, fake{pid: 1, name: "systemd"}, fake{pid: 2, parent: 1, name: "bash"}) {
		flags, maps := 0, ""
		if p.forked {
			flags = flagForkedOnly
		}
		if p.gpu || p.torch {
			maps = "7f00-7f01 r-xp 00000000 08:01 7 /usr/lib/libnccl.so.2.21.5\n"
		}
		stat := fmt.Sprintf("%d (%s) S %d 1 1 0 -1 %d 0 0 0 0 0 0 0 0 20 0 1 0 100 9000000000%s\n", p.pid, p.name, p.parent, flags, strings.Repeat(" 0", 29))
		err := errors.Join(
			os.MkdirAll(m.Proc(p.pid, "fd"), 0o755), os.WriteFile(m.Proc(p.pid, "stat"), []byte(stat), 0o600),
			os.WriteFile(m.Proc(p.pid, "maps"), []byte(maps), 0o600),
			os.WriteFile(m.Proc(p.pid, "environ"), []byte(strings.ReplaceAll("PATH=/bin "+p.env, " ", "\x00")), 0o600),
		)
		if p.gpu {
			err = errors.Join(err, os.Symlink("/dev/nvidia0", m.Proc(p.pid, "fd/9")))
		}
		for fd, target := range p.fds {
			err = errors.Join(err, os.Symlink(target, m.Proc(p.pid, "fd", fmt.Sprint(fd))))
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return m
}

func find(t *testing.T, choice Choice, processes ...fake) facts.Jobs {
	t.Helper()
	jobs, err := Find(machineWith(t, processes...), choice)
	if err != nil {
		t.Fatal(err)
	}
	return jobs
}

// outline gives "PID=RANK ..." for each job.
func outline(jobs facts.Jobs) string {
	var list []string
	for _, job := range jobs.List {
		var ranks []string
		for _, p := range job.Ranks {
			ranks = append(ranks, fmt.Sprintf("%d=%d", p.PID, p.Rank))
		}
		list = append(list, string(job.Launcher)+" "+strings.Join(ranks, " "))
	}
	return strings.Join(list, "; ")
}

func torchrun(rank, port int) string {
	return fmt.Sprintf("RANK=%d LOCAL_RANK=%d WORLD_SIZE=4 LOCAL_WORLD_SIZE=2 MASTER_ADDR=a MASTER_PORT=%d", rank, rank%2, port)
}

func TestFindTellsRanksFromLaunchersAndHelpers(t *testing.T) {
	const task = "SLURM_JOB_ID=7 SLURM_STEP_ID=0 SLURM_PROCID=1 SLURM_LOCALID=0 SLURM_STEP_NUM_TASKS=2 "
	for name, test := range map[string]struct {
		want      string
		processes []fake
	}{
		"torchrun with forked and spawned loaders": {"shell 11=0 12=1", []fake{
			{pid: 10, parent: 2, name: "torchrun", torch: true},
			{pid: 11, parent: 10, name: "python", env: torchrun(0, 1), gpu: true},
			{pid: 12, parent: 10, name: "python", env: torchrun(1, 1), gpu: true},
			{pid: 13, parent: 11, name: "pt_data_worker", env: torchrun(0, 1), gpu: true, forked: true},
			{pid: 14, parent: 12, name: "python", env: torchrun(1, 1), torch: true},
			{pid: 15, parent: 12, name: "wandb-core", env: torchrun(1, 1)},
		}},
		"torchrun under srun, each rank in a wrapper": {"slurm 21=2 22=3", []fake{
			{pid: 10, parent: 1, name: "torchrun", env: task, torch: true},
			{pid: 11, parent: 10, name: "bash", env: task + torchrun(2, 1)},
			{pid: 12, parent: 10, name: "bash", env: task + torchrun(3, 1)},
			{pid: 21, parent: 11, name: "python", env: task + torchrun(2, 1), gpu: true},
			{pid: 22, parent: 12, name: "python", env: task + torchrun(3, 1), torch: true},
		}},
		"a rank that is still importing": {"shell 11=0 12=1", []fake{
			{pid: 11, parent: 2, name: "python", env: torchrun(0, 1), gpu: true},
			{pid: 12, parent: 2, name: "python", env: torchrun(1, 1)},
		}},
		"a pod whose RANK is the node's": {"kubernetes 11=0", []fake{
			{pid: 10, parent: 1, name: "torchrun", env: "RANK=0 WORLD_SIZE=2 MASTER_PORT=1", gpu: true},
			{pid: 11, parent: 10, name: "python", env: "KUBERNETES_SERVICE_PORT=443 " + torchrun(0, 1), gpu: true},
		}},
		"mp.spawn under srun": {"slurm 11=-1 12=-1", []fake{
			{pid: 10, parent: 1, name: "python", env: task, torch: true},
			{pid: 11, parent: 10, name: "python", env: task, gpu: true},
			{pid: 12, parent: 10, name: "python", env: task, gpu: true},
		}},
		"Lightning, whose first rank starts the others": {"shell 10=-1 11=-1", []fake{
			{pid: 10, parent: 2, name: "python", gpu: true},
			{pid: 11, parent: 10, name: "python", env: "LOCAL_RANK=1 WORLD_SIZE=2 MASTER_PORT=1", gpu: true},
		}},
		"mpirun": {"mpi 11=4", []fake{{pid: 11, parent: 2, name: "all_reduce_perf", env: "OMPI_COMM_WORLD_RANK=4 OMPI_COMM_WORLD_SIZE=8", gpu: true}}},
		"a monitor below an MPI rank": {"mpi 11=0", []fake{
			{pid: 11, parent: 2, name: "python", env: "OMPI_COMM_WORLD_RANK=0 OMPI_COMM_WORLD_LOCAL_SIZE=4", gpu: true},
			{pid: 12, parent: 11, name: "monitor", env: "OMPI_COMM_WORLD_RANK=0 OMPI_COMM_WORLD_LOCAL_SIZE=4", gpu: true},
		}},
		"mp.spawn as a container's entry point": {"shell 11=-1 12=-1", []fake{
			{pid: 10, name: "python", torch: true},
			{pid: 11, parent: 10, name: "python", gpu: true},
			{pid: 12, parent: 10, name: "python", gpu: true},
		}},
		"two jobs": {"shell 11=0; shell 12=0", []fake{
			{pid: 11, parent: 2, name: "python", env: torchrun(0, 1), gpu: true},
			{pid: 12, parent: 2, name: "python", env: torchrun(0, 2), gpu: true},
		}},
		"a monitor, and a task without a GPU": {"", []fake{
			{pid: 11, parent: 1, name: "dcgm-exporter", fds: map[int]string{5: "/dev/nvidia0"}},
			{pid: 12, parent: 1, name: "bash", env: task},
		}},
	} {
		if got := outline(find(t, Choice{}, test.processes...)); got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestChoice(t *testing.T) {
	processes := []fake{
		{pid: 10, parent: 2, name: "torchrun"},
		{pid: 11, parent: 10, name: "python", env: torchrun(0, 1), gpu: true},
		{pid: 12, parent: 2, name: "python", env: torchrun(0, 2), gpu: true},
		{pid: 13, parent: 12, name: "helper"},
		{pid: 14, parent: 2, name: "unmarked"},
	}
	for name, test := range map[string]struct {
		choice Choice
		want   int
	}{
		"none": {Choice{}, 0}, "a launcher": {Choice{PID: 10}, 11}, "a helper": {Choice{PID: 13}, 12}, "any process": {Choice{PID: 14}, 14},
		"in the log": {Choice{LoggedPIDs: []int{12}}, 12}, "another job's log": {Choice{LoggedPIDs: []int{99}}, 0},
	} {
		if got := find(t, test.choice, processes...).Chosen; got != test.want {
			t.Errorf("%s: chose %d, want %d", name, got, test.want)
		}
	}
}

func TestOutputIsFollowedThroughAPipeWithoutOpeningIt(t *testing.T) {
	jobs := find(t, Choice{},
		fake{pid: 11, parent: 2, name: "python", env: torchrun(0, 1), gpu: true, fds: map[int]string{1: "pipe:[5]", 2: "/dev/pts/3"}},
		fake{pid: 12, parent: 2, name: "tee", fds: map[int]string{0: "pipe:[5]", 1: "/dev/pts/3", 3: "/data/train.log"}},
	)
	var got []string
	for _, output := range jobs.Job().Outputs {
		got = append(got, fmt.Sprint(output.Kind, " ", output.Name, " ", output.Via != ""))
	}
	if want := []string{"pipe pipe:[5] false", "terminal /dev/pts/3 false", "file /data/train.log true"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestEnviron(t *testing.T) {
	got := parseEnviron([]byte("HF_TOKEN=x\x00NCCL_DEBUG=INFO\x00NCCL_PLUGIN_TOKEN=x\x00FI_CXI_AUTH_KEY=x\x00NVSHMEM_HOME=x\x00NCCL_PLUGIN_URL=a://b:x@c\x00"))
	if fmt.Sprint(got) != "map[NCCL_DEBUG:INFO NCCL_PLUGIN_URL:a://b:***@c]" {
		t.Errorf("kept %v", got)
	}
	if got := parseEnviron([]byte("ray::Worker --x=1\x00\x00\x00")); got != nil {
		t.Errorf("a wiped environment must be unknown, not %v", got)
	}
	for node, want := range []int{8, 8, 8, 4, 0} {
		if got := tasksOnNode("8(x3),4", node); got != want {
			t.Errorf("node %d has %d tasks, want %d", node, got, want)
		}
	}
}

func TestSettingsAreReadAsNCCLReadsThem(t *testing.T) {
	m := machineWith(t, fake{pid: 11})
	for name, text := range map[string]string{
		"etc/nccl.conf": "# a comment\r\nNCCL_ALGO=Ring\r\nNCCL_ALGO=Tree\nexport NCCL_PROTO=LL\n",
		"own.conf":      "NCCL_SOCKET_IFNAME==eth0",
	} {
		path := m.Proc(11, "root", name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	for version, want := range map[string]string{
		"2.23.4": "[{/own.conf map[NCCL_SOCKET_IFNAME:=eth0] []} {/etc/nccl.conf map[NCCL_ALGO:Ring] [export NCCL_PROTO=LL]}]",
		"2.22.3": "[{/etc/nccl.conf map[NCCL_ALGO:Ring] [export NCCL_PROTO=LL]}]",
	} {
		rank := facts.Process{PID: 11, Library: facts.Path("/lib/libnccl.so." + version), Env: map[string]string{"NCCL_CONF_FILE": "/own.conf"}}
		got, err := ReadSettings(m, facts.Job{Ranks: []facts.Process{rank}})
		if err != nil || got.Version.String() != version || fmt.Sprint(got.Files) != want {
			t.Errorf("%s: %+v, %v", version, got, err)
		}
	}
}

func TestBannerIsFoundAcrossReads(t *testing.T) {
	for before := 1<<20 - 100; before < 1<<20; before += 3 {
		constants := strings.Repeat("\x00", before) + "NCCL version %s\x00NCCL version 2.21.15+cuda12.4\x00"
		if got := findBanner(strings.NewReader(constants)); got.String() != "2.21.15" {
			t.Fatalf("after %d bytes: %s", before, got)
		}
	}
}
