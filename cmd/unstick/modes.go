package main

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/charmbracelet/x/term"
	"github.com/spf13/cobra"

	"unstick/diagnose/report"
	"unstick/playbooks"
	"unstick/probes"
	"unstick/tui"
)

// modeFlags choose how the walk is shown.
type modeFlags struct{ guided, manual, plain bool }

func (a *app) addModeFlags(root, demo *cobra.Command) {
	for _, cmd := range []*cobra.Command{root, demo} {
		cmd.Flags().BoolVar(&a.guided, "guided", false, "one numbered step at a time, for a screen share")
		cmd.Flags().BoolVar(&a.plain, "plain", false, "the guided walk line by line, for serial consoles\nand screen readers")
	}
	root.Flags().BoolVar(&a.manual, "manual", false, "dictate commands to someone whose machine cannot run\nunstick; this one is never probed")
}

// dictate walks by answers and by text that was sent. A bundle of an earlier dictation takes it up again.
func (a *app) dictate(cmd *cobra.Command, book *playbooks.Book, paths []string, interactive bool) error {
	if a.pid != 0 || a.root != "" || a.storage != "" || a.follow {
		return errors.New("--pid, --root, --storage and --follow look at this machine, which --manual never does")
	}
	source, err := a.openBundle(paths, false)
	if err != nil {
		return err
	}
	if source == nil {
		source = &probes.Dictated{Paths: paths, Stdin: a.stdin(), Timeout: a.timeout, Signatures: book.ForScanner()}
	}
	a.plain = a.plain || !interactive
	return a.walk(cmd, tui.Options{Book: book, Source: source}, interactive)
}

// walkPlainly ends with the verdict however it is left. With --format that is the whole report, alone on standard output.
func (a *app) walkPlainly(cmd *cobra.Command, options tui.Options) error {
	if a.follow {
		return errors.New(`--plain prints only when asked, so it cannot --follow: type "again" to read the logs anew`)
	}
	ctx, stop := untilInterrupt(cmd.Context())
	defer stop()
	in := os.Stdin
	if slices.Contains(cmd.Flags().Args(), "-") {
		// Standard input holds the log. Without a terminal it is at its end by now, which ends the walk.
		if tty, err := os.Open("/dev/tty"); err == nil && term.IsTerminal(os.Stdout.Fd()) {
			defer tty.Close()
			in = tty
		}
	}
	console, write := tui.Console{In: in, Out: cmd.OutOrStdout(), Typed: term.IsTerminal(in.Fd())}, report.Brief
	if cmd.Flags().Changed("format") {
		console.Out, write = cmd.ErrOrStderr(), report.Formats[a.format]
	}
	result, err := tui.RunPlain(ctx, options, console)
	if a.status = result.Verdict.ExitCode(); err != nil {
		return err
	}
	if result.Provisional {
		a.stopped(cmd)
		return nil
	}
	fmt.Fprintln(console.Out)
	if a.format == "json" {
		return write(cmd.OutOrStdout(), result)
	}
	var text strings.Builder
	if err := write(&text, result); err != nil {
		return err
	}
	_, err = fmt.Fprint(cmd.OutOrStdout(), tui.ToASCII(text.String()))
	return err
}
