package logs

import (
	"slices"

	"unstick/probes/facts"
)

// latestRunStarts finds, for each file that holds several runs, the line at which the last one begins. It also gives
// the processes that a later one has replaced.
func latestRunStarts(trackers []*tracker) (starts map[int]int, superseded map[*tracker]bool) {
	type rankSlot struct{ file, rank, world int }
	type deviceSlot struct {
		file, device int
		host         facts.Host
	}
	byRank, byDevice := map[rankSlot]*tracker{}, map[deviceSlot]*tracker{}
	starts, superseded = map[int]int{}, map[*tracker]bool{}
	for _, t := range slices.Backward(trackers) {
		rank, device := rankSlot{t.file, t.Rank, t.World}, deviceSlot{t.file, t.Device, t.Host}
		for _, later := range []*tracker{byRank[rank], byDevice[device]} {
			if later != nil && replaces(later, t) {
				superseded[t] = true
				if start, ok := starts[t.file]; !ok || later.firstLine < start {
					starts[t.file] = later.firstLine
				}
			}
		}
		if superseded[t] {
			continue
		}
		if t.World > 0 {
			byRank[rank] = t
		}
		byDevice[device] = t
	}
	return starts, superseded
}

// firstFailedAttempt goes back from the run that begins at start, through one file's automatic restarts, to the last
// attempt that finished start-up. It gives that attempt's first line: what fails after it is often only its debris.
func firstFailedAttempt(trackers []*tracker, start int, restarts []int) int {
	for start > 0 {
		cut, _ := slices.BinarySearchFunc(trackers, start, func(t *tracker, line int) int { return t.firstLine - line })
		progressed := slices.ContainsFunc(trackers[cut:], func(t *tracker) bool { return t.Completed > 0 })
		trackers = trackers[:cut]
		restarted := cut > 0 && slices.ContainsFunc(restarts, func(line int) bool { return line > trackers[cut-1].firstLine && line < start })
		if progressed || !restarted {
			break
		}
		starts, _ := latestRunStarts(trackers)
		start = starts[trackers[0].file]
	}
	return start
}

// replaces must not mistake logs that were merely joined end to end, in which every rank may say device 0.
func replaces(later, earlier *tracker) bool {
	switch {
	case later.firstLine <= earlier.lastLine:
		return false
	case later.Host == earlier.Host && later.PID == earlier.PID:
		return true
	case later.World > 0 && earlier.World > 0:
		// Two claims to one rank of one communicator are a fault, not a second run.
		return later.Rank == earlier.Rank && (later.firstComm != earlier.firstComm || later.firstComm == "" && later.Host == earlier.Host)
	}
	// One of them never learnt its rank. In a single run, it could not be that the other finished starting.
	return later.Completed > 0 || earlier.Completed > 0 && later.Phase >= facts.PhaseBootstrap
}
