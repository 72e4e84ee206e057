package main

import (
	"os/exec"
	"strings"
	"testing"
)

// TestCheckpointsAsPeopleGiveThem runs each line in a shell, with $F as the folder of fixtures.
func TestCheckpointsAsPeopleGiveThem(t *testing.T) {
	for _, test := range []struct {
		line   string
		status int
		says   string
	}{
		{"check $F/aligned.pt", 0, "3 tensors, aligned and written"},
		{"check $F/filled.pt", 0, "rules out gds.unwritten"},
		{"check $F/filled.pt --symptom gds-checkpoint", 3, "rules out gds.unwritten"},
		{"check $F/default.pt", 0, "(gds.unaligned)"},
		{"check $F/default.pt --symptom gds-checkpoint", 1, "Cause gds.unaligned"},
		{"check $F/reserved.pt", 1, "never filled"},
		{"check $F/reserved.pt --symptom gds-checkpoint", 1, "Cause gds.unwritten"},
		{"check - <$F/reserved.pt", 1, "never filled"},
		{"check $F", 1, "reserved.pt was reserved"},
		{"check $F", 1, "legacy.pt: it is in the format"},
		{"check $(head -c 9000 $F/default.pt >$T/cut; echo $T/cut)", 1, "cut short"},
		{"check $F/legacy.pt", 2, "before 1.6"},
		{"check $F/joined.distcp", 2, "torch.distributed.checkpoint"},
		{"check <(cat $F/aligned.pt)", 2, "a file of its own"},
		{"check $(gzip <$F/aligned.pt >$T/z; echo $T/z)", 2, "a file of its own"},
		{"check $(tar -C $F -cf $T/tar aligned.pt make.py; echo $T/tar)", 3, "aligned.pt: a checkpoint is checked only"},
	} {
		shell := exec.Command("bash", "-c", `F=../../testdata/checkpoints T=$1; "$0" `+test.line, binary, t.TempDir())
		said, _ := shell.CombinedOutput()
		if status := shell.ProcessState.ExitCode(); status != test.status || !strings.Contains(strings.Join(strings.Fields(string(said)), " "), test.says) {
			t.Errorf("%s: want %d and %q, got %d and\n%s", test.line, test.status, test.says, status, said)
		}
	}
}
