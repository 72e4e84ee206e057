package main

import (
	"regexp"
	"strings"

	"github.com/spf13/cobra"

	"unstick/diagnose"
	"unstick/diagnose/verdict"
	"unstick/probes/facts"
	"unstick/probes/redact"
	"unstick/tui"
)

// privacyFlags say what may be shown, and with which characters.
type privacyFlags struct {
	redact  bool
	aliases string // the file that keeps the table
	ascii   bool
	table   *redact.Table
}

func (a *app) addPrivacyFlags(commands ...*cobra.Command) {
	for _, cmd := range commands {
		cmd.Flags().BoolVar(&a.redact, "redact", false, "show aliases instead of names and addresses")
		cmd.Flags().StringVar(&a.aliases, "aliases", "", "keep the table of aliases in this `FILE` of your own")
		run := cmd.RunE
		cmd.RunE = func(cmd *cobra.Command, args []string) error { return a.aliasedError(run(cmd, args), args) }
	}
	a.addASCIIFlag(commands...)
}

func (a *app) addASCIIFlag(commands ...*cobra.Command) {
	for _, cmd := range commands {
		cmd.Flags().BoolVar(&a.ascii, "ascii", false, "draw with ASCII only")
		cmd.PreRun = func(cmd *cobra.Command, _ []string) {
			if a.ascii {
				cmd.SetErr(&asciiWriter{out: cmd.ErrOrStderr()})
			}
			if a.ascii && a.format != "json" {
				cmd.SetOut(&asciiWriter{out: cmd.OutOrStdout()})
			}
		}
	}
}

// loadAliases gives the same table each time.
func (a *app) loadAliases() (_ *redact.Table, err error) {
	switch {
	case a.table != nil:
	case a.aliases == "":
		a.table = redact.New()
	default:
		a.table, err = redact.Load(a.aliases)
	}
	return a.table, err
}

func (a *app) keepAliases(table *redact.Table) error {
	if a.aliases == "" {
		return nil
	}
	return table.Save(a.aliases)
}

func (a *app) applyPrivacy(options *tui.Options) (err error) {
	options.Redact, options.ASCII = a.redact, a.ascii
	options.Aliases, err = a.loadAliases()
	return err
}

// rewordedError says something else, and is still the same kind of error.
type rewordedError struct {
	error
	text string
}

func (e rewordedError) Error() string { return e.text }
func (e rewordedError) Unwrap() error { return e.error }

// aliasedError first teaches the table the paths that were given, since an error may come before any fact.
func (a *app) aliasedError(err error, paths []string) error {
	if err == nil || !a.redact {
		return err
	}
	table := a.table
	if table == nil {
		table = redact.New()
	}
	text := facts.Clean(err.Error())
	for _, path := range append(paths, a.root, a.storage, a.aliases, a.compare) {
		// A relative path of plain words does not look like one.
		if alias := string(redact.Copy(table, facts.Path(path))); alias != path {
			given := regexp.MustCompile(`(^|[ "])` + regexp.QuoteMeta(facts.Clean(path)) + `($|[ ":,])`)
			text = given.ReplaceAllString(text, "${1}"+strings.ReplaceAll(alias, "$", "$$")+"${2}")
		}
	}
	return rewordedError{err, table.Text(text)}
}

// judge walks what may be shown of the Snapshot.
func judge(options tui.Options, snapshot facts.Snapshot) verdict.Result {
	if options.Redact {
		snapshot = options.Aliases.Snapshot(snapshot)
	}
	return diagnose.Walk(options.Book, snapshot, options.Symptom)
}
