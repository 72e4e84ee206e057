package probes

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"unstick/probes/facts"
)

// runWorker passes a worker's updates on until it ends or ctx does. Each fact that it still owes is then marked with
// the reason. It never waits for a worker to die.
func runWorker(ctx context.Context, req request, emit func(facts.Snapshot)) {
	var got facts.Snapshot
	crashed := make(chan string, 1)
	err := spawn(ctx, req, crashed, func(update facts.Snapshot) {
		got = got.Merge(update)
		emit(update)
	})
	owed := func(kind facts.Kind) bool { return got.Status(req.Subject, kind).State == facts.NotCollected }
	status := facts.Status{State: facts.Failed, Reason: "the probe ended without an answer"}
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		status = facts.Status{State: facts.TimedOut, Reason: "no answer in time"}
	case err != nil:
		status.Reason = facts.Clean(err.Error())
	case slices.ContainsFunc(req.Kinds, owed):
		select {
		case words := <-crashed:
			status.Reason = cmp.Or(words, status.Reason)
		case <-time.After(lastWordsLimit):
		}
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

// lastWordsLimit only passes for a worker that is stuck in the kernel, and so keeps its standard error open.
const lastWordsLimit = 200 * time.Millisecond

var crashLine = regexp.MustCompile(`^(panic|fatal error|runtime|runtime/cgo|SIG[A-Z]+|unstick: internal error): .{1,200}`)

// reportCrash sends why Go's runtime ended a worker, or nothing once its standard error has closed.
func reportCrash(stderr io.Reader, crashed chan<- string) {
	reason := ""
	for lines := bufio.NewScanner(stderr); reason == "" && lines.Scan(); {
		if words := crashLine.FindString(lines.Text()); strings.Contains(words, "thread") {
			reason = "the system allows this user no more processes"
		} else if words != "" {
			reason = "the probe crashed with " + facts.Clean(words)
		}
	}
	crashed <- reason
	_, _ = io.Copy(io.Discard, stderr)
}

// spawn runs one worker. crashed gets the reason of a crash, and needs room for it.
func spawn(ctx context.Context, req request, crashed chan<- string, emit func(facts.Snapshot)) error {
	// This name still works after the binary has been replaced, and touches no file system that may be hung.
	self := "/proc/self/exe"
	if runtime.GOOS != "linux" {
		self, _ = os.Executable()
	}
	cmd := exec.Command(self, WorkerCommand) //nolint:noctx // a context would make Wait block on a stuck worker
	cmd.Args[0] = "unstick"
	// If we have had to spare threads, a worker must do so from its first instruction.
	cmd.Env = append(os.Environ(), "GOMAXPROCS="+strconv.Itoa(runtime.GOMAXPROCS(0)))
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
	stderr, err := cmd.StderrPipe()
	if err != nil {
		out.Close()
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	var listening sync.WaitGroup
	listening.Go(func() { reportCrash(stderr, crashed) })
	defer func() {
		_ = cmd.Process.Kill()
		go func() {
			listening.Wait()
			_ = cmd.Wait() // only reaps it
		}()
	}()
	defer context.AfterFunc(ctx, func() { in.Close(); out.Close() })()
	// A broken pipe means that the worker has died already, and its last words say more.
	if err := json.NewEncoder(in).Encode(req); err != nil && !errors.Is(err, syscall.EPIPE) {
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
