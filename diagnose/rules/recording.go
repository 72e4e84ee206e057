package rules

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"unstick/probes/facts"
)

// dumpSpread is how far apart the dumps of one occasion may be, with the nodes' clocks.
const dumpSpread = 2 * time.Minute

// largestUnseenJob bounds the ranks that a file's name alone may claim. A greater number there is a job's id or a PID.
const largestUnseenJob = 1 << 18

// recording is the flight recorder dumps of one occasion, one for each rank, arranged by process group.
type recording struct {
	facts.Recorders
	c      *Case
	dumps  []*facts.Dump // by rank
	byRank map[int]*facts.Dump
	groups []*recordedGroup
	world  int
	head   map[int]int32 // for each rank, the order of its oldest unfinished call
	// outdated are ranks whose dump shows an earlier run, or an earlier moment of this one.
	outdated  []int
	staggered bool          // the job made progress from one dump to the next
	misnamed  []*facts.Dump // the number in their names is no rank

	failureKnown, failureLogged bool
}

type recordedGroup struct {
	name    string
	members []int // nil if unknown
	places  []recordedPlace
	// passed is the last collective that some member finished and that cannot end without all of them.
	// finished is the last of any kind.
	passed, finished int64
	mixed            bool // its members' numbers cannot be compared
}

// recordedPlace is a rank's place in a group.
type recordedPlace struct {
	*facts.DumpPlace
	dump    *facts.Dump
	group   *recordedGroup
	entered int64
	counted bool // entered was recorded, not inferred
}

func (s recordedPlace) collectives() []facts.RecordedCall {
	return filter(s.Calls, func(call facts.RecordedCall) bool { return !call.Transfer })
}

// oldest gives the first unfinished collective, or nil.
func (s recordedPlace) oldest() *facts.RecordedCall {
	if i := slices.IndexFunc(s.Calls, func(call facts.RecordedCall) bool { return call.Unfinished && !call.Transfer }); i >= 0 {
		return &s.Calls[i]
	}
	return nil
}

func (c *Case) newRecording() *recording {
	r := &recording{Recorders: c.Logs.Recorders, c: c, byRank: map[int]*facts.Dump{}, failureKnown: c.failureKnown(), failureLogged: c.failureLogged()}
	r.chooseDumps()
	r.arrange()
	// A rank that ran further in an earlier run would make all others seem behind, so it goes first.
	r.leaveOut(r.fromLongerRun())
	overtaken, newest := r.overtaken(), r.newest()
	r.staggered = slices.ContainsFunc(overtaken, func(d *facts.Dump) bool { return d.Last == 0 || time.Duration(newest-d.Last) < dumpSpread })
	r.leaveOut(overtaken)
	return r
}

func (r *recording) newest() (last int64) {
	for _, d := range r.byRank {
		last = max(last, d.Last)
	}
	return last
}

// ofRanks gives the dumps whose names end in a rank, and sets the others aside.
func (r *recording) ofRanks() (dumps []*facts.Dump) {
	world, unseen := r.c.world(), largestUnseenJob
	for _, g := range r.Groups {
		if len(g.Ranks) > 0 {
			world = max(world, slices.Max(g.Ranks)+1)
			if g.Name == facts.DefaultGroupName {
				unseen = 0
			}
		}
	}
	for i := range r.Dumps {
		if d := &r.Dumps[i]; d.Rank < max(world, unseen) {
			dumps = append(dumps, d)
		} else {
			r.misnamed = append(r.misnamed, d)
		}
	}
	return dumps
}

