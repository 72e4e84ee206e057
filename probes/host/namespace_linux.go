package host

import (
	"fmt"
	"os"
	"runtime"

	"github.com/vishvananda/netns"
)

// InNetworkOf runs read where netlink, /proc/sys/net and child processes see the network namespace of pid,
// or our own if that is 0.
// Entering another namespace needs root; without it read is not run.
func (m Machine) InNetworkOf(pid int, read func()) error {
	if !m.Live() {
		return fmt.Errorf("%s is not the running machine", m.Root)
	}
	if pid = m.Viewpoint(pid); pid == 0 || m.NetworkOf(pid) == (Machine{}).NetworkOf(os.Getpid()) {
		read()
		return nil
	}
	namespace, err := netns.GetFromPath(m.Proc(pid, "ns/net"))
	if err != nil {
		return fmt.Errorf("entering the job's network namespace: %w", err)
	}
	defer namespace.Close()
	done := make(chan error)
	go func() {
		// The thread is never unlocked, so it ends with this goroutine and nothing else runs in the namespace.
		runtime.LockOSThread()
		if err := netns.Set(namespace); err != nil {
			done <- fmt.Errorf("entering the job's network namespace: %w", err)
			return
		}
		read()
		done <- nil
	}()
	return <-done
}

// Keeps the main thread, whose namespace /proc/self shows, from being the one that enters another.
func init() { runtime.LockOSThread() }
