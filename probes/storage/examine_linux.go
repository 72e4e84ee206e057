package storage

import (
	"errors"
	"io/fs"
	"runtime"
	"slices"

	"golang.org/x/sys/unix"

	"unstick/probes/facts"
)

// become makes this goroutine meet files as the user does, if it does not already. That needs root.
// A server that squashes root then answers too.
func (u user) become() bool {
	if u.isSelf() {
		return true
	}
	// These calls change one thread. It is never unlocked, so it ends with this goroutine and runs nothing else.
	runtime.LockOSThread()
	if u.gid < 0 || unix.Setgroups(u.groups) != nil {
		return false
	}
	_, _ = unix.Setfsgid(u.gid), unix.Setfsuid(u.uid) // they never report a failure
	gid, _ := unix.SetfsgidRetGid(-1)
	uid, _ := unix.SetfsuidRetUid(-1)
	return uid == u.uid && gid == u.gid
}

// examine reads what needs the file system's own answer. statfs goes to the server even when all else is cached.
func examine(d *facts.Directory, name string, info fs.FileInfo, who user, asUser bool) error {
	var counts unix.Statfs_t
	err := unix.Statfs(name, &counts)
	for errors.Is(err, unix.EINTR) {
		err = unix.Statfs(name, &counts)
	}
	if err != nil && !errors.Is(err, unix.ENOSYS) {
		return err
	}
	block := uint64(counts.Frsize)
	d.Space = &facts.DiskSpace{
		Size: counts.Blocks * block, Available: counts.Bavail * block, Reserved: (max(counts.Bfree, counts.Bavail) - counts.Bavail) * block,
		Inodes: counts.Files, FreeInodes: counts.Ffree,
	}
	d.Attributes, d.Permission = attributesOf(name), who.permission(info)
	if !asUser {
		if _, err := unix.Getxattr(name, "system.posix_acl_access", nil); err == nil {
			d.Permission.Doubtful = true
		}
		return nil
	}
	// Only the newer call heeds the identity that become has set.
	err = unix.Faccessat2(unix.AT_FDCWD, name, toWrite(info), unix.AT_EACCESS)
	if err != nil && !errors.Is(err, unix.EACCES) && who.uid == unix.Getuid() {
		err = unix.Access(name, toWrite(info))
	}
	if err == nil || errors.Is(err, unix.EACCES) {
		d.Permission.Refused, d.Permission.Sure = err != nil, true
	}
	return nil
}

func attributesOf(name string) []string {
	var stat unix.Statx_t
	if unix.Statx(unix.AT_FDCWD, name, unix.AT_STATX_DONT_SYNC|unix.AT_NO_AUTOMOUNT, 0, &stat) != nil {
		return nil
	}
	return namesOf(stat.Attributes, map[uint64]string{
		unix.STATX_ATTR_COMPRESSED: "compressed", unix.STATX_ATTR_ENCRYPTED: "encrypted",
		unix.STATX_ATTR_APPEND: "append-only", unix.STATX_ATTR_IMMUTABLE: "immutable",
	})
}

// openedWith reads the flags in fdinfo, whose values differ between processors. The kernel forgets O_NOCTTY.
func openedWith(flags uint64) facts.OpenFile {
	return facts.OpenFile{
		Writes: flags&unix.O_ACCMODE != unix.O_RDONLY, Direct: flags&unix.O_DIRECT != 0,
		Flags: namesOf(flags, map[uint64]string{
			unix.O_APPEND: "O_APPEND", unix.O_NONBLOCK: "O_NONBLOCK", unix.O_NOFOLLOW: "O_NOFOLLOW", unix.O_TMPFILE: "O_TMPFILE",
		}),
	}
}

func namesOf(bits uint64, known map[uint64]string) (names []string) {
	for mask, name := range known {
		if bits&mask == mask {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// writeCalls are the system calls that change the file in their first argument.
var writeCalls = []int{unix.SYS_WRITE, unix.SYS_WRITEV, unix.SYS_PWRITE64, unix.SYS_PWRITEV, unix.SYS_PWRITEV2, unix.SYS_FALLOCATE, unix.SYS_FTRUNCATE}

func isDirectory(flags uint64) bool { return flags&unix.O_TMPFILE == unix.O_DIRECTORY }
