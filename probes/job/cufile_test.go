package job

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"testing"
)

// The descriptors are real, since only /proc gives a link the mode that its file was opened with.
func TestCuFilesLogIsFoundAmongOpenFiles(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("it needs /proc")
	}
	const appends = os.O_WRONLY | os.O_APPEND // as libcufile opens it
	dir := t.TempDir()
	for name, flags := range map[string]int{
		"cufile.log": appends, "cufile_70_2026-02-03.09:00:01.log": appends, "gds.txt": appends,
		"cufile.json": appends, "model.pt": appends, "cufile-old.log": os.O_RDONLY,
	} {
		file, err := os.OpenFile(filepath.Join(dir, name), flags|os.O_CREATE, 0o600)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { file.Close() })
	}
	m := machineWith(t, fake{pid: 11, parent: 2, name: "python", env: torchrun(0, 1) + " CUFILE_LOGFILE_PATH=logs/gds.txt", torch: true})
	if err := os.Remove(m.Proc(11, "fd")); err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink("/proc/"+strconv.Itoa(os.Getpid())+"/fd", m.Proc(11, "fd")); err != nil {
		t.Fatal(err)
	}
	jobs, err := Find(m, Choice{})
	if err != nil || jobs.Job() == nil {
		t.Fatal(jobs, err)
	}
	var got []string
	for _, output := range jobs.Job().Outputs {
		if folder, name := filepath.Split(string(output.Name)); folder == dir+"/" {
			got = append(got, name)
		}
	}
	slices.Sort(got)
	if want := []string{"cufile.log", "cufile_70_2026-02-03.09:00:01.log", "gds.txt"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
