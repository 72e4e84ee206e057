package tui

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"charm.land/bubbles/v2/key"
	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"
	"github.com/guptarohit/asciigraph"

	"unstick/diagnose/cost"
	"unstick/diagnose/report"
)

func (c *calculator) View() tea.View { return fullScreen(c.render(), c.ASCII) }

func (c *calculator) render() string {
	if c.width == 0 || c.height == 0 {
		return ""
	}
	m := report.NewModel(c.Scenario)
	if tiny(c.width, c.height) {
		return cropped(tinyLines(c.width, c.height, c.notice, m.Headline()), c.width, c.height)
	}
	return cropped(slices.Concat([]string{c.header(m)}, fit(c.body(m, c.width, c.height-2), c.height-2), []string{c.footer()}), c.width, c.height)
}

func (c *calculator) header(m report.Model) string {
	right := quiet.Render("estimated, not measured")
	if c.reading {
		right = accent.Render("reading this node…")
	} else if len(m.Caveats()) > 0 {
		right = doubtful.Render("! press a for caveats")
	}
	return spread(heading.Reverse(true).Render(" unstick ")+" "+m.Subject(), right, c.width-1)
}

func (c *calculator) footer() string {
	k := calculatorKeys
	hints := []key.Binding{bind("↑↓", "move"), bind("←→", "change"), relabel(k.enter, "type"), relabel(k.assumptions, "assumptions"),
		relabel(k.node, "this node"), relabel(k.reset, "reset"), relabel(k.copy, "copy the command")}
	kept := []key.Binding{relabel(keys.help, "help"), keys.quit}
	switch {
	case c.typed != nil:
		hints, kept = nil, []key.Binding{relabel(k.enter, "set"), relabel(k.back, "cancel")}
	case c.page != nil:
		hints, kept = []key.Binding{bind("↑↓", "scroll")}, []key.Binding{k.back, keys.quit}
	}
	return footer(c.notice, hints, kept, c.width)
}

// The parts of the screen give way in this order as it shrinks: the curve and the assumptions, the algorithms, the chart.
const (
	settingsWidth = 32
	chartsWidth   = 44 // the least that the chart and the algorithms need
	roomyWidth    = 120
	roomyHeight   = 38
)

func (c *calculator) body(m report.Model, width, height int) []string {
	if c.page != nil {
		return c.page.view(nil, width, height)
	}
	roomy := width >= roomyWidth && height >= roomyHeight
	top := stepBox(m, width, height)
	height -= len(top)
	if width < settingsWidth+chartsWidth {
		return append(top, c.settingsBox(m, width, height)...)
	}
	left := c.settingsBox(m, settingsWidth, height)
	if roomy {
		leftWidth := width * 2 / 5
		left = c.settingsBox(m, leftWidth, len(cost.Settings())+5)
		lines, room, more := assumptionLines(m, leftWidth-4), height-len(left)-2, ""
		if len(lines) > room {
			more = "a for more"
		}
		left = append(left, frame(fit(lines, room), strong.Render("Assumptions"), more, quiet, leftWidth)...)
	}
	for i, line := range chartBoxes(m, width-ansi.StringWidth(left[0]), height) {
		left[i] += line
	}
	return append(top, left...)
}

// stepBox is the answer. With room, it draws the step along a line of time.
func stepBox(m report.Model, width, height int) []string {
	style := good
	if efficiency := m.Step.Efficiency(); efficiency < 0.5 {
		style = bad
	} else if efficiency < 0.9 {
		style = doubtful
	}
	var lines []string
	for _, sentence := range m.Summary() {
		lines = append(lines, wrap(sentence, width-4)...)
	}
	// Three lines at least, so that the boxes below stay put. One setting, in its frame, must still fit.
	lines = fit(lines, max(3, min(len(lines), height-5)))
	if height >= 28 {
		step, room := m.Step, float64(width-4-len("communicating "))
		cells := func(seconds float64) int { return int(math.Round(room * seconds / step.Time())) }
		computing := cells(step.Compute)
		hidden := min(computing, cells(step.Communication-step.Exposed))
		lines = append(lines, "",
			quiet.Render("computing     ")+accent.Render(strings.Repeat("█", computing)),
			quiet.Render("communicating ")+strings.Repeat(" ", computing-hidden)+accent.Render(strings.Repeat("▒", hidden))+
				style.Render(strings.Repeat("█", int(room)-computing)))
	}
	return frame(lines, style.Bold(true).Render(m.Headline()), "", style, width)
}

