package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"unstick/diagnose"
	"unstick/diagnose/report"
	"unstick/diagnose/verdict"
	"unstick/playbooks"
	"unstick/probes/active"
	"unstick/probes/facts"
	"unstick/tui"
)

// ncclTest is one "unstick test nccl".
type ncclTest struct {
	*app
	active.Test
	nodes int
	force bool

	book     *playbooks.Book
	progress io.Writer // standard output is kept for the diagnosis
}

func (a *app) ncclTestCommand() *cobra.Command {
	t := &ncclTest{app: a}
	cmd := &cobra.Command{
		Use:   "nccl [PATH...]",
		Short: "Run nccl-tests with a job's settings, and judge the result",
		Long: `Run an installed nccl-tests program, and diagnose its output.

It takes NCCL's settings and the number of GPUs from the log in PATH, or else
from the job on this node, or else from this shell. It refuses GPUs that may be
in use. For several nodes it runs nothing, and prints the launch line.
` + exitHelp,
		Example: `  unstick test nccl                    this node's GPUs
  unstick test nccl slurm-4711.out     as that job ran
  unstick test nccl --nodes 4          the launch line for four nodes
  unstick test nccl --program all_gather_perf`,
		RunE: a.withAliases(t.run),
	}
	flags := cmd.Flags()
	flags.StringVar(&t.Program, "program", active.DefaultProgram, "its name or path")
	flags.IntVar(&t.GPUs, "gpus", 0, "GPUs in each node (default: the job's, or all)")
	flags.IntVar(&t.nodes, "nodes", 0, "number of nodes (default: the job's, or 1)")
	flags.StringVar(&t.MaxSize, "max-size", "", "largest message, such as 2G (default: what fits)")
	flags.DurationVar(&t.Limit, "time-limit", 5*time.Minute, "when to stop the test")
	flags.BoolVar(&t.force, "force", false, "use GPUs that are busy, or whose use is unknown")
	flags.IntVar(&a.pid, "pid", 0, "a process of the job, when the node runs several")
	flags.StringVar(&a.root, "root", "", "find the job and the GPUs below this folder")
	flags.DurationVar(&a.timeout, "timeout", defaultTimeout, "the budget for live probes")
	flags.StringVar(&a.format, "format", "text", "text, json or markdown")
	return cmd
}

func (t *ncclTest) checkFlags(paths []string) error {
	const mostGPUs = 64
	switch t.MaxSize = strings.ToUpper(t.MaxSize); {
	case t.GPUs < 0 || t.GPUs > mostGPUs:
		return fmt.Errorf("--gpus counts those of one node, from 1 to %d", mostGPUs)
	case t.nodes < 0 || t.nodes > facts.MaxRanks:
		return fmt.Errorf("--nodes must be from 1 to %d", facts.MaxRanks)
	case t.MaxSize != "" && !wholeSize.MatchString(t.MaxSize):
		return fmt.Errorf("--max-size %s: give a whole number of M or G, such as 2G", t.MaxSize)
	case t.Limit <= 0:
		return errors.New("--time-limit must be positive, such as 5m")
	case t.pid != 0 && len(paths) > 0:
		return errors.New("take the settings from --pid or from a log, not both")
	}
	return t.app.checkFlags(paths)
}

func (t *ncclTest) run(cmd *cobra.Command, paths []string) (err error) {
	if err := t.checkFlags(paths); err != nil {
		return err
	}
	if t.book, err = t.loadBook(); err != nil {
		return err
	}
	t.progress = t.shownOn(cmd.ErrOrStderr())
	model, node, err := t.look(cmd.Context(), paths)
	if err != nil {
		return err
	}
	shown(t.app, node) // teaches the table its names
	hosts := shown(t.app, model).Hosts
	own, err := active.ReadOwnFiles(t.timeout)
	if err != nil {
		return fmt.Errorf("reading nccl.conf: %w", err)
	}
	var leftOut []string
	if t.Env, leftOut, err = model.Environment(own); err != nil {
		return err
	}
	fmt.Fprintf(t.progress, "Settings from %s.\n", model.Name)
	for _, line := range leftOut {
		fmt.Fprintf(t.progress, "Left out %s.\n", line)
	}
	t.GPUs, t.nodes = cmp.Or(t.GPUs, model.GPUs), cmp.Or(t.nodes, model.Nodes, 1)
	program, err := active.Find(t.Program, t.nodes > 1)
	if t.Program = cmp.Or(program, t.Program); errors.Is(err, active.ErrNotInstalled) {
		fmt.Fprintln(t.progress, active.HowToBuild)
	}
	gpus := visibleGPUs(node)
	if t.nodes > 1 {
		return t.printLaunch(t.shownOn(cmd.OutOrStdout()), hosts, len(gpus)) // the program need not be on this node
	}
	if err != nil {
		return err
	}
	if gpus, err = active.Choose(gpus, t.GPUs); errors.Is(err, active.ErrNotIdle) && !t.force {
		return fmt.Errorf("%w. Wait, keep to idle ones with --gpus, or use --force", err)
	} else if gpus == nil {
		return err
	}
	t.Pin(gpus)
	t.MaxSize = cmp.Or(t.MaxSize, active.LargestSize(gpus))
	return t.runHere(cmd)
}

