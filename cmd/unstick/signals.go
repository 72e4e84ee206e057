package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"
)

// untilInterrupt leaves SIGHUP alone, for nohup.
func untilInterrupt(ctx context.Context) (context.Context, context.CancelFunc) {
	return signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
}

// untilSignal lets a test stop what it started, however it is ended.
func untilSignal(ctx context.Context) (context.Context, context.CancelFunc) {
	return signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT)
}
