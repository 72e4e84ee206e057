package main

import (
	"strings"
	"testing"

	"unstick/diagnose/drill"
	"unstick/tui/progressfile"
)

func TestLearnWithoutATerminal(t *testing.T) {
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	t.Setenv("TERM", "dumb")
	if err := progressfile.New().Save(drill.Progress{"lesson/promise": drill.Done}); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ args, want, not string }{
		{"", "What a collective promises (done)", "failed:"},
		{"--no-progress", "ping-works", "(done)"},
		{"PING-WORKS", "This drill needs a terminal", "firewall rule"},
		{"promise", "This lesson needs a terminal", "failed:"},
		{"pnig-works", "did you mean ping-works?", "terminal"},
		{"zzzzzzzz", "unstick learn lists them", "did you mean"},
		{"--reset-progress", "Progress is reset", "failed:"},
		{"--reset-progress", "Progress is reset", "failed:"},
		{"", "need a terminal", "(done)"},
	} {
		var out strings.Builder
		root := new(app).commands()
		root.SetOut(&out)
		root.SetArgs(strings.Fields("learn " + c.args))
		if err := root.Execute(); err != nil {
			out.WriteString("failed: " + err.Error())
		}
		if !strings.Contains(out.String(), c.want) || strings.Contains(out.String(), c.not) {
			t.Errorf("learn %s:\n%s", c.args, &out)
		}
	}
}
