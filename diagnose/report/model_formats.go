package report

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"unstick/diagnose/cost"
)

// ModelFormats maps each name that --format takes to its writer.
var ModelFormats = map[string]func(io.Writer, Model) error{"text": modelText, "json": modelJSON, "markdown": modelMarkdown}

// printedScales is every doubling from 1 to 1024 nodes.
const printedScales = 11

// Marker points at the row of a table that the summary is about.
func Marker(current bool) string {
	if current {
		return "▸ "
	}
	return "  "
}

func (m Model) chart() []string {
	scaling := m.Scaling(m.Job, printedScales)
	lines := ScalingChart(scaling, textWidth-2)
	for i, scale := range scaling {
		lines[i] = Marker(scale.Nodes == m.Nodes) + lines[i]
	}
	return lines
}

func (p *page) modelSummary(m Model) {
	p.wrap("", m.Subject())
	p.wrap("", m.Headline()+".")
	for _, sentence := range append(m.Summary(), m.Caveats()...) {
		p.wrap("  ", sentence)
	}
}

// ModelBrief writes the answer, and the command that gives it again.
func ModelBrief(w io.Writer, m Model) error {
	var p page
	p.modelSummary(m)
	_, err := fmt.Fprintf(w, "%s  $ %s\n", p.String(), m.Command())
	return err
}

func modelText(w io.Writer, m Model) error {
	var p page
	p.modelSummary(m)
	p.WriteString("\nSettings\n")
	for _, setting := range cost.Settings() {
		fmt.Fprintf(&p, "  %-15s %-12s --%s\n", setting.Label, m.Setting(setting), setting.Flag)
	}
	fmt.Fprintf(&p, "\nScaling efficiency (%s)\n%s\n", ScalingLegend, strings.Join(m.chart(), "\n"))
	fmt.Fprintf(&p, "\nOne all-reduce of %s\n", cost.FormatSize(m.Step.Message.Size))
	rows := m.Comparison()
	for i, line := range Columns(rows, 2, textWidth-2) {
		fmt.Fprintln(&p, Marker(rows[i][0] == string(m.Step.Message.Algorithm))+line)
	}
	p.WriteString("\nAssumptions\n")
	for _, assumption := range m.Assumptions() {
		p.wrap("  - ", assumption)
	}
	_, err := io.WriteString(w, p.String())
	return err
}

func modelMarkdown(w io.Writer, m Model) error {
	var md markdown
	md.line("# %s\n\n%s. %s", m.Headline(), m.Subject(), strings.Join(m.Summary(), " "))
	md.code(m.Command())
	md.line("\n| Setting | Value |\n|---|---|")
	for _, setting := range cost.Settings() {
		md.line("| %s | %s |", setting.Label, m.Setting(setting))
	}
	md.line("\n## Scaling efficiency")
	md.code(strings.Join(append(m.chart(), "  "+ScalingLegend), "\n"))
	md.line("\n## One all-reduce of %s\n\nThe step uses %s.\n", cost.FormatSize(m.Step.Message.Size), string(m.Step.Message.Algorithm))
	md.table(m.Comparison(), "--:")
	md.line("\n## Assumptions\n")
	for _, assumption := range m.Assumptions() {
		md.line("- %s", assumption)
	}
	_, err := io.WriteString(w, md.String())
	return err
}

// In JSON, times are in seconds, sizes in bytes, rates in bytes a second, and shares from 0 to 1.
type (
	modelDocument struct {
		Schema      int           `json:"schema"`
		Settings    modelSettings `json:"settings"`
		Step        modelStep     `json:"step"`
		Algorithms  []modelStep   `json:"algorithms"`
		Scaling     []modelStep   `json:"scaling"`
		Assumptions []string      `json:"assumptions"`
	}
	modelSettings struct {
		Preset       string         `json:"preset"`
		GPU          string         `json:"gpu"`
		Network      string         `json:"network"`
		Nodes        int            `json:"nodes"`
		GPUs         int            `json:"gpus"`
		Bandwidth    float64        `json:"bandwidth"`
		Latency      float64        `json:"latency"`
		GPUBandwidth float64        `json:"gpu_bandwidth"`
		GPULatency   float64        `json:"gpu_latency"`
		Compute      float64        `json:"compute"`
		Params       float64        `json:"params"`
		Tokens       float64        `json:"tokens"`
		Gradient     float64        `json:"gradient"`
		Bucket       float64        `json:"bucket"`
		Overlap      float64        `json:"overlap"`
		Algorithm    cost.Algorithm `json:"algorithm"`
	}
	modelStep struct {
		Nodes         int          `json:"nodes"`
		Time          float64      `json:"time"`
		Compute       float64      `json:"compute"`
		Communication float64      `json:"communication"`
		Exposed       float64      `json:"exposed"`
		Share         float64      `json:"communication_share"`
		Overlap       float64      `json:"overlap"`
		Efficiency    float64      `json:"efficiency"`
		Messages      float64      `json:"messages"`
		Message       modelMessage `json:"message"`
	}
	modelMessage struct {
		Algorithm cost.Algorithm `json:"algorithm"`
		Size      float64        `json:"size"`
		Hops      int            `json:"hops"`
		Latency   float64        `json:"latency"`
		Transfer  float64        `json:"transfer"`
		Bus       float64        `json:"bus_bandwidth"`
		Binds     string         `json:"binds"`
		Crossover float64        `json:"crossover"`
	}
)

func stepForJSON(nodes int, s cost.Step) modelStep {
	e := s.Message
	return modelStep{nodes, s.Time(), s.Compute, s.Communication, s.Exposed, s.Share(), s.Overlap(), s.Efficiency(), s.Messages,
		modelMessage{e.Algorithm, e.Size, e.Steps, e.Latency, e.Transfer, e.BusBandwidth(), binding(e), e.Crossover()}}
}

func modelJSON(w io.Writer, m Model) error {
	document := modelDocument{Schema: 1, Step: stepForJSON(m.Nodes, m.Step), Assumptions: m.Assumptions(), Settings: modelSettings{
		Preset: m.Preset.Name, GPU: m.Preset.GPU.Name, Network: m.Preset.Fabric.Name, Nodes: m.Nodes, GPUs: m.GPUs,
		Bandwidth: m.Network.Rate, Latency: m.Network.Latency, GPUBandwidth: m.Local.Rate, GPULatency: m.Local.Latency,
		Compute: m.Job.Compute, Params: m.Job.Parameters, Tokens: m.Job.Tokens, Gradient: m.Job.Gradient, Bucket: m.Job.Bucket,
		Overlap: m.Job.Window, Algorithm: cmp.Or(m.Algorithm, cost.Auto),
	}}
	for _, step := range m.Compare(m.Job) {
		document.Algorithms = append(document.Algorithms, stepForJSON(m.Nodes, step))
	}
	for _, scale := range m.Scaling(m.Job, printedScales) {
		document.Scaling = append(document.Scaling, stepForJSON(scale.Nodes, scale.Step))
	}
	return writeJSON(w, document)
}
