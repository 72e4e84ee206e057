package main

import (
	"strings"
	"testing"
)

const fallenGPU = "NVRM: Xid (PCI:0000:3b:00): 79, pid=4242, GPU has fallen off the bus.\r"

func TestAPasteInDictation(t *testing.T) {
	for name, paste := range map[string]string{"bracketed": "\x1b[200~q\r" + fallenGPU + "\x1b[201~", "bare": "q\r" + fallenGPU} {
		t.Run(name, func(t *testing.T) {
			tty := startInTerminal(t, "--manual", "--symptom", "init-hang")
			tty.await(t, "Have them run")
			_, _ = tty.master.WriteString(paste)
			tty.await(t, "1 known message")
			_, _ = tty.master.WriteString("q")
			tty.await(t, "Cause  gpu.fault")
			if _ = tty.cmd.Wait(); tty.cmd.ProcessState.ExitCode() != 1 {
				t.Error(tty.cmd.ProcessState)
			}
		})
	}
}

func TestCtrlCLeavesThePlainWalkWithItsVerdict(t *testing.T) {
	tty := startInTerminal(t, "--manual", "--plain", "--symptom", "init-hang")
	tty.await(t, "Have them run")
	_, _ = tty.master.WriteString("paste\r" + fallenGPU + ".\r")
	tty.await(t, "1 known message")
	_, _ = tty.master.WriteString("\x03")
	tty.await(t, "Cause  gpu.fault")
	_ = tty.cmd.Wait()
	tty.mu.Lock()
	defer tty.mu.Unlock()
	if tty.cmd.ProcessState.ExitCode() != 1 || strings.Contains(tty.seen.String(), "\x1b") {
		t.Errorf("%v after %q", tty.cmd.ProcessState, tty.seen.String())
	}
}
