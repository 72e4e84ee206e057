package lesson

import (
	"fmt"
	"slices"
	"strings"

	"unstick/diagnose/cost"
)

func localLink(p cost.Preset) string {
	if p.GPU.OverNVLink(p.GPUs) {
		return "NVLink"
	}
	return "PCIe"
}

func nodeLinks() Figure {
	kind := nodeDial(0, usualNode, "a100", "h100-tcp", "l40s")
	return Figure{[]Control{kind.Control}, func(choices []int, _, _ int) Frame {
		p := presetNamed(kind.values[choices[0]])
		c := p.Cluster(2)
		var gpus, drops, nics, cables string
		for i := range p.GPUs {
			gpus += fmt.Sprintf("GPU%d ", i)
		}
		for rail := range p.Rails {
			each, drop := p.GPUs/p.Rails, " │   "
			if each > 1 {
				drop = " ├" + strings.Repeat("────┼", each-2) + "────╯   "
			}
			drops += drop
			nics += fmt.Sprintf("NIC%-*d", 5*each-3, rail)
			cables += fmt.Sprintf("%-*s", 5*each, " │")
		}
		share := c.Network.Rate / float64(p.GPUs)
		inside, outside, ratio := cost.FormatRate(c.Local.Rate), cost.FormatRate(share), multiple(c.Local.Rate/share)
		return Frame{
			Lines: []Line{
				estimated("one node of %d × %s, at its line rates", p.GPUs, p.GPU.Name),
				toned(Good, " ╭%s────╮     %s: %s for each GPU", strings.Repeat("────┬", p.GPUs-2), localLink(p), inside),
				toned(Plain, "%s", gpus),
				toned(Quiet, "%s  PCIe, from GPUs to NICs", drops),
				toned(Plain, "%s", nics),
				toned(Active, "%s  %s: %d × %s", cables, p.Fabric.Name, p.Rails, gigabits(p.Rail)),
				toned(Quiet, "   to the switches, and the other nodes"),
				slices.Concat(toned(Plain, "To a GPU in this node  "), stacked(c.Local.Rate, 40, computing(c.Local.Rate)), toned(Plain, " %s", inside)),
				slices.Concat(toned(Plain, "To one in another node "), stacked(c.Local.Rate, 40, sending(max(share, c.Local.Rate/40))),
					toned(Plain, " %s", outside)),
			},
			Caption: fmt.Sprintf("Within its node, a GPU sends %s as fast as its share of the network lets it. Gb is bits and GB is bytes: divide by eight.",
				ratio),
		}
	}}
}

// layeredSize is large enough that bytes, and not hops, decide the cost.
const layeredSize = cost.GiB

func phaseNames() [3]string {
	return [3]string{"Reduce-scatter in each node", "All-reduce across the nodes", "All-gather in each node"}
}

// held draws what each GPU of a node holds after so many phases: a cell for each slice of the message.
func held(node string, gpus, phases int) Line {
	own := []stretch{{0, "░", Plain}, sending(0), computing(0), computing(0)}[phases]
	rest := []stretch{own, {0, "▁", Quiet}, {0, "▁", Quiet}, own}[phases]
	line := toned(Plain, "%-4s", node)
	for gpu := range gpus {
		line = append(line, Span{" " + strings.Repeat(rest.glyph, gpu), rest.tone}, Span{own.glyph, own.tone},
			Span{strings.Repeat(rest.glyph, gpus-1-gpu), rest.tone})
	}
	return line
}

func threePhases() Figure {
	nodes := countDial("Nodes", 1, 2, 8, 64)
	return Figure{[]Control{nodes.Control}, func(choices []int, step, _ int) Frame {
		c := presetNamed(usualNode).Cluster(nodes.values[choices[0]])
		phases := c.Phases(layeredSize)
		step = min(step, len(phases))
		heads, across := "Node", "     "
		for gpu := range c.GPUs {
			heads, across = heads+fmt.Sprintf(" GPU%-5d", gpu), across+fmt.Sprintf("%-*s", c.GPUs+2, "│")
		}
		between := toned(Active, "     ◂%s within each node, over NVLink %[1]s▸", strings.Repeat("─", 19))
		switch step {
		case 0:
			between = nil
		case 2:
			between = toned(Active, "%s", strings.TrimRight(across, " "))
		}
		size, slice := cost.FormatSize(layeredSize), cost.FormatSize(layeredSize/float64(c.GPUs))
		lines := []Line{
			estimated("all-reduce of %s on %d nodes of %d H100s; two nodes are drawn", size, c.Nodes, c.GPUs),
			toned(Quiet, "%s", heads), held("A", c.GPUs, step), between, held("B", c.GPUs, step),
			toned(Quiet, "     ░ its own data   ▒ its node's sum   █ the whole sum   ▁ handed over"),
		}
		for i, phase := range phases {
			lines = append(lines, pointed(step == i+1, "%d %-28s a GPU sends %7s in %7s", i+1, phaseNames()[i], cost.FormatSize(phase.Sent),
				cost.FormatTime(phase.Time)))
		}
		return Frame{Lines: lines, Steps: len(phases) + 1,
			Caption: []string{
				fmt.Sprintf("Each of the %d GPUs starts with its own %s, cut into %d slices. All of them need the sum.", c.Ranks(), size, c.GPUs),
				"The GPUs of a node swap slices and add them. Each now has its node's sum of one slice. The network has carried nothing.",
				fmt.Sprintf("Each GPU sums its %s slice with the same GPU of every other node, over its own NIC. All %d rails work at once.", slice, c.GPUs),
				fmt.Sprintf("Each GPU gives its finished slice to the rest of its node. All have the whole sum, after %s.",
					cost.FormatTime(c.AllReduce(cost.Hierarchical, layeredSize).Time())),
			}[step],
			Values: map[string]string{"size": size, "slice": slice, "gpus": fmt.Sprint(c.GPUs), "sent": cost.FormatSize(phases[1].Sent)},
		}
	}}
}

