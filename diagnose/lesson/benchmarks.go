package lesson

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"unstick/diagnose/cost"
)

// sweep is the sizes that nccl-tests runs with -b 8 -e 8G and a factor.
func sweep(factor float64) (sizes []float64) {
	for size := 8.0; size <= 8*cost.GiB; size *= factor {
		sizes = append(sizes, size)
	}
	return sizes
}

func benchmarkTable() Figure {
	nodes := countDial("Nodes", 1, 1, 8, 64)
	return Figure{[]Control{nodes.Control}, func(choices []int, step, _ int) Frame {
		c := presetNamed(usualNode).Cluster(nodes.values[choices[0]])
		sizes := sweep(64)
		first, last := c.Best(sizes[0]), c.Best(sizes[len(sizes)-1])
		mean := 0.0
		for _, size := range sizes {
			mean += c.Best(size).BusBandwidth() / float64(len(sizes))
		}
		values := map[string]string{"time": cost.FormatTime(first.Time()), "size": cost.FormatSize(last.Size),
			"algbw": cost.FormatRate(last.AlgorithmBandwidth()), "busbw": cost.FormatRate(last.BusBandwidth()), "average": cost.FormatRate(mean)}
		stops := []struct {
			row     int
			caption string
		}{
			{0, fmt.Sprintf("A tiny message still takes %s: the launch and the hops. This row measures latency, and its bandwidth means nothing.",
				values["time"])},
			{2, fmt.Sprintf("%.0f times the bytes, in almost the same time. Latency still binds.", sizes[2]/sizes[0])},
			{len(sizes) - 1, fmt.Sprintf("algbw is size over time: %s in %s is %s. It tells you how long your own message would take.",
				values["size"], cost.FormatTime(last.Time()), values["algbw"])},
			{len(sizes) - 1, fmt.Sprintf("busbw is algbw × %.2f, as an all-reduce sends most bytes twice. Judge the hardware by this %s, at the largest size.",
				cost.AllReduce.BusFactor(c.Ranks()), values["busbw"])},
			{len(sizes), "The last line averages all sizes, tiny ones too. It changes with the sizes that you asked for, so ignore it."},
		}
		stop := stops[min(step, len(stops)-1)]
		lines := []Line{estimated("the main columns of all_reduce_perf, on %d H100s", c.Ranks()),
			toned(Quiet, "  # %12s %12s %14s %14s", "size (B)", "time (us)", "algbw (GB/s)", "busbw (GB/s)")}
		for i, size := range sizes {
			e := c.Best(size)
			row := pointed(i == stop.row, "%14.0f %12.1f %14.2f %14.2f", size, e.Time()*1e6, e.AlgorithmBandwidth()/cost.GB, e.BusBandwidth()/cost.GB)
			lines = append(lines, append(row, Span{"    ← " + cost.FormatSize(size), Quiet}))
		}
		lines = append(lines, pointed(stop.row == len(sizes), "# Avg bus bandwidth    : %.2f", mean/cost.GB))
		return Frame{Lines: lines, Caption: stop.caption, Steps: len(stops), Values: values}
	}}
}

func busFactors() Figure {
	ranks := countDial("Ranks, n", 1, 2, 8, 64, 1024)
	return Figure{[]Control{ranks.Control}, func(choices []int, _, _ int) Frame {
		n, p := ranks.values[choices[0]], presetNamed(usualNode)
		c := p.Cluster((n-1)/p.GPUs + 1)
		c.GPUs = min(n, p.GPUs)
		const size = 8 * cost.GiB
		lines := []Line{estimated("%s by a ring of %d H100s, in the rows that the model covers", cost.FormatSize(size), n),
			toned(Quiet, "%-16s %-10s %7s %12s %12s", "Collective", "Factor", "Here", "algbw", "busbw")}
		reduce, gather := c.AllReduce(cost.Ring, size), c.AllGather(size)
		for _, row := range []struct {
			collective cost.Collective
			formula    string
			estimate   *cost.Estimate
		}{{cost.AllReduce, "2(n-1)/n", &reduce}, {cost.AllGather, "(n-1)/n", &gather}, {cost.ReduceScatter, "(n-1)/n", &gather},
			{cost.AllToAll, "(n-1)/n", nil}, {cost.Broadcast, "1", nil}, {cost.SendReceive, "1", nil}} {
			line := toned(Plain, "%-16s %-10s %7.3f", row.collective, row.formula, row.collective.BusFactor(n))
			if e := row.estimate; e != nil {
				line = append(line, toned(Plain, " %12s %12s", cost.FormatRate(e.AlgorithmBandwidth()), cost.FormatRate(e.BusBandwidth()))...)
			}
			lines = append(lines, line)
		}
		values := map[string]string{"ranks": fmt.Sprint(n), "reduce": cost.FormatRate(reduce.AlgorithmBandwidth()),
			"gather": cost.FormatRate(gather.AlgorithmBandwidth()), "busbw": cost.FormatRate(reduce.BusBandwidth())}
		return Frame{Lines: lines, Values: values,
			Caption: fmt.Sprintf("By algbw, all-gather looks twice as fast as all-reduce. By busbw both get %s, as both use the same links.", values["busbw"])}
	}}
}

