package main

import (
	"errors"
	"fmt"
	"math"
	"os"
	"runtime/debug"
	"slices"

	"github.com/charmbracelet/x/term"
	"github.com/spf13/cobra"

	"unstick/diagnose/report"
	"unstick/diagnose/verdict"
	"unstick/playbooks"
	"unstick/probes"
	"unstick/tui"
)

// budgetForLogs spends memory on speed while there is little to hold, and time on memory for the logs of 32,000 ranks.
// The limit is soft: a job that needs more gets it.
func budgetForLogs() {
	debug.SetGCPercent(300)
	debug.SetMemoryLimit(210 << 20)
}

// budgetForNodes undoes the budget for logs, which is too tight for the facts of thousands of nodes.
func budgetForNodes() {
	debug.SetGCPercent(100)
	debug.SetMemoryLimit(math.MaxInt64)
}

func (a *app) collector(book *playbooks.Book, paths []string) *probes.Collector {
	return &probes.Collector{Paths: paths, Stdin: a.stdin(), Root: a.root, Storage: a.storage, Offline: a.offline, Timeout: a.timeout, Signatures: book.ForScanner()}
}

// canBeInteractive needs a terminal to draw on and to read keys from. With a log on standard input, keys come from /dev/tty.
func (a *app) canBeInteractive(cmd *cobra.Command, paths []string) bool {
	if cmd.Flags().Changed("format") || os.Getenv("TERM") == "dumb" || !term.IsTerminal(os.Stdout.Fd()) {
		return false
	}
	// A log that is pasted into the terminal needs it for itself.
	return term.IsTerminal(os.Stdin.Fd()) != slices.Contains(paths, "-")
}

func (a *app) diagnose(cmd *cobra.Command, paths []string, interactive bool) error {
	if err := a.checkFlags(paths); err != nil {
		return err
	}
	if len(paths) == 1 && isTopologyFile(paths[0]) {
		if !interactive {
			return fmt.Errorf("%s is NCCL's topology, not a log: draw it with unstick topology", paths[0])
		}
		return a.topology(cmd, paths)
	}
	if len(paths) > 0 {
		budgetForLogs()
	}
	book, err := a.loadBook()
	if err != nil {
		return err
	}
	if whole, err := a.clusterSource(book, paths); whole != nil || err != nil {
		if err != nil {
			return err
		}
		return a.walk(cmd, tui.Options{Book: book, Source: whole}, interactive)
	}
	if a.manual {
		return a.dictate(cmd, book, paths, interactive)
	}
	if saved, err := a.openBundle(paths, interactive && !a.plain); saved != nil || err != nil {
		if err != nil {
			return err
		}
		return a.walk(cmd, tui.Options{Book: book, Source: saved}, interactive)
	}
	collector := a.collector(book, paths)
	options := tui.Options{Book: book, Source: collector}
	if a.follow {
		follower := probes.NewFollower(collector)
		options.Source, options.Follower = follower, follower
	}
	if interactive {
		options.Source = showingProgress{collector, options.Source}
	}
	return a.walk(cmd, options, interactive)
}

func (a *app) walk(cmd *cobra.Command, options tui.Options, interactive bool) (err error) {
	options.Symptom, options.PID, options.Guided = a.symptom, a.pid, a.guided || a.manual
	if err := a.applyPrivacy(&options); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, a.keepAliases(options.Aliases)) }()
	switch {
	case a.plain:
		return a.walkPlainly(cmd, options)
	case !interactive:
		return a.check(cmd, options)
	}
	result, err := tui.Run(options)
	if a.status = result.Verdict.ExitCode(); err != nil {
		return err
	}
	// The screen is gone, so leave the answer in the scrollback.
	switch {
	case result.Provisional && len(result.Causes) == 0:
		a.stopped(cmd)
		return nil
	case result.Provisional:
		fmt.Fprintln(cmd.ErrOrStderr(), "Stopped before everything was read. So far:")
	}
	return report.Brief(cmd.OutOrStdout(), result)
}

func (a *app) stopped(cmd *cobra.Command) {
	fmt.Fprintln(cmd.ErrOrStderr(), "Stopped before everything was read, so there is no verdict.")
	a.status = verdict.Inconclusive.ExitCode()
}

func (a *app) check(cmd *cobra.Command, options tui.Options) error {
	old, err := a.baseline()
	if err != nil {
		return err
	}
	ctx, stop := untilInterrupt(cmd.Context())
	defer stop()
	snapshot, err := gatherWithProgress(ctx, options.Source, a.pid, !options.Redact)
	switch {
	case ctx.Err() != nil:
		a.stopped(cmd)
		return nil
	case err != nil:
		return err
	case options.Follower != nil:
		return a.printChanges(ctx, cmd, options, snapshot)
	}
	result := judge(options, snapshot)
	result.Comparison = compareWith(old, options, snapshot)
	a.status = result.Verdict.ExitCode()
	return report.Formats[a.format](cmd.OutOrStdout(), result)
}
