package rules

import (
	"cmp"
	"slices"
	"time"

	"unstick/probes/logtime"
)

// sameZone is how near two clocks' readings must come to be taken for one zone's. Zones differ by at least twice that.
const sameZone = 15 * time.Minute

// inOrder sorts by time what can be. The rest keep their order within their file, except that a fault comes first:
// buffered output puts a rank's last words after its victims'.
func inOrder(episodes []*episode) []*episode {
	slices.SortStableFunc(episodes, func(a, b *episode) int {
		return cmp.Or(cmp.Compare(a.first.line.File, b.first.line.File), cmp.Compare(a.first.line.Number, b.first.line.Number))
	})
	placeInTime(episodes)
	ordered := filter(episodes, func(e *episode) bool { return !e.placeInTime.IsZero() })
	slices.SortStableFunc(ordered, func(a, b *episode) int { return a.placeInTime.Compare(b.placeInTime) })
	var faults []*episode
	for _, e := range episodes {
		switch {
		case !e.placeInTime.IsZero():
		case e.first.fault:
			faults = append(faults, e)
		default:
			ordered = slices.Insert(ordered, placeInFile(ordered, e), e)
		}
	}
	return append(faults, ordered...)
}

// placeInFile is after all that its file has above it, or else before all that it has below.
func placeInFile(ordered []*episode, e *episode) int {
	at := len(ordered)
	for i, other := range slices.Backward(ordered) {
		switch line := other.first.line; {
		case line.File != e.first.line.File || other.first.before > 0:
		case line.Number <= e.first.line.Number:
			return i + 1
		default:
			at = i
		}
	}
	return at
}

// placeInTime compares the stamps of the job's own clock, and of any other that evidently shows the same zone.
func placeInTime(episodes []*episode) {
	timed := filter(episodes, func(e *episode) bool { return e.start.Clock != logtime.None })
	if len(timed) == 0 {
		return
	}
	lacks := func(e *episode) int {
		switch onWall := e.start.Clock != logtime.Uptime; {
		case onWall && !e.start.NoYear:
			return 0
		case onWall && !e.start.NoDay:
			return 1
		}
		return 2
	}
	fullest := slices.MinFunc(timed, func(a, b *episode) int { return lacks(a) - lacks(b) }).start
	lead := slices.MinFunc(timed, func(a, b *episode) int { return cmp.Compare(a.start.Clock, b.start.Clock) })
	var zone *time.Location
	readings := map[*episode]time.Time{}
	for _, e := range timed {
		stamp := e.start.Near(fullest)
		if stamp.Clock == logtime.Zoned {
			zone = cmp.Or(zone, stamp.Time.Location())
			stamp.Time = stamp.Time.In(zone)
		}
		readings[e] = stamp.Wall()
	}
	agree := map[logtime.Clock]bool{lead.start.Clock: true}
	for _, e := range timed {
		agree[e.start.Clock] = agree[e.start.Clock] || slices.ContainsFunc(timed, func(other *episode) bool {
			return other.start.Clock == lead.start.Clock && readings[e].Sub(readings[other]).Abs() <= sameZone
		})
	}
	for _, e := range timed {
		if e.start.Clock == logtime.Uptime && (lead.start.Clock != logtime.Uptime || e.first.line.File != lead.first.line.File) {
			continue // each node has booted at its own time
		}
		if agree[e.start.Clock] {
			e.placeInTime = readings[e]
		}
	}
}
