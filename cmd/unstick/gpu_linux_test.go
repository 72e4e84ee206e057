package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"unstick/diagnose/verdict"
	"unstick/probes"
	"unstick/probes/facts"
)

const (
	standInSource = "../../testdata/lab/nvml/hgx.c"
	sickGPU       = "0000:40:00.0"
)

// standInNVML compiles the library, and returns a function that links it without some symbols and gives the
// variable with which it is found.
func standInNVML(t *testing.T) func(t *testing.T, without ...string) string {
	t.Helper()
	if _, err := exec.LookPath("gcc"); err != nil || goSays(t, "env", "CGO_ENABLED") != "1" {
		t.Skip("needs gcc and cgo")
	}
	gcc := func(t *testing.T, args ...string) {
		t.Helper()
		if said, err := exec.Command("gcc", args...).CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, said)
		}
	}
	object := filepath.Join(t.TempDir(), "hgx.o")
	gcc(t, "-Wall", "-Werror", "-fPIC", "-I", goSays(t, "list", "-f", "{{.Dir}}", "github.com/NVIDIA/go-nvml/pkg/nvml"), "-c", "-o", object, standInSource)
	return func(t *testing.T, without ...string) string {
		t.Helper()
		dir := t.TempDir()
		putFile(t, dir+"/hidden", "{ local: "+strings.Join(append(without, "nothing"), "; ")+"; };")
		gcc(t, "-shared", "-Wl,--version-script="+dir+"/hidden", "-o", dir+"/libnvidia-ml.so.580.65.06", object)
		putLink(t, dir+"/libnvidia-ml.so.1", "libnvidia-ml.so.580.65.06")
		return "LD_LIBRARY_PATH=" + dir
	}
}

func putFile(t *testing.T, path, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text+"\n"), 0o644); err != nil {
		t.Fatal(err)
	}
}

func putLink(t *testing.T, path, target string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink(target, path); err != nil {
		t.Fatal(err)
	}
}

// hgxRoot gives the files of the stand-in's node. It shares this machine's boot id, and so counts as running.
func hgxRoot(t *testing.T) string {
	t.Helper()
	root := t.TempDir()
	device := func(bus, class, id, driver string) {
		dir := root + "/sys/bus/pci/devices/0000:" + bus + ":00.0/"
		for name, value := range map[string]string{"vendor": "0x10de", "class": class, "device": id} {
			putFile(t, dir+name, value)
		}
		putLink(t, dir+"driver", "../../drivers/"+driver)
	}
	for i := range 8 {
		device(fmt.Sprint(i+1, "0"), "0x030200", "0x2330", "nvidia")
	}
	for i := range 4 {
		device(fmt.Sprint("a", i), "0x068000", "0x22a3", "nvidia-nvswitch")
	}
	putFile(t, root+"/etc/hostname", "hgx1")
	putFile(t, root+"/sys/module/nvidia/version", "575.57.08")
	putFile(t, root+"/proc/2/comm", "kthreadd")
	putFile(t, root+"/proc/900/comm", "nv-fabricmanage")
	putLink(t, root+"/proc/sys/kernel/random/boot_id", "/proc/sys/kernel/random/boot_id")
	return root
}

// askWorker asks as the collector does, and stops listening once it has heard enough. The request has a %q for the root.
func askWorker(t *testing.T, request, root string, enough func(facts.Node) bool, env ...string) facts.Node {
	t.Helper()
	return askWorkerOf(t, []string{binary}, request, root, enough, env...)
}

// askWorkerOf is askWorker, for another build and the words that run it.
func askWorkerOf(t *testing.T, program []string, request, root string, enough func(facts.Node) bool, env ...string) facts.Node {
	t.Helper()
	worker := exec.Command(program[0], append(program[1:], probes.WorkerCommand)...)
	worker.Env = append(os.Environ(), env...)
	in, _ := worker.StdinPipe()
	out, _ := worker.StdoutPipe()
	if err := worker.Start(); err != nil {
		t.Fatal(err)
	}
	fmt.Fprintf(in, request, root)
	var got facts.Snapshot
	for update := range facts.Decode(out) {
		if got = got.Merge(update); enough(got.Node("")) {
			in.Close()
		}
	}
	if err := worker.Wait(); err != nil || !enough(got.Node("")) {
		t.Fatalf("the worker ended with %v, and sent %+v", err, got)
	}
	return got.Node("")
}

