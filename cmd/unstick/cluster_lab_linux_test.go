package main

import (
	"os"
	"os/exec"
	"testing"
)

// runCluster runs a command on the login node of the cluster lab, where the binary is on PATH as unstick, and fails the
// test if that harmed the job. env has the options of its run.sh. Read the folder that it returns with
// nodeResult(t, out, "login") or nodeFile(t, out, "login.out").
func runCluster(t *testing.T, scenario, command string, env ...string) string {
	t.Helper()
	out := startCluster(t, scenario, command, env...)
	if harmed, err := os.ReadFile(out + "/harmed"); err == nil {
		t.Errorf("the job changed state:\n%s", harmed)
	}
	return out
}

// startCluster is runCluster for a command that may end the job.
func startCluster(t *testing.T, scenario, command string, env ...string) string {
	t.Helper()
	out := t.TempDir()
	lab := exec.Command(labDir+"/../cluster/run.sh", scenario, "2.30.7", out, command)
	lab.Env = append(append(os.Environ(), "LAB_BINARY="+binary), env...)
	if said, err := lab.CombinedOutput(); err != nil {
		daemons, _ := os.ReadFile(out + "/daemons.txt")
		t.Fatalf("the lab failed: %v\n%s%s", err, said, daemons)
	}
	if left, err := os.ReadFile(out + "/left"); err == nil {
		t.Errorf("left behind:\n%s", left)
	}
	return out
}
