package lesson

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"unstick/diagnose/cost"
)

// costFigures are about whole jobs on real kinds of node.
func costFigures() map[string]Figure {
	return map[string]Figure{
		"node-links":       nodeLinks(),
		"three-phases":     threePhases(),
		"flat-or-layered":  flatOrLayered(),
		"phase-faults":     phaseFaults(),
		"buckets":          bucketsInTurn(),
		"step-timeline":    stepTimeline(),
		"bucket-sizes":     bucketSizes(),
		"late-rank":        lateRank(),
		"slow-link":        slowLink(),
		"slow-tail":        slowTail(),
		"benchmark-table":  benchmarkTable(),
		"bus-factors":      busFactors(),
		"benchmark-curve":  benchmarkCurve(),
		"benchmark-misses": benchmarkMisses(),
		"more-nodes":       moreNodes(),
		"transports":       transportsCompared(),
		"remedies":         remedies(),
		"data-routes":      dataRoutes(),
		"data-bytes":       dataBytes(),
		"checkpoint-save":  checkpointSave(),
		"shared-link":      sharedLink(),
	}
}

// dial is a Control with the value that each choice stands for.
type dial[T any] struct {
	Control
	values []T
}

func newDial[T any](name string, label func(T) string, initial int, values ...T) dial[T] {
	d := dial[T]{Control{Name: name, Default: initial}, values}
	for _, value := range values {
		d.Choices = append(d.Choices, label(value))
	}
	return d
}

func countDial(name string, initial int, values ...int) dial[int] {
	return newDial(name, func(n int) string { return fmt.Sprint(n) }, initial, values...)
}

func nodeDial(initial int, presets ...string) dial[string] {
	return newDial("Kind of node", func(name string) string { return name }, initial, presets...)
}

func networkDial(initial int, rates ...float64) dial[float64] {
	return newDial("Node's network", gigabits, initial, rates...)
}

func gigabits(rate float64) string { return fmt.Sprintf("%.0f Gb/s", rate/cost.Gb) }

func multiple(ratio float64) string {
	if ratio >= 10 {
		return fmt.Sprintf("%.0f×", ratio)
	}
	return fmt.Sprintf("%.1f×", ratio)
}

// usualNode is the preset that `unstick model` starts with.
const usualNode = "h100"

func presetNamed(name string) cost.Preset {
	presets := cost.Presets()
	return presets[slices.IndexFunc(presets, func(p cost.Preset) bool { return p.Name == name })]
}

// jobOn is the job that `unstick model --preset NAME` estimates.
func jobOn(preset string) cost.Setup { return cost.Scenario{Preset: presetNamed(preset)}.Setup() }

func jobOver(network float64) cost.Setup {
	setup := jobOn(usualNode)
	setup.Network.Rate = network
	return setup
}

func stepOf(s cost.Setup) cost.Step { return s.Step(s.Job) }

// estimated heads a figure, so that nobody takes it for a measurement.
func estimated(format string, args ...any) Line {
	return toned(Quiet, "Estimate: "+format, args...)
}

func estimatedJob(s cost.Setup) Line {
	return estimated("%s parameters on %d nodes of %d H100s, %s a node", cost.FormatCount(s.Parameters), s.Nodes, s.GPUs, gigabits(s.Network.Rate))
}

func toned(tone Tone, format string, args ...any) Line {
	return Line{{fmt.Sprintf(format, args...), tone}}
}

// pointed marks the row at hand with an arrow as well as a tone.
func pointed(here bool, format string, args ...any) Line {
	if here {
		return toned(Active, "▸ "+format, args...)
	}
	return toned(Plain, "  "+format, args...)
}

// stretch is a part of a bar.
type stretch struct {
	length float64
	glyph  string
	tone   Tone
}

func computing(seconds float64) stretch { return stretch{seconds, "█", Good} }
func sending(seconds float64) stretch   { return stretch{seconds, "▒", Active} }
func waiting(seconds float64) stretch   { return stretch{seconds, "░", Bad} }
func gap(seconds float64) stretch       { return stretch{seconds, " ", Plain} }

// stacked lays stretches end to end in so many cells, which stand for full. It rounds their ends, not their lengths, so
// that rows stay in line.
func stacked(full float64, cells int, stretches ...stretch) Line {
	var line Line
	end, drawn := 0.0, 0
	for _, s := range append(stretches, gap(full)) {
		end += s.length
		if more := min(int(math.Round(end/full*float64(cells))), cells) - drawn; more > 0 {
			line, drawn = append(line, Span{strings.Repeat(s.glyph, more), s.tone}), drawn+more
		}
	}
	return line
}
