package storage

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"

	securejoin "github.com/cyphar/filepath-securejoin"

	"unstick/probes/facts"
	"unstick/probes/host"
)

// files gives the job's root. If that is closed to us it gives our own, with the table to check it against.
func (r *reader) files() (root string, ours table) {
	if !r.live || r.pid == 0 {
		return r.Path(), nil
	}
	view := r.SeenBy(r.pid)
	if view == r.Machine {
		ours, _ = r.Mounts(0)
		ours = slices.DeleteFunc(ours, func(m host.Mount) bool { return !within(m.Point, r.Path()) })
		for i := range ours { // ours count from our root, and the job's from the machine's
			ours[i].Point = path.Join("/", strings.TrimPrefix(ours[i].Point, r.Root))
		}
	}
	return view.Path(), ours
}

// visit touches the directory, and gives how far it got and the mount there.
func (r *reader) visit(d *facts.Directory, name string) (reached string, mount *host.Mount) {
	root, ours := r.files()
	foreign := func(name string) bool { return ours != nil && !sameMount(ours.holding(name), r.table.holding(name)) }
	d.Reach, reached = facts.Denied, path.Clean(name)
	if foreign(reached) {
		return reached, r.table.holding(reached)
	}
	limit := foundLimit
	if d.Named {
		limit = namedLimit
	}
	way, who, blank := &trail{root: root}, r.user(), *d
	seen, err := host.Within(limit, func() (facts.Directory, error) { return way.follow(blank, name, who, r.live), nil })
	if err != nil {
		seen, seen.Reach = blank, facts.TimedOut
	}
	if d.Named { // which may have mounted it
		_ = r.readTable() // the earlier one stands
		_, ours = r.files()
	}
	if foreign(way.last()) {
		return reached, r.table.holding(reached)
	}
	*d = seen
	if !r.live {
		return way.resolved, r.table.holding(way.resolved)
	}
	mount = r.table.holding(way.last())
	if d.Reach == facts.Denied { // the table still knows what is mounted beyond
		mount = r.table.holding(way.resolved)
	}
	// A server may want the user's own ticket, and FUSE the user's own process.
	if d.Permission != nil && mount != nil && !who.isSelf() && (mount.Remote() || strings.HasPrefix(mount.Type, "fuse")) {
		d.Permission.Doubtful = true
	}
	return way.last(), mount
}

// trail follows links below a root, and keeps its place, so that a step that never returns has a name.
type trail struct {
	root     string
	at       atomic.Pointer[string]
	resolved string // the whole path; good once follow has returned
	refused  bool
}

func (t *trail) last() string { return *cmp.Or(t.at.Load(), new("/")) }

func (t *trail) inside(name string) string { return path.Join("/", strings.TrimPrefix(name, t.root)) }

// Lstat lets the rest of a path that may not be entered be taken as it is written.
func (t *trail) Lstat(name string) (fs.FileInfo, error) {
	t.at.Store(new(t.inside(name)))
	info, err := os.Lstat(name)
	if errors.Is(err, fs.ErrPermission) {
		t.refused, err = true, fs.ErrNotExist
	}
	return info, err
}

func (t *trail) Readlink(name string) (string, error) { return os.Readlink(name) }

// follow must have a goroutine to itself, since it may take on the user's identity for good.
func (t *trail) follow(d facts.Directory, name string, who user, live bool) facts.Directory {
	asUser := live && who.become()
	whole, err := securejoin.SecureJoinVFS(t.root, name, t)
	t.resolved = t.inside(cmp.Or(whole, path.Clean(name)))
	if !live {
		d.Reach = facts.NotCollected
		return d
	}
	if err != nil {
		return failed(d, err)
	}
	var info fs.FileInfo
	at := t.resolved
	for d.Reach = facts.OK; ; at = path.Dir(at) {
		t.at.Store(new(at))
		if info, err = os.Stat(path.Join(t.root, at)); err == nil {
			break
		}
		d.Reach = facts.StateOf(err)
		if d.Reach == facts.Failed || at == "/" {
			return failed(d, err)
		}
	}
	if t.refused {
		d.Reach = facts.Denied
		if asUser {
			d.Permission = who.permission(info)
			d.Permission.Refused, d.Permission.Sure = true, true
		}
		return d
	}
	if err := examine(&d, path.Join(t.root, at), info, who, asUser); err != nil {
		return failed(d, err)
	}
	return d
}

// failed keeps only the kernel's words, without our way to the job's root.
func failed(d facts.Directory, err error) facts.Directory {
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		err = errno
	}
	d.Reach, d.Problem = facts.Failed, facts.Clean(err.Error())
	switch {
	case errors.Is(err, fs.ErrPermission):
		d.Reach, d.Problem = facts.Denied, ""
	case errors.Is(err, syscall.ENOTDIR), errors.Is(err, syscall.ELOOP), errors.Is(err, syscall.ENAMETOOLONG), errors.Is(err, syscall.EINVAL):
		d.Invalid = true
	}
	return d
}
