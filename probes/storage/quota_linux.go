package storage

import (
	"errors"
	"io/fs"
	"path"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"unstick/probes/facts"
	"unstick/probes/host"
)

// From linux/quota.h and linux/dqblk_xfs.h. Both commands serve every local file system.
const (
	getQuota, getQuotaState     = 0x800007, 'X'<<8 + 5
	userQuota, groupQuota       = 0, 1
	userEnforced, groupEnforced = 1 << 1, 1 << 3
	quotaBlock                  = 1024
)

// quotaState is the start of struct fs_quota_stat, with room for the rest.
type quotaState struct {
	_     int8
	flags uint16
	_     [16]uint64
}

// quotaRecord is struct if_dqblk.
type quotaRecord struct {
	hardBlocks, softBlocks, bytes  uint64
	hardInodes, softInodes, inodes uint64
	blockGrace, inodeGrace         int64 // when each soft limit begins to hold
	_                              uint64
}

// readQuotas leaves out project quotas, which statfs shows as the size of the file system.
func (r *reader) readQuotas(d *facts.Directory, reached string) {
	who, device := r.user(), r.Path("dev", d.Device)
	if d.Permission.Mode&fs.ModeSetgid != 0 {
		who.gid = int(d.Permission.Group) // which new files get
	}
	root, _ := r.files()
	quotas, err := host.Within(sideLimit, func() ([]facts.DiskQuota, error) { return quotasOf(who, path.Join(root, reached), device) })
	d.Quotas, d.QuotaState = quotas, facts.StateOf(err)
}

func quotasOf(who user, name, device string) (quotas []facts.DiskQuota, err error) {
	if who.uid == 0 {
		return nil, nil // no limit holds for root
	}
	fd, err := unix.Open(name, unix.O_PATH|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	defer unix.Close(fd) //nolint:errcheck // it only names a place
	var state quotaState
	switch err := quotactl(fd, device, getQuotaState, userQuota, 0, unsafe.Pointer(&state)); {
	case errors.Is(err, unix.ENOSYS), errors.Is(err, unix.ESRCH):
		return nil, nil
	case err != nil:
		return nil, err
	}
	for _, kind := range []struct{ number, id, enforced int }{{userQuota, who.uid, userEnforced}, {groupQuota, who.gid, groupEnforced}} {
		if int(state.flags)&kind.enforced == 0 {
			continue
		}
		var q quotaRecord
		// XFS has no record of someone without files or limits.
		if err := quotactl(fd, device, getQuota, kind.number, kind.id, unsafe.Pointer(&q)); err != nil && !errors.Is(err, unix.ENOENT) {
			return quotas, err
		}
		quotas = append(quotas, facts.DiskQuota{
			Group: kind.number == groupQuota, ID: uint32(kind.id), Bytes: q.bytes, Inodes: q.inodes,
			MaxBytes: quotaBlock * inForce(q.hardBlocks, q.softBlocks, q.blockGrace), MaxInodes: inForce(q.hardInodes, q.softInodes, q.inodeGrace),
		})
	}
	return quotas, nil
}

func inForce(hard, soft uint64, graceEnds int64) uint64 {
	if soft > 0 && graceEnds > 0 && graceEnds <= time.Now().Unix() {
		return soft
	}
	return hard
}

// quotactl names the file system by a descriptor, or before Linux 5.14 by its device, which a container may lack.
func quotactl(fd int, device string, command, kind, id int, result unsafe.Pointer) error {
	request := uintptr(command)<<8 | uintptr(kind)
	_, _, errno := unix.Syscall6(unix.SYS_QUOTACTL_FD, uintptr(fd), request, uintptr(id), uintptr(result), 0, 0)
	if name, err := unix.BytePtrFromString(device); errno == unix.ENOSYS && err == nil {
		_, _, errno = unix.Syscall6(unix.SYS_QUOTACTL, request, uintptr(unsafe.Pointer(name)), uintptr(id), uintptr(result), 0, 0)
	}
	if errno != 0 {
		return errno
	}
	return nil
}
