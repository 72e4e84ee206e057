package playbooks

import (
	"cmp"
	_ "embed"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// SiteExample is a commented site file.
//
//go:embed site_example.yaml
var SiteExample string

// sitePrefix keeps a site's ids apart from those of every release.
const sitePrefix = "site."

// IsSiteID is true of the ids of a site's own causes, signatures and questions.
func IsSiteID(id string) bool { return strings.HasPrefix(id, sitePrefix) }

// SiteRule stands for the rule of the step that holds a node against the site's expectations.
const SiteRule = "site"

// SiteSource is a site file as it was read.
type SiteSource struct {
	Name   string
	Text   []byte
	Err    error // why it could not be read
	Folder fs.FS // that holds it, for the bundles of its drills
}

// Site is what site files add beside causes, signatures and steps.
type Site struct {
	Mistakes []Mistake // of the files that were skipped
	// Alias puts aliases into a text, and RealHosts gives the name behind each host's alias. Both may be nil.
	Alias     func(string) string
	RealHosts func() map[string]string

	base         *Book
	files        []*siteFile
	aliased      bool
	expectations []expectation
	acceptances  []Acceptance
	harmless     []harmlessLine
}

type harmlessLine struct {
	literals []string
	pattern  *regexp.Regexp
}

// WithSite gives a book that also knows what the files say, later ones winning. A file with a mistake adds nothing.
func (b *Book) WithSite(sources []SiteSource) *Book {
	if len(sources) == 0 {
		return b
	}
	site := Site{base: b}
	for _, source := range sources {
		file, mistakes := decodeSite(source)
		site.Mistakes = append(site.Mistakes, mistakes...)
		if file != nil {
			site.files = append(site.files, file)
		}
	}
	// A file that is skipped takes its causes with it, and another may have needed them.
	for site.dropMistaken() {
	}
	order := map[string]int{}
	for i, source := range sources {
		order[source.Name] = i
	}
	slices.SortStableFunc(site.Mistakes, func(a, b Mistake) int { return cmp.Or(order[a.File]-order[b.File], a.Line-b.Line) })
	site.Mistakes = slices.Compact(site.Mistakes)
	return site.build()
}

func (s *Site) dropMistaken() bool {
	var causes []string
	for _, cause := range slices.Concat(s.base.Causes, expectedCauses()) {
		causes = append(causes, cause.ID)
	}
	for _, file := range s.files {
		each(file.Causes, func(cause siteCause) { causes = append(causes, cause.ID) })
	}
	defined, before := map[string]map[string]string{}, len(s.files)
	s.files = slices.DeleteFunc(s.files, func(file *siteFile) bool {
		folder := filepath.Dir(file.source.Name)
		c := siteChecker{file: file, causes: causes, defined: map[string]string{}}
		maps.Copy(c.defined, defined[folder])
		c.check()
		s.Mistakes = append(s.Mistakes, c.mistakes...)
		mistaken := slices.ContainsFunc(s.Mistakes, func(m Mistake) bool { return m.File == file.source.Name })
		if !mistaken {
			defined[folder] = c.defined
		}
		return mistaken
	})
	return len(s.files) < before
}

// WithAliases gives the book to show beside aliased facts. It has no links, contacts or names of files, and the rest of
// the site's text has aliases.
func (b *Book) WithAliases() *Book {
	if b.Site == nil || b.Site.aliased {
		return b
	}
	s := b.Site
	return (&Site{Mistakes: s.Mistakes, Alias: s.Alias, RealHosts: s.RealHosts, base: s.base, files: s.files, aliased: true}).build()
}

// Skipped gives a line for each file that was left out, with its first mistake.
func (s *Site) Skipped() (lines []string) {
	for i, m := range s.Mistakes {
		switch {
		case i > 0 && s.Mistakes[i-1].File == m.File:
		case s.aliased:
			lines = append(lines, "a site file was skipped: unstick site says why")
		default:
			lines = append(lines, "skipped the site file "+m.String())
		}
	}
	return slices.Compact(lines)
}

// NamesHost reports whether one of the files' host patterns fits the word.
func (s *Site) NamesHost(word string) bool {
	return slices.ContainsFunc(s.expectations, func(e expectation) bool { return e.hosts.match(word) }) ||
		slices.ContainsFunc(s.acceptances, func(a Acceptance) bool { return a.hosts.match(word) })
}

// CallsHarmless reports whether a line is one that the site says to pass over.
func (s *Site) CallsHarmless(line string) bool {
	return slices.ContainsFunc(s.harmless, func(h harmlessLine) bool { return holdsAny(line, h.literals) && h.pattern.MatchString(line) })
}

// Drills lists the site's own.
func (s *Site) Drills() (drills []Drill) {
	for _, file := range s.files {
		for _, d := range file.Drills {
			drill := Drill{
				Name: d.Name, Title: string(d.Title), Level: cmp.Or(d.Level, 2), Symptom: d.Symptom,
				Page: string(d.Page), Causes: d.Causes, Moral: string(d.Moral),
				Bundle: path.Clean(d.Bundle), Folder: file.source.Folder, Origin: "Your site's own, from " + s.source(file, d.line) + ".",
			}
			each(d.Hints, func(hint prose) { drill.Hints = append(drill.Hints, string(hint)) })
			each(d.Decoys, func(decoy siteDecoy) {
				drill.Decoys = append(drill.Decoys, Decoy{Cause: decoy.Cause, Why: string(decoy.Why)})
			})
			drills = append(slices.DeleteFunc(drills, func(old Drill) bool { return old.Name == d.Name }), drill)
		}
	}
	return drills
}

// DrillMistake places a problem with the bundle of a drill, which only the caller can open.
func (s *Site) DrillMistake(name, text string) (m Mistake) {
	for _, file := range s.files {
		if d := find(file.Drills, func(d siteDrill) bool { return d.Name == name }); d != nil {
			m = Mistake{file.source.Name, d.lineOf("bundle"), text}
		}
	}
	return m
}

func (s *Site) source(file *siteFile, line int) string {
	if s.aliased {
		return fmt.Sprintf("site-file-%d:%d", slices.Index(s.files, file)+1, line)
	}
	return position(file.source.Name, line)
}

// SiteGave reports whether a piece of a cause's advice is there because of a site file.
func (b *Book) SiteGave(cause string, advice Advice) bool {
	if b.Site == nil {
		return false
	}
	builtIn := b.Site.base.Cause(cause)
	return builtIn == nil || !slices.ContainsFunc(builtIn.Advice, func(a Advice) bool { return a.Text == advice.Text })
}
