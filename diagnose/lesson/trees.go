package lesson

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"unstick/diagnose/cost"
)

func againstTheRing(steps, ranks int) string {
	return fmt.Sprintf("Every rank has the full sum. Steps: %d, against a ring's %d.", steps, len(ringAllReduce(ranks)))
}

func treeFigure() Figure {
	counts := []int{4, 8, 16}
	return Figure{Controls: []Control{rankControl(counts, 1)}, Draw: func(choices []int, step, _ int) Frame {
		const margin, span = 12, 64
		ranks := counts[choices[0]]
		rounds, column := treeAllReduce(ranks), min(8, span/ranks)
		played := rounds[:min(step, len(rounds))]
		// With a 1 on each rank, a sum counts the ranks that are in it.
		held := newHoldings(ranks, 1, func(int, int) int { return 1 }).after(played)
		var lines []Line
		for level := range len(rounds)/2 + 1 {
			lines = append(lines, toned(Plain, "%*s%s", margin, "", treeLevel(ranks, level, column)))
		}
		names, sums := toned(Quiet, "%-*s", margin, "rank"), toned(Quiet, "%-*s", margin, "its sum")
		for rank := range ranks {
			_, received := arrival(played, rank)
			cell := sumCell(held[rank][0], false, received, 4)
			cell.Text += strings.Repeat(" ", column-4)
			if held[rank][0] == ranks {
				cell.Tone = Good
			}
			names, sums = append(names, spanf(Quiet, "%3d%*s", rank, column-3, "")), append(sums, cell)
		}
		caption := "Each rank starts with a 1. Press → to send them up the tree."
		switch step := len(played); {
		case step == len(rounds):
			caption = againstTheRing(step, ranks)
		case step == len(rounds)/2:
			caption = "Up: rank 0, the root, has the full sum. Now it must come down again."
		case step > len(rounds)/2:
			caption = "Down: the ranks marked [ ] copy the full sum from their parents."
		case step > 0:
			caption = "Up: the ranks marked [ ] add their children's sums to their own."
		}
		return Frame{Lines: append(lines, nil, names, sums), Steps: len(rounds) + 1, Caption: caption}
	}}
}

// treeLevel draws the ranks at one depth, each with a branch to above each child.
func treeLevel(ranks, level, column int) string {
	row, at := []rune(strings.Repeat(" ", ranks*column)), func(rank int) int { return rank*column + 2 }
	for child := 1; child < ranks; child++ {
		if parent := treeParent(ranks, child); treeDepth(ranks, parent) == level {
			for x := at(min(child, parent)); x < at(max(child, parent)); x++ {
				row[x] = '─'
			}
			row[at(child)] = '╮'
			if child < parent {
				row[at(child)] = '╭'
			}
		}
	}
	for rank := range ranks {
		if name := []rune(strconv.Itoa(rank)); treeDepth(ranks, rank) == level {
			copy(row[at(rank)+1-len(name):], name)
		}
	}
	return string(row)
}

func doublingFigure() Figure {
	counts := []int{2, 4, 6, 8}
	return Figure{Controls: []Control{rankControl(counts, 3)}, Draw: func(choices []int, step, _ int) Frame {
		ranks := counts[choices[0]]
		rounds, start := doublingAllReduce(ranks), newHoldings(ranks, 1, ownNumber)
		step = min(step, len(rounds))
		lines := []Line{toned(Quiet, "%16s", "start")}
		for rank := range ranks {
			lines = append(lines, toned(Plain, "rank %d %9d", rank, start[rank][0]))
		}
		for played := 1; played <= step; played++ {
			lines[0] = append(lines[0], spanf(Quiet, "%13s %d", "step", played))
			for rank, held := range start.after(rounds[:played]) {
				from, tone := "", Plain
				if got, received := arrival(rounds[:played], rank); received {
					from = fmt.Sprintf("%d→", got.from)
				}
				if held[0] == fullSum(ranks, 0) {
					tone = Good
				}
				lines[rank+1] = append(lines[rank+1], spanf(Quiet, "%6s", from), spanf(tone, "%9d", held[0]))
			}
		}
		caption := "Each digit of a sum stands for one rank. Press → for the first swap."
		if step == len(rounds) {
			caption = againstTheRing(step, ranks)
		} else if got, _ := arrival(rounds[:step], 0); step > 0 && len(rounds[step-1]) < len(rounds[step]) {
			caption = "The ranks beyond a power of two hand in their numbers, and wait."
		} else if step > 0 {
			caption = fmt.Sprintf("Rank 0 swaps with rank %d, which %[1]d→ marks, and both add. So do all the pairs.", got.from)
		}
		return Frame{Lines: lines, Steps: len(rounds) + 1, Caption: caption}
	}}
}

