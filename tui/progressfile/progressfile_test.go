package progressfile

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"testing"

	"unstick/diagnose/drill"
)

func TestProgressIsMergedAndPrivate(t *testing.T) {
	t.Setenv("XDG_STATE_HOME", "relative")
	t.Setenv("HOME", t.TempDir())
	if err := errors.Join(New().Save(drill.Progress{"a": drill.Done}), New().Save(drill.Progress{"a": drill.Tried, "b": drill.Tried})); err != nil {
		t.Fatal(err)
	}
	if got, err := New().Load(); !maps.Equal(got, drill.Progress{"a": drill.Done, "b": drill.Tried}) {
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
		file := &File{path: filepath.Join(t.TempDir(), "progress.json")}
		if err := os.WriteFile(file.path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := file.Load(); !errors.Is(err, want) {
			t.Errorf("%q gives %v", text, err)
		}
		if err := file.Save(drill.Progress{"a": drill.Done}); (err == nil) != errors.Is(want, errBadProgress) {
			t.Errorf("saving over %q gives %v", text, err)
		}
	}
}

func TestProgressWithoutAHome(t *testing.T) {
	t.Setenv("XDG_STATE_HOME", "")
	for _, home := range []string{"", os.DevNull} {
		t.Setenv("HOME", home)
		if progress, err := New().Load(); err != nil || len(progress) > 0 || New().Save(drill.Progress{"a": drill.Done}) == nil {
			t.Errorf("in %q it loads %v, %v, or claims to save", home, progress, err)
		}
	}
}
