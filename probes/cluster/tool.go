package cluster

import (
	"context"
	"errors"
	"os/exec"
	"runtime"
	"syscall"
)

// runTool runs a scheduler's client, which must come from exec.CommandContext. A site's wrapper or a credential plugin
// can then neither prompt over our screen, nor outlive a client that we have stopped.
func runTool(cmd *exec.Cmd) error {
	cmd.SysProcAttr, cmd.WaitDelay = tiedToUs(), lastOutput
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	runtime.LockOSThread() // the kernel ties a child to the thread that started it
	defer runtime.UnlockOSThread()
	// A client that succeeded may leave a helper behind, which holds its output open.
	if err := cmd.Run(); !errors.Is(err, exec.ErrWaitDelay) {
		return err
	}
	return nil
}

// timeout is context.DeadlineExceeded in words for the user.
type timeout string

func (t timeout) Error() string { return string(t) }
func (timeout) Unwrap() error   { return context.DeadlineExceeded }
