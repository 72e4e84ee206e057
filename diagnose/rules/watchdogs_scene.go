package rules

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"unstick/diagnose/verdict"
	"unstick/diagnose/waits"
	"unstick/probes/facts"
)

// alarms is a run's watchdog lines, with their global ranks worked out.
type alarms struct {
	timeouts, signals, stuck []facts.Alarm
	waiting                  map[int]bool // ranks that timed out, or that a signal came from
	// numbered is false when some ranks are known only by their numbers within several groups, so that none may be named.
	numbered bool
	oneGroup bool // every timeout's rank in its group is its global rank
}

func (c *Case) sortAlarms() alarms {
	all := alarms{waiting: make(map[int]bool, len(c.Logs.Watchdogs.Alarms)), numbered: true, oneGroup: true}
	// srun numbers tasks, and a task may be one rank or a node's torchrun.
	labelsAreRanks := len(c.ranks) > 1 && !c.anyRank(func(r rank) bool { return r.logged == nil || r.logged.Label != r.number })
	unlabelled := map[int]facts.Alarm{}
	all.timeouts = slices.Grow(all.timeouts, len(c.Logs.Watchdogs.Alarms))
	for _, a := range c.Logs.Watchdogs.Alarms {
		if a.Rank == facts.Unknown && labelsAreRanks {
			a.Rank = a.Label
		}
		if a.Rank == facts.Unknown {
			// A second timeout under one number is another group's, unless it is later in the same queue or a copy.
			first, again := unlabelled[a.Local]
			switch {
			case a.Kind != facts.AlarmTimeout:
			case !again:
				unlabelled[a.Local] = a
			case a.Label != first.Label, a.Seq == first.Seq && !strings.HasSuffix(a.Line.Text, tailOf(first.Line.Text)):
				all.numbered = false
			}
			a.Rank = a.Local
			all.numbered = all.numbered && (a.Group == facts.ProcessGroup{} || a.Group.Default())
		}
		switch a.Kind {
		case facts.AlarmStuck:
			all.stuck = append(all.stuck, a)
		case facts.AlarmSignal:
			all.signals, all.waiting[a.From] = append(all.signals, a), true
		default:
			all.timeouts, all.waiting[a.Rank] = append(all.timeouts, a), true
			all.oneGroup = all.oneGroup && (a.Local == facts.Unknown || a.Local == a.Rank)
		}
	}
	delete(all.waiting, facts.Unknown)
	all.oneGroup = all.oneGroup && all.numbered
	return all
}

// tailOf gives the end of a timeout's line, which says to the millisecond how long it ran.
func tailOf(text string) string { return text[max(0, strings.LastIndex(text, "ran for ")):] }

// groupKey is equal for the lines of one process group. Where that cannot be told it holds the call, so that
// nothing is compared.
type groupKey struct {
	guid, id string
	seq      int
	op       string
}

var defaultGroup = groupKey{guid: facts.DefaultGroupName}

// isPointToPoint is true of what has sequence numbers of its own. A batch of sends gives no sizes.
func isPointToPoint(a facts.Alarm) bool {
	return a.Op == "SEND" || strings.HasPrefix(a.Op, "RECV") || a.Op == "COALESCED" && a.In == facts.Unknown
}

// comparableSize is empty where members may pass different sizes.
func comparableSize(a facts.Alarm) string {
	uneven := strings.Contains(a.Op, "ALLTOALL") || a.Op == "GATHER" || a.Op == "SCATTER" || a.Op == "COALESCED" && a.In == a.Out
	if uneven || a.In == facts.Unknown {
		return ""
	}
	return strconv.Itoa(a.In)
}

// groupKeys gives a function that places a timeout. Before PyTorch 2.3 no line names its group, and an excerpt may
// lack the one that does.
func (all alarms) groupKeys() func(facts.Alarm) groupKey {
	named := func(a facts.Alarm) (groupKey, bool) {
		if a.Group.Default() {
			return defaultGroup, true
		}
		return groupKey{guid: a.Group.GUID}, a.Group.GUID != ""
	}
	bySeq, shared := map[int]groupKey{}, map[int]bool{}
	for _, a := range all.timeouts {
		if key, ok := named(a); ok {
			other, again := bySeq[a.Seq]
			bySeq[a.Seq], shared[a.Seq] = key, shared[a.Seq] || again && other != key
		}
	}
	lowest, highest := 0, 0
	for i, signal := range all.signals {
		highest = max(highest, signal.Completed)
		if i == 0 || signal.Enqueued < lowest {
			lowest = signal.Enqueued
		}
	}
	return func(a facts.Alarm) groupKey {
		key, ok := named(a)
		other, adopted := bySeq[a.Seq]
		// In one group, a rank can be no more than one collective from the oldest that is unfinished.
		fitsDefault := len(all.signals) == 0 || lowest >= a.Seq-1 && highest <= a.Seq
		switch {
		case isPointToPoint(a) || a.Seq == facts.Unknown:
		case ok:
			return key
		case !all.oneGroup:
		case a.Group.ID != "":
			return groupKey{id: a.Group.ID}
		case adopted && !shared[a.Seq]:
			return other
		case fitsDefault:
			return defaultGroup
		}
		return groupKey{key.guid, a.Group.ID, a.Seq, a.Op}
	}
}

