package rdma

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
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
		descriptors, _ := host.Names(m.Proc(rank.PID, "fd"))
		for _, fd := range descriptors {
			if target, _ := os.Readlink(m.Proc(rank.PID, "fd", fd)); strings.Contains(target, "/infiniband/uverbs") {
				open[facts.Path("/dev/infiniband/"+filepath.Base(target))] = true
			}
		}
	}
	return open
}

// readMemlock gives the limit of the rank that may pin least.
func readMemlock(m host.Machine, job *facts.Job) *facts.Memlock {
	if job == nil {
		return nil
	}
	var least *facts.Memlock
	for _, rank := range job.Ranks {
		lock := memlockOf(m, rank.PID)
		if lock != nil && (least == nil || least.Unlimited || least.Exempt || !lock.Unlimited && !lock.Exempt && lock.Limit < least.Limit) {
			least = lock
		}
	}
	return least
}

func memlockOf(m host.Machine, pid int) *facts.Memlock {
	const (
		capIPCLock = 14
		everyUID   = "4294967295" // the length of the initial user namespace's map
	)
	soft := firstWordAfter(host.Text(m.Proc(pid, "limits")), "Max locked memory")
	limit, err := strconv.ParseInt(soft, 10, 64)
	if err != nil && soft != "unlimited" {
		return nil
	}
	status, uids := host.Text(m.Proc(pid, "status")), host.Text(m.Proc(pid, "uid_map"))
	pinned, _ := strconv.ParseInt(firstWordAfter(status, "VmPin:"), 10, 64)
	capabilities, _ := strconv.ParseUint(firstWordAfter(status, "CapEff:"), 16, 64)
	return &facts.Memlock{
		PID: pid, Unlimited: soft == "unlimited", Limit: limit, Pinned: pinned << 10,
		Exempt: capabilities&(1<<capIPCLock) != 0 && (uids == "" || strings.HasSuffix(uids, everyUID)),
	}
}

func firstWordAfter(table, label string) string {
	_, rest, _ := strings.Cut(table, "\n"+label)
	for word := range strings.FieldsSeq(rest) {
		return word
	}
	return ""
}
