package tui

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"time"

	tea "charm.land/bubbletea/v2"

	"unstick/diagnose/report"
)

// savePatience is how long leaving waits for a file that is being written. Its mount may have hung.
const savePatience = 2 * time.Second

// save starts to write at once, since a command would not run if the next key were q.
func (m *model) save(write func() tea.Msg) tea.Cmd {
	outcome := make(chan tea.Msg, 1)
	m.saving.Go(func() {
		defer func() {
			if fault := recover(); fault != nil { // Bubble Tea, which would restore the terminal, does not know this goroutine
				outcome <- savedMsg{err: fmt.Errorf("%w: %v", ErrCrashed, fault)}
			}
		}()
		outcome <- write()
	})
	return next(outcome)
}

// awaitSaves lets each file be finished or removed.
func (m *model) awaitSaves() {
	done := make(chan struct{})
	go func() {
		m.saving.Wait()
		close(done)
	}()
	select {
	case <-done:
	case <-time.After(savePatience):
	}
}

// saveSomewhere has a second place, since on a node the working directory is often read-only or full.
func saveSomewhere(remark string, write func(dir string) (path string, err error)) savedMsg {
	var reasons []string
	for _, dir := range []string{".", os.TempDir()} {
		path, err := write(dir)
		if err == nil {
			if reasons != nil {
				remark += " (here: " + reasons[0] + ")"
			}
			return savedMsg{path: path, remark: remark}
		}
		if errno, is := errors.AsType[syscall.Errno](err); is {
			err = errno // a name that the user never chose would push it off the line
		}
		reasons = append(reasons, err.Error())
	}
	if reasons[0] == reasons[1] {
		return savedMsg{err: fmt.Errorf("%s, here and in %s", reasons[0], os.TempDir())}
	}
	return savedMsg{err: fmt.Errorf("%s here, %s in %s", reasons[0], reasons[1], os.TempDir())}
}

// saveReport saves the verdict that is on screen, and never overwrites a file.
func (m *model) saveReport() tea.Cmd {
	result := m.result
	m.notice = "Writing the report..."
	return m.save(func() tea.Msg {
		return saveSomewhere("", func(dir string) (string, error) {
			file, err := os.CreateTemp(dir, time.Now().Format("unstick-report-20060102-150405")+"-*.md")
			if err != nil {
				return "", err
			}
			if err = cmp.Or(report.Markdown(file, result), file.Close()); err != nil {
				_ = os.Remove(file.Name()) // half a report is worse than none
			}
			return file.Name(), err
		})
	})
}

// savedMsg tells where a report or a bundle went, or why it could not be saved.
type savedMsg struct {
	path, remark string
	err          error
}

// deliver leaves the file's own name as it is, so that it can be found.
func (msg savedMsg) deliver(m *model) tea.Cmd { //nolint:unparam // as screenMsg has it
	if dir, name := filepath.Split(filepath.Clean(msg.path)); msg.err == nil {
		m.notice = "Saved " + m.aliased(dir) + name + msg.remark
	} else {
		m.notice = "Could not save: " + m.aliased(msg.err.Error())
	}
	return nil
}
