package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"unstick/diagnose"
	"unstick/diagnose/report"
	"unstick/diagnose/rules"
	"unstick/diagnose/verdict"
	"unstick/probes/active"
	"unstick/probes/cluster"
	"unstick/probes/facts"
)

// netTest is one "unstick test net".
type netTest struct {
	*app
	interfaces string
}

func (a *app) netTestCommand() *cobra.Command {
	t := &netTest{app: a}
	cmd := &cobra.Command{
		Use:   "net (--ssh HOSTS | --slurm-job ID | --kube SELECTOR)",
		Short: "Check that nodes reach each other as NCCL would",
		Long: `Start a worker on each node, on the interface that NCCL would choose there, and
check names, TCP in both directions, full-sized packets and round trips. A
failure is narrowed to a node or a link.

It needs no job and no root. It calls only its own workers, with some 30 kB a
call, so it is safe beside a job. For RDMA it prints ib_write_bw commands.
` + exitHelp,
		Example: `  unstick test net --ssh 'gpu[01-32]'          before a job
  unstick test net --slurm-job 4711            with that job's settings
  unstick test net --ssh hosts.txt --ifname =bond0`,
		RunE: a.withAliases(t.run),
	}
	cmd.Flags().StringVar(&t.interfaces, "ifname", "", "use this `VALUE` for NCCL_SOCKET_IFNAME on every node")
	cmd.Flags().StringVar(&a.format, "format", "text", "text, json or markdown")
	a.addClusterFlags(cmd)
	return cmd
}

func (t *netTest) checkFlags(args []string) error {
	switch {
	case len(args) > 0:
		return fmt.Errorf("%s: name the nodes with --ssh, --slurm-job or --kube", args[0])
	case len(t.interfaces) == 1:
		return fmt.Errorf("--ifname %s: NCCL ignores a value of one letter. For that very name, use =%[1]s", t.interfaces)
	case t.interfaces != facts.Printable(t.interfaces):
		return errors.New("--ifname holds a control character")
	}
	return t.app.checkFlags(nil)
}

func (t *netTest) run(cmd *cobra.Command, args []string) error {
	if err := t.checkFlags(args); err != nil {
		return err
	}
	launcher, err := t.launcher()
	if err != nil {
		return err
	} else if launcher == nil {
		return errors.New("name the nodes, as in: unstick test net --ssh 'gpu[01-32]' (or --slurm-job ID, or --kube SELECTOR)")
	}
	book, err := t.loadBook()
	if err != nil {
		return err
	}
	ctx, stop := untilSignal(cmd.Context())
	defer stop()
	plan, err := launcher.Plan(ctx)
	plan.Targets = plan.Callable()
	switch {
	case ctx.Err() != nil:
		t.stopped(cmd)
		return nil
	case err != nil:
		return err
	case len(plan.Targets) == 0 && len(plan.Absent) == 0:
		return errors.New("that job holds no nodes now: name some with --ssh")
	case len(plan.Targets)+len(plan.Absent) < 2:
		return errors.New("a network test needs at least two nodes")
	}
	shell := active.NetSettings("this shell", t.timeout)
	line := statusLine(cmd.ErrOrStderr())
	show := func(progress active.NetProgress) { line.Draw(netProgress(progress, len(plan.Targets))) }
	show(active.NetProgress{})
	found := active.NetTest{
		Targets: plan.Targets, SlurmJob: plan.SlurmJob, Group: t.parallel, Progress: show,
		Choose: func(sight facts.NetSight) facts.NetChoice {
			return rules.ChooseForTest(book, sight, shell, t.interfaces)
		},
		Dial: func(ctx context.Context, target facts.Host, progress func(facts.Contact)) (io.ReadWriteCloser, error) {
			return cluster.Dial(ctx, launcher, target, active.NetCommand, progress)
		},
	}.Run(ctx)
	line.Erase()
	found.Via = plan.Cluster.Via
	for _, target := range slices.Sorted(maps.Keys(plan.Absent)) {
		found.Nodes = append(found.Nodes, facts.NetNode{Target: target, Contact: plan.Absent[target]})
	}
	result := diagnose.JudgeNet(book, shown(t.app, found))
	result.Aliased = t.redact
	t.status = result.Verdict.ExitCode()
	return report.Net(cmd.OutOrStdout(), t.format, result)
}

func netProgress(progress active.NetProgress, nodes int) string {
	text := fmt.Sprintf("Reached %s of %s", verdict.Thousands(progress.Reached), verdict.Count(nodes, "node"))
	if progress.Failed > 0 {
		text += fmt.Sprintf(" (%d failed)", progress.Failed)
	}
	text += ", tested " + verdict.Count(progress.Pairs, "pair")
	if progress.Narrowing {
		text += ", narrowing a failure"
	}
	return text
}
