package main

import (
	"fmt"
	"os"
	"slices"

	"github.com/charmbracelet/x/term"
	"github.com/spf13/cobra"

	"unstick/diagnose"
	"unstick/diagnose/report"
	"unstick/playbooks"
	"unstick/probes"
	"unstick/probes/facts"
	"unstick/tui"
)

func loadBook() (*playbooks.Book, error) {
	book, err := playbooks.Load()
	if err != nil {
		return nil, fmt.Errorf("%w: %w", errOurFault, err)
	}
	return book, nil
}

func (a *app) collector(book *playbooks.Book, paths []string) *probes.Collector {
	return &probes.Collector{Paths: paths, Stdin: os.Stdin, Root: a.root, Storage: a.storage, Offline: a.offline, Timeout: a.timeout, Signatures: book.ForScanner()}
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
	book, err := loadBook()
	if err != nil {
		return err
	}
	return a.walk(cmd, tui.Options{Book: book, Source: a.collector(book, paths)}, interactive)
}

func (a *app) walk(cmd *cobra.Command, options tui.Options, interactive bool) error {
	options.Symptom, options.PID = a.symptom, a.pid
	if interactive {
		result, err := tui.Run(options)
		if a.status = result.Verdict.ExitCode(); err != nil || result.Provisional && len(result.Causes) == 0 {
			return err
		}
		// The screen is gone, so leave the answer in the scrollback.
		return report.Brief(cmd.OutOrStdout(), result)
	}
	var snapshot facts.Snapshot
	if err := options.Source.Collect(cmd.Context(), a.pid, func(update facts.Snapshot) { snapshot = snapshot.Merge(update) }); err != nil {
		return err
	}
	result := diagnose.Walk(options.Book, snapshot, a.symptom)
	a.status = result.Verdict.ExitCode()
	return report.Formats[a.format](cmd.OutOrStdout(), result)
}
