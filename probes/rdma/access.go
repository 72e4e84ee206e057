package rdma

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"unstick/probes/facts"
	"unstick/probes/host"
)

const verbsDir = "sys/class/infiniband_verbs"

// markAccess looks at each adapter's device file without opening it.
func markAccess(m host.Machine, job *facts.Job, adapters []facts.Adapter) {
	view, open := m.SeenBy(job.View()), openDevices(m, job)
	files := map[string]string{}
	for _, from := range []host.Machine{m, view} {
		names, _ := host.Names(from.Path(verbsDir))
		for _, name := range names {
			files[text(from.Path(verbsDir, name, "ibdev"))] = facts.Printable(name)
		}
	}
	// A capture has no /dev, and another user's is closed to us.
	inSight := exists(view.Path("dev/null")) && (job == nil || view != m)
	for i := range adapters {
		adapter := &adapters[i]
		file, known := files[adapter.Name]
		if known {
			adapter.File = facts.Path("/dev/infiniband/" + file)
		}
		switch {
		case open[adapter.File]:
			adapter.Access = facts.DeviceOpen
		case adapter.Access == facts.DeviceHidden || !inSight:
		case known:
			adapter.Access = fileAccess(view.Path(string(adapter.File)), job)
		case !exists(view.Path("dev/infiniband")) || exists(view.Path(verbsDir)):
			adapter.Access = facts.DeviceNoFile
		}
	}
}

func fileAccess(path string, job *facts.Job) facts.DeviceAccess {
	info, err := os.Lstat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return facts.DeviceNoFile
	}
	if err != nil {
		return ""
	}
	// A file that its group may use is given the benefit of the doubt.
	stat, ok := info.Sys().(*syscall.Stat_t)
	if ok && job != nil && job.UID != 0 && job.UID != stat.Uid && info.Mode()&0o022 == 0 {
		return facts.DeviceForbidden
	}
	return facts.DevicePresent
}

func openDevices(m host.Machine, job *facts.Job) map[facts.Path]bool {
	open := map[facts.Path]bool{}
	if job == nil {
		return open
	}
	for _, rank := range job.Ranks {
		for target := range m.OpenPaths(rank.PID) {
			if strings.Contains(target, "/infiniband/uverbs") {
				open[facts.Path("/dev/infiniband/"+filepath.Base(target))] = true
			}
		}
	}
	return open
}
