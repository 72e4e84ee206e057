package main

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/charmbracelet/x/ansi"
	"github.com/spf13/cobra"

	"unstick/diagnose/drill"
	"unstick/playbooks"
	"unstick/probes/facts"
	"unstick/tui"
	"unstick/tui/progressfile"
)

type learn struct {
	*app
	noProgress, reset bool
}

func (a *app) learnCommand() *cobra.Command {
	l := &learn{app: a}
	cmd := &cobra.Command{
		Use: "learn [NAME]", Short: "Practise on recorded incidents, and take short lessons", Args: cobra.MaximumNArgs(1),
		Long: `Practise on recorded incidents, and take short lessons. It needs no GPU, and
never probes this machine. NAME is a drill or a lesson.

Progress is kept in $XDG_STATE_HOME/unstick, or else ~/.local/state/unstick.`,
		Example: `  unstick learn          the menu, with a path for a first day
  unstick learn ring     one lesson
  unstick learn | less   the names of all drills and lessons`,
		RunE: l.run,
	}
	cmd.Flags().BoolVar(&l.noProgress, "no-progress", false, "neither read nor save progress")
	cmd.Flags().BoolVar(&l.reset, "reset-progress", false, "forget all progress, and exit")
	cmd.MarkFlagsMutuallyExclusive("no-progress", "reset-progress")
	a.addASCIIFlag(cmd)
	return cmd
}

func (l *learn) run(cmd *cobra.Command, args []string) error {
	if l.reset {
		if err := progressfile.New().Reset(); err != nil {
			return fmt.Errorf("cannot reset progress: %w", err)
		}
		_, err := fmt.Fprintln(cmd.OutOrStdout(), "Progress is reset.")
		return err
	}
	book, err := l.loadBook()
	if err != nil {
		return err
	}
	drills, err := l.loadDrills(book)
	if err != nil {
		return err
	}
	lessons, err := playbooks.Lessons()
	if err != nil {
		return fmt.Errorf("%w: %w", errOurFault, err)
	}
	course := &tui.Course{Path: drill.FirstDay(drills, lessons)}
	if len(args) == 1 {
		if course.Start, err = drill.FindStop(course.Path, args[0]); err != nil {
			return err
		}
	}
	if !l.noProgress {
		file := progressfile.New()
		if course.Progress, err = file.Load(); err != nil {
			course.Notice = "Starting afresh: " + facts.Clean(err.Error())
		}
		course.Save = file.Save
		// The last save may still be under way when the learner quits.
		defer func(loaded drill.Progress) { file.Flush(loaded, course.Progress) }(course.Progress)
	}
	if !l.canBeInteractive(cmd, nil) {
		return printCourse(cmd.OutOrStdout(), course)
	}
	_, err = tui.Run(tui.Options{Book: book, Course: course, ASCII: l.ascii})
	return err
}

// printCourse is all that can be done without a terminal.
func printCourse(out io.Writer, course *tui.Course) error {
	w := tabwriter.NewWriter(out, 0, 0, 1, ' ', 0)
	if stop := course.Start; stop != nil {
		fmt.Fprintf(w, "%s\n\n", facts.Printable(stop.Title()))
		if stop.Drill != nil {
			for line := range strings.Lines(strings.TrimSpace(stop.Drill.Page)) {
				fmt.Fprintln(w, ansi.Wordwrap(facts.Printable(strings.TrimSpace(line)), 79, ""))
			}
			fmt.Fprintln(w)
		}
		fmt.Fprintf(w, "This %s needs a terminal. In one, run: unstick learn %s\n", stop.Kind(), facts.Printable(stop.Name()))
		return w.Flush()
	}
	for i, stop := range course.Path {
		if i == 0 || stop.Part != course.Path[i-1].Part {
			fmt.Fprintf(w, "%s:\n", stop.Part)
		}
		mark := map[drill.Grade]string{drill.Tried: " (tried)", drill.Done: " (done)"}[course.Progress[stop.Key()]]
		fmt.Fprintf(w, "  %s\t%s\t%s\t%s%s\n",
			facts.Printable(stop.Name()), cmp.Or(stop.Level(), stop.Kind()), facts.Printable(stop.Tree()), facts.Printable(stop.Title()), mark)
	}
	fmt.Fprintln(w, "\nDrills and lessons need a terminal. In one, run: unstick learn [NAME]")
	return w.Flush()
}