func probeNVML(t *testing.T, root string, env ...string) (facts.GPUs, facts.Load) {
	t.Helper()
	both := func(n facts.Node) bool { return n.GPUs.State == facts.OK && n.Load.State == facts.OK }
	node := askWorker(t, `{"kinds": ["gpus", "load"], "root": %q}`, root, both, env...)
	return *node.GPUs.Latest(), *node.Load.Latest()
}

func TestNVMLReadsAHealthyBoard(t *testing.T) {
	got, load := probeNVML(t, hgxRoot(t), standInNVML(t)(t))
	if len(got.List) != 8 || got.Switches != 4 || got.CUDA.String() != "12.9" || got.Lacks != nil || got.Stuck != nil || !*got.FabricManager {
		t.Fatalf("%+v", got)
	}
	text, _ := json.Marshal(got.List[3])
	const want = `{"bus":"0000:40:00.0","model":9008,"driver":"nvidia","minor":4,"name":"NVIDIA H100 80GB HBM3","uuid":"GPU-00000003","seen":true,` +
		`"capability":{"Major":9,"Minor":0},"memory":85520809984,"bar1":{"total":137438953472,"used":1073741824},` +
		`"processes":[1003],"recovery":0,"fabric":{"state":3},"nvlinks":{"up":18,"to_switch":true}}`
	if string(text) != want {
		t.Errorf("got  %s\nwant %s", text, want)
	}
	wantLoad := facts.GPULoad{
		Bus: sickGPU, Busy: 100, MemoryBusy: 29, Watts: 703, LimitWatts: 700, DefaultWatts: 700, Celsius: 66,
		Clock: 1335, MaxClock: 1980, Reasons: facts.ClockPowerCap, Link: facts.PCILink{Speed: 32, Width: 16, MaxSpeed: 32, MaxWidth: 16},
		NVLinkSent: 5 << 42, NVLinkErrors: 18 * 3, NVLinkRecoveries: 1,
	}
	if len(load.GPUs) != 8 || load.GPUs[3] != wantLoad {
		t.Errorf("got  %+v\nwant %+v", load, wantLoad)
	}
}

func TestNVMLSurvivesTheLackOfAnySymbol(t *testing.T) {
	library, root := standInNVML(t), hgxRoot(t)
	source, _ := os.ReadFile(standInSource)
	exported := regexp.MustCompile(`(?m)^nvmlReturn_t ((\w+?)(?:_v\d)?)\(`).FindAllStringSubmatch(string(source), -1)
	if len(exported) < 20 {
		t.Fatalf("found only %q", exported)
	}
	// These are called only when another is not there.
	instead := map[string]string{"nvmlDeviceGetGpuFabricInfo": "nvmlDeviceGetGpuFabricInfoV", "nvmlDeviceGetNvLinkRemotePciInfo": "nvmlDeviceGetNvLinkRemoteDeviceType"}
	instead["nvmlDeviceGetCurrentClocksThrottleReasons"] = "nvmlDeviceGetCurrentClocksEventReasons"
	_, ofLoad, _ := strings.Cut(string(source), "#define ANSWER")
	for _, names := range exported {
		without := strings.Fields(names[1] + " " + instead[names[2]])
		got, load := probeNVML(t, root, library(t, without...))
		survived := slices.Contains(got.Lacks, names[2])
		if strings.Contains(ofLoad, names[0]) {
			survived = len(load.GPUs) == 8 && (load.GPUs[0].Reasons != 0 || len(without) > 1)
		}
		if len(got.List) != 8 || !survived {
			t.Errorf("without %s: %d GPUs, it lacks %q, and the load is %+v", without, len(got.List), got.Lacks, load)
		}
	}
}

