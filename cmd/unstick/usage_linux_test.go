package main

import (
	"encoding/json"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"testing"

	"unstick/diagnose/verdict"
)

// spinningRanks runs in namespaces of its own, and ends with them. $1 is the binary, and $2 what each rank runs under.
const spinningRanks = `
for rank in 0 1; do
	RANK=$rank LOCAL_RANK=$rank WORLD_SIZE=2 $2 sha256sum /dev/zero &
	[ -z "$GROUP" ] || echo $! > "$GROUP/cgroup.procs"
done
sleep 0.3
$AS "$1" check --symptom slow --format json --pid $!
`

// quotaGroup makes a control group that allows a fifth of a processor.
func quotaGroup(t *testing.T) string {
	t.Helper()
	mount, file, limit := "/sys/fs/cgroup/cpu", "cpu.cfs_quota_us", "20000"
	if _, err := os.Stat(mount + "/" + file); err != nil {
		mount, file, limit = "/sys/fs/cgroup", "cpu.max", "20000 100000"
	}
	group, err := os.MkdirTemp(mount, "unstick-test")
	if err != nil {
		t.Skip("cannot make a control group: ", err)
	}
	t.Cleanup(func() { _ = os.Remove(group) })
	if err := os.Chmod(group, 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(group+"/"+file, []byte(limit), 0o644); err != nil {
		t.Skip("cannot set a quota: ", err)
	}
	return group
}

func TestLabRanksShortOfCPU(t *testing.T) {
	if os.Getenv("UNSTICK_LAB") == "" || os.Geteuid() != 0 || runtime.NumCPU() < 2 {
		t.Skip("needs root and two processors; set UNSTICK_LAB=1")
	}
	const nobody = "setpriv --reuid 65534 --regid 65534 --clear-groups"
	for _, test := range []struct {
		name, under, as string
		quota           bool
		want            string
	}{
		{name: "unbound"},
		{name: "one CPU", under: "taskset -c 0", want: "must share 1 CPU (0)"},
		{name: "one CPU, seen by its owner", under: nobody + " taskset -c 0", as: nobody, want: "queue for"},
		{name: "one CPU, seen by another user", under: "taskset -c 0", as: nobody, want: "queue for"},
		{name: "a quota", quota: true, want: "CPU quota of 0.2"},
		{name: "a quota, seen by another user", quota: true, as: nobody, want: "CPU quota of 0.2"},
	} {
		t.Run(test.name, func(t *testing.T) {
			lab := exec.Command("unshare", "--net", "--pid", "--fork", "--mount-proc", "--kill-child", "sh", "-c", spinningRanks, "lab", binary, test.under)
			if lab.Env = append(os.Environ(), "AS="+test.as, "GROUP="); test.quota {
				lab.Env = append(lab.Env, "GROUP="+quotaGroup(t))
			}
			out, _ := lab.Output()
			var result verdict.Result
			if err := json.Unmarshal(out, &result); err != nil {
				t.Fatalf("%v in %s", err, out)
			}
			got := ""
			for _, cause := range result.Causes {
				if cause.ID == "host.cpu-affinity" && cause.Confidence != verdict.Possible {
					got = cause.Summary
				}
			}
			if t.Log(got); !strings.Contains(got, test.want) || test.want == "" && got != "" {
				t.Errorf("got %q, want %q; %s", got, test.want, result.Summary)
			}
		})
	}
}
