package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"unstick/diagnose/cost"
	"unstick/diagnose/report"
	"unstick/probes"
	"unstick/probes/facts"
	"unstick/tui"
)

type modelFlags struct {
	preset, algorithm string
	thisNode          bool
}

func (a *app) modelCommand() *cobra.Command {
	var flags modelFlags
	long := `Estimate a step of data-parallel training: its time, the share spent
communicating, how it scales, and whether latency or bandwidth binds. In a
terminal every figure can be changed with the keys. Nothing is measured or sent.

Presets:`
	for _, p := range cost.Presets() {
		long += fmt.Sprintf("\n  %-11s %d x %-10s %2d x %3.0f Gb/s %s", p.Name, p.GPUs, p.GPU.Name, p.Rails, p.Rail/cost.Gb, p.Fabric.Name)
		if p.SHARP {
			long += " with SHARP"
		}
	}
	cmd := &cobra.Command{
		Use: "model", Short: "Estimate what communication should cost on given hardware", Long: long, Args: cobra.NoArgs,
		Example: `  unstick model
  unstick model --this-node --nodes 32 --params 13B
  unstick model --preset a100 --bandwidth 2x100Gb/s --latency 20us
  unstick model --preset h100-tcp --format markdown >ticket.md`,
		RunE: func(cmd *cobra.Command, _ []string) error { return a.model(cmd, flags) },
	}
	cmd.Flags().SortFlags = false
	cmd.Flags().StringVar(&flags.preset, "preset", cost.Presets()[0].Name, "`NAME` of the hardware")
	cmd.Flags().BoolVar(&flags.thisNode, "this-node", false, "start from this node's GPUs and ports")
	cmd.Flags().StringVar(&a.root, "root", "", "start from the node whose /sys is below `DIR`")
	for _, setting := range cost.Settings() {
		cmd.Flags().Var(&settingFlag{kind: setting.Kind()}, setting.Flag, setting.Label+": "+setting.Help)
	}
	cmd.Flags().StringVar(&flags.algorithm, "algorithm", cost.Auto, "ring, tree, doubling, hierarchical,\nscatter-gather or in-switch")
	cmd.Flags().StringVar(&a.format, "format", "text", "text, json or markdown")
	cmd.Flags().DurationVar(&a.timeout, "timeout", defaultTimeout, "the budget for reading this node")
	a.addASCIIFlag(cmd)
	return cmd
}

// settingFlag is a text whose help names its kind of unit.
type settingFlag struct{ text, kind string }

func (f *settingFlag) String() string        { return f.text }
func (f *settingFlag) Type() string          { return f.kind }
func (f *settingFlag) Set(text string) error { f.text = text; return nil }

func (f modelFlags) scenario(cmd *cobra.Command) (scenario cost.Scenario, err error) {
	presets := cost.Presets()
	i := slices.IndexFunc(presets, func(preset cost.Preset) bool { return strings.EqualFold(preset.Name, f.preset) })
	if i < 0 {
		return scenario, fmt.Errorf("unknown preset %q: use one of %s", f.preset, strings.Join(presetNames(), ", "))
	}
	scenario.Preset = presets[i]
	if algorithm := cost.Algorithm(strings.ToLower(f.algorithm)); slices.Contains(cost.Algorithms(), algorithm) {
		scenario.Algorithm = algorithm
	} else if algorithm != cost.Auto {
		return scenario, fmt.Errorf("unknown algorithm %q: use auto, ring, tree, doubling, hierarchical, scatter-gather or in-switch", f.algorithm)
	}
	for _, setting := range cost.Settings() {
		if flag := cmd.Flag(setting.Flag); flag.Changed {
			if scenario, err = scenario.With(setting, flag.Value.String()); err != nil {
				return scenario, fmt.Errorf("--%s %.40q: %w", setting.Flag, flag.Value, err)
			}
		}
	}
	return scenario, nil
}

func (a *app) model(cmd *cobra.Command, flags modelFlags) error {
	if err := a.checkFlags(nil); err != nil {
		return err
	}
	fromNode := flags.thisNode || a.root != ""
	if fromNode && cmd.Flags().Changed("preset") {
		return errors.New("start from either --preset, or the node that --this-node or --root names")
	}
	scenario, err := flags.scenario(cmd)
	if err != nil {
		return err
	}
	if a.canBeInteractive(cmd, nil) {
		if scenario, err = tui.RunCalculator(tui.CalculatorOptions{Scenario: scenario, ReadNode: a.readNode, FromNode: fromNode, ASCII: a.ascii}); err != nil {
			return err
		}
		return report.ModelBrief(cmd.OutOrStdout(), report.NewModel(scenario))
	}
	if fromNode {
		if scenario.Preset, err = a.readNode(cmd.Context()); err != nil {
			return fmt.Errorf("%w: start from a preset instead, such as --preset h100", err)
		}
	}
	return report.ModelFormats[a.format](cmd.OutOrStdout(), report.NewModel(scenario))
}

func (a *app) readNode(ctx context.Context) (cost.Preset, error) {
	node, err := a.readHardware(ctx, 0)
	// With several jobs the collector waits for a choice. They all share the hardware, so any will do.
	if jobs := node.Jobs.Latest(); err == nil && jobs != nil && jobs.Job() == nil && len(jobs.List) > 0 {
		node, err = a.readHardware(ctx, jobs.List[0].PID)
	}
	if err != nil {
		return cost.Preset{}, err
	}
	preset, err := cost.PresetOf(node)
	preset.Root = a.root
	return preset, err
}

// readHardware stops as soon as the GPUs and the ports are known, and so does not wait for second samples.
func (a *app) readHardware(ctx context.Context, pid int) (node facts.Node, err error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	var snapshot facts.Snapshot
	err = (&probes.Collector{Root: a.root, Timeout: a.timeout}).Collect(ctx, pid, func(update facts.Snapshot) {
		if snapshot = snapshot.Merge(update); ctx.Err() != nil || len(snapshot.Nodes) == 0 {
			return
		}
		node = snapshot.Nodes[0]
		states := []facts.State{node.Jobs.State, node.GPUs.State, node.RDMA.State}
		for _, network := range node.Networks {
			states = append(states, network.Links.State)
		}
		if !slices.Contains(states, facts.Pending) {
			stop()
		}
	})
	return node, err
}
