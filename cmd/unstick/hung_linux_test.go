package main

import (
	"encoding/json"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"unstick/diagnose/verdict"
)

// Probes that start with no time left would all time out, and nccl.conf's would pass for a hung mount.
func TestATimedOutProcessTableBlamesNoStorage(t *testing.T) {
	t.Parallel()
	root := t.TempDir()
	putFile(t, root+"/etc/nccl.conf", "NCCL_DEBUG=WARN")
	if err := os.MkdirAll(root+"/proc/7", 0o755); err != nil {
		t.Fatal(err)
	}
	if err := syscall.Mkfifo(root+"/proc/7/stat", 0o600); err != nil { // opening it never returns
		t.Fatal(err)
	}
	printed, _ := exec.Command(binary, "check", "--root", root, "--timeout", "300ms", "--symptom", "init-hang", "--format", "json").Output()
	var result verdict.Result
	if err := json.Unmarshal(printed, &result); err != nil || result.Verdict != verdict.Inconclusive {
		t.Fatalf("%v\n%s", err, printed)
	}
	expectIn(t, string(printed), "Reading the process table timed out")
	for _, cause := range append(result.Causes, result.Notes...) {
		if strings.HasPrefix(cause.ID, "storage.") {
			t.Errorf("blames %s: %s", cause.ID, cause.Summary)
		}
	}
}

// hungInput gives each command one log that can be read, and one on a mount whose server is stopped.
const hungInput = `cd "$1"; mkdir src mnt; echo hello | tee src/hung.log >good.log
bindfs -f -o attr_timeout=0,entry_timeout=0 src mnt & server=$!
until mountpoint -q mnt; do kill -0 $server || exit; sleep 0.05; done
kill -STOP $server
try() { timeout -s KILL 30 "$0" "$@" --timeout 1s good.log mnt/hung.log </dev/null; echo "$1 ends with $?"; }
try capture -o job.unstick
try capture -o job.unstick --force
try --manual
try check --root mnt/host`

func TestLabAHungInputHangsNoCommand(t *testing.T) {
	needLab(t)
	t.Parallel()
	said := runScript(t, nil, "unshare", "--mount", "--net", "--pid", "--fork", "--mount-proc", "--kill-child", "sh", "-c", hungInput, binary, t.TempDir())
	expectIn(t, said, "Saved job.unstick", "capture ends with 0", "does not answer", "capture ends with 2", "--manual ends with 3", "check ends with 2")
}
