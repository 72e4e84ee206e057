package active

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"time"

	"unstick/probes/facts"
)

// StorageCommand is the hidden subcommand of "test" that does a storage test's I/O.
const StorageCommand = "__storage"

const (
	// DefaultFileSize takes a fraction of a second on NVMe, and seconds over a gigabit link.
	DefaultFileSize = 256 << 20
	// lastCall is how long a killed child may take over the call that it is in.
	lastCall = 2 * time.Second
	// heartbeat is how often progress is shown when there is none.
	heartbeat = 250 * time.Millisecond

	lookingUp = "looking at the directory"
)

// StorageTest writes one file and reads it back. Only a child touches the directory: a write to a frozen file system
// blocks even against SIGKILL, and the child can be left behind.
type StorageTest struct {
	Directory []byte // since JSON would change a name that is not UTF-8
	Size      int64  // 0 for what fits
	Limit     time.Duration
}

func (s StorageTest) start() facts.Trial {
	return facts.Trial{Directory: facts.Path(facts.Printable(string(s.Directory))), Free: facts.Unknown, Doing: "starting"}
}

// Run calls show with each state. If direct I/O works, it then calls more, while the file is still there.
func (s StorageTest) Run(ctx context.Context, show func(facts.Trial), more func(context.Context, *facts.Trial)) (facts.Trial, error) {
	overdue := fmt.Errorf("it reached the time limit of %v", s.Limit)
	ctx, cancel := context.WithTimeoutCause(ctx, s.Limit, overdue)
	defer cancel()
	request, err := json.Marshal(s)
	if err != nil {
		return facts.Trial{}, err
	}
	from, to := io.Pipe()
	child := exec.Command("/proc/self/exe", "test", StorageCommand) //nolint:noctx // a context would make Wait block on a stuck child
	child.Args[0], child.Stdin, child.Stdout = "unstick", bytes.NewReader(request), to
	var ended error // may be read once states is closed
	go func() {
		ended = supervise(ctx, child, lastCall)
		_ = to.Close()
	}()
	states := make(chan facts.Trial)
	go decodeStates(from, states)

	trial, heard := s.start(), time.Now()
	ticker := time.NewTicker(heartbeat)
	defer ticker.Stop()
	for running := true; running && !trial.Finished; show(trial) {
		select {
		case state, open := <-states:
			running = open
			if open {
				trial, heard = state, time.Now() // which also ends its silence
			}
		case <-ticker.C:
		}
		if ctx.Err() == nil {
			trial.Silent = time.Since(heard)
		}
	}
	if trial.Finished {
		if trial.Failure.Kind == "" && len(trial.Passes) == len(facts.IOModes) {
			more(ctx, &trial)
			if ctx.Err() != nil {
				trial.Finished, trial.Stopped, trial.Overdue = false, context.Cause(ctx).Error(), errors.Is(context.Cause(ctx), overdue)
			}
		}
		cancel()
		<-states
		return trial, nil
	}
	if errors.Is(ended, ErrNotStarted) {
		return trial, ended
	}
	trial.Stopped, trial.Overdue = fmt.Sprint(ended), errors.Is(ended, overdue)
	if errors.Is(ended, errStuck) {
		trial.Stopped, trial.Stuck = context.Cause(ctx).Error(), child.Process.Pid
	}
	return trial, nil
}

// decodeStates closes states only when the pipe is closed.
func decodeStates(from io.Reader, states chan<- facts.Trial) {
	defer close(states)
	for decoder := json.NewDecoder(from); ; {
		var state facts.Trial
		if decoder.Decode(&state) != nil {
			_, _ = io.Copy(io.Discard, from)
			return
		}
		states <- state
	}
}