func (c *calculator) settingsBox(m report.Model, width, height int) []string {
	type row struct {
		label, value, help string
		changed            bool
	}
	rows := []row{{"Hardware", m.Preset.Name, "a preset; n reads this node", false}}
	for _, setting := range cost.Settings() {
		rows = append(rows, row{setting.Label, m.Setting(setting), setting.Help, m.Changed(setting)})
	}
	rows = append(rows, row{"Algorithm", string(cmp.Or(m.Algorithm, cost.Auto)), "auto is NCCL's likely choice", m.Algorithm != ""})
	var lines []string
	for i, r := range rows {
		value, label := r.value, plain
		if r.changed {
			value = accent.Render("*" + value)
		}
		if i == c.cursor {
			if label = selected; c.typed != nil {
				value = heading.Render(*c.typed) + selected.Render(" ")
			}
		}
		lines = append(lines, spread(report.Marker(i == c.cursor)+label.Render(r.label), value, width-4))
	}
	room := height - 2
	if help := field("", rows[c.cursor].help, quiet, width-4, 0); len(lines)+len(help) <= room {
		lines = append(fit(lines, room-len(help)), help...)
	}
	return frame(fit(lines[window(c.cursor, len(lines), room):], room), strong.Render("Settings"), "", quiet, width)
}

func assumptionLines(m report.Model, width int) (lines []string) {
	for i, assumption := range m.Assumptions() {
		style := plain
		if i < len(m.Caveats()) {
			style = doubtful
		}
		lines = append(lines, field(quiet.Render("• "), assumption, style, width, 0)...)
	}
	return lines
}

// chartBoxes fills exactly that many lines.
func chartBoxes(m report.Model, width, height int) []string {
	const leastChart, fullChart, leastCurve = 5, 13, 10
	table := algorithmsBox(m, width)
	switch room := height - len(table); {
	case room < leastChart:
		return scalingBox(m, width, height)
	case room < fullChart+leastCurve:
		return append(scalingBox(m, width, room), table...)
	default:
		return slices.Concat(scalingBox(m, width, fullChart), table, curveBox(m, width, room-fullChart))
	}
}

func scalingBox(m report.Model, width, height int) []string {
	scaling := m.Scaling(m.Job, height-2)
	lines := report.ScalingChart(scaling, width-6)
	for i, scale := range scaling {
		style := plain
		if scale.Nodes == m.Nodes {
			style = accent
		}
		lines[i] = style.Render(report.Marker(scale.Nodes == m.Nodes) + lines[i])
	}
	return frame(fit(lines, height-2), strong.Render("Efficiency"), quiet.Render(report.ScalingLegend), quiet, width)
}

func algorithmsBox(m report.Model, width int) []string {
	rows := m.Comparison()
	lines := report.Columns(rows, 2, width-6)
	for i, row := range rows {
		style, current := plain, row[0] == string(m.Step.Message.Algorithm)
		if i == 0 {
			style = quiet
		} else if current {
			style = accent
		}
		lines[i] = style.Render(report.Marker(current) + lines[i])
	}
	return frame(lines, strong.Render("One all-reduce of "+cost.FormatSize(m.Step.Message.Size)), "", quiet, width)
}

// curveBox plots what nccl-tests should show: bus bandwidth against the size of the message.
func curveBox(m report.Model, width, height int) []string {
	const smallest, largest, ticks, axisWidth, axisHeight = 14, 34, 6, 19, 2 // as powers of two: 16 KiB to 16 GiB
	rates := make([]float64, width-4-axisWidth)
	for i := range rates {
		job := m.Job
		job.Bucket = math.Exp2(smallest + (largest-smallest)*float64(i)/float64(len(rates)-1))
		job.Parameters, job.Gradient = job.Bucket, 1
		rates[i] = m.Cluster.Step(job).Message.BusBandwidth() / cost.GB
	}
	plot := asciigraph.Plot(rates, asciigraph.Height(height-3-axisHeight), asciigraph.LowerBound(0),
		asciigraph.YAxisValueFormatter(func(rate float64) string { return cost.FormatRate(math.Round(max(0, rate) * cost.GB)) }),
		asciigraph.XAxisRange(smallest, largest), asciigraph.XAxisTickCount(ticks),
		asciigraph.XAxisValueFormatter(func(power float64) string { return cost.FormatSize(math.Exp2(math.Round(power))) }))
	return frame(fit(strings.Split(plot, "\n"), height-2), strong.Render("Bus rate by size of message"),
		quiet.Render(string(cmp.Or(m.Algorithm, cost.Auto))), quiet, width)
}
