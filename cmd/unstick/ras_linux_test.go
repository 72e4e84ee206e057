package main

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"unstick/diagnose/verdict"
)

var connectedTo = regexp.MustCompile(`connect\(.*AF_INET.*htons\((\d+)\)[^"]*"([^"]+)"`)

// The trace of every connect is the proof: a listener that must not be asked is not even called.
func TestLabAsksRASOnlyWhenItIsSafe(t *testing.T) {
	needLab(t)
	for _, test := range []struct {
		scenario, nccl, quiet, step string
		calls                       []string
	}{
		{"missing-rank", "2.26.2", "1", "can kill NCCL 2.26.2", nil},
		{"rank-behind", "2.26.2", "0", "can kill NCCL 2.26.2", nil},
		{"ras-port-shared", "2.30.7", "1", "not only this job's", nil},
		{"ras-port-taken", "2.30.7", "1", "no rank listens", nil},
		{"ras-port-moved", "2.30.7", "1", "Rank 3 never entered", []string{"127.0.0.1:28999", "127.0.0.1:28999"}},
		{"healthy", "2.30.7", "1", "Counts move", []string{"127.0.0.1:28028", "127.0.0.1:28028"}},
	} {
		t.Run(test.scenario+" "+test.nccl, func(t *testing.T) {
			t.Parallel()
			command := "strace -f -qq --seccomp-bpf -e trace=connect " + binary + " check --format json --symptom run-hang"
			out := runLab(t, test.scenario, test.nccl, command, "LAB_QUIET="+test.quiet)
			var calls []string
			for _, call := range connectedTo.FindAllStringSubmatch(nodeFile(t, out, "a.err"), -1) {
				calls = append(calls, call[2]+":"+call[1])
			}
			if !slices.Equal(calls, test.calls) {
				t.Errorf("connected to %q, want %q", calls, test.calls)
			}
			steps := nodeResult(t, out, "a").Steps
			if step := steps[slices.IndexFunc(steps, func(s verdict.Step) bool { return strings.Contains(s.Title, "RAS") })]; !strings.Contains(step.Detail, test.step) {
				t.Errorf("the step says %q", step.Detail)
			}
		})
	}
}

// waitForBuild runs a rank of the real PyTorch, and diagnoses it once it has had time to reach the lock.
const waitForBuild = `
RANK=0 WORLD_SIZE=1 MASTER_PORT=1 "$1/bin/python" -c "$2" >out 2>&1 &
until [ -e ready ]; do kill -0 $! || { cat out >&2; exit 9; }; sleep .2; done
sleep 1
"$3" check --format json`

func TestLabStaleBuildLock(t *testing.T) {
	needLab(t)
	torch, err := exec.Command("../../testdata/lab/torch/build.sh").Output()
	if err != nil {
		t.Fatal(err)
	}
	const prelude, load = "import os, time, torch.utils.cpp_extension as e; lock = e._get_build_directory('fused', False) + '/lock'; ", "open('ready', 'w'); e.load('fused', [])"
	for name, test := range map[string]struct {
		script string
		stale  bool
	}{
		"left behind":          {"open(lock, 'w').close(); " + load, true},
		"held by a builder":    {"held = open(lock, 'w'); " + load, false},
		"that nobody waits on": {"open(lock, 'w').close(); open('ready', 'w'); time.sleep(99)", false},
	} {
		t.Run(name, func(t *testing.T) {
			home := t.TempDir()
			lab := exec.Command("unshare", "--net", "--pid", "--fork", "--mount-proc", "--kill-child", "sh", "-c", waitForBuild, "sh",
				strings.TrimSpace(string(torch)), prelude+test.script, binary)
			lab.Dir, lab.Env, lab.Stderr = home, []string{"HOME=" + home, "PATH=" + os.Getenv("PATH")}, os.Stderr
			out, _ := lab.Output() // the status is the verdict's
			var result verdict.Result
			if err := json.Unmarshal(out, &result); err != nil {
				t.Fatal(err)
			}
			if stale := answerOf(result, false) == "likely job.stale-lock"; stale != test.stale {
				t.Fatalf("got %s: %s", answerOf(result, false), result.Summary)
			}
			if locks, _ := filepath.Glob(home + "/.cache/torch_extensions/*/fused/lock"); test.stale && result.Next.Command != "rm "+strings.Join(locks, " ") {
				t.Errorf("the advice is %q, and the locks are %q", result.Next.Command, locks)
			}
		})
	}
}
