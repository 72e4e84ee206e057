// Command unstick tells someone with a stuck or slow GPU training job what is wrong, where, and what to do next.
package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"

	"unstick/probes"
	"unstick/probes/active"
	"unstick/probes/cluster"
	"unstick/probes/facts"
	"unstick/tui"
)

// Exit statuses other than the verdicts'.
const (
	exitUsage    = 2
	exitOurFault = 4
)

// servers are the hidden commands that one unstick runs in another. They read no configuration.
var servers = map[string]func(io.Reader, io.Writer) error{
	probes.WorkerCommand: probes.Serve,
	cluster.AgentCommand: cluster.ServeAgent,
	cluster.HelloCommand: cluster.ServeHello,
	active.NetCommand:    active.ServeNet,
}

func main() {
	// Package host locks this goroutine to the main thread, where each wait for a channel would cost a change of threads.
	status := make(chan int)
	go func() { status <- run(os.Args[1:]) }()
	os.Exit(<-status)
}

func run(args []string) (status int) {
	// Left alone, a panic would exit 2 and pass for a mistake of the user's.
	defer func() {
		if fault := recover(); fault != nil {
			fmt.Fprintf(os.Stderr, "unstick: internal error: %v\n%s", fault, debug.Stack())
			status = exitOurFault
		}
	}()
	if len(args) == 1 && servers[args[0]] != nil {
		if err := servers[args[0]](os.Stdin, os.Stdout); err != nil {
			return exitOurFault
		}
		return 0
	}
	var app app
	root := app.commands()
	root.SetArgs(args)
	out := &checkedWriter{Writer: os.Stdout}
	root.SetOut(out)
	if err := cmp.Or(root.Execute(), out.failure()); err != nil {
		fmt.Fprintln(os.Stderr, "unstick:", facts.Clean(err.Error()))
		if errors.Is(err, errOurFault) || errors.Is(err, tui.ErrCrashed) {
			return exitOurFault
		}
		return exitUsage
	}
	return app.status
}

var errOurFault = errors.New("internal error")
