package main

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"unstick/diagnose"
	"unstick/diagnose/report"
	"unstick/playbooks"
	"unstick/probes/active"
	"unstick/probes/facts"
	"unstick/probes/host"
	"unstick/probes/logs"
)

// storageTest is one "unstick test storage".
type storageTest struct {
	*app
	active.StorageTest
	size           string
	force, noTools bool

	book     *playbooks.Book
	progress *report.Progress
	said     facts.Snapshot // by the tools and cuFile
}

func (a *app) storageTestCommand() *cobra.Command {
	t := &storageTest{app: a}
	cmd := &cobra.Command{
		Use:   "storage DIR",
		Short: "Write a file with ordinary and direct I/O, and read it back",
		Long: `Write one temporary file in DIR, read it back and compare it, with buffered,
aligned direct and unaligned direct I/O. Where gdscheck or gdsio is installed
and a GPU is idle, they then try the file through cuFile.

The file has no name, so it goes however the test ends. It takes at most a
tenth of the free space, and nothing is written to a disk that is nearly full.
` + exitHelp,
		Example: `  unstick test storage /scratch/checkpoints
  unstick test storage /scratch --size 4G --time-limit 5m`,
		RunE: a.withAliases(t.run),
	}
	flags := cmd.Flags()
	flags.StringVar(&t.size, "size", "", "of the file, such as 2G (default: 256M, or what fits)")
	flags.DurationVar(&t.Limit, "time-limit", time.Minute, "when to give up")
	flags.BoolVar(&t.noTools, "no-tools", false, "do not run gdscheck or gdsio")
	flags.BoolVar(&t.force, "force", false, "run them on a GPU that may be in use")
	flags.StringVar(&a.root, "root", "", "find the GPUs below this folder")
	flags.DurationVar(&a.timeout, "timeout", defaultTimeout, "the budget for finding an idle GPU")
	flags.StringVar(&a.format, "format", "text", "text, json or markdown")
	return cmd
}

func (t *storageTest) checkFlags(args []string) error {
	size := strings.TrimSuffix(strings.TrimSuffix(strings.ToUpper(t.size), "B"), "I")
	switch {
	case runtime.GOOS != "linux":
		return errors.New("the storage test needs Linux")
	case len(args) != 1 || args[0] == "":
		return errors.New("name one directory: unstick test storage DIR")
	case t.size != "" && !wholeSize.MatchString(size):
		return fmt.Errorf("--size %s: give a whole number of M or G, such as 2G", t.size)
	case t.Limit <= 0:
		return errors.New("--time-limit must be positive, such as 1m")
	}
	args[0] = facts.Path(args[0]).AsArgument() // for the commands of the advice
	t.Directory = []byte(args[0])
	if size != "" {
		count, _ := strconv.ParseInt(size[:len(size)-1], 10, 64)
		t.Size = count << 20
		if strings.HasSuffix(size, "G") {
			t.Size = count << 30
		}
	}
	return t.app.checkFlags(nil)
}

func (t *storageTest) run(cmd *cobra.Command, args []string) (err error) {
	if err := t.checkFlags(args); err != nil {
		return err
	}
	if t.book, err = t.loadBook(); err != nil {
		return err
	}
	t.progress = &report.Progress{Line: statusLine(cmd.ErrOrStderr())}
	ctx, stop := untilSignal(cmd.Context())
	defer stop()
	trial, err := t.Run(ctx, t.progress.Show, t.tryTools)
	if t.progress.End(); err != nil {
		return fmt.Errorf("%w: %w", errOurFault, err)
	}
	if trial.Failure.Kind == facts.BadRequest {
		return fmt.Errorf("%s: %s", trial.Directory, trial.Failure.Text)
	}
	result := diagnose.JudgeTrial(t.book, shown(t.app, trial), shown(t.app, t.said))
	result.Aliased = t.redact
	t.status = result.Verdict.ExitCode()
	return report.Formats[t.format](cmd.OutOrStdout(), result)
}

func (t *storageTest) tryTools(ctx context.Context, trial *facts.Trial) {
	if t.noTools {
		return
	}
	// A folder in PATH may be on a hung mount.
	tools, err := host.Within(t.timeout, func() (*active.GDSTools, error) { return active.FindGDSTools(), nil })
	if err != nil {
		trial.Tools = []facts.ToolRun{{Name: "gdscheck -f", Skipped: "the search for gdscheck and gdsio in PATH timed out"}}
		return
	}
	var gpu []active.GPU
	var notNow string
	if tools.Installed() {
		trial.Doing, trial.Share = "looking for an idle GPU", 0
		t.progress.Show(*trial)
		gpu, notNow = t.idleGPU(ctx)
	}
	if ctx.Err() != nil {
		return
	}
	tools.Run(ctx, trial, gpu, notNow, t.progress.Show)
	if tools.Output.Len() == 0 {
		return
	}
	// What a tool logged before it hung is still worth reading.
	if scanner, err := logs.NewScanner(t.book.ForScanner()); err == nil {
		inputs := []logs.Input{{Name: "cufile.log", Stream: &tools.Log}, {Name: "the tools' output", Stream: &tools.Output}}
		found, err := scanner.Scan(context.WithoutCancel(ctx), inputs, logs.Options{})
		found.Supplied = true
		t.said = facts.Snapshot{Now: time.Now(), Logs: facts.Read("the tools", time.Now(), found, err)}
	}
}

// idleGPU gives one GPU, or else why there is none. Both tools open a CUDA context, which takes a job's memory.
func (t *storageTest) idleGPU(ctx context.Context) ([]active.GPU, string) {
	_, node, err := t.lookAtNode(ctx, t.book)
	if err != nil {
		return nil, err.Error()
	}
	gpu, err := active.Choose(visibleGPUs(node), 1)
	switch {
	case gpu == nil:
		return nil, "NVIDIA's tools need a GPU, and this shell sees none"
	case err != nil && !t.force:
		return nil, fmt.Sprintf("NVIDIA's tools need an idle GPU, and GPU %d is %s; --force runs them anyway", gpu[0].Index, gpu[0].Doubt)
	}
	return gpu, ""
}
