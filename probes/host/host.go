// Package host is the door to the machine: its files, its network namespaces, and reads that may never return.
package host

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"iter"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	securejoin "github.com/cyphar/filepath-securejoin"
)

// Machine reads /proc, /sys and /etc below Root. The zero Machine is the live one.
type Machine struct{ Root string }

// At gives the machine below a root, which may be empty.
func At(root string) Machine {
	if root == "" {
		return Machine{}
	}
	root, _ = filepath.Abs(root)
	return Machine{Root: root}
}

// Live reports whether this is the running machine, as a debug pod's /host is. Only then do netlink, NVML and
// the kernel's log say anything about it.
func (m Machine) Live() bool {
	const bootID = "proc/sys/kernel/random/boot_id"
	info, err := os.Stat(m.Path(bootID))
	// A capture made since the last boot has the same id, but in a file that has a size.
	return m.Root == "" || err == nil && info.Size() == 0 && Text(m.Path(bootID)) == Text("/"+bootID)
}

// Viewpoint gives the process whose namespaces stand for the job's. With no job, and so a pid of 0, they are our own,
// but below a root those of that machine's first process.
func (m Machine) Viewpoint(pid int) int {
	if pid == 0 && m.Root != "" {
		return 1
	}
	return pid
}

// Resolve is Path for a name that may pass through absolute links, which would otherwise lead out of the root.
func (m Machine) Resolve(name string) string {
	if resolved, err := securejoin.SecureJoin(m.Path(), name); err == nil {
		return resolved
	}
	return m.Path(name)
}

// SeenBy gives the files as a process sees them, or the machine's own if its root is closed to us or pid is 0.
func (m Machine) SeenBy(pid int) Machine {
	if _, err := os.Readlink(m.Proc(pid, "root")); pid == 0 || err != nil {
		return m
	}
	return Machine{Root: m.Proc(pid, "root")}
}

// Path places a path below the root.
func (m Machine) Path(parts ...string) string {
	return filepath.Join(append([]string{"/", m.Root}, parts...)...)
}

// Proc is a path below /proc/PID.
func (m Machine) Proc(pid int, parts ...string) string {
	return m.Path(append([]string{"proc", strconv.Itoa(pid)}, parts...)...)
}

// NetworkOf identifies a process's network namespace. Unlike the ns/net link, this inode is open to every user.
func (m Machine) NetworkOf(pid int) uint64 {
	info, err := os.Stat(m.Proc(pid, "net", "dev"))
	if err != nil {
		return 0
	}
	if stat, ok := info.Sys().(*syscall.Stat_t); ok {
		return stat.Ino
	}
	return 0
}

// Text reads a one-value file of /proc or /sys, and gives "" if it cannot.
func Text(path string) string {
	data, _ := ReadFile(path)
	return strings.TrimSpace(string(data))
}

// Head reads the start of a plain file. A capture may have anything in its place.
func Head(path string, limit int64) ([]byte, error) {
	file, err := OpenRegular(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, limit))
}

// MappedFiles yields the path in each line of /proc/PID/maps, and at the end an error if the read failed.
// The kernel puts Deleted after a file that has since been removed or replaced.
func MappedFiles(maps io.Reader) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		lines := bufio.NewScanner(maps)
		for lines.Scan() {
			if start := bytes.IndexByte(lines.Bytes(), '/'); start >= 0 && !yield(string(lines.Bytes()[start:]), nil) {
				return
			}
		}
		if err := lines.Err(); err != nil {
			yield("", err)
		}
	}
}

// Deleted is the kernel's mark on a mapped file that no longer has that name.
const Deleted = " (deleted)"

// Number reads a one-number file, in decimal or 0x form, and gives 0 if it cannot.
func Number(path string) int {
	n, _ := strconv.ParseInt(Text(path), 0, 0)
	return int(n)
}

// Names lists a directory, in no order.
func Names(dir string) ([]string, error) {
	file, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return file.Readdirnames(-1)
}

// Within runs a read that a sick node can block for ever, and abandons it after the limit.
func Within[T any](limit time.Duration, read func() (T, error)) (T, error) {
	type outcome struct {
		value T
		err   error
	}
	done := make(chan outcome, 1)
	go func() {
		value, err := read()
		done <- outcome{value, err}
	}()
	select {
	case got := <-done:
		return got.value, got.err
	case <-time.After(limit):
		var none T
		return none, context.DeadlineExceeded
	}
}

// OpenRegular opens a path only if it is a plain file. Merely opening a FIFO or a device can disturb its users.
func OpenRegular(path string) (*os.File, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, &os.PathError{Op: "open", Path: path, Err: ErrNotRegular}
	}
	return os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK|syscall.O_NOCTTY, 0)
}

// ErrNotRegular is OpenRegular's refusal.
var ErrNotRegular = errors.New("not a plain file")
