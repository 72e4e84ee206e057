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

// standInTool takes the options of gdscheck or gdsio 1.17, and prints their words. It first does what $FIRST says.
const standInTool = `#!/bin/sh
echo "${0##*/} $* on $CUDA_VISIBLE_DEVICES" >>"$HOME/ran"
while getopts f:d:w:s:i:x:I:V option; do [ "$option" != '?' ] || exit 2; [ "$option" != f ] || file=$OPTARG; done
[ -f "$file" ] && [ -s "$file" ] && [ -w "$CUFILE_LOGFILE_PATH" ] || exit 9
eval "$FIRST"
case $0 in
*gdscheck) echo ' GDS register success' ;;
*) for io in WRITE READ; do echo IoType: $io 'XferType: GPUD Threads: 1 DataSetSize: 2048/2048(KiB) IOSize: 1024(KiB) Throughput: 2.000000 GiB/sec, Avg_Latency: 488.000000 usecs ops: 2 total_time 0.001000 secs'; done ;;
esac`

// startStorageTest tests $HOME/dir, which holds one other file.
func startStorageTest(t *testing.T, env []string, args ...string) *testRun {
	t.Helper()
	run := &testRun{home: t.TempDir()}
	run.Cmd = exec.Command(binary, append([]string{"test", "storage", run.home + "/dir", "--size", "2M", "--root", hgxRoot(t)}, args...)...)
	putFile(t, run.home+"/dir/other", "kept")
	for _, name := range []string{"gdscheck", "gdsio"} {
		putFile(t, run.home+"/gds/tools/"+name, standInTool)
		if err := os.Chmod(run.home+"/gds/tools/"+name, 0o755); err != nil {
			t.Fatal(err)
		}
	}
	run.Env, run.Dir = append([]string{"HOME=" + run.home, "CUDA_HOME=" + run.home, "PATH=/usr/bin:/bin"}, env...), run.home+"/dir"
	run.Stdout, run.Stderr = &run.stdout, &run.stderr
	if err := run.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if entries, _ := os.ReadDir(run.Dir); len(entries) != 1 || run.file("dir/other") != "kept\n" {
			t.Errorf("the directory now holds %v", entries)
		}
		// The space comes back when the last process lets go of the file.
		if words := strings.Fields(run.file("ran")); len(words) > 2 {
			eventually(t, "the file is gone", func() bool { return !exists("", words[2]) })
		}
	})
	return run
}

func TestTheStorageTest(t *testing.T) {
	busy, idle := standInNVML(t)(t), idleNVML(t)
	const corrupts = "FIRST=echo 'Error : data verification failed at offset : 0x0' >>$CUFILE_LOGFILE_PATH; exit 1"
	const hangs = `FIRST=trap '' INT TERM; echo $$ >"$HOME/child"; exec sleep 60`
	for name, test := range map[string]struct {
		env, args []string
		signal    syscall.Signal
		status    int
		says      string
		runs      int
	}{
		"all is well":      {env: []string{idle}, says: "2.15 GB/s", runs: 2},
		"without tools":    {args: []string{"--no-tools"}, says: "read the same back"},
		"busy GPUs":        {env: []string{busy}, says: "need an idle GPU"},
		"forced":           {env: []string{busy}, args: []string{"--force"}, says: "cuFile registered the file", runs: 2},
		"a refusal":        {env: []string{idle, "FIRST=echo ' GDS register error: something new'; exit 0"}, status: 3, says: "something new", runs: 1},
		"a cause in a log": {env: []string{idle, corrupts}, status: 1, says: "cufile.log:1", runs: 1},
		"a tool hangs":     {env: []string{idle, hangs}, args: []string{"--time-limit", "6s"}, status: 3, says: "stopped while running gdscheck", runs: 1},
		"Ctrl-C":           {env: []string{idle, hangs}, signal: syscall.SIGINT, status: 3, says: "did not finish", runs: 1},
		"SIGTERM":          {env: []string{idle, hangs}, signal: syscall.SIGTERM, status: 3, says: "did not finish", runs: 1},
		"SIGKILL":          {env: []string{idle, hangs}, signal: syscall.SIGKILL, status: -1, says: "running gdscheck", runs: 1},
		"too large":        {args: []string{"--size", "1T"}, status: 2, says: "whole number of M or G"},
		"two directories":  {args: []string{"/tmp"}, status: 2, says: "name one directory"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			run := startStorageTest(t, test.env, test.args...)
			if test.signal != 0 {
				eventually(t, "the tool runs", func() bool { return run.file("child") != "" })
				_ = run.Process.Signal(test.signal)
			}
			run.expect(t, test.status, test.says)
			if ran := run.file("ran"); strings.Count(ran, " on GPU-") != test.runs || strings.Contains(ran, ",") || strings.Contains(run.stderr.String(), "\x1b") {
				t.Errorf("it ran\n%s\nand showed %q", ran, run.stderr.String())
			}
			if child := strings.TrimSpace(run.file("child")); child != "" {
				eventually(t, "the tool is gone", func() bool { return !exists("/proc", child+"/exe") })
			}
		})
	}
}