func flatOrLayered() Figure {
	size, nodes := newDial("Message", cost.FormatSize, 0, cost.MiB, 25*cost.MiB, layeredSize), countDial("Nodes", 1, 2, 8, 64)
	return Figure{[]Control{size.Control, nodes.Control}, func(choices []int, _, _ int) Frame {
		bytes, c := size.values[choices[0]], presetNamed(usualNode).Cluster(nodes.values[choices[1]])
		blind, flat, layered := c.Scattered().AllReduce(cost.Ring, bytes), c.AllReduce(cost.Ring, bytes), c.AllReduce(cost.Hierarchical, bytes)
		best := c.Best(bytes)
		lines := []Line{estimated("all-reduce of %s on %d nodes of %d H100s", cost.FormatSize(bytes), c.Nodes, c.GPUs),
			toned(Quiet, "%-26s %5s %8s  ░ the hops' delay  ▒ the bytes", "", "Hops", "Time")}
		names := []string{"Flat ring, in any order", "Flat ring, node by node", "Three phases", "NCCL's best: " + string(best.Algorithm)}
		for i, e := range []cost.Estimate{blind, flat, layered, best} {
			lines = append(lines, slices.Concat(toned(Plain, "%-26s %5d %8s  ", names[i], e.Steps, cost.FormatTime(e.Time())),
				stacked(blind.Time(), 33, waiting(e.Latency), sending(e.Transfer))))
		}
		caption := fmt.Sprintf("Three phases beat the ordered ring here, with %d hops against %d. Try a larger message.", layered.Steps, flat.Steps)
		if flat.Time() <= layered.Time() {
			caption = "The ordered ring beats three phases here: it keeps NVLink and the network busy at once, and the phases take turns."
		}
		return Frame{Lines: lines, Caption: caption}
	}}
}

func phaseFaults() Figure {
	type fault struct {
		name, caption string
		cluster       cost.Cluster
	}
	p := presetNamed(usualNode)
	healthy, unlinked := jobOn(usualNode).Cluster, p
	unlinked.GPU.NVLink = 0
	faults := newDial("Fault", func(f fault) string { return f.name }, 1,
		fault{"none", "The two phases within a node cost about as much, together, as the one between nodes.", healthy},
		fault{"a rail at half rate", "Only the middle phase grows. A benchmark on one node would look healthy.", healthy.AtPace(0.5)},
		fault{"NVLink unused", "The first and last phases grow, as they fall back on PCIe. A benchmark on one node would show it.",
			unlinked.Cluster(healthy.Nodes)})
	return Figure{[]Control{faults.Control}, func(choices []int, _, _ int) Frame {
		f := faults.values[choices[0]]
		usual, longest := healthy.Phases(layeredSize), unlinked.Cluster(healthy.Nodes).Phases(layeredSize)[0].Time
		lines := []Line{estimated("all-reduce of %s on %d nodes of %d H100s", cost.FormatSize(layeredSize), healthy.Nodes, healthy.GPUs),
			toned(Quiet, "%-39s ▒ when healthy  ░ added by the fault", "")}
		for i, phase := range f.cluster.Phases(layeredSize) {
			lines = append(lines, slices.Concat(toned(Plain, "%d %-28s %7s  ", i+1, phaseNames()[i], cost.FormatTime(phase.Time)),
				stacked(longest, 36, sending(usual[i].Time), waiting(phase.Time-usual[i].Time))))
		}
		return Frame{Lines: lines, Caption: f.caption, Values: map[string]string{
			"healthy": cost.FormatTime(usual[1].Time), "middle": cost.FormatTime(f.cluster.Phases(layeredSize)[1].Time)}}
	}}
}
