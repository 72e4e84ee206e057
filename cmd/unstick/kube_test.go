package main

import (
	"os/exec"
	"strings"
	"testing"

	"unstick/probes/cluster/kubetest"
)

// A pod that exits is blamed for an error of its own, and not for having tired of waiting.
func TestKubeReadsThePreviousLog(t *testing.T) {
	looping := kubetest.State("Running", "restartCount: 6, state: {waiting: {reason: CrashLoopBackOff}}, lastState: {terminated: {exitCode: 1, finishedAt: 2m ago}}")
	for log, exit := range map[string]int{
		"Traceback (most recent call last):\n  File \"train.py\", line 3, in <module>\nModuleNotFoundError: No module named 'timm'\n": 1,
		"[Rank 3] Watchdog caught collective operation timeout: WorkNCCL(SeqNum=9, OpType=ALLREDUCE) ran for 600014 milliseconds\n":   3,
	} {
		kubetest.Files{"pods.json": kubetest.List(t, kubetest.Pod("w-0", 1), kubetest.Pod("w-1", 2, looping)), "w-1.previous.log": log}.Serve(t)
		run := exec.Command(binary, "check", "--kube", "job=train", "--format", "json")
		if printed, _ := run.Output(); run.ProcessState.ExitCode() != exit || !strings.Contains(string(printed), "w-1.previous:") {
			t.Errorf("exit status %d, want %d and a line of the log:\n%s", run.ProcessState.ExitCode(), exit, printed)
		}
	}
}

func TestKubeForgetsACrashOnceTheJobHasStartedAgain(t *testing.T) {
	const (
		crash   = "[rank1]: Traceback (most recent call last):\n[rank1]: torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB.\n"
		start   = "w-1:7:7 [0] NCCL INFO ncclCommInitRank comm 0x552 rank 1 nranks 2 cudaDev 0 nvmlDev 0 busId 10000 commId 0xc0ffee - Init "
		started = start + "START\n" + start + "COMPLETE\n"
	)
	for _, c := range []struct {
		restarts, log string
		blamed        bool
	}{{"1", started, false}, {"1", start + "START\n", true}, {"5", started, true}} {
		again := kubetest.State("Running", "restartCount: "+c.restarts+", state: {running: {startedAt: 2m ago}}, lastState: {terminated: {exitCode: 1, finishedAt: 3m ago}}")
		kubetest.Files{"pods.json": kubetest.List(t, kubetest.Pod("w-0", 1), kubetest.Pod("w-1", 2, again)), "w-1.previous.log": crash, "w-1.log": c.log}.Serve(t)
		run := exec.Command(binary, "check", "--kube", "job=train", "--format", "json")
		if printed, _ := run.Output(); (run.ProcessState.ExitCode() == 1) != c.blamed || strings.Contains(string(printed), "w-1.previous:") != c.blamed {
			t.Errorf("%+v: exit status %d\n%s", c, run.ProcessState.ExitCode(), printed)
		}
	}
}

func TestKubeCommandLine(t *testing.T) {
	const private = "metadata: {namespace: zebrafish}"
	kubetest.Files{
		"pods.json": kubetest.List(t,
			kubetest.Pod("okapi-0", 1, private),
			kubetest.Pod("okapi-1", 2, private, kubetest.Unscheduled("Unschedulable", "0/4 nodes are available: 4 Insufficient nvidia.com/gpu, 1 node(s) had untolerated taint {wombat: gecko}."))),
		"networkpolicies.json": kubetest.List(t, kubetest.Policy("quokka", "podSelector: {}")),
		"okapi-0.log":          "okapi-0:7:7 [0] NCCL INFO Bootstrap: Using eth0:10.0.0.1<0>\n",
	}.Serve(t)
	for _, c := range []struct {
		args         string
		exit         int
		has, hasNone []string
	}{
		{"--kube job=train", 1, []string{"okapi-1", "no node has enough free GPUs", "kubectl describe"}, nil},
		{"--kube job=train --format json", 1, []string{`"launch.pod-pending"`, "kubectl describe pod -n zebrafish okapi-1"}, nil},
		{"--kube job=train --context ocelot@narwhal --format json --redact", 1, []string{"enough free GPUs"}, []string{"okapi", "zebrafish", "narwhal", "machine-1", "quokka", "ocelot", "wombat", "gecko"}},
		{"--kube job=train --container ocelot --redact", 2, []string{"no pod has a container"}, []string{"okapi", "ocelot"}},
		{"--ssh okapi[01-3 --redact", 2, []string{"lacks its ]"}, []string{"okapi"}},
		{"--slurm-job okapi --redact", 2, []string{"not a job's id"}, []string{"okapi"}},
		{"--slurm-job=", 2, []string{"give one job's id"}, nil},
		{"--kube=", 2, []string{"needs a label selector"}, nil},
		{"--kube -n vision", 2, []string{"looks like a flag"}, nil},
		{"-n vision", 2, []string{"need --kube"}, nil},
	} {
		run := exec.Command(binary, append([]string{"check"}, strings.Fields(c.args)...)...)
		printed, _ := run.CombinedOutput() // the status is checked next
		said := strings.Join(strings.Fields(string(printed)), " ")
		if run.ProcessState.ExitCode() != c.exit {
			t.Errorf("%s: exit status %d, want %d\n%s", c.args, run.ProcessState.ExitCode(), c.exit, printed)
		}
		for _, words := range c.has {
			if !strings.Contains(said, words) {
				t.Errorf("%s: lacks %q\n%s", c.args, words, printed)
			}
		}
		for _, words := range c.hasNone {
			if strings.Contains(said, words) {
				t.Errorf("%s: shows %q\n%s", c.args, words, printed)
			}
		}
	}
}
