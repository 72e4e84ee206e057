package main

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"unstick/diagnose/report"
	"unstick/playbooks"
	"unstick/probes/facts"
	"unstick/probes/host"
)

// app holds the flags, and the exit status of the command that ran.
type app struct {
	symptom string
	pid     int
	root    string
	storage string
	offline bool
	follow  bool
	format  string
	timeout time.Duration
	status  int
	privacyFlags
	modeFlags
	clusterFlags
	siteFlags
	compare string
	peeked  *peekedPipe // standard input, once its start has been looked at
}

const defaultTimeout = 5 * time.Second

const exitHelp = `
Exit status:
  0  clear         nothing is wrong in what could be checked
  1  fault         a confirmed or likely cause
  2                bad usage or unreadable input
  3  inconclusive  a symptom without such a cause, or nothing to go on
  4                a fault of unstick's own`

func (a *app) commands() *cobra.Command {
	root := &cobra.Command{
		Use:   "unstick [PATH...]",
		Short: "Find out why a GPU training job is stuck or slow",
		Long: `unstick finds out why a GPU training job is stuck or slow, and what to do next.

With no PATH it finds the job on this node, and its logs. With no job either, it
checks that the node is fit to run one. A PATH is a log, a folder or archive of
logs, or - for standard input. It only reads, except under "unstick test".
` + exitHelp,
		Example: `  unstick                       walk through the job on this node
  sudo unstick                  the same, with firewall rules and every user
  unstick --symptom slow        find the bottleneck of a job that runs
  unstick slurm-4711.out        walk through a log
  unstick --follow logs/        keep the verdict up to date as they grow
  docker logs job 2>&1 | unstick -
  unstick check --format json   print the diagnosis, for scripts
  unstick demo                  see it work; needs no GPU`,
		Version: version(), Args: cobra.ArbitraryArgs, SilenceUsage: true, SilenceErrors: true,
		RunE: func(cmd *cobra.Command, paths []string) error {
			return a.diagnose(cmd, paths, a.canBeInteractive(cmd, paths))
		},
	}
	check := &cobra.Command{
		Use:   "check [PATH...]",
		Short: "Print the diagnosis",
		Long:  "Print the same diagnosis as the interactive walk.\n" + exitHelp,
		Example: `  unstick check
  unstick check --pid 4242 --format markdown >ticket.md
  unstick check --root /host
  unstick check --compare good.unstick
  unstick check --offline --symptom init-hang logs/
  kubectl logs -f job-0 | unstick check --follow --format json -`,
		RunE: func(cmd *cobra.Command, paths []string) error { return a.diagnose(cmd, paths, false) },
	}
	check.Flags().StringVar(&a.compare, "compare", "", "also list what changed since this `BUNDLE`")
	record := &cobra.Command{Use: "__record", Hidden: true, RunE: a.record}
	for _, cmd := range []*cobra.Command{root, check, record} {
		cmd.Flags().IntVar(&a.pid, "pid", 0, "a process of the job, when the node runs several")
		cmd.Flags().StringVar(&a.root, "root", "", "read /proc, /sys, /etc and /dev below this folder")
		cmd.Flags().StringVar(&a.storage, "storage", "", "the checkpoint or data directory, as the job knows it")
		cmd.Flags().BoolVar(&a.offline, "offline", false, "read PATH only, and never probe this machine")
		cmd.Flags().DurationVar(&a.timeout, "timeout", defaultTimeout, "the budget for live probes")
	}
	for _, cmd := range []*cobra.Command{root, check} {
		cmd.Flags().BoolVar(&a.follow, "follow", false, "keep reading the logs as they grow, until Ctrl-C")
	}
	demo := &cobra.Command{
		Use: "demo [NAME]", Short: "Walk through a recorded incident", Args: cobra.MaximumNArgs(1),
		Example: "  unstick demo\n  unstick demo mtu --format markdown", RunE: a.demo,
	}
	demo.SetHelpFunc(demoHelp(demo.HelpFunc()))
	for _, cmd := range []*cobra.Command{root, check, demo} {
		cmd.Flags().StringVar(&a.symptom, "symptom", "", "init-hang, run-hang, slow, gds-init or gds-checkpoint;\ninferred when left out")
		cmd.Flags().StringVar(&a.format, "format", "text", "text, json or markdown")
	}
	a.addPrivacyFlags(root, check, demo)
	a.addModeFlags(root, demo)
	a.addSiteFlags(root)
	a.addClusterFlags(root, check)
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w (see %s --help)", err, cmd.CommandPath())
	})
	root.AddCommand(check, demo, a.learnCommand(), a.explainCommand(), a.captureCommand(), a.topologyCommand(), a.modelCommand(), a.testCommand(), record)
	a.addCompletions(root)
	return root
}

func (a *app) checkFlags(paths []string) error {
	switch {
	case report.Formats[a.format] == nil:
		return fmt.Errorf("unknown format %q: use text, json or markdown", a.format)
	case a.symptom != "" && !slices.Contains(playbooks.Symptoms, a.symptom):
		return fmt.Errorf("unknown symptom %q: use one of %s", a.symptom, strings.Join(playbooks.Symptoms, ", "))
	case a.offline && len(paths) == 0:
		return errors.New("--offline needs a PATH to read")
	case a.offline && (a.pid != 0 || a.root != "" || a.storage != ""):
		return errors.New("--pid, --root and --storage probe a machine, which --offline forbids")
	case a.timeout <= 0:
		return errors.New("--timeout must be positive, such as 5s")
	}
	_, err := host.Within(max(a.timeout, time.Second), func() (struct{}, error) { return struct{}{}, a.checkMachine() })
	if facts.StateOf(err) == facts.TimedOut {
		return fmt.Errorf("--root %s: %w", a.root, err)
	}
	return err
}

// checkMachine can block, where --root is on a hung mount.
func (a *app) checkMachine() error {
	switch {
	case a.root != "" && !exists(a.root, "sys") && !exists(a.root, "proc"):
		return fmt.Errorf("--root %s: there is no sys or proc folder in it", a.root)
	case a.pid != 0 && !exists(a.root, fmt.Sprint("proc/", a.pid)):
		return fmt.Errorf("--pid %d: there is no such process, or /proc hides it from this user", a.pid)
	}
	return nil
}

func exists(root, name string) bool {
	_, err := os.Stat(root + "/" + name)
	return err == nil
}

// record writes the facts as they arrive. The lab makes the demo's incidents with it.
func (a *app) record(cmd *cobra.Command, paths []string) error {
	book, err := a.loadBook()
	if err != nil {
		return err
	}
	encoder, err := facts.NewEncoder(cmd.OutOrStdout())
	if err != nil {
		return err
	}
	collectErr := a.collector(book, paths).Collect(cmd.Context(), a.pid, func(update facts.Snapshot) {
		err = errors.Join(err, encoder.Encode(update))
	})
	return errors.Join(collectErr, err)
}
