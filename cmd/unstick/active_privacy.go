package main

import (
	"io"

	"github.com/spf13/cobra"

	"unstick/probes/redact"
)

// withAliases loads the table before a test runs, and keeps it afterwards.
func (a *app) withAliases(test func(*cobra.Command, []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		table, err := a.loadAliases()
		if err != nil {
			return err
		}
		if err := test(cmd, args); err != nil {
			return err
		}
		return a.keepAliases(table)
	}
}

// shown gives what may be shown of a test's facts. From then on their names are replaced in any text.
func shown[Facts any](a *app, facts Facts) Facts {
	if !a.redact {
		return facts
	}
	return redact.Copy(a.table, facts)
}

func (a *app) shownOn(out io.Writer) io.Writer {
	if !a.redact {
		return out
	}
	return aliasWriter{out, a.table}
}
