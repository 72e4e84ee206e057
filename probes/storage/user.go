package storage

import (
	"io/fs"
	"os"
	"slices"
	"strconv"
	"syscall"

	"unstick/probes/facts"
	"unstick/probes/host"
)

// user is whose permissions and quotas count.
type user struct {
	name      facts.User
	uid, gid  int
	groups    []int // in order
	overrides bool  // it is not root, and yet may ignore modes, as root in a rootless container does
}

func self() user {
	groups, _ := os.Getgroups()
	slices.Sort(groups)
	return user{uid: os.Geteuid(), gid: os.Getegid(), groups: groups}
}

// user gives the job's groups as they were when it started, which a later usermod does not change.
func (r *reader) user() user {
	if r.job == nil {
		return self()
	}
	const forFiles, dacOverride = 3, 1 << 1
	status := host.PlainText(r.Proc(r.job.PID, "status"))
	who := user{name: r.job.User, uid: int(r.job.UID), gid: -1, groups: numbers(field(status, "Groups"))}
	if uids, gids := numbers(field(status, "Uid")), numbers(field(status, "Gid")); len(uids) > forFiles && len(gids) > forFiles {
		who.uid, who.gid = uids[forFiles], gids[forFiles]
	}
	for _, word := range field(status, "CapEff") {
		capabilities, _ := strconv.ParseUint(word, 16, 64)
		who.overrides = who.uid != 0 && capabilities&dacOverride != 0
	}
	slices.Sort(who.groups)
	return who
}

func numbers(words []string) (all []int) {
	for _, word := range words {
		if n, err := strconv.Atoi(word); err == nil {
			all = append(all, n)
		}
	}
	return all
}

func (u user) isSelf() bool {
	own := self()
	return u.uid == own.uid && u.gid == own.gid && slices.Equal(u.groups, own.groups)
}

// permission goes by the mode alone, and so knows nothing of access lists or of a server's own rules.
func (u user) permission(info fs.FileInfo) *facts.Permission {
	p := &facts.Permission{User: u.name, UID: uint32(u.uid), Mode: info.Mode(), Doubtful: u.overrides}
	if stat, ok := info.Sys().(*syscall.Stat_t); ok {
		p.Owner, p.Group = stat.Uid, stat.Gid
	}
	granted := info.Mode().Perm()
	switch {
	case p.UID == p.Owner:
		granted >>= 6
	case u.gid == int(p.Group) || slices.Contains(u.groups, int(p.Group)):
		granted >>= 3
	}
	p.Refused = u.uid != 0 && uint32(granted)&toWrite(info) != toWrite(info)
	return p
}

// toWrite gives the bits of a mode that writing needs.
func toWrite(info fs.FileInfo) uint32 {
	const write, search = 2, 1
	if info.IsDir() {
		return write | search
	}
	return write
}
