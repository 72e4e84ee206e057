package job

import (
	"errors"
	"fmt"
	"os"
	"syscall"
	"testing"
)

func TestFindSeesAGPUAmongManyDescriptors(t *testing.T) {
	fds := map[int]string{}
	for i := range 2 * fewDescriptors {
		fds[10+i] = fmt.Sprintf("socket:[%d]", i)
	}
	jobs := find(t, Choice{}, fake{pid: 11, parent: 2, name: "python", gpu: true, fds: fds}, fake{pid: 12, parent: 2, name: "envoy", fds: fds})
	if outline(jobs) != "shell 11=-1" || len(jobs.Job().Ranks[0].Sockets) != len(fds) {
		t.Errorf("got %+v", jobs)
	}
}

func TestLoadersDoNotPassForTheirBlockedRank(t *testing.T) {
	t.Parallel()
	m := machineWith(t,
		fake{pid: 11, parent: 2, name: "python", env: torchrun(0, 1), gpu: true},
		fake{pid: 12, parent: 2, name: "python", env: torchrun(1, 1), gpu: true},
		fake{pid: 13, parent: 12, name: "pt_data_worker", env: torchrun(1, 1), gpu: true, forked: true},
		fake{pid: 14, parent: 12, name: "pt_data_worker", env: torchrun(1, 1), gpu: true, forked: true},
	)
	if err := errors.Join(os.Remove(m.Proc(12, "environ")), syscall.Mkfifo(m.Proc(12, "environ"), 0o600)); err != nil {
		t.Fatal(err)
	}
	if jobs, err := Find(m, Choice{}); err != nil || outline(jobs) != "shell 11=0" || len(jobs.Blocked) != 1 {
		t.Errorf("got %q with %v blocked, %v", outline(jobs), jobs.Blocked, err)
	}
}
