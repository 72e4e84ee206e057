package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"unstick/diagnose/report"
	"unstick/diagnose/verdict"
	"unstick/probes"
	"unstick/probes/facts"
	"unstick/tui"
)

// printChanges prints the verdict, and then each that differs from the last, until ctx ends or nothing more can come.
func (a *app) printChanges(ctx context.Context, cmd *cobra.Command, options tui.Options, snapshot facts.Snapshot) (err error) {
	for printed := ""; ; {
		result := judge(options, snapshot)
		if a.status = result.Verdict.ExitCode(); gist(result) != printed {
			if err := a.printChange(cmd.OutOrStdout(), snapshot.Now, result); err != nil {
				return err
			}
			// The table is saved as it grows, since a follower is often ended by force.
			if err := a.keepAliases(options.Aliases); err != nil {
				return err
			}
			printed = gist(result)
		}
		snapshot, err = options.Follower.Next(ctx, a.pid, snapshot, report.Cited(result))
		switch {
		case errors.Is(err, context.Canceled):
			return nil
		case errors.Is(err, probes.ErrEnded):
			fmt.Fprintf(cmd.ErrOrStderr(), "unstick: %v.\n", a.aliasedError(err, nil))
			return nil
		case err != nil:
			return err
		}
	}
}

// gist leaves out what moves with every line, such as counts and evidence.
func gist(result verdict.Result) string {
	text := fmt.Sprintln(report.Headline(result), result.Symptom, result.Title, result.Unread)
	if len(result.Causes) > 0 {
		text += fmt.Sprintln(result.Causes[0].ID, result.Causes[0].Hosts, result.Causes[0].Ranks)
	}
	return text
}

func (a *app) printChange(w io.Writer, at time.Time, result verdict.Result) error {
	if a.format == "json" {
		encoder := json.NewEncoder(w)
		encoder.SetEscapeHTML(false)
		return encoder.Encode(struct {
			verdict.Result
			Time time.Time `json:"time"`
		}{result, at})
	}
	fmt.Fprintf(w, "--- %s ---\n\n", at.Local().Format(time.DateTime))
	err := report.Formats[a.format](w, result)
	fmt.Fprintln(w)
	return err
}