func benchmarkCurve() Figure {
	const rows, column = 6, 2
	network := halvedNetworks()
	usual := jobOn(usualNode)
	latency := newDial("Delay of a hop", cost.FormatTime, 0, usual.Network.Latency, cost.TCP.Latency, 1e-3)
	return Figure{[]Control{network.Control, latency.Control}, func(choices []int, _, _ int) Frame {
		c := jobOver(network.values[choices[0]]).Cluster
		c.Network.Latency = latency.values[choices[1]]
		sizes := sweep(2)
		top, largest := usual.Best(sizes[len(sizes)-1]).BusBandwidth(), c.Best(sizes[len(sizes)-1])
		lines := []Line{estimated("busbw of all-reduce on %d H100s.  ▒ latency binds  █ bandwidth", c.Ranks())}
		for row := rows; row > 0; row-- {
			line := toned(Quiet, "%8s │", map[int]string{rows: cost.FormatRate(top), rows / 2: cost.FormatRate(top / 2)}[row])
			for _, size := range sizes {
				e, cell := c.Best(size), computing(0)
				if e.LatencyBound() {
					cell = sending(0)
				}
				// The bottom row is always drawn, so that it shows which end each size is at.
				if row > max(int(math.Round(e.BusBandwidth()/top*rows)), 1) {
					cell = gap(0)
				} else if e.BusBandwidth() < top/rows/2 && e.LatencyBound() {
					cell.glyph = "▁"
				}
				line = append(line, Span{strings.Repeat(cell.glyph, column), cell.tone})
			}
			lines = append(lines, line)
		}
		axis := strings.Repeat(" ", 10)
		for i := 0; i < len(sizes)-1; i += 5 {
			axis += fmt.Sprintf("%-*s", 5*column, cost.FormatSize(sizes[i]))
		}
		lines = append(lines, toned(Quiet, "%s%s", axis, cost.FormatSize(largest.Size)))
		return Frame{Lines: lines, Caption: fmt.Sprintf("The smallest message takes %s, and the largest reaches %s. Latency binds below %s.",
			cost.FormatTime(c.Best(sizes[0]).Time()), cost.FormatRate(largest.BusBandwidth()), cost.FormatSize(largest.Crossover()))}
	}}
}

// benchmarkMisses sets the model beside measurements, for the hardware whose results differ by size and by setting.
func benchmarkMisses() Figure {
	return Figure{Draw: func([]int, int, int) Frame {
		lines := []Line{toned(Quiet, "%-42s %8s %11s %11s", "All-reduce busbw", "Message", "Published", "Estimate")}
		var sources []string
		for _, r := range cost.Published() {
			if r.GPU != "H200 SXM" || r.Floor || r.Collective != cost.AllReduce {
				continue
			}
			name := fmt.Sprintf("%d × %s %s", r.GPUs, r.GPU, r.Variant)
			if r.Nodes > 1 {
				name = fmt.Sprintf("%d nodes of %sover %s", r.Nodes, name, r.Fabric.Name)
			}
			lines = append(lines, toned(Plain, "%-42s %8s %11s %11s", name, cost.FormatSize(r.Size), cost.FormatRate(r.Bus),
				cost.FormatRate(r.Predict().BusBandwidth())))
			sources = append(sources, r.Source)
		}
		from := strings.Join(slices.Compact(sources), " and ")
		return Frame{Lines: lines, Caption: "All are healthy runs, from " + from + ". NVLS lets the NVSwitches do the adding, which lifts busbw."}
	}}
}
