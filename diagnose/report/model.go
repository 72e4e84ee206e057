package report

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"al.essio.dev/pkg/shellescape"

	"unstick/diagnose/cost"
	"unstick/probes/facts"
)

// Model puts a scenario of the cost model into words and tables, for the screen and for the printed forms.
type Model struct {
	cost.Scenario
	cost.Cluster
	Job  cost.Job
	Step cost.Step
}

// NewModel works a scenario out.
func NewModel(scenario cost.Scenario) Model {
	setup := scenario.Setup()
	return Model{scenario, setup.Cluster, setup.Job, setup.Step(setup.Job)}
}

// Subject names the hardware: "8 nodes of 8 × H100 SXM, InfiniBand".
func (m Model) Subject() string {
	if m.Nodes == 1 {
		return fmt.Sprintf("1 node of %d × %s", m.GPUs, m.Preset.GPU.Name)
	}
	return fmt.Sprintf("%d nodes of %d × %s, %s", m.Nodes, m.GPUs, m.Preset.GPU.Name, m.Preset.Fabric.Name)
}

// Headline gives the two figures that matter most.
func (m Model) Headline() string {
	return fmt.Sprintf("A step takes %s, at %s scaling efficiency", cost.FormatTime(m.Step.Time()), cost.FormatShare(m.Step.Efficiency()))
}

// Summary says where the time goes, and what binds. Each sentence fits a line.
func (m Model) Summary() []string {
	step, message := m.Step, m.Step.Message
	if m.Ranks() == 1 {
		return []string{"One GPU only computes. Add GPUs or nodes to see what communicating costs."}
	}
	binds := "GPU bandwidth"
	if message.Network {
		binds = "Node bandwidth"
	}
	binds += " binds: messages are %s; below %s, latency would."
	if message.LatencyBound() {
		binds = "Latency binds: messages are %s; above %s, bandwidth would."
	}
	return []string{
		fmt.Sprintf("Computing takes %s. Communicating takes %s, or %s of the step.",
			cost.FormatTime(step.Compute), cost.FormatTime(step.Communication), cost.FormatShare(step.Share())),
		fmt.Sprintf("Overlap hides %s of that, and the GPUs wait for the other %s.", cost.FormatShare(step.Overlap()), cost.FormatTime(step.Exposed)),
		fmt.Sprintf(binds, cost.FormatSize(message.Size), cost.FormatSize(message.Crossover())),
	}
}

// Command prints the same figures again. A real node's must be run there.
func (m Model) Command() string {
	start := "unstick model --preset " + m.Preset.Name
	if m.Preset.Root != "" {
		start = "unstick model --root " + shellescape.Quote(facts.Printable(m.Preset.Root))
	} else if m.Preset.Name == cost.ThisNode {
		start = "unstick model --this-node"
	}
	return strings.Join(append([]string{start}, m.Flags()...), " ")
}

// Setting gives a setting's value, with its unit.
func (m Model) Setting(setting cost.Setting) string {
	return setting.Value(cost.Setup{Cluster: m.Cluster, Job: m.Job})
}

// Caveats lists what had to be guessed, cannot be done as asked, or is known to be wrong.
func (m Model) Caveats() []string {
	caveats := slices.Clone(m.Preset.Notes)
	if m.Algorithm != "" && m.Algorithm != m.Step.Message.Algorithm {
		caveats = append(caveats, fmt.Sprintf("These GPUs cannot run %s, so %s is shown.", m.Algorithm, m.Step.Message.Algorithm))
	}
	if m.RackNodes > 1 && m.Nodes > 2*m.RackNodes {
		caveats = append(caveats, "Beyond two NVLink racks this is far too optimistic: a published run on 20 got 42% of the estimate.")
	}
	return caveats
}