var raceRanks = []int{4, 16, 64, 256, 1024}

func raceFigure() Figure {
	const columns, barWidth = "%-9v %6v %10v %11v %10v  %v", 24
	return Figure{Controls: []Control{rankControl(raceRanks, 2), sizeControl(0)}, Draw: func(choices []int, _, _ int) Frame {
		ranks, size := raceRanks[choices[0]], messageSizes[choices[1]]
		values := map[string]string{"ranks": strconv.Itoa(ranks), "size": cost.FormatSize(size)}
		var runners []cost.Estimate
		var times []float64
		for _, algorithm := range []cost.Algorithm{cost.Ring, cost.Tree, cost.Doubling} {
			e := loneGPU().Cluster(ranks).AllReduce(algorithm, size)
			runners, times = append(runners, e), append(times, e.Time())
			values[string(algorithm)+"_steps"], values[string(algorithm)+"_time"] = strconv.Itoa(e.Steps), cost.FormatTime(e.Time())
		}
		winner := runners[slices.Index(times, slices.Min(times))]
		lines := []Line{estimatedOnLoneGPUs(), toned(Quiet, columns, "", "steps", "latency", "+ transfer", "= time", "")}
		for _, e := range runners {
			tone := Plain
			if e == winner {
				tone = Good
			}
			lines = append(lines, toned(tone, columns, e.Algorithm, e.Steps, cost.FormatTime(e.Latency), cost.FormatTime(e.Transfer), cost.FormatTime(e.Time()),
				strings.Repeat("█", max(1, int(e.Time()/slices.Max(times)*barWidth)))))
		}
		return Frame{Lines: lines, Values: values, Caption: map[cost.Algorithm]string{
			cost.Ring:     "The ring wins: bytes cost the most here, and it sends the fewest.",
			cost.Tree:     "The tree wins: far fewer steps than the ring, and fewer bytes than doubling.",
			cost.Doubling: "Doubling wins: steps cost the most here, and it takes the fewest.",
		}[winner.Algorithm]}
	}}
}

func forcedFigure() Figure {
	forced := []cost.Algorithm{"", cost.Ring, cost.Tree}
	return Figure{Controls: []Control{{Name: "NCCL_ALGO", Choices: []string{"not set", "Ring", "Tree"}}}, Draw: func(choices []int, _, _ int) Frame {
		algorithm, worst, lines := forced[choices[0]], 1.0, []Line{estimatedOnLoneGPUs(), toned(Quiet, "%6s", "ranks")}
		for _, size := range messageSizes {
			lines[1] = append(lines[1], spanf(Quiet, "%14s", cost.FormatSize(size)))
		}
		for _, ranks := range raceRanks {
			line, cluster := toned(Plain, "%6d", ranks), loneGPU().Cluster(ranks)
			for _, size := range messageSizes {
				best := cluster.Best(size)
				cell := spanf(Plain, "%14s", best.Algorithm)
				if algorithm != "" && algorithm != best.Algorithm {
					slower := cluster.AllReduce(algorithm, size).Time() / best.Time()
					cell, worst = spanf(Bad, "%7s slower", multiple(slower)), max(worst, slower)
					if multiple(slower) == multiple(1) {
						cell = spanf(Plain, "%14s", "as fast")
					}
				}
				line = append(line, cell)
			}
			lines = append(lines, line)
		}
		caption := "The faster of ring and tree, for each size. Press 1 to force one."
		if algorithm != "" {
			caption = fmt.Sprintf("With the %s forced, an all-reduce takes up to %s as long.", algorithm, multiple(worst))
		}
		return Frame{Lines: lines, Caption: caption}
	}}
}