// storageLab mounts $M in a namespace of its own, runs the test there, and fails if anything is left.
// A guard thaws and wakes the file system even if this shell is killed.
const storageLab = `set -eu
M=$1/mnt; mkdir $M $1/src; cd $1
image() { truncate -s 320M image; mkfs.$1 -q image; mount -o loop image $M; }
fuse() { bindfs -f src $M >/dev/null 2>&1 & FUSE=$!; until mountpoint -q $M; do sleep 0.05; done; }
wake() { if [ -f image ] && mountpoint -q $M; then fsfreeze -u $M; elif [ -n "${FUSE:-}" ]; then kill -CONT $FUSE; fi 2>/dev/null || true; }
guard() { exec 9> >(exec >/dev/null 2>&1; trap '' INT TERM; cat; wake); }
trap 'wake; umount -l $M' EXIT
eval "$2"
before=$(ls -A $M; stat -f -c %d $M)
guard
eval "$3"
${AS:-} "$0" test storage $M --no-tools --format json --time-limit ${LIMIT:-1m} 2>/dev/null 9>&- | cat
wake
for _ in $(seq 100); do [ "$before" != "$(ls -A $M; stat -f -c %d $M)" ] && [ -z "${FUSE:-}" -o -n "$(ls -A src)" ] || exit 0; sleep 0.1; done
echo "left behind: $(ls -A $M)" >&2; exit 1`

func TestLabStorageTest(t *testing.T) {
	needLab(t)
	for name, test := range map[string]struct{ mount, fault, want, says string }{
		"tmpfs":           {"mount -t tmpfs -o size=100M none $M", "", "clear", "in memory"},
		"ext4":            {"image ext4", "", "clear", "EINVAL, which is normal"},
		"XFS":             {"image xfs", "", "clear", "EINVAL, which is normal"},
		"FUSE":            {"fuse", "", "clear", "read the same back"},
		"ramfs":           {"mount -t ramfs none $M", "", "gds.fs-unsupported", "refuses O_DIRECT"},
		"full ext4":       {"image ext4; cat /dev/zero >$M/big || true", "", "storage.full", "0 MiB are free"},
		"nearly full XFS": {"image xfs; fallocate -l $(($(stat -f -c '%a*%S' $M) - 5000000)) $M/big", "", "storage.full", "last space"},
		"no inodes":       {"mount -t tmpfs -o nr_inodes=1 none $M", "", "storage.full", "no space left"},
		"read-only":       {"image ext4; mount -o remount,ro $M", "", "storage.permission", "read-only file system"},
		"another's":       {"image ext4; chmod 755 . ..; AS='setpriv --reuid 65534'", "", "storage.permission", "permission denied"},
		"frozen ext4":     {"image ext4", "fsfreeze -f $M; LIMIT=2s", "storage.hung", "stuck in the kernel"},
		"frozen XFS":      {"image xfs", "fsfreeze -f $M; LIMIT=2s", "storage.hung", "stuck in the kernel"},
		"stopped FUSE":    {"fuse", "kill -STOP $FUSE; LIMIT=2s", "storage.hung", "looking at the directory"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			for word, program := range map[string]string{"xfs": "mkfs.xfs", "fuse": "bindfs"} {
				if _, err := exec.LookPath(program); err != nil && strings.Contains(test.mount, word) {
					t.Skip("needs", program)
				}
			}
			var problems strings.Builder
			lab := exec.Command("unshare", "--mount", "--propagation", "private", "bash", "-c", storageLab, binary, t.TempDir(), test.mount, test.fault)
			lab.Stderr = &problems
			said, err := lab.Output()
			var result verdict.Result
			if err != nil || json.Unmarshal(said, &result) != nil {
				t.Fatalf("%v\n%s%s", err, said, problems.String())
			}
			got := string(result.Verdict)
			if len(result.Causes) > 0 {
				got = result.Causes[0].ID
			}
			if got != test.want || !strings.Contains(string(said), test.says) || result.Next == nil || strings.Contains(result.Next.Command, "DIR") {
				t.Errorf("want %s and %q, got\n%s", test.want, test.says, said)
			}
		})
	}
}