// chooseDumps takes each rank's newest. A job with both backends has a recorder for each, and trains through NCCL.
func (r *recording) chooseDumps() {
	dumps := r.ofRanks()
	latest := map[bool]int64{} // by whether it is Gloo's
	for _, d := range dumps {
		latest[d.Gloo] = max(latest[d.Gloo], d.Last)
	}
	gloo := latest[true] > 0 && (latest[false] == 0 || time.Duration(latest[true]-latest[false]) > time.Hour)
	written := func(d *facts.Dump) time.Time { return r.c.Logs.Files[d.File].Modified }
	// Of two forms of one dump, only the pickle has frames. A dump without entries has only its file's time.
	newer := func(a, b *facts.Dump) bool {
		if a.Last == 0 || b.Last == 0 {
			return written(a).After(written(b))
		}
		return cmp.Or(cmp.Compare(a.Last, b.Last), len(r.Stacks[a.Stack])-len(r.Stacks[b.Stack]), written(a).Compare(written(b))) > 0
	}
	for _, d := range dumps {
		if other := r.byRank[d.Rank]; (d.Gloo == gloo || d.Entries == 0) && (other == nil || newer(d, other)) {
			r.byRank[d.Rank] = d
		}
	}
	newest := time.Unix(0, r.newest())
	for rank, d := range r.byRank {
		_, sane := r.age(d)
		writtenBefore := (sane || d.Last == 0) && written(d).Unix() > 0 && newest.Sub(written(d)) > dumpSpread
		// A hang ends at its timeout, so no rank of the same run has been quiet for much longer.
		if writtenBefore || d.Last > 0 && newest.Sub(time.Unix(0, d.Last)) > 2*cmp.Or(d.Timeout, time.Hour)+dumpSpread {
			r.outdated = append(r.outdated, rank)
			delete(r.byRank, rank)
		}
	}
}

func (r *recording) leaveOut(dumps []*facts.Dump) {
	for _, d := range dumps {
		r.outdated = append(r.outdated, d.Rank)
		delete(r.byRank, d.Rank)
	}
	if len(dumps) > 0 {
		r.arrange()
	}
}

func (r *recording) arrange() {
	r.dumps, r.groups, r.head, r.world = nil, nil, map[int]int32{}, r.c.world()
	byIndex := map[int]*recordedGroup{}
	var everyone *recordedGroup
	for _, rank := range slices.Sorted(maps.Keys(r.byRank)) {
		d := r.byRank[rank]
		r.dumps, r.world = append(r.dumps, d), max(r.world, rank+1)
		for i := range d.Places {
			place := &d.Places[i]
			g := byIndex[place.Group]
			if g == nil {
				recorded := r.Groups[place.Group]
				g = &recordedGroup{name: groupWords(recorded), members: recorded.Ranks}
				byIndex[place.Group], r.groups = g, append(r.groups, g)
				if len(g.members) > 0 {
					r.world = max(r.world, slices.Max(g.members)+1)
				} else if recorded.Name == facts.DefaultGroupName {
					everyone = g
				}
			}
			g.places, g.mixed = append(g.places, recordedPlace{DumpPlace: place, dump: d, group: g}), g.mixed || place.Mixed
			for _, call := range place.Calls {
				if head, has := r.head[rank]; call.Unfinished && (!has || call.Order < head) {
					r.head[rank] = call.Order
				}
			}
		}
	}
	for rank := 0; everyone != nil && rank < r.world; rank++ {
		everyone.members = append(everyone.members, rank)
	}
	for _, g := range r.groups {
		r.count(g)
	}
}

func groupWords(g facts.RecordedGroup) string {
	switch {
	case g.Description == "" || g.Description == "undefined":
		return "group " + g.Name
	case g.Name == facts.DefaultGroupName:
		return g.Description
	}
	return g.Description + " (group " + g.Name + ")"
}

