package active

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"syscall"
	"time"
)

const (
	// lastOutput is how long a process that outlives the program may keep its pipe open.
	lastOutput = time.Second
	// dying allows for the driver, which takes seconds to free a large context.
	dying = 15 * time.Second
)

// ErrNotStarted marks a program that never ran, and so has no output to judge.
var ErrNotStarted = errors.New("cannot run")

// Run runs the test on this node until it ends, ctx ends or its limit passes, and then kills all that it started.
func (t Test) Run(ctx context.Context, output io.Writer) error {
	ctx, cancel := context.WithTimeoutCause(ctx, t.Limit, fmt.Errorf("it was stopped at the time limit of %v", t.Limit))
	defer cancel()
	arguments := t.arguments(t.GPUs)
	cmd := exec.Command(arguments[0], arguments[1:]...) //nolint:noctx // a context would kill only the first process
	cmd.Env = append(inherited(os.Environ()), t.assignments()...)
	cmd.Stdout, cmd.Stderr = output, output
	return supervise(ctx, cmd, dying)
}

var errStuck = errors.New("stuck in the kernel")

// supervise runs a command until it or ctx ends, and then kills all that it started. It waits for that only so long.
func supervise(ctx context.Context, cmd *exec.Cmd, patience time.Duration) error {
	cmd.WaitDelay, cmd.SysProcAttr = lastOutput, ownGroup()
	started, ended := make(chan error), make(chan error, 1)
	go func() {
		// The signal for a parent's death is sent when the thread that started the child ends.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		err := cmd.Start()
		if started <- err; err == nil {
			ended <- cmd.Wait()
		}
	}()
	if err := <-started; err != nil {
		return fmt.Errorf("%w %s: %w", ErrNotStarted, cmd.Path, err)
	}
	killAll := func() { _ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	select {
	case err := <-ended:
		killAll()
		if err != nil && !errors.Is(err, exec.ErrWaitDelay) {
			return fmt.Errorf("it ended with %w", err)
		}
		return nil
	case <-ctx.Done():
	}
	killAll()
	select {
	case <-ended:
		return context.Cause(ctx)
	case <-time.After(patience):
		return fmt.Errorf("%w, and process %d is %w even so", context.Cause(ctx), cmd.Process.Pid, errStuck)
	}
}
