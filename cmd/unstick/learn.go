package main

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/agnivade/levenshtein"
	"github.com/charmbracelet/x/ansi"
	"github.com/spf13/cobra"

	"unstick/diagnose/drill"
	"unstick/playbooks"
	"unstick/probes/facts"
	"unstick/tui"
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
		if err := newProgressFile().reset(); err != nil {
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
		if course.Start, err = findStop(course.Path, args[0]); err != nil {
			return err
		}
	}
	if !l.noProgress {
		file := newProgressFile()
		if course.Progress, err = file.load(); err != nil {
			course.Notice = "Starting afresh: " + facts.Clean(err.Error())
		}
		course.Save = file.save
		// The last save may still be under way when the learner quits.
		defer func(loaded drill.Progress) { file.flush(loaded, course.Progress) }(course.Progress)
	}
	if !l.canBeInteractive(cmd, nil) {
		return printCourse(cmd.OutOrStdout(), course)
	}
	_, err = tui.Run(tui.Options{Book: book, Course: course, ASCII: l.ascii})
	return err
}

func findStop(path []drill.Stop, name string) (*drill.Stop, error) {
	wanted := strings.ToLower(strings.TrimSpace(name))
	var near []string
	edits := map[string]int{}
	for i, stop := range path {
		own := strings.ToLower(stop.Name())
		if own == wanted || strings.ToLower(stop.Key()) == wanted {
			return &path[i], nil
		}
		const shortest, longest = 3, 100
		if len(wanted) < shortest || len(wanted) > longest {
			continue
		}
		edits[stop.Name()] = levenshtein.ComputeDistance(wanted, own)
		if edits[stop.Name()] <= max(2, len(own)/3) || strings.Contains(own+" "+strings.ToLower(stop.Title()), wanted) {
			near = append(near, stop.Name())
		}
	}
	slices.SortStableFunc(near, func(a, b string) int { return edits[a] - edits[b] })
	if len(near) == 0 {
		return nil, fmt.Errorf("no drill or lesson is called %.40q: unstick learn lists them", name)
	}
	return nil, fmt.Errorf("no drill or lesson is called %q: did you mean %s?", name, facts.Printable(strings.Join(near[:min(len(near), 3)], " or ")))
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
		fmt.Fprintf(w, "  %s\t%s\t%s\t%s%s\n", facts.Printable(stop.Name()), cmp.Or(stop.Level(), stop.Kind()), facts.Printable(stop.Tree()), facts.Printable(stop.Title()), mark)
	}
	fmt.Fprintln(w, "\nDrills and lessons need a terminal. In one, run: unstick learn [NAME]")
	return w.Flush()
}
