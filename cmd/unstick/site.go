package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/spf13/cobra"

	"unstick/diagnose/drill"
	"unstick/diagnose/verdict"
	"unstick/playbooks"
	"unstick/playbooks/sitefiles"
	"unstick/probes/bundle"
	"unstick/probes/facts"
	"unstick/probes/redact"
)

// siteFlags say where a team's own knowledge is.
type siteFlags struct {
	sites  []string
	noSite bool
}

func (a *app) addSiteFlags(root *cobra.Command) {
	root.PersistentFlags().StringArrayVar(&a.sites, "site", nil, "also read the site files in this `DIR`")
	root.PersistentFlags().BoolVar(&a.noSite, "no-site", false, "read no site files but those of --site")
	var example bool
	site := &cobra.Command{
		Use: "site [DIR]", Short: "Check your site's own files, and list what they add", Args: cobra.MaximumNArgs(1),
		Long: `Check your site's own files, and list what they add.

Site files say what a node should have, and add log signatures, causes,
questions, advice, links, contacts, accepted findings and drills. Every command
reads *.yaml in /etc/unstick, ~/.config/unstick and --site DIR, later ones
winning. With DIR, only that is checked. A mistake gives exit status 2.`,
		Example: "  mkdir -p ~/.config/unstick\n  unstick site --example >~/.config/unstick/site.yaml\n  unstick site",
		RunE: func(cmd *cobra.Command, args []string) error {
			if example {
				_, err := io.WriteString(cmd.OutOrStdout(), playbooks.SiteExample)
				return err
			}
			if len(args) > 0 {
				a.sites, a.noSite = append(a.sites, args...), true
			}
			return a.checkSite(cmd)
		},
	}
	site.Flags().BoolVar(&example, "example", false, "print a commented site file")
	root.AddCommand(site)
}

func (a *app) usualSites() []string {
	if a.noSite {
		return nil
	}
	return sitefiles.Usual()
}

// readBook also gives the names of the files that the user asked for.
func (a *app) readBook() (book *playbooks.Book, named []string, err error) {
	if book, err = playbooks.Load(); err != nil {
		return nil, nil, fmt.Errorf("%w: %w", errOurFault, err)
	}
	sources, named := sitefiles.Read(a.usualSites(), a.sites)
	return book.WithSite(sources), named, nil
}

// loadBook gives the playbooks with the site's own knowledge. Only a file that --site names can stop a diagnosis.
func (a *app) loadBook() (*playbooks.Book, error) {
	book, named, err := a.readBook()
	if err != nil || book.Site == nil {
		return book, err
	}
	a.lendAliases(book.Site)
	fatal := slices.DeleteFunc(slices.Clone(book.Site.Mistakes), func(m playbooks.Mistake) bool { return !slices.Contains(named, m.File) })
	switch {
	case len(fatal) > 0 && a.redact:
		return nil, errors.New("--site: a file has a mistake or cannot be read: unstick site DIR says which")
	case len(fatal) > 0:
		return nil, reportMistakes(os.Stderr, fatal)
	}
	shown := book
	if a.redact {
		shown = book.WithAliases()
	}
	for _, line := range shown.Site.Skipped() {
		fmt.Fprintln(os.Stderr, "unstick:", line)
	}
	return book, nil
}

func reportMistakes(w io.Writer, mistakes []playbooks.Mistake) error {
	const shown = 50
	for _, mistake := range mistakes[:min(len(mistakes), shown)] {
		fmt.Fprintln(w, mistake)
	}
	return fmt.Errorf("%s in the site files", verdict.Count(len(mistakes), "mistake"))
}

var numberedName = regexp.MustCompile(`[A-Za-z][\w-]*\d[\w-]*`)

// lendAliases lets host patterns fit aliased facts, and keeps real names out of the site's text beside them.
func (a *app) lendAliases(site *playbooks.Site) {
	table := sync.OnceValue(func() *redact.Table {
		loaded, _ := a.loadAliases() // whoever asked for that file reports what is wrong with it
		return cmp.Or(loaded, redact.New())
	})
	site.Alias = func(text string) string {
		for _, word := range numberedName.FindAllString(text, -1) {
			if site.NamesHost(word) { // it may be no host of this job's, and so unknown to the table
				table().Snapshot(facts.Snapshot{Nodes: []facts.Node{{Host: facts.Host(word)}}})
			}
		}
		return table().Text(text)
	}
	site.RealHosts = func() map[string]string {
		names := map[string]string{}
		for _, replaced := range table().Replaced() {
			if replaced.Kind == redact.Host {
				names[replaced.Alias] = replaced.Name
			}
		}
		return names
	}
}

// loadDrills gives the built-in drills, and then the site's, which replace any of the same name.
func (a *app) loadDrills(book *playbooks.Book) ([]playbooks.Drill, error) {
	drills, err := playbooks.Drills()
	if book.Site != nil {
		for _, own := range book.Site.Drills() {
			drills = append(slices.DeleteFunc(drills, func(d playbooks.Drill) bool { return d.Name == own.Name }), own)
		}
	}
	return drills, err
}

func (a *app) checkSite(cmd *cobra.Command) error {
	book, _, err := a.readBook()
	if err != nil {
		return err
	}
	out := cmd.OutOrStdout()
	if book.Site == nil {
		fmt.Fprintf(out, "There are no site files in %s.\nTo begin one: unstick site --example\n", facts.Printable(cmp.Or(strings.Join(a.usualSites(), " or "), "use")))
		return nil
	}
	additions, mistakes := book.Site.Additions(time.Now()), book.Site.Mistakes
	for i, added := range additions {
		if i == 0 || additions[i-1].File != added.File {
			fmt.Fprintln(out, added.File)
		}
		const indent = 17
		fmt.Fprintf(out, "%5d  %-9s %s\n", added.Line, added.Kind, strings.ReplaceAll(ansi.Wrap(added.Text, 79-indent, ""), "\n", "\n"+strings.Repeat(" ", indent)))
	}
	for _, own := range book.Site.Drills() {
		if err := checkDrill(book, own); err != nil {
			mistakes = append(mistakes, book.Site.DrillMistake(own.Name, err.Error()))
		}
	}
	if len(mistakes) > 0 {
		return reportMistakes(cmd.ErrOrStderr(), mistakes)
	}
	fmt.Fprintln(out, "No mistakes.")
	return nil
}

func checkDrill(book *playbooks.Book, own playbooks.Drill) error {
	file, err := own.Folder.Open(own.Bundle)
	if failed := (*fs.PathError)(nil); errors.As(err, &failed) {
		return fmt.Errorf("cannot open %s (%w): put a file made by unstick capture there", own.Bundle, failed.Err)
	} else if err != nil {
		return err
	}
	defer file.Close()
	saved, err := bundle.Read(own.Bundle, file)
	if err != nil {
		return err
	}
	return drill.CheckAnswer(book, own, saved.Snapshot)
}
