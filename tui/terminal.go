package tui

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	tea "charm.land/bubbletea/v2"
	"golang.org/x/sys/unix"
)

// frameRate is the highest that Bubble Tea allows. The first frame waits for a whole tick, and so may a key that follows another closely.
const frameRate = 120

// ErrCrashed means that the program panicked. The terminal has been restored.
var ErrCrashed = errors.New("internal error")

// untilEnded also takes SIGHUP and SIGQUIT, which Bubble Tea would let end the program with the terminal as it is.
func untilEnded() (context.Context, context.CancelFunc) {
	return signal.NotifyContext(context.Background(), syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM)
}

// show runs a program until it quits, ctx ends or the terminal is lost. None of these is an error.
func show(ctx context.Context, program tea.Model) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		if hungUp(-1) {
			cancel()
		}
	}()
	_, err := tea.NewProgram(program, tea.WithContext(ctx), tea.WithOutput(os.Stdout), tea.WithFPS(frameRate), tea.WithoutSignalHandler()).Run()
	switch {
	case errors.Is(err, tea.ErrProgramPanic):
		return fmt.Errorf("%w: %w", ErrCrashed, err)
	case ctx.Err() != nil || hungUp(0):
		return nil
	}
	return err
}

// hungUp waits so many milliseconds, or for ever, for the terminal to be lost. Only a session's leader is sure to get SIGHUP.
func hungUp(milliseconds int) bool {
	for {
		terminal := []unix.PollFd{{Fd: int32(unix.Stdout)}}
		if _, err := unix.Poll(terminal, milliseconds); !errors.Is(err, unix.EINTR) {
			return terminal[0].Revents&unix.POLLHUP != 0
		}
	}
}

// suspend refuses where no shell would resume us, as under ssh -t or kubectl exec. The kernel drops the stop there,
// and Bubble Tea would wait for ever for its end.
func suspend(notice *string) tea.Cmd {
	if session, _ := unix.Getsid(0); session == unix.Getpgrp() {
		*notice = "There is no shell to go back to. Press q to quit."
		return nil
	}
	return tea.Suspend
}
