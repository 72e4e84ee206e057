package main

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"testing"
)

func TestLabNothingPlantedInLogsIsDrawn(t *testing.T) {
	needLab(t)
	t.Parallel()
	plantedLogs(t).checkScreens(t)
}

func TestLabNothingPlantedInANodeGetsOut(t *testing.T) {
	needLab(t)
	t.Parallel()
	node := exec.Command("unshare", "--net", "--uts", "--mount", "--pid", "--fork", "--mount-proc", "--kill-child", "../../testdata/planted/node.sh")
	node.Stderr = os.Stderr
	in, _ := node.StdinPipe()
	out, _ := node.StdoutPipe()
	if err := node.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = in.Close(), node.Wait() })
	if said, err := bufio.NewReader(out).ReadString('\n'); said != "ready\n" {
		t.Fatalf("the node said %q: %v", said, err)
	}
	pid, dir := fmt.Sprint(node.Process.Pid), t.TempDir()
	p := planted{dir: dir, before: []string{"nsenter", "-t", pid, "--net", "--uts", "--mount", "--pid=/proc/" + pid + "/ns/pid_for_children", "--wd=" + dir}}
	p.args = []string{"--storage", "/home/zorguser/zorg-project/zorg-ckpt"}
	p.check(t, "zorg-gpu01", "zorguser", "10.213.57.11", "fd5e:7a11:c0de::11", "zorg-head", "zorg-rank1.log", "zorg-topo.xml", "zorg-nas", "zorg-cufile.json")
	p.checkScreens(t)
	p.args = nil
	holdsNone(t, "the topology", p.printed("topology", "--redact")+p.printed("topology", "--redact", "--format=json"), plantedName)
}
