package lesson

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"unstick/diagnose/cost"
)

// shardedMove is one thing that FSDP does to one layer.
type shardedMove struct {
	layer                   int
	collective              string // if it is one
	wholeWeights, wholeGrad bool   // what the rank holds after it
	caption                 string
}

func shardedMoves(layers int) (moves []shardedMove) {
	for layer := range layers {
		moves = append(moves,
			shardedMove{layer, "all-gather", true, false, "Forward: an all-gather lends every rank the whole of layer %d."},
			shardedMove{layer, "", false, false, "Each rank runs layer %d on its own batch, and frees what it borrowed."})
	}
	for layer := layers - 1; layer >= 0; layer-- {
		moves = append(moves,
			shardedMove{layer, "all-gather", true, false, "Backward: layer %d is needed again, so it is gathered again."},
			shardedMove{layer, "", false, true, "Each rank works out a whole gradient for layer %d, from its own batch."},
			shardedMove{layer, "reduce-scatter", false, false, "A reduce-scatter sums layer %d's gradients, and leaves each rank its shard."})
	}
	return moves
}

func shardedStepFigure() Figure {
	const layers, barWidth = 3, 16
	counts, moves := []int{2, 4, 8}, shardedMoves(layers)
	return Figure{Controls: []Control{rankControl(counts, 1)}, Draw: func(choices []int, step, _ int) Frame {
		shard, played := barWidth/counts[choices[0]], moves[:min(step, len(moves))]
		held := func(whole, sharded bool) Span {
			switch {
			case whole:
				return spanf(Active, "    %s%s", strings.Repeat("█", shard), strings.Repeat("▒", barWidth-shard))
			case sharded:
				return spanf(Plain, "    %s%s", strings.Repeat("█", shard), strings.Repeat("·", barWidth-shard))
			}
			return spanf(Quiet, "    %s", strings.Repeat("·", barWidth))
		}
		now, caption, calls := shardedMove{layer: -1}, "Rank 0 keeps only its shard of each layer. Press → to run a training step.", map[string]int{}
		for _, now = range played {
			calls[now.collective]++
			caption = fmt.Sprintf(now.caption, now.layer+1)
		}
		lines := []Line{toned(Quiet, "%-13s%-*s%s", "On rank 0", barWidth+4, "weights", "gradients")}
		for layer := range layers {
			here := layer == now.layer
			reduced := slices.ContainsFunc(played, func(m shardedMove) bool { return m.layer == layer && m.collective == "reduce-scatter" })
			line := Line{spanf(Plain, "  layer %d", layer+1), held(here && now.wholeWeights, true), held(here && now.wholeGrad, reduced)}
			if here && now.collective != "" {
				line = append(line, spanf(Active, "   ← %s", now.collective))
			}
			lines = append(lines, line)
		}
		lines = append(lines, toned(Quiet, "%13s█ its shard   ▒ held for now   · not held", ""), nil,
			toned(Plain, "All-gathers so far: %d   Reduce-scatters: %d", calls["all-gather"], calls["reduce-scatter"]))
		return Frame{Lines: lines, Caption: caption, Steps: len(moves) + 1}
	}}
}

// adamState is the bytes for each parameter in mixed precision: weight and gradient in 16 bits, and the weight and two moments in 32.
const adamState = 2*2 + 3*4

func shardedCostFigure() Figure {
	const columns = "%-30v %20v %20v"
	models, nodes, node := []float64{1e9, 7e9, 70e9}, []int{1, 2, 8, 64}, presetNamed(usualNode)
	controls := []Control{
		newDial("Parameters", cost.FormatCount, 1, models...).Control,
		newDial("GPUs", func(n int) string { return strconv.Itoa(n * node.GPUs) }, 2, nodes...).Control,
	}
	return Figure{Controls: controls, Draw: func(choices []int, _, _ int) Frame {
		parameters, cluster := models[choices[0]], node.Cluster(nodes[choices[1]])
		size, state := parameters*jobOn(usualNode).Gradient, parameters*adamState
		whole, half := cluster.AllReduce(cost.Ring, size), cluster.AllGather(size)
		const halves = 3 // two all-gathers and a reduce-scatter
		values := map[string]string{"model": cost.FormatCount(parameters), "gpus": strconv.Itoa(cluster.Ranks()),
			"copied": cost.FormatSize(bytesSent(whole)), "sharded": cost.FormatSize(halves * bytesSent(half)),
			"state": cost.FormatSize(state), "shard": cost.FormatSize(state / float64(cluster.Ranks()))}
		return Frame{Values: values, Lines: []Line{
			estimated("nodes of %d H100s, %s a node", node.GPUs, gigabits(cluster.Network.Rate)),
			toned(Quiet, columns, "For each GPU", "copies (DDP)", "shards (FSDP)"),
			toned(Plain, columns, "weights, gradients, optimiser", values["state"], values["shard"]),
			toned(Plain, columns, "laps of the ring in a step", 2, halves),
			toned(Plain, columns, "sent in a step", values["copied"], values["sharded"]),
			toned(Plain, columns, "time to send it", cost.FormatTime(whole.Transfer), cost.FormatTime(halves*half.Transfer)),
		}, Caption: fmt.Sprintf("Sharding keeps 1/%d of the state, and sends %.1f times the bytes.", cluster.Ranks(), halves*bytesSent(half)/bytesSent(whole))}
	}}
}
