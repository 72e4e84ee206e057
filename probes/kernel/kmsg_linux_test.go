package kernel

import (
	"errors"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"unstick/probes/facts"
	"unstick/probes/host"
)

func TestALogWithNothingMoreToSayIsNotWaitedFor(t *testing.T) {
	const bootID = "/proc/sys/kernel/random/boot_id"
	root := t.TempDir()
	err := errors.Join(os.MkdirAll(root+filepath.Dir(bootID), 0o755), os.Symlink(bootID, root+bootID),
		os.Mkdir(root+"/dev", 0o755), syscall.Mkfifo(root+"/dev/kmsg", 0o600))
	writer, opening := os.OpenFile(root+"/dev/kmsg", os.O_RDWR, 0)
	if err != nil || opening != nil {
		t.Fatal(err, opening)
	}
	defer writer.Close()
	if _, err := writer.WriteString("4,1,1,-;NVRM: Xid (PCI:0000:01:00): 119, Timeout\n"); err != nil {
		t.Fatal(err)
	}
	got, err := host.Within(patience/2, func() (facts.Kernel, error) { return Read(host.At(root), nil) })
	if err != nil || len(got.Events) != 1 || got.Events[0].Last.After(time.Now()) {
		t.Errorf("%+v, %v", got, err)
	}
}
