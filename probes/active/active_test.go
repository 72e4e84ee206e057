package active

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"unstick/probes/facts"
)

func jobWith(uid int, env map[string]string) *facts.Job {
	rank := facts.Process{PID: 7, InnerPID: 7, Env: env, Placement: facts.Placement{World: 16, LocalWorld: 4}}
	return &facts.Job{PID: 7, UID: uint32(uid), Ranks: []facts.Process{rank}}
}

func environmentOf(t *testing.T, m Model, own facts.Settings) string {
	t.Helper()
	env, _, err := m.Environment(own)
	if err != nil {
		t.Fatal(err)
	}
	return strings.TrimSpace(strings.NewReplacer("NCCL_DEBUG=INFO ", "", "NCCL_DEBUG_SUBSYS=INIT,ENV,NET,GRAPH ", "").Replace(strings.Join(Test{Env: env}.assignments(), " ")))
}

func TestAJobLendsOnlyWhatIsHarmless(t *testing.T) {
	t.Setenv(libraryPath, "")
	env := map[string]string{
		"NCCL_IB_HCA": "=mlx5_0", "NCCL_IB_ADDR_RANGE": "192.0.2.0/24", "NCCL_TUNER_PLUGIN": "none", "HOME": "/home/a", "RANK": "3",
		"NCCL_NET_PLUGIN": "ofi", "NCCL_TOPO_FILE": "/t.xml", "NCCL_IBVERBS_LIB": "v.so", "FI_PROVIDER_PATH": "/p", libraryPath: "lib::/opt/lib",
		"NCCL_DEBUG_FILE": "log", "NCCL_TOPO_DUMP_FILE": "t", "NCCL_GRAPH_DUMP_FILE": "g", "NCCL_PROXY_PROFILE": "p", "NCCL_PROFILER_PLUGIN": "x", "NCCL_VENDOR_TRACE": "/out",
		"NCCL_COMM_ID": "a:1", "NCCL_RAS_ADDR": "a:2", "NCCL_RAS_ENABLE": "1", "NCCL_HOSTID": "a", "NCCL_CONF_FILE": "/c", "NCCL_DEBUG": "TRACE", "NCCL_TOKEN": "***",
	}
	const foreign = "NCCL_IB_ADDR_RANGE=192.0.2.0/24 NCCL_IB_HCA==mlx5_0 NCCL_RAS_ENABLE=0 NCCL_TUNER_PLUGIN=none"
	contained := jobWith(os.Geteuid(), env)
	contained.Container = "c0ffee"
	for j, want := range map[*facts.Job]string{
		jobWith(os.Geteuid()+1, env): foreign,
		contained:                    foreign,
		jobWith(os.Geteuid(), env): "FI_PROVIDER_PATH=/p LD_LIBRARY_PATH=/opt/lib NCCL_IBVERBS_LIB=v.so NCCL_IB_ADDR_RANGE=192.0.2.0/24 NCCL_IB_HCA==mlx5_0 " +
			"NCCL_NET_PLUGIN=ofi NCCL_RAS_ENABLE=0 NCCL_TOPO_FILE=/t.xml NCCL_TUNER_PLUGIN=none",
	} {
		m, err := FromJob(j, nil, nil, nil)
		if got := environmentOf(t, m, facts.Settings{}); err != nil || got != want || m.Nodes != 4 || m.GPUs != 4 {
			t.Errorf("%v, %d nodes of %d:\ngot  %s\nwant %s", err, m.Nodes, m.GPUs, got, want)
		}
	}
	m, _ := FromJob(jobWith(os.Geteuid()+1, map[string]string{libraryPath: "lib"}), nil, nil, nil)
	if got := environmentOf(t, m, facts.Settings{}); got != "NCCL_RAS_ENABLE=0" {
		t.Error(got)
	}
}

