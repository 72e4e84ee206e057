package main

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"unstick/diagnose/verdict"
)

func startedRun(pid int) (log string) {
	const member = "ncclCommInitRank comm 0x55 rank 0 nranks 1 cudaDev 0 nvmlDev 0 busId 10000 commId 0xc0ffee"
	for _, text := range []string{"Bootstrap: Using eth0:192.0.2.1<0>", "NCCL version 2.26.2+cuda12.8", "Using network Socket", member + " - Init START", member + " - Init COMPLETE"} {
		log += fmt.Sprintf("far-away:%d:%d [0] NCCL INFO %s\n", pid, pid, text)
	}
	return log
}

const outOfMemory = "[rank0]: torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB.\n"

func addTo(t *testing.T, path, text string) {
	t.Helper()
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	if _, err := io.WriteString(file, text); err != nil {
		t.Fatal(err)
	}
}

// followed is a command that prints a verdict on each line.
type followed struct {
	*exec.Cmd
	t     *testing.T
	stdin io.WriteCloser
	lines *bufio.Reader
}

func follow(t *testing.T, command ...string) *followed {
	t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	t.Cleanup(cancel)
	f := &followed{Cmd: exec.CommandContext(ctx, command[0], command[1:]...), t: t}
	f.stdin, _ = f.StdinPipe()
	out, _ := f.StdoutPipe()
	if f.lines = bufio.NewReader(out); f.Start() != nil {
		t.Fatal("cannot start ", command)
	}
	return f
}

func followPath(t *testing.T, path string) *followed {
	return follow(t, binary, "check", "--follow", "--offline", "--format", "json", path)
}

func (f *followed) prints(want verdict.Verdict, texts ...string) {
	f.t.Helper()
	var result verdict.Result
	line, _ := f.lines.ReadString('\n')
	if err := json.Unmarshal([]byte(line), &result); err != nil || result.Verdict != want {
		f.t.Fatalf("want %s, got %.600s (%v)", want, line, err)
	}
	for _, text := range texts {
		if !strings.Contains(line, text) {
			f.t.Fatalf("%q is not in %s", text, line)
		}
	}
}

func (f *followed) exits(want int) {
	f.t.Helper()
	rest, _ := io.ReadAll(f.lines)
	if _ = f.Wait(); f.ProcessState.ExitCode() != want || len(rest) > 0 {
		f.t.Errorf("%v, want %d; then printed %.300s", f.ProcessState, want, rest)
	}
}

func TestFollowingAFile(t *testing.T) {
	t.Parallel()
	log := t.TempDir() + "/job.log"
	addTo(t, log, startedRun(1))
	f := followPath(t, log)
	f.prints(verdict.Clear)
	addTo(t, log, "step 1\n")
	addTo(t, log, outOfMemory)
	f.prints(verdict.Fault, "job.gpu-oom", "job.log:7")
	_ = os.Truncate(log, 0)
	f.prints(verdict.Fault, "job.gpu-oom", "emptied or removed")
	addTo(t, log, startedRun(2))
	f.prints(verdict.Clear, "a new run replaced")
	_ = os.Rename(log, log+".1")
	addTo(t, log, outOfMemory)
	f.prints(verdict.Fault, "job.log:1")
	_ = f.Process.Signal(os.Interrupt)
	f.exits(1)
}

func TestFollowingAFolder(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	f := followPath(t, dir)
	f.prints(verdict.Inconclusive)
	addTo(t, dir+"/rank0.log", startedRun(1))
	f.prints(verdict.Clear)
	_ = f.Process.Signal(os.Interrupt)
	f.exits(0)
}

func TestFollowingAPipe(t *testing.T) {
	t.Parallel()
	f := followPath(t, "-")
	f.prints(verdict.Inconclusive)
	_, _ = io.WriteString(f.stdin, startedRun(1))
	f.prints(verdict.Clear)
	_, _ = io.WriteString(f.stdin, outOfMemory)
	f.prints(verdict.Fault, "stdin:6")
	f.stdin.Close()
	f.exits(1)
}

// The job lives in namespaces of its own, and its rank dies when a line comes on standard input.
func TestFollowingALiveJobPastItsEnd(t *testing.T) {
	t.Parallel()
	isolated := []string{"unshare", "--map-root-user", "--net", "--pid", "--kill-child", "--mount-proc"}
	if err := exec.Command(isolated[0], append(isolated[1:], "true")...).Run(); err != nil {
		t.Skip("needs namespaces: ", err)
	}
	const script = `RANK=0 LOCAL_RANK=0 WORLD_SIZE=1 sleep 600 >>"$2" 2>&1 & rank=$!
until grep -qa WORLD_SIZE /proc/$rank/environ; do sleep 0.1; done
"$1" check --follow --format json --timeout 2s --pid $rank &
read -r last; kill $rank; wait $rank; echo "$last" >>"$2"; wait`
	log := t.TempDir() + "/job.log"
	addTo(t, log, "starting\n")
	f := follow(t, append(isolated, "sh", "-c", script, "sh", binary, log)...)
	line, _ := f.lines.ReadString('\n')
	_, _ = io.WriteString(f.stdin, outOfMemory)
	for err := error(nil); !strings.Contains(line, "OutOfMemoryError"); {
		if line, err = f.lines.ReadString('\n'); err != nil || strings.Contains(line, "fit to run") {
			t.Fatalf("the death was not reported: %.600s %v", line, err)
		}
	}
}

func TestFollowingOnScreen(t *testing.T) {
	t.Parallel()
	log := t.TempDir() + "/job.log"
	addTo(t, log, startedRun(1))
	tty := startInTerminal(t, "--follow", "--offline", log)
	tty.await(t, "Following")
	addTo(t, log, outOfMemory)
	tty.await(t, "OutOfMemoryError")
	_, _ = tty.master.WriteString("q")
	tty.await(t, "job.gpu-oom")
	if _ = tty.cmd.Wait(); tty.cmd.ProcessState.ExitCode() != 1 {
		t.Error(tty.cmd.ProcessState)
	}
}

// A pipe that is never closed is a scan that is always under way.
func TestAScanShowsProgressAndCanBeCancelled(t *testing.T) {
	for _, test := range []struct{ name, command, key string }{{"q", "--offline", "q"}, {"ctrl+c", "--offline", "\x03"}, {"check", "check", "\x03"}} {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			path := t.TempDir() + "/pipe"
			if err := syscall.Mkfifo(path, 0o600); err != nil {
				t.Skip(err)
			}
			tty := startInTerminal(t, test.command, path)
			pipe, err := os.OpenFile(path, os.O_WRONLY, 0)
			if err != nil {
				t.Fatal(err)
			}
			defer pipe.Close()
			_, _ = io.WriteString(pipe, startedRun(1)+strings.Repeat("a healthy step\n", 150_000))
			tty.await(t, "iB/s")
			_, _ = tty.master.WriteString(test.key)
			tty.await(t, "so there is no verdict")
			if _ = tty.cmd.Wait(); tty.cmd.ProcessState.ExitCode() != 3 {
				t.Error(tty.cmd.ProcessState)
			}
		})
	}
}
