package usage

import (
	"os"
	"slices"
	"strings"

	"unstick/probes/facts"
	"unstick/probes/host"
)

// networkMounts gives a process's mounts whose data crosses the network. Only NFS and Lustre show how much.
func networkMounts(m host.Machine, pid int) []host.Mount {
	mounts, _ := m.Mounts(pid)
	return slices.DeleteFunc(mounts, func(mount host.Mount) bool { return !mount.Remote() })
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
			Point: facts.Path(facts.Clean(mount.Point)), Type: mount.Type,
			Server: facts.ParseAddress(mount.Option("addr")), Client: facts.ParseAddress(mount.Option("clientaddr")),
			RDMA: strings.HasPrefix(mount.Option("proto"), "rdma"),
		}
		id := mount.Device
		if mount.Type == "lustre" { // its source is like 10.0.0.1@o2ib:10.0.0.2@o2ib:/name/folder
			servers, folder, _ := strings.Cut(mount.Source, ":/")
			server, network, _ := strings.Cut(servers, "@")
			id, _, _ = strings.Cut(folder, "/")
			usage.Server, usage.RDMA = facts.ParseAddress(server), strings.HasPrefix(network, "o2ib")
		}
		if seen[id] {
			continue
		}
		seen[id] = true
		moved, counted := nfs[id]
		if mount.Type == "lustre" {
			moved, counted = lustreBytes(m, id)
		}
		usage.Read, usage.Written, usage.Uncounted = moved.Read, moved.Written, !counted
		all = append(all, usage)
	}
	return all
}

// nfsBytes gives what each device has moved to and from its server, which leaves out reads from the page cache.
// procfs would give up the whole file for one line that it does not know.
func nfsBytes(m host.Machine, pid int, mounts []host.Mount) map[string]facts.IO {
	const serverRead, serverWritten = 4, 5
	deviceAt := map[string]string{}
	for _, mount := range slices.Backward(mounts) {
		deviceAt[mount.Point] = mount.Device
	}
	moved, point := map[string]facts.IO{}, ""
	for line := range strings.Lines(text(m.Proc(pid, "mountstats"))) {
		if _, rest, ok := strings.Cut(line, " mounted on "); ok {
			point, _, _ = strings.Cut(rest, " ")
			point = host.UnescapeMount(point)
		} else if counts := wordsAfter("bytes:", line); len(counts) > serverWritten {
			if device, known := deviceAt[point]; known {
				moved[device] = facts.IO{Read: number(counts[serverRead]), Written: number(counts[serverWritten])}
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
