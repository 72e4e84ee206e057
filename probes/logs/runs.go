package logs

import (
	"slices"

	"unstick/probes/facts"
)

// latestRunStarts finds, for each file that holds several runs, the line at which the last one begins. It also marks
// the processes that a later one has replaced.
func latestRunStarts(trackers []*tracker) map[int]int {
	type rankSlot struct{ file, rank, world int }
	type deviceSlot struct {
		file, device int
		host         facts.Host
	}
	byRank, byDevice := map[rankSlot]*tracker{}, map[deviceSlot]*tracker{}
	starts := map[int]int{}
	for _, t := range slices.Backward(trackers) {
		rank, device := rankSlot{t.file, t.Rank, t.World}, deviceSlot{t.file, t.Device, t.Host}
		for _, later := range []*tracker{byRank[rank], byDevice[device]} {
			if later != nil && replaces(later, t) {
				t.superseded = true
				if start, ok := starts[t.file]; !ok || later.firstLine < start {
					starts[t.file] = later.firstLine
				}
			}
		}
		if t.superseded {
			continue
		}
		if t.World > 0 {
			byRank[rank] = t
		}
		byDevice[device] = t
	}
	return starts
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
