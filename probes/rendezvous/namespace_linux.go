package rendezvous

import (
	"errors"
	"net"
	"os"
	"runtime"

	"golang.org/x/sys/unix"

	"unstick/probes/host"
)

// dialFrom opens a UDP socket in a process's network namespace, where it stays whichever thread uses it.
func dialFrom(m host.Machine, pid int, server string) (conn net.Conn, err error) {
	denied := m.InNetworkOf(pid, func() { conn, err = net.Dial("udp", server) })
	return conn, errors.Join(denied, err)
}

// HostName gives the name that a process has for its node. It is empty if pid is 0, or that takes root.
func HostName(m host.Machine, pid int) string {
	theirs, err := os.Readlink(m.Proc(pid, "ns/uts"))
	if err != nil || !m.Live() {
		return ""
	}
	if ours, _ := os.Readlink("/proc/self/ns/uts"); ours == theirs {
		name, _ := os.Hostname()
		return name
	}
	namespace, err := os.Open(m.Proc(pid, "ns/uts"))
	if err != nil {
		return ""
	}
	defer namespace.Close()
	done := make(chan string)
	go func() {
		// The thread is never unlocked, so it ends with this goroutine.
		runtime.LockOSThread()
		name := ""
		if unix.Setns(int(namespace.Fd()), unix.CLONE_NEWUTS) == nil {
			name, _ = os.Hostname()
		}
		done <- name
	}()
	return <-done
}
