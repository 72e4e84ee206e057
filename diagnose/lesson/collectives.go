package lesson

import (
	"fmt"

	"unstick/diagnose/cost"
)

func collectiveFigures() map[string]Figure {
	return map[string]Figure{
		"results":        resultsFigure(),
		"participation":  participationFigure(),
		"completion":     completionFigure(),
		"ring":           chunksFigure(ownNumbers, ringAllReduce),
		"ring-cost":      ringCostFigure(),
		"ring-slow-link": slowLinkFigure(),
		"tree":           treeFigure(),
		"doubling":       doublingFigure(),
		"race":           raceFigure(),
		"forced":         forcedFigure(),
		"reduce-scatter": chunksFigure(ownNumbers, ringReduceScatter),
		"all-gather":     chunksFigure(ownShards, ringAllGather),
		"sharded-step":   shardedStepFigure(),
		"sharded-cost":   shardedCostFigure(),
		"swap":           swapFigure(),
		"shift":          shiftFigure(),
		"in-order":       inOrderFigure(),
		"pipeline":       pipelineFigure(),
		"mismatch":       mismatchFigure(),
		"mismatch-logs":  mismatchLogsFigure(),
		"circle":         circleFigure(),
	}
}

// loneGPU is a node with one GPU and one port, so that every rank is a node and every hop costs the same.
func loneGPU() cost.Preset { return presetNamed("gh200") }

func estimatedOnLoneGPUs() Line {
	return estimated("nodes with one GPU and one port of %s", gigabits(loneGPU().Rail))
}

func rankControl(counts []int, first int) Control {
	return countDial("Ranks", first, counts...).Control
}

var messageSizes = []float64{cost.KiB, 64 * cost.KiB, cost.MiB, 32 * cost.MiB, cost.GiB}

func sizeControl(first int) Control {
	return newDial("Size", cost.FormatSize, first, messageSizes...).Control
}

func spanf(tone Tone, format string, args ...any) Span {
	return Span{fmt.Sprintf(format, args...), tone}
}
