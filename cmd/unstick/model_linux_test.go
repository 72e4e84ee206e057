package main

import (
	"encoding/json"
	"os/exec"
	"testing"

	"unstick/probes/nodetest"
)

func TestModelOfACapture(t *testing.T) {
	output, err := exec.Command(binary, "model", "--root", nodetest.Write(t, "aws-p5"), "--nodes", "4", "--format", "json").Output()
	if err != nil {
		t.Fatal(err)
	}
	type settings struct {
		GPU, Network string
		Nodes, GPUs  int
		Bandwidth    float64
	}
	var got struct{ Settings settings }
	if err := json.Unmarshal(output, &got); err != nil || got.Settings != (settings{"H100 SXM", "EFA", 4, 8, 400e9}) {
		t.Errorf("%v: %s", err, output)
	}
}

func TestModelLeavesItsAnswerOnTheTerminal(t *testing.T) {
	tty := startInTerminal(t, "model", "--params", "13B")
	tty.await(t, "quit")
	_, _ = tty.master.WriteString("lq")
	tty.await(t, "$ unstick model --preset h100 --nodes 16 --params 13B")
	if err := tty.cmd.Wait(); err != nil {
		t.Error(err)
	}
}

func BenchmarkModelFirstFrame(b *testing.B) {
	for b.Loop() {
		tty := startInTerminal(b, "model", "--this-node")
		tty.await(b, "Settings")
		b.StopTimer()
		_, _ = tty.cmd.Process.Kill(), tty.cmd.Wait()
		b.StartTimer()
	}
}
