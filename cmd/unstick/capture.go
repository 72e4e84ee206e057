package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"al.essio.dev/pkg/shellescape"
	"github.com/charmbracelet/x/term"
	"github.com/spf13/cobra"

	"unstick/diagnose"
	"unstick/diagnose/contents"
	"unstick/diagnose/cost"
	"unstick/diagnose/report"
	"unstick/diagnose/verdict"
	"unstick/playbooks"
	"unstick/probes/bundle"
	"unstick/probes/facts"
	"unstick/probes/host"
	"unstick/tui"
)

// capture holds the flags of its command.
type capture struct {
	*app
	output                 string
	force, noAliases, list bool
}

func (a *app) captureCommand() *cobra.Command {
	c := &capture{app: a}
	cmd := &cobra.Command{
		Use:   "capture [PATH...] -o FILE",
		Short: "Save a bundle that someone else can open",
		Long: `Save what "unstick check" would judge in one file: the facts, excerpts of the
logs and the software stack. "unstick FILE" opens it on any machine.

Names, addresses and private paths are replaced with aliases, and secrets are
masked. The exit status is 0 once the bundle is saved, whatever the verdict.`,
		Example: `  unstick capture -o hang.unstick             the job on this node
  unstick capture --slurm-job 4711 -o job.unstick
  unstick capture logs/ -o hang.unstick       logs, from any machine
  unstick capture --list hang.unstick         see what it holds before sending
  unstick capture -o hang.unstick --aliases names.json
  ssh node-b unstick capture -o - >hang.unstick`,
		RunE: c.run,
	}
	flags := cmd.Flags()
	flags.StringVarP(&c.output, "output", "o", "", "the file to write, or - for standard output")
	flags.BoolVar(&c.force, "force", false, "replace the file if it exists")
	flags.BoolVar(&c.list, "list", false, "say what the bundle at PATH holds, and save nothing")
	flags.BoolVar(&c.noAliases, "no-aliases", false, "keep the real names and addresses")
	flags.StringVar(&a.aliases, "aliases", "", "keep the table of aliases in this file of your own")
	flags.StringVar(&a.symptom, "symptom", "", "the symptom to open it with, as for unstick check")
	flags.IntVar(&a.pid, "pid", 0, "a process of the job to save, when the node runs several")
	flags.StringVar(&a.root, "root", "", "read /proc, /sys, /etc and /dev below this folder")
	flags.StringVar(&a.storage, "storage", "", "the checkpoint or data directory, as the job knows it")
	flags.BoolVar(&a.offline, "offline", false, "save PATH only, and never probe this machine")
	flags.DurationVar(&a.timeout, "timeout", defaultTimeout, "the budget for live probes")
	a.addClusterFlags(cmd)
	return cmd
}

func (c *capture) run(cmd *cobra.Command, paths []string) error {
	if c.list {
		return c.listContents(cmd, paths)
	}
	if err := cmp.Or(c.checkFlags(paths), c.checkOutput(paths)); err != nil {
		return err
	}
	book, err := c.loadBook()
	if err != nil {
		return err
	}
	table, err := c.loadAliases()
	if err != nil {
		return err
	}
	source, err := c.source(book, paths)
	if err != nil {
		return err
	}
	ctx, stop := untilInterrupt(cmd.Context())
	defer stop()
	context.AfterFunc(ctx, stop) // a second Ctrl-C ends even a write to a hung mount
	snapshot, err := c.collect(ctx, book, source)
	ours := ""
	if err == nil && !c.noAliases {
		snapshot, ours = table.Snapshot(snapshot), table.Fingerprint()
		err = c.keepAliases(table) // first, since a bundle whose table is lost cannot be traced back
	}
	if err == nil {
		err = c.save(ctx, cmd, book, snapshot, bundle.TableOf(source, ours))
	}
	if err != nil && ctx.Err() != nil {
		fmt.Fprintln(cmd.ErrOrStderr(), "Stopped, so nothing was saved.")
		c.status = verdict.Inconclusive.ExitCode()
		return nil
	}
	return err
}

func (c *capture) source(book *playbooks.Book, paths []string) (tui.Source, error) {
	budgetForLogs()
	if whole, err := c.clusterSource(book, paths); whole != nil || err != nil {
		return whole, err
	}
	if saved, err := c.openBundle(paths, false); saved != nil || err != nil {
		return saved, err
	}
	return c.collector(book, paths), nil
}

func (c *capture) checkOutput(paths []string) error {
	switch {
	case c.output == "":
		return errors.New("name the file to write, as in: unstick capture -o hang.unstick")
	case c.noAliases && c.aliases != "":
		return errors.New("--aliases keeps a table that --no-aliases never makes: use one of them")
	case c.output == "-" && term.IsTerminal(os.Stdout.Fd()):
		return errors.New("a bundle is not text: redirect standard output, or name a file with -o")
	case c.output == "-":
		return nil
	}
	if c.aliases != "" {
		if same, err := namesOneOf(c.output, []string{c.aliases}, c.timeout); same || err != nil {
			return cmp.Or(err, errors.New("--aliases and -o name the same file: the table must stay with you"))
		}
	}
	if err := c.refuseInput(paths); err != nil {
		return err
	}
	return bundle.CheckTarget(c.output, c.force)
}

