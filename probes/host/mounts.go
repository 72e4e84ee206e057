package host

import (
	"slices"
	"strings"
)

// Mount is a line of /proc/PID/mountinfo.
type Mount struct {
	ID, Parent   string
	Device       string // "MAJOR:MINOR"
	Root, Point  string // the directory of the file system that is mounted, and where
	Type, Source string
	// Own holds the options of this mount, and Shared those of the file system, with commas between.
	Own, Shared string
}

// maxMountTable holds some hundred thousand mounts.
const maxMountTable = 32 << 20

// UnescapeMount undoes the escapes of the kernel's tables of mounts.
var UnescapeMount = strings.NewReplacer(`\040`, " ", `\011`, "\t", `\012`, "\n", `\134`, `\`, `\043`, "#").Replace

// Mounts reads the mount table of a process, or our own if pid is 0. It touches no mount.
// procfs would give up the whole table for one odd line, and leaves the names escaped.
func (m Machine) Mounts(pid int) ([]Mount, error) {
	path := m.Proc(pid, "mountinfo")
	if pid == 0 {
		path = m.Path("proc/self/mountinfo")
	}
	data, err := Head(path, maxMountTable)
	var mounts []Mount
	for line := range strings.Lines(strings.TrimPrefix(string(data), "\ufeff")) {
		before, after, _ := strings.Cut(strings.TrimSpace(line), " - ")
		own, shared := strings.Split(before, " "), strings.SplitN(after, " ", 3) // a source can be empty
		if len(own) >= 6 && len(shared) == 3 {
			mounts = append(mounts, Mount{
				ID: own[0], Parent: own[1], Device: own[2], Root: UnescapeMount(own[3]), Point: UnescapeMount(own[4]), Own: own[5],
				Type: shared[0], Source: UnescapeMount(shared[1]), Shared: shared[2],
			})
		}
	}
	return mounts, err
}

// Option gives the value of one of the file system's options, or nothing.
func (m Mount) Option(name string) string {
	for option := range strings.SplitSeq(m.Shared, ",") {
		if value, ok := strings.CutPrefix(option, name+"="); ok {
			return value
		}
	}
	return ""
}

var networkTypes = []string{
	"nfs", "nfs4", "lustre", "gpfs", "wekafs", "beegfs", "scatefs", "ceph", "cifs", "smb3", "panfs",
	"fuse.glusterfs", "fuse.ceph-fuse", "fuse.juicefs", "fuse.gcsfuse", "fuse.s3fs", "fuse.rclone", "fuse.sshfs", "fuse.daos",
}

// Remote reports whether its data crosses the network.
func (m Mount) Remote() bool { return slices.Contains(networkTypes, m.Type) }
