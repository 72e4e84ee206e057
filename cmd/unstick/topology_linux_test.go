package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"unstick/probes/nodetest"
)

func TestTopologyFoldsTheNICsOfACapture(t *testing.T) {
	output, err := exec.Command(binary, "topology", nodetest.Write(t, "aws-p5")).Output()
	// Each group of four is a row of the tree, and one of the matrix.
	if err != nil || strings.Count(string(output), "4× rdmap") != 16 || strings.Contains(string(output), "\x1b") {
		t.Errorf("%v\n%s", err, output)
	}
}

func TestTopologyGivesUpOnAReadThatBlocks(t *testing.T) {
	root := t.TempDir()
	device := filepath.Join(root, "sys/bus/pci/devices/0000:01:00.0")
	if err := os.MkdirAll(device, 0o755); err != nil || syscall.Mkfifo(device+"/class", 0o644) != nil {
		t.Fatal("cannot make the capture:", err)
	}
	cmd := exec.Command(binary, "topology", "--timeout", "300ms", "--root", root)
	if output, _ := cmd.Output(); cmd.ProcessState.ExitCode() != 3 || !strings.Contains(string(output), "no answer in time") {
		t.Errorf("%v\n%s", cmd.ProcessState, output)
	}
}
