package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"unstick/diagnose/verdict"
)

// standInTest records how it was run, and prints a table for eight H100s. It then does what $THEN says.
const standInTest = `#!/bin/sh
{ echo "$@"; env; } >"$HOME/ran"
echo '# Collective test starting: all_reduce_perf'
for i in 0 1 2 3 4 5 6 7; do echo "#  Rank  $i Group  0 Pid  9 on node-a device  $i [0000:1b:00] NVIDIA H100 80GB HBM3"; done
printf '  8589934592    2147483648     float     sum      -1'
echo 'node-a:9:9 [0] NCCL INFO Launch mode Group'
echo "  31226.8  275.08  481.39  ${WRONG:-0}  31239.3  274.97  481.20       0"
eval "$THEN"`

// idleBoard is the stand-in NVML without its job.
const idleBoard = `#define nvmlDeviceGetComputeRunningProcesses_v3 busyProcesses
#define nvmlDeviceGetUtilizationRates busyRates
#include "hgx.c"
#undef nvmlDeviceGetComputeRunningProcesses_v3
#undef nvmlDeviceGetUtilizationRates
nvmlReturn_t nvmlDeviceGetComputeRunningProcesses_v3(nvmlDevice_t gpu, unsigned *count, nvmlProcessInfo_t *list) { *count = 0; return 0; }
nvmlReturn_t nvmlDeviceGetUtilizationRates(nvmlDevice_t gpu, nvmlUtilization_t *use) { use->gpu = use->memory = 0; return 0; }`

func idleNVML(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	putFile(t, dir+"/idle.c", idleBoard)
	headers := goSays(t, "list", "-f", "{{.Dir}}", "github.com/NVIDIA/go-nvml/pkg/nvml")
	if said, err := exec.Command("gcc", "-shared", "-fPIC", "-I", headers, "-I", filepath.Dir(standInSource), "-o", dir+"/libnvidia-ml.so.1", dir+"/idle.c").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, said)
	}
	return "LD_LIBRARY_PATH=" + dir
}

type testRun struct {
	*exec.Cmd
	home           string
	stdout, stderr bytes.Buffer
}

func startTest(t *testing.T, env []string, args ...string) *testRun {
	t.Helper()
	run := &testRun{Cmd: exec.Command(binary, append([]string{"test", "nccl", "--root", hgxRoot(t)}, args...)...), home: t.TempDir()}
	program := run.home + "/bin/all_reduce_perf"
	putFile(t, program, standInTest)
	run.Env = append([]string{"HOME=" + run.home, "TMPDIR=" + run.home, "PATH=" + run.home + "/bin:/usr/bin:/bin"}, env...)
	run.Stdout, run.Stderr = &run.stdout, &run.stderr
	if err := os.Chmod(program, 0o755); err != nil {
		t.Fatal(err)
	}
	if err := run.Start(); err != nil {
		t.Fatal(err)
	}
	return run
}

func (run *testRun) file(name string) string {
	text, _ := os.ReadFile(run.home + "/" + name)
	return string(text)
}

func (run *testRun) expect(t *testing.T, status int, words ...string) {
	t.Helper()
	_ = run.Wait()
	said := run.stderr.String() + run.stdout.String()
	for _, word := range words {
		if run.ProcessState.ExitCode() != status || !strings.Contains(said, word) {
			t.Fatalf("want status %d and %q, got %d and\n%s", status, word, run.ProcessState.ExitCode(), said)
		}
	}
}

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(20 * time.Second); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting until", what)
		}
	}
}

func TestRunningNCCLTests(t *testing.T) {
	link := standInNVML(t)
	busy, idle := link(t), idleNVML(t)
	t.Run("idle GPUs", func(t *testing.T) {
		run := startTest(t, []string{idle, "NCCL_NVLS_ENABLE=1", "NCCL_DEBUG_FILE=job.log", "NCCL_COMM_ID=node-a:1"}, "--format", "json")
		run.expect(t, 0, "NCCL_NVLS_ENABLE=1", "Left out NCCL_COMM_ID", "sum      -1  31226.8")
		var result verdict.Result
		if err := json.Unmarshal(run.stdout.Bytes(), &result); err != nil || result.Benchmarks[0].Judgement != verdict.Normal {
			t.Errorf("%v: %+v", err, result.Benchmarks)
		}
		ran := run.file("ran")
		if !strings.HasPrefix(ran, "-b 1M -e 8G -f 2 -g 8\n") || !strings.Contains(ran, "NCCL_RAS_ENABLE=0") || strings.Contains(ran, "job.log") || strings.Contains(ran, "COMM_ID") {
			t.Errorf("it ran with %s", ran)
		}
	})
	t.Run("wrong values", func(t *testing.T) {
		startTest(t, []string{idle, "WRONG=9", "THEN=exit 1"}).expect(t, 1, "9 wrong values")
	})
	t.Run("a crash", func(t *testing.T) { startTest(t, []string{idle, "THEN=kill -SEGV $$"}).expect(t, 3, "did not finish") })
	t.Run("forced", func(t *testing.T) {
		startTest(t, []string{busy}, "--force", "--gpus", "2").expect(t, 0, "-e 128M -f 2 -g 2")
	})
	for words, env := range map[string][]string{"in use by process 1000": {busy}, "of unknown use": {idle, "NVML_INIT=9"}} {
		t.Run(words, func(t *testing.T) {
			run := startTest(t, env)
			if run.expect(t, 2, words, "--force"); run.file("ran") != "" {
				t.Error("it ran")
			}
		})
	}
	const hangs = `THEN=trap '' INT TERM; sleep 60 & echo $! >"$HOME/child"; wait`
	gone := func(t *testing.T, run *testRun) {
		t.Helper()
		eventually(t, "the child is gone", func() bool {
			stat, err := os.ReadFile(fmt.Sprintf("/proc/%s/stat", strings.TrimSpace(run.file("child"))))
			return err != nil || bytes.Contains(stat, []byte(") Z "))
		})
	}
	t.Run("the time limit", func(t *testing.T) {
		run := startTest(t, []string{idle, hangs}, "--time-limit", "1s")
		run.expect(t, 3, "time limit")
		gone(t, run)
	})
	t.Run("Ctrl-C", func(t *testing.T) {
		run := startTest(t, []string{idle, hangs})
		eventually(t, "the child runs", func() bool { return run.file("child") != "" })
		_ = run.Process.Signal(syscall.SIGINT)
		run.expect(t, 3, "stopped")
		gone(t, run)
	})
}
