package lesson

import "maps"

// Figures gives each figure by its name.
func Figures() map[string]Figure {
	all := collectiveFigures()
	maps.Copy(all, costFigures())
	return all
}

// collectiveFigures are about one collective, and the calls that make it.
func collectiveFigures() map[string]Figure {
	return map[string]Figure{
		"results":        resultsFigure(),
		"participation":  participationFigure(),
		"completion":     completionFigure(),
		"ring":           chunksFigure(ownNumbers, ringAllReduce),
		"ring-cost":      ringCostFigure(),
		"ring-slow-link": ringSlowLinkFigure(),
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
