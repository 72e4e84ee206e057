package storage

import (
	"slices"
	"strings"

	"unstick/probes/facts"
	"unstick/probes/host"
)

// table is a process's mounts.
type table []host.Mount

func within(name, dir string) bool {
	rest, ok := strings.CutPrefix(name, dir)
	return ok && (rest == "" || dir == "/" || rest[0] == '/')
}

// holding finds the mount of a path that has no links. It descends as the kernel does, since the longest match may
// lie hidden under a later mount.
func (t table) holding(name string) *host.Mount {
	var covering []*host.Mount
	ids := map[string]bool{}
	for i := range t {
		if within(name, t[i].Point) {
			covering, ids[t[i].ID] = append(covering, &t[i]), true
		}
	}
	first := map[string]*host.Mount{} // that the path meets on each mount; under "" are those on none in sight
	for _, mount := range covering {
		parent := mount.Parent
		if !ids[parent] || parent == mount.ID {
			parent = ""
		}
		if other := first[parent]; other == nil || len(mount.Point) <= len(other.Point) {
			first[parent] = mount
		}
	}
	at := first[""]
	for range covering {
		if at != nil && first[at.ID] != nil {
			at = first[at.ID]
		}
	}
	return at
}

func sameMount(a, b *host.Mount) bool {
	return a != nil && b != nil && a.Device == b.Device && a.Root == b.Root && a.Point == b.Point
}

// describe keeps all options only for ext4, which advice mounts again. Those of others can hold names and addresses.
func (r *reader) describe(mount *host.Mount) facts.Mount {
	described := facts.Mount{Point: cleanPath(mount.Point), Type: facts.Clean(mount.Type), Source: cleanPath(mount.Source)}
	for option := range strings.SplitSeq(mount.Own+","+mount.Shared, ",") {
		name, _, _ := strings.Cut(option, "=")
		if mount.Type == "ext4" || slices.Contains([]string{"ro", "rw", "proto", "vers"}, name) {
			described.Options = append(described.Options, facts.Clean(option))
		}
	}
	if mount.Type != "ext4" {
		return described
	}
	outer, _ := r.Mounts(1)
	if len(outer) == 0 {
		outer = r.table // another user's process may be hidden
	}
	if root := table(outer).holding("/"); root != nil && root.Type != "overlay" { // or we are in a container ourselves
		if i := slices.IndexFunc(outer, func(m host.Mount) bool { return m.Device == mount.Device && m.Root == "/" }); i >= 0 {
			described.OnHost = cleanPath(outer[i].Point)
		}
	}
	return described
}

// transportOf is empty for a file system on a block device, whose drives decide.
func transportOf(mount *host.Mount) facts.Transport {
	switch mount.Type {
	case "nfs", "nfs4":
		if strings.HasPrefix(mount.Option("proto"), "rdma") {
			return facts.NFSOverRDMA
		}
		return facts.NFSOverTCP
	case "wekafs":
		return facts.Weka
	case "lustre", "beegfs", "scatefs", "gpfs":
		return facts.Transport(mount.Type)
	}
	return ""
}
