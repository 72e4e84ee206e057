package main

import (
	"io"
	"regexp"
	"strings"
	"unicode/utf8"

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

// asciiWriter holds back a character that a write ends in the middle of.
type asciiWriter struct {
	out     io.Writer
	pending []byte
}

func (w *asciiWriter) Write(data []byte) (int, error) {
	w.pending = append(w.pending, data...)
	whole := len(w.pending)
	for i := max(0, whole-utf8.UTFMax+1); i < whole; i++ {
		if !utf8.FullRune(w.pending[i:]) {
			whole = i
		}
	}
	_, err := io.WriteString(w.out, tui.ToASCII(string(w.pending[:whole])))
	w.pending = append(w.pending[:0], w.pending[whole:]...)
	return len(data), err
}

// loadAliases gives the same table each time.
func (a *app) loadAliases() (_ *redact.Table, err error) {
	if a.table == nil && a.aliases == "" {
		a.table = redact.New()
	} else if a.table == nil {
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

func (a *app) applyPrivacy(_ *cobra.Command, options *tui.Options) (err error) {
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