func groupName(g facts.ProcessGroup) string {
	number := cmp.Or(g.GUID, g.ID)
	switch {
	case g.Default():
		return "the default group"
	case number == "":
		return ""
	case g.Description == "" || g.Description == "undefined":
		return "group " + number
	}
	return fmt.Sprintf("group %s (%s)", number, g.Description)
}

// watchdogScene arranges the alarms by group. world is 0 unless the input is whole.
func (c *Case) watchdogScene(all alarms, world int) waits.Scene {
	scene := waits.Scene{Whole: world > 0}
	type seat struct{ group, rank int }
	lines := len(all.timeouts) + len(all.signals)
	index, seated := map[groupKey]int{}, make(map[seat]bool, lines)
	locals := map[int]map[int]int{} // by group, its members' global ranks
	// A rank's first line counts: any later timeout is of what was queued behind.
	put := func(key groupKey, a *facts.Alarm, place waits.Place) {
		i, known := index[key]
		if !known {
			i = len(scene.Groups)
			index[key], scene.Groups = i, append(scene.Groups, waits.Group{})
			if key == defaultGroup {
				scene.Groups[i].Places = make([]waits.Place, 0, lines)
			}
		}
		if a.Rank == facts.Unknown || seated[seat{i, a.Rank}] {
			return
		}
		group := &scene.Groups[i]
		if group.Name == "" {
			group.Name = groupName(a.Group)
		}
		place.Rank, place.Evidence = a.Rank, func() verdict.Evidence { return c.quote(a.Line) }
		group.Places, seated[seat{i, a.Rank}] = append(group.Places, place), true
		if key != defaultGroup && key == (groupKey{guid: key.guid}) && a.Local != facts.Unknown {
			if locals[i] == nil {
				locals[i] = map[int]int{}
			}
			locals[i][a.Local] = a.Rank
		}
	}
	keyOf, timedOut := all.groupKeys(), make(map[int]bool, len(all.timeouts))
	for i, a := range all.timeouts {
		key, call := keyOf(a), waits.Call{Seq: int64(max(0, a.Seq)), Op: a.Op}
		if key.seq == 0 {
			call.Size = comparableSize(a)
		}
		timedOut[a.Rank] = true
		put(key, &all.timeouts[i], waits.Place{Entered: int64(max(0, a.Seq, a.Enqueued)), Waiting: waits.Yes, Calls: []waits.Call{call}})
	}
	for i, a := range all.signals {
		place := waits.Place{Entered: int64(a.Enqueued), Waiting: waits.No}
		if a.Completed < a.Enqueued {
			place.Waiting, place.Calls = waits.Yes, []waits.Call{{Seq: int64(a.Completed + 1)}}
		}
		put(defaultGroup, &all.signals[i], place)
		// The sender timed out, perhaps in another group and out of sight.
		if a.From != facts.Unknown && !timedOut[a.From] {
			put(groupKey{seq: facts.Unknown}, &facts.Alarm{Speaker: facts.Speaker{Rank: a.From}, Line: a.Line}, waits.Place{Waiting: waits.Yes})
		}
	}
	if i, ok := index[defaultGroup]; ok && world > 0 {
		scene.Groups[i].Members = make([]int, world)
		for rank := range world {
			scene.Groups[i].Members[rank] = rank
		}
	}
	for i, globals := range locals {
		scene.Groups[i].Members = fillGaps(globals, world)
	}
	return scene
}

// fillGaps finds the members between those that spoke, if these are evenly spaced as in a device mesh. It gives nil
// unless there is a gap, since a group's size is never logged.
func fillGaps(globals map[int]int, world int) (members []int) {
	locals := slices.Sorted(maps.Keys(globals))
	first, last := locals[0], locals[len(locals)-1]
	if len(locals) < 2 || len(locals) == last+1 || len(locals) <= last/2 {
		return nil
	}
	stride := (globals[last] - globals[first]) / (last - first)
	for local := range last + 1 {
		rank := globals[first] + (local-first)*stride
		if known, spoke := globals[local]; spoke && known != rank || stride <= 0 || rank < 0 || rank >= world {
			return nil
		}
		members = append(members, rank)
	}
	return members
}