func TestWhatWasLoggedOutranksTheEnvironmentAndThatTheFiles(t *testing.T) {
	files := &facts.Settings{Files: []facts.ConfFile{{Values: map[string]string{"NCCL_A": "user", "NCCL_B": "user"}}, {Values: map[string]string{"NCCL_A": "node"}}}}
	logs := &facts.Logs{Processes: []facts.LogProcess{{PID: 7, Settings: map[string]string{"NCCL_C": "log"}}}}
	m, _ := FromJob(jobWith(0, map[string]string{"NCCL_B": "env", "NCCL_C": "env"}), files, logs, nil)
	if got := fmt.Sprint(m.Settings); got != "map[NCCL_A:user NCCL_B:env NCCL_C:log]" {
		t.Error(got)
	}
	if _, err := FromJob(jobWith(0, nil), files, nil, nil); err == nil {
		t.Error("a wiped environment passed for an empty one")
	}
}

func TestTheFilesOfThisNodeCannotBringAJobsSettingsBack(t *testing.T) {
	own := func(values map[string]string) facts.Settings {
		return facts.Settings{Files: []facts.ConfFile{{Path: "/etc/nccl.conf", Values: values}}}
	}
	got := environmentOf(t, Model{}, own(map[string]string{"NCCL_DEBUG_FILE": "/log", "NCCL_TOPO_DUMP_FILE": "/t", "NCCL_ALGO": "Ring"}))
	if got != "NCCL_DEBUG_FILE= NCCL_RAS_ENABLE=0 NCCL_TOPO_DUMP_FILE=/dev/null" {
		t.Error(got)
	}
	if _, _, err := (Model{}).Environment(own(map[string]string{"NCCL_COMM_ID": "a:1"})); err == nil {
		t.Error("the test would join a job")
	}
}

