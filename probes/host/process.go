package host

import (
	"errors"
	"io/fs"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// ReadFile is os.ReadFile in less than half the system calls, which counts when it is done for every process.
func ReadFile(path string) ([]byte, error) {
	fd, err := unix.Open(path, unix.O_RDONLY|unix.O_CLOEXEC|unix.O_NOCTTY, 0)
	if errors.Is(err, unix.EINTR) {
		return ReadFile(path)
	} else if err != nil {
		return nil, &fs.PathError{Op: "open", Path: path, Err: err}
	}
	defer func() { _ = unix.Close(fd) }()
	var data []byte
	var page [4096]byte
	for {
		switch n, err := unix.Read(fd, page[:]); {
		case errors.Is(err, unix.EINTR):
		case err != nil:
			return data, &fs.PathError{Op: "read", Path: path, Err: err}
		case n == 0:
			return data, nil
		default:
			data = append(data, page[:n]...)
		}
	}
}

// PIDs lists the processes, in rising order.
func (m Machine) PIDs() ([]int, error) {
	names, err := Names(m.Path("proc"))
	pids := make([]int, 0, len(names))
	for _, name := range names {
		if pid, err := strconv.Atoi(name); err == nil && strconv.Itoa(pid) == name {
			pids = append(pids, pid)
		}
	}
	slices.Sort(pids)
	return pids, err
}

// Stat is part of /proc/PID/stat, which is open to every user and takes no lock that a sick process holds.
type Stat struct {
	PID, PPID, Session int
	Comm, State        string
	Flags              uint64
	CPUTicks           uint64 // in user and kernel mode
	Threads            int
	StartTicks         uint64 // since boot
	VirtualBytes       uint64
}

// Stat reports false for a process that has gone. procfs takes longer to parse the line than the kernel to write it.
func (m Machine) Stat(pid int) (Stat, bool) {
	line := Text(m.Proc(pid, "stat"))
	start, end := strings.IndexByte(line, '('), strings.LastIndexByte(line, ')')
	words := strings.Fields(line[end+1:])
	if start < 0 || end < start || len(words) < 2 {
		return Stat{}, false
	}
	// field counts as proc(5) does.
	field := func(n int) (value uint64) {
		if n-3 < len(words) {
			value, _ = strconv.ParseUint(words[n-3], 10, 63)
		}
		return value
	}
	return Stat{
		PID: pid, Comm: line[start+1 : end], State: words[0], PPID: int(field(4)), Session: int(field(6)), Flags: field(9),
		CPUTicks: field(14) + field(15), Threads: int(field(20)), StartTicks: field(22), VirtualBytes: field(23),
	}, true
}
