package usage

import (
	"os"
	"slices"
	"strings"

	"github.com/prometheus/procfs"

	"unstick/probes/facts"
	"unstick/probes/host"
)

// networkTypes are the file systems whose data crosses the network. Only NFS and Lustre show how much.
var networkTypes = []string{
	"nfs", "nfs4", "lustre", "gpfs", "wekafs", "beegfs", "ceph", "cifs", "smb3", "panfs",
	"fuse.glusterfs", "fuse.ceph-fuse", "fuse.juicefs", "fuse.gcsfuse", "fuse.s3fs", "fuse.rclone", "fuse.sshfs", "fuse.daos",
}

// networkMounts gives a process's mounts of those types.
func networkMounts(m host.Machine, pid int) []*procfs.MountInfo {
	fs, err := procfs.NewFS(m.Path("proc"))
	if err != nil {
		return nil
	}
	mounts, _ := fs.GetProcMounts(pid)
	return slices.DeleteFunc(mounts, func(mount *procfs.MountInfo) bool { return !slices.Contains(networkTypes, mount.FSType) })
}

// readMounts lists each file system once, since all its mounts share their counters.
func readMounts(m host.Machine, pid int) (all []facts.MountUsage) {
	mounts := networkMounts(m, pid)
	if len(mounts) == 0 {
		return nil
	}
	nfs := nfsBytes(m, pid, mounts)
	if len(nfs) == 0 && m.Root == "" { // only its owner may read a process's mountstats, but ours may have the same file systems
		nfs = nfsBytes(m, os.Getpid(), networkMounts(m, os.Getpid()))
	}
	seen := map[string]bool{}
	for _, mount := range mounts {
		usage := facts.MountUsage{
			Point: facts.Path(facts.Clean(strings.ReplaceAll(mount.MountPoint, `\040`, " "))), Type: mount.FSType,
			Server: facts.ParseAddress(mount.SuperOptions["addr"]), Client: facts.ParseAddress(mount.SuperOptions["clientaddr"]),
			RDMA: strings.HasPrefix(mount.SuperOptions["proto"], "rdma"),
		}
		id := mount.MajorMinorVer
		moved, counted := nfs[id]
		if mount.FSType == "lustre" { // its source is like 10.0.0.1@o2ib:10.0.0.2@o2ib:/name/folder
			servers, folder, _ := strings.Cut(mount.Source, ":/")
			server, network, _ := strings.Cut(servers, "@")
			id, _, _ = strings.Cut(folder, "/")
			usage.Server, usage.RDMA = facts.ParseAddress(server), strings.HasPrefix(network, "o2ib")
			moved, counted = lustreBytes(m, id)
		}
		if usage.Read, usage.Written, usage.Uncounted = moved.Read, moved.Written, !counted; !seen[id] {
			seen[id], all = true, append(all, usage)
		}
	}
	return all
}

// nfsBytes gives what each device has moved to and from its server, which leaves out reads from the page cache.
// procfs would give up the whole file for one line that it does not know.
func nfsBytes(m host.Machine, pid int, mounts []*procfs.MountInfo) map[string]facts.IO {
	const serverRead, serverWritten = 4, 5
	moved, point := map[string]facts.IO{}, ""
	for line := range strings.Lines(text(m.Proc(pid, "mountstats"))) {
		if _, rest, ok := strings.Cut(line, " mounted on "); ok {
			point, _, _ = strings.Cut(rest, " ")
		} else if counts := wordsAfter("bytes:", line); len(counts) > serverWritten {
			if i := slices.IndexFunc(mounts, func(mount *procfs.MountInfo) bool { return mount.MountPoint == point }); i >= 0 {
				moved[mounts[i].MajorMinorVer] = facts.IO{Read: number(counts[serverRead]), Written: number(counts[serverWritten])}
			}
		}
	}
	return moved
}

// lustreBytes adds up a file system's traffic with each of its storage targets. Newer releases keep that where only root may look.
func lustreBytes(m host.Machine, name string) (moved facts.IO, counted bool) {
	const sum = 5 // in "read_bytes COUNT samples [bytes] MIN MAX SUM"
	for _, dir := range []string{"proc/fs/lustre/osc", "sys/kernel/debug/lustre/osc"} {
		targets, _ := host.Names(m.Path(dir))
		for _, target := range targets {
			if !strings.HasPrefix(target, name+"-OST") {
				continue
			}
			if stats := text(m.Path(dir, target, "stats")); stats != "" {
				moved.Read += number(wordAt(wordsAfter("read_bytes", stats), sum))
				moved.Written += number(wordAt(wordsAfter("write_bytes", stats), sum))
				counted = true
			}
		}
		if counted {
			break
		}
	}
	return moved, counted
}