// refuseInput keeps a bundle from replacing what it is made of.
func (c *capture) refuseInput(inputs []string) error {
	if same, err := namesOneOf(c.output, inputs, c.timeout); !same {
		return err
	}
	return fmt.Errorf("%s is also an input: name another file", c.output)
}

// namesOneOf touches the others only if the file exists, since they may be on the mount that has hung the job.
func namesOneOf(file string, others []string, patience time.Duration) (bool, error) {
	full, _ := filepath.Abs(file)
	for _, other := range others {
		if otherFull, _ := filepath.Abs(other); otherFull == full {
			return true, nil
		}
	}
	same, err := host.Within(patience, func() (bool, error) {
		info, _ := os.Stat(file)
		return info != nil && slices.ContainsFunc(others, func(other string) bool {
			otherInfo, _ := os.Stat(other)
			return os.SameFile(info, otherInfo)
		}), nil
	})
	if err != nil {
		return false, fmt.Errorf("a file system does not answer, so %s may be a file that is still needed: name a new one on a local disk", file)
	}
	return same, nil
}

// filesRead has the logs that came from a folder or from the job too. An earlier bundle in that folder was not read.
func filesRead(found *facts.Logs) (paths []string) {
	for _, file := range cmp.Or(found, &facts.Logs{}).Files {
		if file.Bytes > 0 && file.Via != "" {
			paths = append(paths, string(file.Via))
		}
	}
	return paths
}

func (c *capture) collect(ctx context.Context, book *playbooks.Book, source tui.Source) (snapshot facts.Snapshot, err error) {
	snapshot, err = gatherWithProgress(ctx, source, c.pid, false) // the screen may be shared
	if err = cmp.Or(ctx.Err(), err); err != nil {
		return snapshot, err
	}
	if err := c.refuseInput(filesRead(snapshot.Logs.Latest())); err != nil {
		return snapshot, err
	}
	result := diagnose.Walk(book, snapshot, c.symptom)
	if !result.Found && len(result.Jobs) > 0 {
		var choices []string
		for _, job := range result.Jobs {
			choices = append(choices, fmt.Sprint("--pid ", job.PID))
		}
		return snapshot, fmt.Errorf("this node runs several jobs, and a bundle holds one: add %s (unstick check describes them)", strings.Join(choices, " or "))
	}
	snapshot = tui.WithExcerpts(ctx, source, snapshot, result)
	return snapshot, ctx.Err()
}

func (c *capture) save(ctx context.Context, cmd *cobra.Command, book *playbooks.Book, snapshot facts.Snapshot, table string) error {
	data, err := bundle.Encode(snapshot, c.symptom, table)
	if err = cmp.Or(ctx.Err(), err); err != nil {
		return err
	}
	w, where, name := cmd.OutOrStdout(), facts.Printable(c.output), shellescape.Quote(facts.Printable(c.output))
	if c.output == "-" {
		_, err = w.Write(data)
		w, where, name = cmd.ErrOrStderr(), "to standard output", "FILE"
	} else {
		err = bundle.Save(ctx, c.output, data, c.force)
	}
	if err != nil {
		return err
	}
	names := "with real names and addresses"
	if snapshot.Aliased {
		names = "with aliases for names and addresses"
	}
	result := diagnose.Walk(book, snapshot, c.symptom) // as whoever opens it will see it
	fmt.Fprintf(w, "Saved %s: %s, %s.\n", where, cost.FormatSize(float64(len(data))), names)
	fmt.Fprintf(w, "It holds %s.\n", contents.InBrief(snapshot))
	fmt.Fprintf(w, "%s: %s\n", report.Headline(result), result.Title)
	for _, problem := range result.Unread {
		fmt.Fprintln(w, "Not read in full:", problem)
	}
	if snapshot.Aliased && c.aliases != "" {
		fmt.Fprintf(w, "The table of aliases is in %s. Do not send it.\n", facts.Printable(c.aliases))
	}
	fmt.Fprintf(w, "Before you send it, see what it holds:\n  unstick capture --list %s\n", name)
	return nil
}

func (c *capture) listContents(cmd *cobra.Command, paths []string) error {
	if len(paths) != 1 || c.output != "" {
		return errors.New("--list takes one bundle and saves nothing: unstick capture --list FILE")
	}
	packed, err := c.loadBundle(paths[0])
	if err != nil {
		return err
	}
	saved, err := packed.Unpack()
	if err != nil {
		return err
	}
	name := "FILE"
	if paths[0] != "-" {
		name = shellescape.Quote(facts.Printable(paths[0]))
	}
	_, err = io.WriteString(cmd.OutOrStdout(), contents.List(saved)+"\nIt is JSON text in gzip. To read every byte:\n  gzip -dcf <"+name+" | less\n")
	return err
}
