package kernel

import (
	"errors"
	"io/fs"
	"os"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"unstick/probes/facts"
	"unstick/probes/host"
)

const (
	// maxRecord is the most that the kernel gives in one read.
	maxRecord = 8 << 10
	// patience ends the reading of a log that grows as fast as it is read.
	patience = 2 * time.Second
)

// Read gives the driver's messages, whichever job they are about. A capture, and a container without /dev/kmsg, have none.
func Read(m host.Machine, _ *facts.Job) (facts.Kernel, error) {
	if !m.Live() {
		return facts.Kernel{}, nil
	}
	// An os.File would wait for the next record. Each reader has its own place in the log, so this takes nothing from others.
	path := m.Path("dev/kmsg")
	fd, err := unix.Open(path, unix.O_RDONLY|unix.O_NONBLOCK|unix.O_NOCTTY|unix.O_CLOEXEC, 0)
	if errors.Is(err, fs.ErrPermission) {
		return facts.Kernel{}, &os.PathError{Op: "open", Path: path, Err: err}
	} else if err != nil {
		return facts.Kernel{}, nil //nolint:nilerr // sandboxes lack the device in many ways, and none says anything of the node
	}
	defer unix.Close(fd) //nolint:errcheck // it was only read
	var uptime unix.Timespec
	if err := unix.ClockGettime(unix.CLOCK_MONOTONIC, &uptime); err != nil {
		return facts.Kernel{}, err
	}
	began := time.Now()
	log := ring{facts.Kernel{Booted: began.Add(-time.Duration(uptime.Nano()))}}
	for buffer := make([]byte, maxRecord); time.Since(began) < patience; {
		n, err := unix.Read(fd, buffer)
		if errors.Is(err, unix.EPIPE) || errors.Is(err, unix.EINTR) {
			continue // EPIPE: the ring has overtaken us, and the next read gives its oldest record
		}
		if n <= 0 {
			break
		}
		for line := range strings.Lines(string(buffer[:n])) {
			log.add(line)
		}
	}
	return log.Kernel, nil
}