func TestTheShellsOwnFileIsHandedOnSettingBySetting(t *testing.T) {
	file := t.TempDir() + "/conf"
	if err := os.WriteFile(file, []byte("NCCL_ALGO=Tree\nNCCL_PROTO=LL\nNCCL_DEBUG_FILE=/log\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	got := environmentOf(t, FromShell([]string{"NCCL_CONF_FILE=" + file, "NCCL_ALGO=Ring"}, time.Minute), facts.Settings{})
	if !strings.Contains(got, "NCCL_ALGO=Ring") || !strings.Contains(got, "NCCL_PROTO=LL") || strings.Contains(got, "FILE") {
		t.Error(got)
	}
}

// board has four idle GPUs, after change.
func board(change func(*facts.GPUs, *facts.Load, *facts.Jobs)) facts.Node {
	gpus, load, jobs := facts.GPUs{NVML: facts.NVMLStarted}, facts.Load{}, facts.Jobs{}
	for i := range 4 {
		bus := fmt.Sprint(i)
		gpus.List = append(gpus.List, facts.GPU{Bus: bus, Minor: i, UUID: "GPU-" + bus + "f", Seen: true, Name: "A100-SXM4-40GB", NVLinks: facts.NVLinks{Up: 12}})
		load.GPUs = append(load.GPUs, facts.GPULoad{Bus: bus})
	}
	change(&gpus, &load, &jobs)
	now := time.Unix(1, 0)
	return facts.Node{GPUs: facts.Read("", now, gpus, nil), Load: facts.Read("", now, load, nil), Jobs: facts.Read("", now, jobs, nil)}
}

func TestChoosingGPUs(t *testing.T) {
	type (
		G = *facts.GPUs
		L = *facts.Load
		J = *facts.Jobs
	)
	inUse := func(g G, _ L, _ J) { g.List[1].Processes = []int{7} }
	holder := []facts.Job{{PID: 7, Ranks: []facts.Process{{PID: 7, GPUs: []int{0, 1, 2, 3}}}}}
	for name, test := range map[string]struct {
		change  func(G, L, J)
		visible *string
		n       int
		want    string
	}{
		"idle":                 {func(G, L, J) {}, nil, 0, "GPU-0f,GPU-1f,GPU-2f,GPU-3f 8G"},
		"one in use":           {inUse, nil, 0, "refused GPU-0f,GPU-2f,GPU-3f,GPU-1f 128M"},
		"enough others":        {inUse, nil, 2, "GPU-0f,GPU-2f 8G"},
		"an allocation":        {inUse, new("3,GPU-2,9,0"), 0, "GPU-3f,GPU-2f 8G"},
		"too few":              {inUse, new("3"), 2, "error"},
		"none allowed":         {inUse, new(""), 0, "error"},
		"another container's":  {func(_ G, l L, _ J) { l.GPUs[0].Busy = 40 }, new("0"), 0, "refused GPU-0f 128M"},
		"MIG":                  {func(_ G, l L, _ J) { l.GPUs[0].Busy = facts.Unknown }, new("0"), 0, "refused GPU-0f 128M"},
		"a job in start-up":    {func(_ G, _ L, j J) { j.List = holder }, nil, 1, "refused GPU-0f 128M"},
		"held, but not used":   {func(g G, l L, j J) { j.List = holder; inUse(g, l, j) }, nil, 1, "GPU-0f 8G"},
		"hidden by the cgroup": {func(g G, _ L, _ J) { g.List[0].Seen = false }, new("0"), 0, "GPU-1f 8G"},
		"a small GPU":          {func(g G, _ L, _ J) { g.List[0].Name = "Tesla V100-SXM2-16GB" }, nil, 1, "GPU-0f 1G"},
		"no NVML":              {func(g G, _ L, _ J) { *g = facts.GPUs{NVML: facts.NVMLNoLibrary, List: []facts.GPU{{Bus: "9"}}} }, nil, 0, "refused 0 128M"},
	} {
		got, run := "error", Test{Env: map[string]string{}}
		if gpus, err := Choose(ListGPUs(board(test.change), test.visible), test.n); gpus != nil {
			run.Pin(gpus)
			if got = run.Env["CUDA_VISIBLE_DEVICES"] + " " + LargestSize(gpus); errors.Is(err, ErrNotIdle) {
				got = "refused " + got
			}
		}
		if got != test.want {
			t.Errorf("%s: got %s, want %s", name, got, test.want)
		}
	}
}

func TestLaunchLinesSurviveAShell(t *testing.T) {
	run := Test{Program: "/my tests/all_reduce_perf", GPUs: 8, MaxSize: "8G", Limit: 90 * time.Second, Env: map[string]string{"NCCL_IB_HCA": "=mlx5_0", "NCCL_X": "a'; echo $HOME"}}
	srun, mpirun := run.LaunchLines(2, []facts.Host{"a", "b;c"}, []string{"NCCL_COMM_ID=a:1", "PATH=/bin"})
	const rest = "env|-u|NCCL_COMM_ID|NCCL_IB_HCA==mlx5_0|NCCL_X=a'; echo $HOME|/my tests/all_reduce_perf|-b|1M|-e|8G|-f|2|-g|1|"
	for line, want := range map[string]string{
		srun:   "srun|--mpi=pmix|--exclusive|--nodes=2|--ntasks-per-node=8|--gpus-per-node=8|--time=2|--nodelist=a,b;c|" + rest,
		mpirun: "mpirun|-np|16|-N|8|-H|a:8,b;c:8|--bind-to|none|--timeout|90|" + rest,
	} {
		shell := exec.Command("sh", "-c", "printf '%s|' "+line)
		shell.Dir = t.TempDir()
		if got, err := shell.Output(); err != nil || string(got) != want {
			t.Errorf("%v:\ngot  %s\nwant %s", err, got, want)
		}
	}
}

func TestAnyGPUThatIsPinnedByNumberFixesTheOrder(t *testing.T) {
	test := Test{Env: map[string]string{}}
	test.Pin([]GPU{{GPU: facts.GPU{UUID: "GPU-a"}}, {Index: 1}})
	if test.Env["CUDA_VISIBLE_DEVICES"] != "GPU-a,1" || test.Env["CUDA_DEVICE_ORDER"] != "PCI_BUS_ID" {
		t.Error(test.Env)
	}
}
