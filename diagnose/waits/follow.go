package waits

import (
	"slices"

	"unstick/diagnose/verdict"
)

// Kind is what a scene comes down to.
type Kind int

// The kinds.
const (
	Flowing    Kind = iota // nobody waits
	Mismatched             // members of a group made different calls
	Absent                 // ranks that wait for nobody are behind
	Unheard                // all that is missing are ranks of which nothing is known, although the scene is whole
	Deadlock               // the waits form a cycle
	Stalled                // a group's members are all in one collective
	Unclear                // ranks wait, and the scene does not show for whom
)

// Conclusion is where the waits of a scene lead.
type Conclusion struct {
	Kind Kind
	// Culprits is sorted, and empty when they cannot be told. Awaited are the ranks that Absent and Unheard are about.
	Culprits, Awaited []int
	Mismatch          Mismatch // the one with the clearest minority
	// Waits starts with the wait that is nearest to the cause, and the others follow. For a deadlock it is the cycle:
	// each is held up by ranks that wait in the next.
	Waits  []Wait
	States map[int]verdict.RankState
}

// graph is a scene's waits.
type graph struct {
	whole   bool
	waits   []Wait
	waitsIn map[int][]int // for each rank that waits, indexes into waits
}

// Follow takes time in proportion to the scene's places, calls and members.
func Follow(scene Scene) Conclusion {
	seen := map[int]bool{}
	for _, group := range scene.Groups {
		for _, place := range group.Places {
			seen[place.Rank] = true
		}
	}
	g := graph{whole: scene.Whole, waitsIn: map[int][]int{}}
	var mismatches []Mismatch
	for i := range scene.Groups {
		if mismatch, ok := mismatchIn(&scene.Groups[i]); ok {
			mismatches = append(mismatches, mismatch)
		}
		if wait, ok := waitIn(&scene.Groups[i], seen, scene.Whole); ok {
			for _, rank := range wait.Waiters {
				g.waitsIn[rank] = append(g.waitsIn[rank], len(g.waits))
			}
			g.waits = append(g.waits, wait)
		}
	}
	var conclusion Conclusion
	if len(mismatches) > 0 {
		conclusion = mismatched(mismatches)
	} else if len(g.waits) > 0 {
		conclusion = g.conclude()
	}
	conclusion.States = g.states(scene, seen, conclusion)
	return conclusion
}

func mismatched(all []Mismatch) Conclusion {
	lead := func(m Mismatch) int { return len(m.Camps[0].Ranks) - len(m.Camps[1].Ranks) }
	conclusion := Conclusion{Kind: Mismatched, Mismatch: slices.MaxFunc(all, func(a, b Mismatch) int { return lead(a) - lead(b) })}
	for _, mismatch := range all {
		conclusion.Culprits = append(conclusion.Culprits, mismatch.Minority()...)
	}
	conclusion.Culprits = set(conclusion.Culprits)
	return conclusion
}

// conclude prefers what ranks have said to what they have not: a rank without a dump may only be waiting too.
func (g *graph) conclude() Conclusion {
	behind := func(w Wait) []int { return w.Behind }
	lagging := func(w Wait) []int {
		if g.whole {
			return slices.Concat(w.Behind, w.Elsewhere)
		}
		return w.Behind
	}
	if conclusion, ok := g.roots(Absent, lagging); ok {
		return conclusion
	}
	if cycle := g.cycle(behind); cycle != nil {
		return deadlock(cycle, behind)
	}
	if i := slices.IndexFunc(g.waits, g.stallsAlone); i >= 0 {
		return Conclusion{Kind: Stalled, Waits: g.from(i)}
	}
	if g.whole {
		if conclusion, ok := g.roots(Unheard, unexplainedSilence); ok {
			return conclusion
		}
		if cycle := g.cycle(lagging); cycle != nil {
			return deadlock(cycle, lagging)
		}
	}
	// Without a cycle, some wait has nobody behind.
	end := max(0, slices.IndexFunc(g.waits, func(w Wait) bool { return len(lagging(w)) == 0 }))
	if last := g.waits[end]; last.Complete() || g.whole && last.Group.Members == nil && len(last.Waiters) > 1 {
		return Conclusion{Kind: Stalled, Waits: g.from(end)}
	}
	return Conclusion{Kind: Unclear, Waits: g.from(end)}
}

