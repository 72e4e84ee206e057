package bundle

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
)

func TestOnlyOneOfManySaversWins(t *testing.T) {
	dir := t.TempDir()
	defer syscall.Umask(syscall.Umask(0o277))
	var savers sync.WaitGroup
	var wins atomic.Int32
	for range 8 {
		savers.Go(func() {
			if Save(t.Context(), dir+"/b", []byte("old"), false) == nil {
				wins.Add(1)
			}
		})
	}
	if savers.Wait(); wins.Load() != 1 || must(os.Stat(dir+"/b")).Mode() != ownerOnly {
		t.Errorf("%d saved, with mode %v", wins.Load(), must(os.Stat(dir+"/b")).Mode())
	}
	if err := Save(t.Context(), dir+"/b", []byte("new"), true); err != nil || string(must(os.ReadFile(dir+"/b"))) != "new" || len(must(os.ReadDir(dir))) != 1 {
		t.Errorf("forced: %v, %v", err, must(os.ReadDir(dir)))
	}
}

func TestWithoutHardLinks(t *testing.T) {
	dir := t.TempDir()
	for text, want := range [2]error{nil, fs.ErrExist} {
		if err := os.WriteFile(dir+"/temporary", []byte{byte(text)}, ownerOnly); err != nil {
			t.Fatal(err)
		}
		err := publish(dir+"/temporary", dir+"/b", func(_, _ string) error { return syscall.EPERM })
		if got := must(os.ReadFile(dir + "/b")); !errors.Is(err, want) || string(got) != "\x00" {
			t.Errorf("got %v, %q", err, got)
		}
	}
}

func TestAnInterruptedSaveLeavesNothing(t *testing.T) {
	dir := t.TempDir()
	stopped, stop := context.WithCancel(t.Context())
	stop()
	err := Save(stopped, dir+"/b", []byte("whole"), false)
	if left := must(os.ReadDir(dir)); !errors.Is(err, context.Canceled) || len(left) > 0 {
		t.Errorf("got %v, and there is still %v", err, left)
	}
}

func TestASaveWithoutRoomLeavesNothing(t *testing.T) {
	// A limit on the size of files binds a whole process, and this one writes go test's own log.
	if os.Getenv("UNSTICK_TEST_LIMITED") == "" {
		again := exec.CommandContext(t.Context(), "sh", "-c", `ulimit -f 1024 && exec "$@"`, "sh", os.Args[0], "-test.v", "-test.run=^"+t.Name()+"$")
		again.Env = append(os.Environ(), "UNSTICK_TEST_LIMITED=1")
		if said, err := again.CombinedOutput(); err != nil || !strings.Contains(string(said), "--- PASS: "+t.Name()) {
			t.Errorf("%v\n%s", err, said)
		}
		return
	}
	dir := t.TempDir()
	err := Save(t.Context(), dir+"/b", make([]byte, 2<<20), false)
	if left := must(os.ReadDir(dir)); !errors.Is(err, syscall.EFBIG) || len(left) > 0 {
		t.Errorf("got %v, and there is still %v", err, left)
	}
}

func TestForceReplacesOnlyAPlainFile(t *testing.T) {
	dir := t.TempDir()
	if err := errors.Join(os.Symlink("elsewhere", dir+"/link"), syscall.Mkfifo(dir+"/pipe", ownerOnly)); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"link", "pipe", "."} {
		if err := Save(t.Context(), filepath.Join(dir, name), nil, true); err == nil || !strings.Contains(err.Error(), "not a plain file") {
			t.Errorf("%s: %v", name, err)
		}
	}
}
