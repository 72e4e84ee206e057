package main

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"
)

func TestLabSSHLeavesNothingHoweverItEnds(t *testing.T) {
	needLab(t)
	// runCluster fails if a process or a file is left, or a rank is harmed.
	out := runCluster(t, "rank-behind", `
		for signal in INT TERM KILL; do timeout --foreground -s $signal 1 unstick check --ssh node-a,node-b >/dev/null; done
		unstick check --ssh node-a,node-b`, "LAB_USER=ada", "LAB_AS=ada")
	if said := nodeFile(t, out, "login.out"); !strings.Contains(said, "According to RAS, rank 3") {
		t.Error(said)
	}
}

func TestLabSSHNamesWhatStandsInTheWay(t *testing.T) {
	needLab(t)
	out := runCluster(t, "idle", `
		unstick check --format json --ssh node-a,node-b,192.0.2.2,nobody-at-all@192.0.2.1,login,nowhere.invalid
		unstick check --format json --ssh nobody-at-all@node-b`,
		`LAB_PREPARE=mount -t tmpfs -o size=64m none /dev/shm; [ $(hostname) = node-b ] || mount -o remount,noexec /tmp`)
	said := nodeFile(t, out, "login.out")
	for _, want := range []string{"/dev/shm: full, /tmp: noexec", "Host key verification failed", "Connection refused", "Could not resolve", "Permission denied"} {
		if !strings.Contains(said, want) {
			t.Errorf("%q is not in %s", want, said)
		}
	}
}

// BenchmarkLabSSH compares a diagnosis of 32 hosts that have the binary with 32 bare logins.
func BenchmarkLabSSH(b *testing.B) {
	needLab(b)
	for b.Loop() {
		said, err := exec.Command("../../testdata/lab/cluster/crowd.sh", binary, "32", `TIMEFORMAT=%R
			time seq 32 | xargs -P32 -I{} ssh -n gpu{} true
			time unstick check --ssh 'gpu[1-32]' --format json >/run/result
			grep -c -e '"unreached"' -e 'no node runs the job' /run/result; true`).CombinedOutput()
		var logins, diagnosis float64
		var unreached int
		if _, scanErr := fmt.Sscan(string(said), &logins, &diagnosis, &unreached); err != nil || scanErr != nil || unreached > 0 || diagnosis > logins+5 {
			b.Fatalf("%v\n%s", err, said)
		}
		b.ReportMetric(logins, "logins-s")
		b.ReportMetric(diagnosis, "diagnosis-s")
	}
}
