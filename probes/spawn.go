package probes

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"runtime"
	"syscall"

	"unstick/probes/facts"
)

// runWorker passes a worker's updates on until it ends or ctx does. Each fact that it still owes is then marked with
// the reason. It never waits for a worker to die.
func runWorker(ctx context.Context, req request, emit func(facts.Snapshot)) {
	var got facts.Snapshot
	err := streamWorker(ctx, req, func(update facts.Snapshot) {
		got = got.Merge(update)
		emit(update)
	})
	status := facts.Status{State: facts.Failed, Reason: "the probe ended without an answer"}
	if errors.Is(err, context.DeadlineExceeded) {
		status = facts.Status{State: facts.TimedOut, Reason: "no answer in time"}
	} else if err != nil {
		status.Reason = facts.Clean(err.Error())
	}
	for _, kind := range req.Kinds {
		switch got.Status(req.Subject, kind).State {
		case facts.NotCollected:
			emit(req.Subject.Mark(kind, status))
		case facts.Pending: // the first of two samples is still good
			emit(req.Subject.Mark(kind, facts.Status{State: facts.OK}))
		}
	}
}

func streamWorker(ctx context.Context, req request, emit func(facts.Snapshot)) error {
	// This name still works after the binary has been replaced, and touches no file system that may be hung.
	self := "/proc/self/exe"
	if runtime.GOOS != "linux" {
		self, _ = os.Executable()
	}
	cmd := exec.Command(self, WorkerCommand) //nolint:noctx // a context would make Wait block on a stuck worker
	cmd.Args[0] = "unstick"
	// With a session of its own, a worker that is left behind holds neither the terminal nor the caller's pipes.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	in, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	defer in.Close()
	out, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	defer func() {
		_ = cmd.Process.Kill()
		go cmd.Wait() //nolint:errcheck // only reaps it
	}()
	defer context.AfterFunc(ctx, func() { in.Close(); out.Close() })()
	if err := json.NewEncoder(in).Encode(req); err != nil {
		return errors.Join(ctx.Err(), err)
	}
	for update, err := range facts.Decode(out) {
		if err != nil {
			return ctx.Err()
		}
		emit(update)
	}
	return ctx.Err()
}
