package main

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"unstick/diagnose/drill"
)

func TestLearnWithoutATerminal(t *testing.T) {
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	t.Setenv("TERM", "dumb")
	if err := newProgressFile().save(drill.Progress{"lesson/promise": drill.Done}); err != nil {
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

func TestProgressIsMergedAndPrivate(t *testing.T) {
	t.Setenv("XDG_STATE_HOME", "relative")
	t.Setenv("HOME", t.TempDir())
	if err := errors.Join(newProgressFile().save(drill.Progress{"a": drill.Done}), newProgressFile().save(drill.Progress{"a": drill.Tried, "b": drill.Tried})); err != nil {
		t.Fatal(err)
	}
	if got, err := newProgressFile().load(); !maps.Equal(got, drill.Progress{"a": drill.Done, "b": drill.Tried}) {
		t.Errorf("loaded %v, %v", got, err)
	}
	if info, err := os.Stat(os.Getenv("HOME") + "/.local/state/unstick/progress.json"); err != nil || info.Mode() != 0o600 {
		t.Errorf("the file is %v, %v", info, err)
	}
}

func TestOnlyADamagedProgressFileIsReplaced(t *testing.T) {
	for text, want := range map[string]error{
		"": errBadProgress, `{"unstick_progress":1,"gra`: errBadProgress, "null": errBadProgress, `{"unstick_progress":2,"grades":[]}`: errNewerProgress,
	} {
		file := &progressFile{path: filepath.Join(t.TempDir(), "progress.json")}
		if err := os.WriteFile(file.path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := file.load(); !errors.Is(err, want) {
			t.Errorf("%q gives %v", text, err)
		}
		if err := file.save(drill.Progress{"a": drill.Done}); (err == nil) != errors.Is(want, errBadProgress) {
			t.Errorf("saving over %q gives %v", text, err)
		}
	}
}

func TestProgressWithoutAHome(t *testing.T) {
	t.Setenv("XDG_STATE_HOME", "")
	for _, home := range []string{"", os.DevNull} {
		t.Setenv("HOME", home)
		if progress, err := newProgressFile().load(); err != nil || len(progress) > 0 || newProgressFile().save(drill.Progress{"a": drill.Done}) == nil {
			t.Errorf("in %q it loads %v, %v, or claims to save", home, progress, err)
		}
	}
}