// Assumptions lists what the figures rest on.
func (m Model) Assumptions() []string {
	choice := "The algorithm is the fastest of those that NCCL has: ring, tree and in-switch (NVLS)."
	if m.Algorithm != "" {
		choice = "The algorithm is forced. NCCL itself chooses among ring, tree and in-switch (NVLS)."
	}
	list := append(m.Caveats(),
		"Every figure is an estimate from line rates, and none is a measurement.",
		"It is optimistic for messages under 1 GiB: published runs often take up to twice as long, and some far longer.",
		fmt.Sprintf("Training is data-parallel: each step all-reduces %s of gradients, in messages of %s. Nothing checks that the model fits in memory.",
			cost.FormatSize(m.Job.Parameters*m.Job.Gradient), cost.FormatSize(m.Step.Message.Size)),
		fmt.Sprintf("A token costs 6 FLOP for each parameter, and a GPU sustains %s of its data sheet's peak.", cost.FormatShare(m.Job.Compute/m.Preset.GPU.FLOPS)),
		fmt.Sprintf("Messages leave during the last %s of the computing, and do not slow it. The backward pass is 67%%.", cost.FormatShare(m.Job.Window)),
		fmt.Sprintf("Data gets %s of a GPU link's line rate, and %s of the network's, as NCCL plans.",
			cost.FormatShare(m.Local.Efficiency), cost.FormatShare(m.Network.Efficiency)),
		choice,
		"The network is not congested or oversubscribed, and no rank is late.",
		"Efficiency is against one GPU alone. Each GPU keeps its tokens, so the batch grows with the job.")
	if m.RackNodes > 1 {
		list = append(list, fmt.Sprintf("NVLink joins up to %d nodes. Only traffic between such racks uses the network.", m.RackNodes))
	}
	if m.SHARP {
		list = append(list, "The network's switches reduce as well (SHARP).")
	}
	return list
}

func binding(e cost.Estimate) string {
	switch {
	case e.Time() == 0:
		return "nothing"
	case e.LatencyBound():
		return "latency"
	}
	return "bandwidth"
}

// Comparison is a table of one message by each algorithm, after a row of headings. The columns that matter most come first.
func (m Model) Comparison() [][]string {
	rows := [][]string{{"Algorithm", "Hops", "Time", "Binds", "Bus rate", "Step", "Crossover", "Latency", "Transfer"}}
	for _, step := range m.Compare(m.Job) {
		e := step.Message
		rows = append(rows, []string{string(e.Algorithm), fmt.Sprint(e.Steps), cost.FormatTime(e.Time()), binding(e), cost.FormatRate(e.BusBandwidth()),
			cost.FormatTime(step.Time()), cost.FormatSize(e.Crossover()), cost.FormatTime(e.Latency), cost.FormatTime(e.Transfer)})
	}
	return rows
}

// Columns lines a table up, with as many of its columns as fit. All but the first are set to the right.
func Columns(rows [][]string, gap, width int) []string {
	lines := make([]string, len(rows))
	for column := range rows[0] {
		widest := 0
		for _, row := range rows {
			widest = max(widest, utf8.RuneCountInString(row[column]))
		}
		if column == 0 {
			widest = -widest
		} else if widest += gap; utf8.RuneCountInString(lines[0])+widest > width {
			break
		}
		for i, row := range rows {
			lines[i] += fmt.Sprintf("%*s", widest, row[column])
		}
	}
	return lines
}

// ScalingLegend explains the bars of ScalingChart.
const ScalingLegend = "█ without overlap  ▒ with"

// ScalingChart draws a bar of scaling efficiency for each scale. Where there is room, the figures behind it follow.
func ScalingChart(scaling []cost.Scale, width int) []string {
	var labels, figures [][]string
	for _, scale := range scaling {
		nodes := fmt.Sprintf("%4d nodes", scale.Nodes)
		if scale.Nodes == 1 {
			nodes = "   1 node"
		}
		labels = append(labels, []string{nodes})
		figures = append(figures, []string{"", cost.FormatShare(scale.Efficiency()), cost.FormatTime(scale.Time()) + " a step", string(scale.Message.Algorithm)})
	}
	lines, right := Columns(labels, 0, width), Columns(figures, 2, max(6, width*2/5))
	room := float64(max(0, width-utf8.RuneCountInString(lines[0]+right[0])-1))
	for i, scale := range scaling {
		alone, helped := int(math.Round(room*scale.SerialEfficiency())), int(math.Round(room*scale.Efficiency()))
		lines[i] += " " + strings.Repeat("█", alone) + strings.Repeat("▒", max(0, helped-alone)) + strings.Repeat("·", int(room)-max(alone, helped)) + right[i]
	}
	return lines
}