// count works out how far each member of a group has come.
func (r *recording) count(g *recordedGroup) {
	// pg_status counts sends and receives too, so it says nothing of collectives in a group that has any.
	statusCounts := !slices.ContainsFunc(g.places, func(s recordedPlace) bool { return s.Transfers })
	awaited := int64(0) // the first collective that is unfinished anywhere
	for _, s := range g.places {
		if call := s.oldest(); call != nil && (awaited == 0 || call.Seq < awaited) {
			awaited = call.Seq
		}
	}
	for i := range g.places {
		s := &g.places[i]
		s.counted = true
		switch {
		case s.Entered != facts.Unknown:
			s.entered = s.Entered
		case statusCounts && s.Enqueued > 0:
			s.entered = s.Enqueued
		default:
			s.entered, s.counted = max(0, awaited-1), false
		}
		if statusCounts {
			g.finished = max(g.finished, min(s.Completed, s.entered))
		}
		for _, call := range s.Calls {
			if !call.Unfinished && !r.mayHaveFailed(*s, call) {
				g.finished = max(g.finished, call.Seq)
				if needsAll(r.Operations[call.Operation].Name) {
					g.passed = max(g.passed, call.Seq)
				}
			}
		}
	}
	// A dump of unfinished calls does not say what kind the others were. A root gets only a few broadcasts ahead.
	const rootLead = 8
	g.passed = max(g.passed, g.finished-rootLead)
	if !r.failureKnown && !slices.ContainsFunc(g.places, recordedPlace.showsFinished) {
		g.passed = g.finished
	}
}

func (s recordedPlace) showsFinished() bool {
	return slices.ContainsFunc(s.Calls, func(call facts.RecordedCall) bool { return !call.Unfinished })
}

// mayHaveFailed is for a rank's very last call, once the job is known to have hung: Gloo records a call that timed
// out as finished, and NCCL one that was aborted.
func (r *recording) mayHaveFailed(s recordedPlace, call facts.RecordedCall) bool {
	if int(call.Order) != s.dump.Entries-1 {
		return false
	}
	age, known := r.age(s.dump)
	timedOut := known && s.dump.Timeout > 0 && age >= s.dump.Timeout && age < s.dump.Timeout+dumpSpread
	return timedOut || r.failureLogged || r.failureKnown && s.dump.Gloo
}

func needsAll(operation string) bool {
	plain := strings.ReplaceAll(operation, "_", "")
	return strings.HasPrefix(plain, "all") || strings.HasPrefix(plain, "reducescatter") || plain == "barrier"
}

// overtaken finds dumps that lack a collective which could not have ended without their rank.
func (r *recording) overtaken() (dumps []*facts.Dump) {
	for _, g := range r.groups {
		for _, s := range g.places {
			if s.counted && !g.mixed && s.entered < g.passed {
				dumps = append(dumps, s.dump)
			}
		}
	}
	return dumps
}

// fromLongerRun finds dumps that had finished a collective well before another rank entered it, or an earlier one.
func (r *recording) fromLongerRun() (dumps []*facts.Dump) {
	for _, g := range r.groups {
		latest := slices.MaxFunc(g.places, func(a, b recordedPlace) int { return cmp.Compare(a.At, b.At) })
		for _, s := range g.places {
			if !g.mixed && s.At > 0 && time.Duration(latest.At-s.dump.Last) > dumpSpread && slices.ContainsFunc(s.Calls, func(call facts.RecordedCall) bool {
				return !call.Unfinished && call.Seq >= latest.entered && !r.mayHaveFailed(s, call) && needsAll(r.Operations[call.Operation].Name)
			}) {
				dumps = append(dumps, s.dump)
			}
		}
	}
	return dumps
}

func (r *recording) missing() (ranks []int) {
	for rank := range r.world {
		if r.byRank[rank] == nil {
			ranks = append(ranks, rank)
		}
	}
	return ranks
}

// whole reports whether so few dumps are missing that their ranks are suspect. Dumps are often left on each node's own
// disk, and then only some are fetched. A rank whose dump is cut, or of an earlier moment, was there to write it.
func (r *recording) whole() bool {
	missing := r.world - len(r.dumps)
	return missing == 0 || r.Unread == 0 && !r.staggered && len(r.dumps) > 1 && missing <= max(1, r.world/8)
}