// look finds what to imitate, and the state of this node.
func (t *ncclTest) look(ctx context.Context, paths []string) (model active.Model, node facts.Node, err error) {
	if len(paths) > 0 {
		reader := t.collector(t.book, paths)
		reader.Offline = true
		logged, err := gather(ctx, reader, 0)
		if err != nil {
			return model, node, err
		}
		shown(t.app, logged) // teaches the table its names
		if model, err = active.FromLog(logged.Logs.Latest()); err != nil {
			return model, node, err
		}
	}
	live, node, err := t.lookAtNode(ctx, t.book)
	if err != nil {
		return model, node, err
	}
	jobs := cmp.Or(live.Nodes[0].Jobs.Latest(), &facts.Jobs{})
	switch {
	case len(paths) > 0:
	case jobs.Job() != nil:
		model, err = active.FromJob(jobs.Job(), node.Settings.Latest(), live.Logs.Latest(), node.GPUs.Latest())
	case t.pid != 0:
		err = fmt.Errorf("--pid %d: that process is part of no GPU job", t.pid)
	default:
		if model = active.FromShell(os.Environ(), t.timeout); len(jobs.List) > 0 {
			model.Name += fmt.Sprintf(", since %d jobs run here (choose one with --pid)", len(jobs.List))
		}
	}
	return model, node, err
}

func (t *ncclTest) printLaunch(w io.Writer, hosts []facts.Host, gpusHere int) error {
	if t.GPUs = cmp.Or(t.GPUs, gpusHere); t.GPUs == 0 {
		return errors.New("no GPU can be seen here: say how many each node has with --gpus")
	}
	t.MaxSize = cmp.Or(t.MaxSize, active.FullSweep)
	srun, mpirun := t.LaunchLines(t.nodes, hosts, os.Environ())
	if t.format == "json" {
		return json.NewEncoder(w).Encode(struct {
			Srun   string `json:"srun"`
			Mpirun string `json:"mpirun"`
		}{srun, mpirun})
	}
	commands := "With Slurm:\n%s\n\nWith Open MPI, which does not ask whether the GPUs are free:\n%s\n"
	if t.format == "markdown" {
		commands = "With Slurm:\n```sh\n%s\n```\n\nWith Open MPI, which does not ask whether the GPUs are free:\n```sh\n%s\n```\n"
	}
	_, err := fmt.Fprintf(w, "Nothing was run. For %d nodes, launch a build with MPI=1.\n\n"+commands+
		"\nThen: unstick nccl-tests.log\nFor this node alone, add --nodes 1.\n", t.nodes, srun, mpirun)
	return err
}

func (t *ncclTest) runHere(cmd *cobra.Command) error {
	log, err := os.CreateTemp("", "nccl-tests-*.log")
	if err != nil {
		return err
	}
	defer log.Close()
	fmt.Fprintf(t.progress, "Running for at most %v, with all output in %s:\n%s\n\n", t.Limit, log.Name(), t.Test)
	ctx, stop := untilSignal(cmd.Context())
	failure := t.Run(ctx, io.MultiWriter(log, &active.TableOnly{Out: t.progress}))
	interrupted := ctx.Err() != nil
	if stop(); errors.Is(failure, active.ErrNotStarted) {
		return errors.Join(failure, os.Remove(log.Name()))
	}
	if interrupted {
		fmt.Fprintf(t.progress, "\nThe test was stopped: %v.\n", failure)
		t.status = verdict.Inconclusive.ExitCode()
		return nil
	}
	snapshot, err := gather(cmd.Context(), t.collector(t.book, []string{log.Name()}), 0)
	if err != nil {
		return err
	}
	result := judge(tui.Options{Book: t.book, Redact: t.redact, Aliases: t.table}, snapshot)
	if failure != nil && len(result.Causes) == 0 {
		diagnose.MarkUnfinished(&result, shown(t.app, failure.Error()), shown(t.app, facts.Path(log.Name())))
	} else if failure != nil {
		fmt.Fprintf(t.progress, "The test did not pass: %v.\n", failure)
	}
	fmt.Fprintln(t.progress)
	t.status = result.Verdict.ExitCode()
	return report.Formats[t.format](cmd.OutOrStdout(), result)
}
