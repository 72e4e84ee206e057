package storage

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"unstick/probes/facts"
	"unstick/probes/host"
)

const (
	// maxDescriptors bounds the cost of a rank that holds a whole data set open.
	maxDescriptors = 4096
	maxFiles       = 64
)

var (
	checkpointFile = regexp.MustCompile(`(?i)\.(pt|pth|ckpt|distcp|safetensors)(\.[\w-]+)?$|(ckpt|checkpoint).*/[^/.]*(\.(bin|tmp|pkl|npy|tar|part))*$`)
	notPayload     = regexp.MustCompile(`(?i)\.(log|out|err|txt|csv|jsonl?|ya?ml|lock|wandb|pyc?|so)(\.\d+)*$|tfevents|/(std(out|err)|log)$|^/memfd:|` +
		`^/(dev|proc|sys)/|/(\.cache|\.nv|\.triton|__pycache__|(site|dist)-packages|torchinductor_[^/]*|torch_extensions|models--[^/]*)/`)
)

// openFile is a checkpoint, or a file that is open for direct I/O.
type openFile struct {
	facts.OpenFile
	name string // as it is, without cleaning
}

// openFiles reads only /proc.
func (r *reader) openFiles() (files []openFile, state facts.State) {
	if r.job == nil {
		return nil, facts.NotCollected
	}
	state = facts.Absent
	for _, rank := range r.job.Ranks {
		names, err := host.Names(r.Proc(rank.PID, "fd"))
		if state != facts.OK {
			state = facts.StateOf(err)
		}
		descriptors := numbers(names)
		slices.Sort(descriptors)
		for _, fd := range descriptors[:min(len(descriptors), maxDescriptors)] {
			file, err := r.openFile(rank.PID, fd)
			if errors.Is(err, fs.ErrPermission) {
				state = facts.Denied
			} else if file != nil {
				files = append(files, *file)
			}
		}
	}
	return files, state
}

// openFile gives nil for any other kind of file.
func (r *reader) openFile(pid, fd int) (*openFile, error) {
	const stderr = 2
	name, err := os.Readlink(r.Proc(pid, "fd", strconv.Itoa(fd)))
	if name = strings.TrimSuffix(name, host.Deleted); err != nil || !path.IsAbs(name) {
		return nil, err
	}
	info := host.PlainText(r.Proc(pid, "fdinfo", strconv.Itoa(fd)))
	flags, _ := strconv.ParseUint(strings.Join(field(info, "flags"), ""), 8, 64)
	file := openFile{openedWith(flags), name}
	wanted := file.Direct || fd > stderr && mayBeCheckpoint(name) && !isDirectory(flags)
	if !wanted || notPayload.MatchString(name) {
		return nil, nil
	}
	// If its mount has gone or is covered, the name leads elsewhere, perhaps into an automount.
	if mount := r.table.holding(name); mount == nil || !slices.Contains(field(info, "mnt_id"), mount.ID) {
		return nil, nil
	}
	file.Path, file.PID, file.FD = cleanPath(name), pid, fd
	return &file, nil
}

// mayBeCheckpoint spares most names the pattern.
func mayBeCheckpoint(name string) bool {
	lower := strings.ToLower(name)
	has := func(hint string) bool { return strings.Contains(lower, hint) }
	return slices.ContainsFunc([]string{".pt", "ckpt", "checkpoint", ".distcp", ".safetensors"}, has) && checkpointFile.MatchString(name)
}

// likeliest gives the directory of the file that is most likely cuFile's, or nothing. A .pt file that is only read in the
// ordinary way may as well be a sample of the data set.
func likeliest(files []openFile) (dir string) {
	best := 0
	for _, file := range files {
		if score := scoreOf(file.Direct, file.Writes, file.Direct && mayBeCheckpoint(file.name)); score > best {
			best, dir = score, path.Dir(file.name)
		}
	}
	return dir
}

// filesIn keeps those on the directory's own mount, first the ones with flags that matter.
func (r *reader) filesIn(files []openFile, dir string, answers bool) []facts.OpenFile {
	files = slices.DeleteFunc(files, func(f openFile) bool { return !within(f.name, dir) })
	weight := func(f openFile) int { return scoreOf(len(f.Flags) > 0, f.Direct, f.Writes) }
	slices.SortStableFunc(files, func(a, b openFile) int { return weight(b) - weight(a) })
	mount := r.table.holding(dir)
	files = slices.DeleteFunc(files[:min(len(files), maxFiles)], func(f openFile) bool { return r.table.holding(f.name) != mount })
	var kept []facts.OpenFile
	for _, file := range files {
		if answers {
			var err error
			file.Attributes, err = host.Within(sideLimit, func() ([]string, error) {
				return attributesOf(r.Proc(file.PID, "fd", strconv.Itoa(file.FD))), nil
			})
			answers = err == nil
		}
		kept = append(kept, file.OpenFile)
	}
	return kept
}
