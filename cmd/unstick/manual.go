//go:build manual

package main

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/cobra/doc"
	"github.com/spf13/pflag"
)

// The release runs this once, in a build of its own, so that the shipped program carries no Markdown parser.
func init() {
	servers["__manual"] = func(io.Reader, io.Writer) error {
		err := writeManual("dist/man/", "dist/completions/")
		if err != nil {
			fmt.Fprintln(os.Stderr, err)
		}
		return err
	}
}

func writeManual(pages, completions string) error {
	root := new(app).commands()
	root.InitDefaultCompletionCmd()
	root.InitDefaultVersionFlag()
	root.DisableAutoGenTag = true
	return errors.Join(
		os.MkdirAll(pages, 0o755), os.MkdirAll(completions, 0o755),
		root.GenBashCompletionFileV2(completions+"unstick.bash", true),
		root.GenZshCompletionFile(completions+"_unstick"),
		root.GenFishCompletionFile(completions+"unstick.fish", true),
		writePages(root, pages),
	)
}

// writePages writes the page of a command, and of each below it.
func writePages(cmd *cobra.Command, dir string) error {
	// Some help is put together only when it is asked for.
	cmd.SetOut(io.Discard)
	cmd.HelpFunc()(cmd, nil)
	cmd.Long = asMarkdown(cmd.Long)
	if !cmd.HasParent() {
		cmd.Long += "\n\nThe whole manual is in /usr/share/doc/unstick, or beside the program in its archive."
	}
	cmd.InitDefaultHelpFlag()
	cmd.Long += "\n\n# OPTIONS\n" + takeOptions(cmd)
	var page bytes.Buffer
	packer := gzip.NewWriter(&page)
	err := errors.Join(doc.GenMan(cmd, &doc.GenManHeader{Source: "unstick", Manual: "User Commands"}, packer), packer.Close())
	err = errors.Join(err, os.WriteFile(dir+strings.ReplaceAll(cmd.CommandPath(), " ", "-")+".1.gz", page.Bytes(), 0o644))
	for _, below := range cmd.Commands() {
		if below.IsAvailableCommand() {
			err = errors.Join(err, writePages(below, dir))
		}
	}
	return err
}

// options has each flag's entry, since a flag that commands inherit is taken more than once.
var options = map[*pflag.Flag]string{}

// takeOptions lists the flags as help does, and hides them from cobra, which would write --ssh="".
func takeOptions(cmd *cobra.Command) (text string) {
	cmd.Flags().AddFlagSet(cmd.InheritedFlags())
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		if !flag.Hidden {
			value, usage := pflag.UnquoteUsage(flag)
			name := "--" + flag.Name
			if flag.Shorthand != "" {
				name = "-" + flag.Shorthand + ", " + name
			}
			if !slices.Contains([]string{"", "0", "0s", "false", "[]"}, flag.DefValue) {
				usage += " (default " + flag.DefValue + ")"
			}
			flag.Hidden, options[flag] = true, fmt.Sprintf("\n**%s** %s\n: %s\n", name, strings.ToUpper(value), asMarkdown(usage))
		}
		text += options[flag]
	})
	return text
}

var (
	indented = regexp.MustCompile(`(?m)(^[ \t].*\n?)+`)
	markup   = regexp.MustCompile("[*_<>`\\[\\]\\\\]")
)

// asMarkdown keeps the columns of help's indented lines, and the punctuation of the rest.
func asMarkdown(help string) (text string) {
	tables := indented.FindAllString(help, -1)
	for i, prose := range indented.Split(help, -1) {
		if text += markup.ReplaceAllString(prose, `\$0`); i < len(tables) {
			text += "\n```\n" + strings.TrimRight(tables[i], "\n") + "\n```\n\n"
		}
	}
	return text
}
