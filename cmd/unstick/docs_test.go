package main

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// manual gives the text of every page, by its path.
func manual(t *testing.T) map[string]string {
	t.Helper()
	pages := map[string]string{}
	read := func(path string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".md" {
			return err
		}
		text, err := os.ReadFile(path)
		pages[path] = string(text)
		return err
	}
	for _, top := range []string{"../../README.md", "../../CHANGELOG.md", "../../docs"} {
		if err := filepath.WalkDir(top, read); err != nil {
			t.Fatal(err)
		}
	}
	return pages
}

var (
	// A command stands indented on a line of its own, or between backquotes. Its output has no such first word.
	commandBlock = regexp.MustCompile(`(?m)^    ((?:[a-z].*\| )?(?:sudo )?unstick(?: .*)?)$`)
	commandSpan  = regexp.MustCompile("`((?:sudo )?unstick(?: [^`]*)?)`")
	pageLink     = regexp.MustCompile(`\]\(([^):#]+)(?:#[^)]*)?\)`)
)

func TestDocsUseRealFlags(t *testing.T) {
	root, checked := new(app).commands(), 0
	for path, text := range manual(t) {
		for _, found := range slices.Concat(commandBlock.FindAllStringSubmatch(text, -1), commandSpan.FindAllStringSubmatch(text, -1)) {
			_, line, _ := strings.Cut(found[1], "unstick")
			words := strings.Fields(line[:strings.IndexAny(line+"#", "#|;>'\"")])
			command, _, _ := root.Find(words)
			command.InitDefaultHelpFlag()
			command.InitDefaultVersionFlag()
			for _, word := range words {
				if name, long := strings.CutPrefix(strings.Split(word, "=")[0], "--"); long && command.Flag(name) == nil {
					t.Errorf("%s: %q has no %s", path, command.CommandPath(), word)
				}
			}
			checked++
		}
	}
	if checked < 100 {
		t.Errorf("only %d commands were found", checked)
	}
}

func TestDocsNameEveryCommandAndFlag(t *testing.T) {
	var all strings.Builder
	for path, text := range manual(t) {
		if filepath.Base(path) != "CHANGELOG.md" {
			all.WriteString(text)
		}
	}
	var visit func(*cobra.Command)
	visit = func(command *cobra.Command) {
		if command.Hidden {
			return
		}
		if !strings.Contains(all.String(), command.CommandPath()) {
			t.Errorf("no page names %s", command.CommandPath())
		}
		command.LocalFlags().VisitAll(func(flag *pflag.Flag) {
			if !flag.Hidden && !strings.Contains(all.String(), "--"+flag.Name) && (flag.Shorthand == "" || !strings.Contains(all.String(), " -"+flag.Shorthand+" ")) {
				t.Errorf("no page names %s --%s", command.CommandPath(), flag.Name)
			}
		})
		for _, below := range command.Commands() {
			visit(below)
		}
	}
	visit(new(app).commands())
}

func TestDocsLinksLeadSomewhere(t *testing.T) {
	for path, text := range manual(t) {
		for _, link := range pageLink.FindAllStringSubmatch(text, -1) {
			if _, err := os.Stat(filepath.Join(filepath.Dir(path), link[1])); err != nil {
				t.Errorf("%s: %v", path, err)
			}
		}
	}
}
