// Package progressfile keeps what a learner has done, from one run to the next.
package progressfile

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"sync"
	"time"

	"unstick/diagnose/drill"
	"unstick/probes/host"
)

const (
	progressVersion = 1
	progressLimit   = 1 << 20
	// homePatience is for a home on a file server that has stopped answering.
	homePatience = time.Second
)

var (
	errNoHome        = errors.New("there is no home folder")
	errNewerProgress = errors.New("a newer unstick wrote the progress file")
	errBadProgress   = errors.New("the progress file is damaged")
)

// File is the one file of a user. Its errors are for a notice: none of them stops a drill.
type File struct {
	path   string // empty without a home
	saving sync.Mutex
}

type savedProgress struct {
	Version int            `json:"unstick_progress"`
	Grades  drill.Progress `json:"grades"`
}

// New finds the place of the file, and touches nothing.
func New() *File {
	state := os.Getenv("XDG_STATE_HOME")
	if !filepath.IsAbs(state) {
		home, _ := os.UserHomeDir()
		if !filepath.IsAbs(home) {
			return &File{}
		}
		state = filepath.Join(home, ".local", "state")
	}
	return &File{path: filepath.Join(state, "unstick", "progress.json")}
}

// Load gives nothing, and no error, before the first save.
func (f *File) Load() (drill.Progress, error) { return host.Within(homePatience, f.read) }

func (f *File) read() (drill.Progress, error) {
	info, err := os.Stat(f.path)
	if err != nil {
		return nil, nil //nolint:nilerr // there is none yet, or no way to it, which saving will report
	}
	if !info.Mode().IsRegular() || info.Size() > progressLimit {
		return nil, errBadProgress
	}
	data, err := os.ReadFile(f.path)
	if err != nil {
		return nil, err
	}
	var saved savedProgress
	switch err := json.Unmarshal(data, &saved); {
	case saved.Version > progressVersion:
		return nil, errNewerProgress
	case err != nil || saved.Version < 1:
		return nil, errBadProgress
	}
	return drill.Progress{}.Merge(saved.Grades), nil
}

// Save adds to what the file has by now, since another terminal may have written it.
func (f *File) Save(progress drill.Progress) error {
	if f.path == "" {
		return errNoHome
	}
	f.saving.Lock()
	defer f.saving.Unlock()
	old, err := f.read()
	if err != nil && !errors.Is(err, errBadProgress) {
		return err
	}
	merged := old.Merge(progress)
	if maps.Equal(merged, old) {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(f.path), 0o700); err != nil {
		return err
	}
	file, err := os.CreateTemp(filepath.Dir(f.path), ".progress-*")
	if err != nil {
		return fmt.Errorf("cannot write in %s", filepath.Dir(f.path))
	}
	defer func() { _ = os.Remove(file.Name()) }()
	if err := errors.Join(json.NewEncoder(file).Encode(savedProgress{progressVersion, merged}), file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), f.path)
}

// Flush saves once more, if there is anything new. The screen has already told of a failure.
func (f *File) Flush(loaded, now drill.Progress) {
	if !maps.Equal(loaded, now) {
		_, _ = host.Within(homePatience, func() (bool, error) { return true, f.Save(now) })
	}
}

// Reset forgets all progress.
func (f *File) Reset() error {
	_, err := host.Within(homePatience, func() (bool, error) { return true, os.Remove(f.path) })
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
