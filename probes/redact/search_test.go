package redact

import "testing"

func TestUnchangedIsNeverPartOfAnAlias(t *testing.T) {
	for text, want := range map[string]string{"NCCL WARN": "nccl", "ost-k7qm": "", "fe80::dead": "", "10.1.": "", "user-bcdf/Train.py": "train"} {
		if got := Unchanged(text); got != want {
			t.Errorf("%q gave %q", text, got)
		}
	}
}