func unexplainedSilence(w Wait) []int {
	if len(w.Behind) > 0 {
		return nil
	}
	return w.Silent
}

// stallsAlone reports whether all members are in the group's collective, and in no other that could hold it up.
func (g *graph) stallsAlone(w Wait) bool {
	return w.Complete() && len(w.Behind) == 0 && !slices.ContainsFunc(w.Waiters, func(rank int) bool { return len(g.waitsIn[rank]) > 1 })
}

// roots finds the awaited ranks that wait for nobody.
func (g *graph) roots(kind Kind, awaited func(Wait) []int) (Conclusion, bool) {
	var roots []int
	nearest, fewest := -1, 0
	for i, wait := range g.waits {
		before := len(roots)
		for _, rank := range awaited(wait) {
			if g.waitsIn[rank] == nil {
				roots = append(roots, rank)
			}
		}
		// The wait that lacks the fewest other ranks tells the story best.
		others := len(wait.Behind) + len(wait.Elsewhere) + len(wait.Silent) - (len(roots) - before)
		if len(roots) > before && (nearest < 0 || others < fewest) {
			nearest, fewest = i, others
		}
	}
	if nearest < 0 {
		return Conclusion{}, false
	}
	conclusion := Conclusion{Kind: kind, Awaited: set(roots), Waits: g.from(nearest)}
	// When most stay away, the few may as well have made a call that they should not have.
	if len(conclusion.Awaited) <= len(g.waitsIn) {
		conclusion.Culprits = conclusion.Awaited
	}
	return conclusion, true
}

func (g *graph) from(first int) []Wait {
	return slices.Concat(g.waits[first:first+1], g.waits[:first], g.waits[first+1:])
}

// cycle searches depth first, and visits each wait and each rank once.
func (g *graph) cycle(awaited func(Wait) []int) []Wait {
	const cleared = -1
	var path, found []Wait
	depth := make([]int, len(g.waits)) // on the path, from 1
	clearedRanks := map[int]bool{}
	var visit func(i int) bool
	visit = func(i int) bool {
		if depth[i] != 0 {
			if depth[i] != cleared {
				found = path[depth[i]-1:]
			}
			return found != nil
		}
		path = append(path, g.waits[i])
		depth[i] = len(path)
		for _, rank := range awaited(g.waits[i]) {
			if !clearedRanks[rank] && slices.ContainsFunc(g.waitsIn[rank], visit) {
				return true
			}
			clearedRanks[rank] = true
		}
		path, depth[i] = path[:len(path)-1], cleared
		return false
	}
	for i := range g.waits {
		if visit(i) {
			break
		}
	}
	return found
}

// deadlock blames ranks only if they are outvoted twice: they shun a collective that most are in, for one that most shun.
func deadlock(cycle []Wait, awaited func(Wait) []int) Conclusion {
	conclusion := Conclusion{Kind: Deadlock, Waits: cycle}
	for i, wait := range cycle {
		few, next := awaited(wait), cycle[(i+1)%len(cycle)]
		if len(few) < len(wait.Waiters) && len(next.Waiters) < len(awaited(next)) && slices.Equal(set(few), next.Waiters) {
			conclusion.Culprits = append(conclusion.Culprits, next.Waiters...)
		}
	}
	conclusion.Culprits = set(conclusion.Culprits)
	return conclusion
}

func (g *graph) states(scene Scene, seen map[int]bool, conclusion Conclusion) map[int]verdict.RankState {
	states := make(map[int]verdict.RankState, len(seen))
	for _, group := range scene.Groups {
		for _, member := range group.Members {
			states[member] = verdict.Silent
		}
	}
	for rank := range seen {
		states[rank] = verdict.Done
		if g.waitsIn[rank] != nil {
			states[rank] = verdict.Waiting
		}
	}
	for _, camp := range conclusion.Mismatch.Camps {
		for _, rank := range camp.Ranks {
			states[rank] = verdict.Waiting
		}
	}
	for _, rank := range conclusion.Awaited {
		states[rank] = verdict.Silent
	}
	for _, rank := range conclusion.Culprits {
		states[rank] = verdict.Culprit
	}
	return states
}

func set(ranks []int) []int { return slices.Compact(slices.Sorted(slices.Values(ranks))) }
