// Package storage describes the directory that a job keeps its checkpoints in, from its mount down to its drives.
// It writes nothing, and whatever a sick mount or drive can block has a time limit.
package storage

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"
	"syscall"
	"time"

	"unstick/probes/facts"
	"unstick/probes/host"
)

const (
	// namedLimit lets a busy file server answer, or an automount finish.
	namedLimit = 2 * time.Second
	// foundLimit is for a directory that nobody asked about. It ends before a diagnosis has its second samples.
	foundLimit = 900 * time.Millisecond
	// sideLimit is for each read that asks a drive, or waits on another process.
	sideLimit = 400 * time.Millisecond
)

// reader holds one reading's view of the machine.
type reader struct {
	host.Machine
	job   *facts.Job
	pid   int // whose mounts count; 0 for our own
	live  bool
	table table
}

// Read takes the job's view. job is nil when the node runs none, and named is empty when the user gave no directory.
func Read(m host.Machine, job *facts.Job, named string) (facts.Storage, error) {
	r := &reader{Machine: m, job: job, pid: m.Viewpoint(job.View()), live: m.Live()}
	if err := r.readTable(); err != nil && named == "" {
		return facts.Storage{}, nil //nolint:nilerr // nobody asked, and other diagnoses must not count it as a lack
	} else if err != nil {
		return facts.Storage{}, err
	}
	files, fileState := r.openFiles()
	d := facts.Directory{Named: named != "", FileState: fileState}
	name := absolute(named)
	if !d.Named {
		if name = likeliest(files); name == "" {
			return facts.Storage{Candidates: r.table.candidates()}, nil
		}
	}
	d.Path = cleanPath(path.Clean(name))
	reached, mount := r.visit(&d, name)
	if mount == nil {
		return facts.Storage{}, errors.New("no mount in the table holds " + string(d.Path))
	}
	d.Reached, d.Mount, d.Transport = cleanPath(reached), r.describe(mount), transportOf(mount)
	r.readDevices(&d, mount.Device)
	r.readJournal(&d, mount)
	if d.Reach != facts.Absent {
		d.Files = r.filesIn(files, reached, d.Reach == facts.OK)
	}
	if r.live && d.Device != "" {
		if !d.Freeze.Known {
			d.Freeze.Waiters, _ = host.Within(2*sideLimit, func() ([]facts.FreezeWaiter, error) { return r.freezeWaiters(mount.Device), nil })
		}
		// The kernel makes a question about quotas wait for the thaw.
		if d.Permission != nil && !d.Freeze.Frozen && len(d.Freeze.Waiters) == 0 {
			r.readQuotas(&d, reached)
		}
	}
	return facts.Storage{Directories: []facts.Directory{d}}, nil
}

func (r *reader) readTable() error {
	mounts, err := r.Mounts(r.pid)
	if errors.Is(err, fs.ErrNotExist) && r.job == nil {
		mounts, err = r.Mounts(0) // a capture may have only that
	}
	if err != nil {
		return fmt.Errorf("the mount table: %w", err)
	}
	r.table = mounts
	return nil
}

// absolute keeps "..", whose meaning depends on links. os.Getwd would touch the working directory's mount.
func absolute(name string) string {
	if path.IsAbs(name) {
		return name
	}
	dir, _ := syscall.Getwd()
	return dir + "/" + name
}

func cleanPath(name string) facts.Path { return facts.Path(facts.Clean(name)) }

// field gives the words after "NAME:" in a file such as status or fdinfo.
func field(lines, name string) []string {
	for line := range strings.Lines(lines) {
		if rest, ok := strings.CutPrefix(line, name+":"); ok {
			return strings.Fields(rest)
		}
	}
	return nil
}
