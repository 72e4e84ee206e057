package main

import (
	"github.com/spf13/cobra"

	"unstick/diagnose"
	"unstick/diagnose/verdict"
	"unstick/probes/facts"
	"unstick/probes/redact"
	"unstick/tui"
)

// TODO screens
type privacyFlags struct {
	redact  bool
	aliases string // the file that keeps the table
	ascii   bool
}

func (a *app) addPrivacyFlags(commands ...*cobra.Command) {
	for _, cmd := range commands {
		cmd.Flags().BoolVar(&a.redact, "redact", false, "show aliases instead of names and addresses")
		cmd.Flags().StringVar(&a.aliases, "aliases", "", "keep the table of aliases in this file")
		cmd.Flags().BoolVar(&a.ascii, "ascii", false, "draw with ASCII only")
	}
}

func (a *app) loadAliases() (*redact.Table, error) {
	if a.aliases == "" {
		return redact.New(), nil
	}
	return redact.Load(a.aliases)
}

func (a *app) keepAliases(table *redact.Table) error {
	if a.aliases == "" {
		return nil
	}
	return table.Save(a.aliases)
}

func (a *app) applyPrivacy(_ *cobra.Command, options *tui.Options) (err error) {
	options.Redact, options.ASCII = a.redact, a.ascii
	options.Aliases, err = a.loadAliases()
	return err
}

// judge walks what may be shown of the Snapshot.
func judge(options tui.Options, snapshot facts.Snapshot) verdict.Result {
	if options.Redact {
		snapshot = options.Aliases.Snapshot(snapshot)
	}
	return diagnose.Walk(options.Book, snapshot, options.Symptom)
}
