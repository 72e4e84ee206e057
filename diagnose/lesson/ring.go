package lesson

import (
	"fmt"
	"strconv"
	"strings"

	"unstick/diagnose/cost"
)

// chunksFigure plays a ring algorithm, and shows every chunk of every rank.
func chunksFigure(start func(ranks int) holdings, algorithm func(ranks int) []round) Figure {
	counts := []int{2, 3, 4, 5, 6}
	return Figure{Controls: []Control{rankControl(counts, 2)}, Draw: func(choices []int, step, _ int) Frame {
		ranks := counts[choices[0]]
		rounds := algorithm(ranks)
		played := rounds[:min(step, len(rounds))]
		held, lines := start(ranks).after(played), []Line{toned(Quiet, "%7s", "")}
		for chunk := range ranks {
			lines[0] = append(lines[0], spanf(Quiet, "  chunk %c", 'A'+chunk))
		}
		for rank := range ranks {
			line := toned(Plain, "rank %d ", rank)
			got, received := arrival(played, rank)
			for chunk, sum := range held[rank] {
				line = append(line, sumCell(sum, sum == fullSum(ranks, chunk), received && got.chunk == chunk, 9))
			}
			if received {
				line = append(line, spanf(Quiet, "  ← %c from %d", 'A'+got.chunk, got.from))
			}
			lines = append(lines, line)
		}
		lines = append(lines, toned(Quiet, "%9s[ ] has just changed   ✓ is the full sum", ""))
		return Frame{Lines: lines, Steps: len(rounds) + 1, Caption: chunksCaption(rounds, len(played), start(ranks)),
			Values: map[string]string{"ranks": strconv.Itoa(ranks), "steps": strconv.Itoa(len(rounds))}}
	}}
}

// sumCell ends each number in the same column, whatever its marks.
func sumCell(sum int, full, fresh bool, width int) Span {
	text, tone := strconv.Itoa(sum), Plain
	switch {
	case sum == 0:
		text, tone = "·", Quiet
	case full:
		text, tone = "✓"+text, Good
	case fresh:
		tone = Active
	}
	if fresh {
		return spanf(tone, "%*s", width, "["+text+"]")
	}
	return spanf(tone, "%*s ", width-1, text)
}

func chunksCaption(rounds []round, step int, start holdings) string {
	if step == 0 {
		return "Nothing has been sent yet. Press → for the first step."
	}
	got, _ := arrival(rounds[:step], 1)
	before := start.after(rounds[:step-1])
	sent, own := before[got.from][got.chunk], before[got.to][got.chunk]
	switch lastOfLap := step == len(rounds) || got.adds != rounds[step][0].adds; {
	case got.adds && lastOfLap:
		return fmt.Sprintf("Rank 1 adds %d to its %d. Each rank now has the full sum of one chunk: that is a reduce-scatter.", sent, own)
	case got.adds:
		return fmt.Sprintf("Every rank sends and receives at once. Rank 1 gets %d from rank 0, and adds it to its own %d in chunk %c.", sent, own, 'A'+got.chunk)
	case lastOfLap:
		return "The last copies arrive, which ends the all-gather. Every rank now has every chunk in full."
	}
	return fmt.Sprintf("Finished chunks go round, with nothing to add. Rank 1 copies chunk %c from rank 0.", 'A'+got.chunk)
}

// bytesSent is what each rank of a ring sends, which is how bus bandwidth is defined.
func bytesSent(e cost.Estimate) float64 { return e.BusBandwidth() * e.Time() }

func ringCostFigure() Figure {
	const columns = "%6v %7v %12v %11v %11v %11v   %v"
	return Figure{Controls: []Control{sizeControl(4)}, Draw: func(choices []int, _, _ int) Frame {
		size, counts := messageSizes[choices[0]], []int{2, 4, 16, 64, 256, 1024}
		ring := func(ranks int) cost.Estimate { return loneGPU().Cluster(ranks).AllReduce(cost.Ring, size) }
		lines := []Line{estimatedOnLoneGPUs(), toned(Quiet, columns, "ranks", "steps", "each sends", "latency", "+ transfer", "= time", "mostly")}
		for _, ranks := range counts {
			e, tone, mostly := ring(ranks), Plain, "transfer"
			if e.LatencyBound() {
				tone, mostly = Active, "latency"
			}
			lines = append(lines, toned(tone, columns, ranks, e.Steps, cost.FormatSize(bytesSent(e)),
				cost.FormatTime(e.Latency), cost.FormatTime(e.Transfer), cost.FormatTime(e.Time()), mostly))
		}
		few, many := counts[2], counts[3]
		return Frame{Lines: lines,
			Caption: fmt.Sprintf("At %s, %d ranks take %.1f times as long as %d.", cost.FormatSize(size), many, ring(many).Time()/ring(few).Time(), few),
			Values: map[string]string{"hop": cost.FormatTime(loneGPU().Fabric.Latency), "rate": cost.FormatRate(loneGPU().Rail), "size": cost.FormatSize(size),
				"few": strconv.Itoa(few), "many": strconv.Itoa(many),
				"few_time": cost.FormatTime(ring(few).Time()), "many_time": cost.FormatTime(ring(many).Time()),
				"few_sent": cost.FormatSize(bytesSent(ring(few))), "many_sent": cost.FormatSize(bytesSent(ring(many)))}}
	}}
}

func ringSlowLinkFigure() Figure {
	const ranks, slow, size, barWidth = 6, 3, cost.GiB, 24
	shares := []float64{1, 0.5, 0.25, 0}
	control := Control{Name: fmt.Sprintf("Link %d → %d", slow, slow+1), Choices: []string{"healthy", "half speed", "quarter speed", "down"}}
	return Figure{Controls: []Control{control}, Draw: func(choices []int, _, _ int) Frame {
		share, node := shares[choices[0]], loneGPU()
		healthy := node.Cluster(ranks).AllReduce(cost.Ring, size)
		node.Rail *= share
		carried, takes, caption := 0.0, "for ever", "No rank can finish. All of them wait, and all of them time out."
		if share > 0 {
			e := node.Cluster(ranks).AllReduce(cost.Ring, size)
			carried, takes = e.BusBandwidth(), cost.FormatTime(e.Time())
			caption = fmt.Sprintf("Every rank takes %.1f times as long. Only one link is busy.", e.Time()/healthy.Time())
		}
		if share == 1 {
			caption = "Every link is busy all the time. Press 1 to slow one down."
		}
		lines := []Line{estimatedOnLoneGPUs(), toned(Quiet, "%-6s %10s %10s  %-*s  %s", "link", "can carry", "carries", barWidth, "how busy", "its sender takes")}
		for rank := range ranks {
			rate, tone, busy := loneGPU().Rail, Plain, 0
			if rank == slow && share < 1 {
				rate, tone = node.Rail, Bad
			}
			if rate > 0 {
				busy = int(carried/rate*barWidth + 0.5)
			}
			lines = append(lines, toned(tone, "%d → %d  %10s %10s  %s%s  %s", rank, (rank+1)%ranks, cost.FormatRate(rate), cost.FormatRate(carried),
				strings.Repeat("█", busy), strings.Repeat("░", barWidth-busy), takes))
		}
		return Frame{Lines: lines, Caption: caption, Values: map[string]string{"size": cost.FormatSize(size)}}
	}}
}