func TestNVMLKeepsWhatItReadBeforeACallStuck(t *testing.T) {
	library, root := standInNVML(t)(t), hgxRoot(t)
	began := time.Now()
	got, load := probeNVML(t, root, library, "NVML_STUCK=nvmlDeviceGetRemappedRows")
	if took := time.Since(began); took > 3*time.Second {
		t.Errorf("it took %v", took)
	}
	if got.Stuck == nil || got.Stuck.Name != "nvmlDeviceGetRemappedRows" || got.Stuck.GPU != sickGPU || got.List[2].Recovery == nil || !got.List[7].Seen {
		t.Errorf("%+v in %+v", got.Stuck, got)
	}
	if load.GPUs != nil || load.Stuck == nil {
		t.Errorf("the load was read past a stuck call: %+v", load)
	}
}

func TestNVMLLoadOfOddGPUs(t *testing.T) {
	library, root := standInNVML(t)(t), hgxRoot(t)
	for env, holds := range map[string]func([]facts.GPULoad) bool{
		"NVML_FAULT=lost-later": func(gpus []facts.GPULoad) bool { return len(gpus) == 7 && gpus[3].Bus != sickGPU },
		"NVML_FAULT=mig":        func(gpus []facts.GPULoad) bool { return gpus[3].Busy == facts.Unknown && gpus[3].Watts > 0 },
		"NVML_OLD=1":            func(gpus []facts.GPULoad) bool { return gpus[3].NVLinkUncounted },
		"NVML_INIT=18":          func(gpus []facts.GPULoad) bool { return gpus == nil },
	} {
		if _, load := probeNVML(t, root, library, env); !holds(load.GPUs) {
			t.Errorf("%s: %+v", env, load)
		}
	}
}

// The stand-in ends the worker if it is started twice, or called while a call is under way.
func TestNVMLWatchWaitsForASlowCall(t *testing.T) {
	library, root := standInNVML(t)(t), hgxRoot(t)
	for env, want := range map[string]int{"NVML_STUCK": 0, "NVML_SLOW": 8} {
		t.Run(env, func(t *testing.T) {
			t.Parallel()
			four := func(n facts.Node) bool { return len(n.Load.Samples) >= 4 }
			load := askWorker(t, `{"kinds": ["load"], "watch": true, "root": %q}`, root, four, library, env+"=nvmlDeviceGetPowerUsage").Load
			first, last := load.Samples[0].Value, load.Samples[3].Value
			if len(first.GPUs) != 3 || first.Stuck.GPU != sickGPU || len(last.GPUs) != want {
				t.Errorf("%+v", load.Samples)
			}
		})
	}
}

func TestNVMLMayBeMissing(t *testing.T) {
	standInNVML(t)
	got, load := probeNVML(t, hgxRoot(t), "LD_LIBRARY_PATH=")
	if got.NVML == facts.NVMLStarted || got.NVML == facts.NVMLFailed {
		t.Skip("this machine has a real NVML")
	}
	if got.NVML != facts.NVMLNoLibrary || len(got.List) != 8 || got.Module != "575.57.08" || load.GPUs != nil {
		t.Errorf("%+v", got)
	}
}

// gpuFinding gives the first thing said of the GPUs, as a cause or a note.
func gpuFinding(t *testing.T, root string, env ...string) string {
	t.Helper()
	return gpuFindingFor(t, "", root, env...)
}

func gpuFindingFor(t *testing.T, symptom, root string, env ...string) string {
	t.Helper()
	check := exec.Command(binary, "check", "--root", root, "--format", "json", "--symptom="+symptom)
	check.Env = append(os.Environ(), env...)
	out, _ := check.Output()
	var result verdict.Result
	if err := json.Unmarshal(out, &result); err != nil {
		t.Fatalf("%v in %s", err, out)
	}
	for _, cause := range slices.Concat(result.Causes, result.Notes) {
		if strings.HasPrefix(cause.ID, "gpu.") {
			return fmt.Sprintf("%s %s: %s", cause.Confidence, cause.ID, cause.Summary)
		}
	}
	return "nothing"
}

