package bundle

import (
	"context"
	"errors"
	"io/fs"
	"os"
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

func TestAFailedSaveLeavesNothing(t *testing.T) {
	dir := t.TempDir()
	stopped, stop := context.WithCancel(t.Context())
	stop()
	interrupted := Save(stopped, dir+"/b", []byte("whole"), false)

	var usual syscall.Rlimit
	if err := errors.Join(syscall.Getrlimit(syscall.RLIMIT_FSIZE, &usual), syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 1 << 20, Max: usual.Max})); err != nil {
		t.Fatal(err)
	}
	full := Save(t.Context(), dir+"/b", make([]byte, 2<<20), false)
	_ = syscall.Setrlimit(syscall.RLIMIT_FSIZE, &usual)

	if left := must(os.ReadDir(dir)); interrupted == nil || !errors.Is(full, syscall.EFBIG) || len(left) > 0 {
		t.Errorf("got %v and %v, and there is still %v", interrupted, full, left)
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