func TestNodeCheckThroughNVML(t *testing.T) {
	library := standInNVML(t)(t)
	const xid = "4,812,5000000,-;NVRM: Xid (PCI:0000:40:00): "
	for _, test := range []struct{ env, file, text, want string }{
		{want: "nothing"},
		{env: "NVML_VISIBLE=2", want: "nothing"},
		{env: "NVML_OLD=1", want: "nothing"},
		{env: "NVML_FAULT=link-asleep", want: "nothing"},
		{env: "NVML_INIT=4", want: "nothing"},
		{env: "NVML_INIT=18", want: "confirmed gpu.driver-mismatch: The driver's libraries are 580.65.06, but its kernel module is 575.57.08."},
		{env: "NVML_FAULT=lost", want: "confirmed gpu.fault: GPU " + sickGPU + " has fallen off the bus"},
		{env: "NVML_FAULT=lost-later", want: "confirmed gpu.fault: GPU " + sickGPU + " has fallen off the bus"},
		{env: "NVML_FAULT=lost NVML_VISIBLE=4", want: "confirmed gpu.fault: A GPU has fallen off the bus"},
		{env: "NVML_FAULT=reset", want: "confirmed gpu.fault: GPU " + sickGPU + " needs a reset."},
		{env: "NVML_FAULT=ecc", want: "confirmed gpu.fault: GPU " + sickGPU + " needs a reset to retire bad memory"},
		{env: "NVML_FAULT=remap-failed", want: "confirmed gpu.fault: GPU " + sickGPU + " could not remap"},
		{env: "NVML_FAULT=sram", want: "confirmed gpu.fault: GPU " + sickGPU + " has had too many SRAM errors"},
		{env: "NVML_STUCK=nvmlInit_v2", want: "possible gpu.fault: The driver did not answer nvmlInit."},
		{env: "NVML_STUCK=nvmlDeviceGetMigMode", file: "dev/kmsg", text: xid + "119, Timeout", want: "likely gpu.fault: "},
		{file: "dev/kmsg", text: xid + "119, Timeout", want: "nothing"}, // it has been reset since
		{env: "NVML_FABRIC=2", want: "likely gpu.fabric-manager: 8 GPUs still wait for Fabric Manager"},
		{env: "NVML_FABRIC=2 NVML_OLD=1", file: "proc/900/comm", text: "sshd", want: "confirmed gpu.fabric-manager"},
		{env: "NVML_FAULT=fabric", want: "confirmed gpu.fabric-manager: 1 GPU failed to join"},
		{env: "NVML_FAULT=routes", want: "likely gpu.fabric-manager: The fabric's routes have failed for 1 GPU"},
		{env: "NVML_FAULT=link-down", want: "likely gpu.nvlink-down: GPU " + sickGPU + " has 17 NVLinks up, and its siblings have 18"},
		{env: "NVML_FAULT=p2p", want: "likely gpu.p2p-off: GPUs 0000:10:00.0 and " + sickGPU},
		{env: "NVML_FAULT=imex", want: "likely gpu.imex"},
		{env: "NVML_FAULT=mig", want: "possible gpu.mig: MIG is on for 1 of 8 GPUs"},
	} {
		t.Run(strings.TrimSpace(test.env+" "+test.file), func(t *testing.T) {
			t.Parallel()
			root := hgxRoot(t)
			if test.file != "" {
				putFile(t, filepath.Join(root, test.file), test.text)
			}
			if got := gpuFinding(t, root, append(strings.Fields(test.env), library)...); !strings.HasPrefix(got, test.want) {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}

func TestACaptureIsNeverJudgedByThisMachinesNVML(t *testing.T) {
	library, root := standInNVML(t)(t), hgxRoot(t)
	for _, gone := range []string{"/proc/sys", "/proc/900", "/sys/module"} {
		if err := os.RemoveAll(root + gone); err != nil {
			t.Fatal(err)
		}
	}
	if got := gpuFinding(t, root, library, "NVML_INIT=18"); got != "nothing" {
		t.Error(got)
	}
}

func TestASlowNodeThroughNVML(t *testing.T) {
	library, root := standInNVML(t)(t), hgxRoot(t)
	for fault, want := range map[string]string{
		"":          "nothing",
		"hot":       "likely gpu.throttled: GPU " + sickGPU + " is too hot",
		"link-down": "likely gpu.nvlink-down: GPU " + sickGPU + " has 17 NVLinks up",
	} {
		if got := gpuFindingFor(t, "slow", root, library, "NVML_FAULT="+fault); !strings.HasPrefix(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
