package waits

import "slices"

// Wait is one group in which ranks wait. Its lists are sorted.
type Wait struct {
	Group   *Group
	Call    Call  // the one that they wait in; only Seq may be known
	Waiters []int // never empty
	Behind  []int // members that have not entered it, and do not wait in this group
	// Elsewhere are members with a place in other groups only, and Silent those with none at all.
	Elsewhere, Silent []int
}

// waitIn reads one group. seen has the ranks with a place anywhere.
func waitIn(group *Group, seen map[int]bool, whole bool) (wait Wait, ok bool) {
	if len(group.Places) == 0 {
		return wait, false
	}
	wait.Group = group
	placed := make(map[int]bool, len(group.Places))
	lowest := group.Places[0].Entered
	for _, place := range group.Places {
		placed[place.Rank], lowest = true, min(lowest, place.Entered)
	}
	for _, member := range group.Members {
		if !seen[member] {
			wait.Silent = append(wait.Silent, member)
		} else if !placed[member] {
			wait.Elsewhere = append(wait.Elsewhere, member)
		}
	}
	if whole && len(group.Members) > len(placed) {
		lowest = min(lowest, 0)
	}
	waits := func(p Place) bool { return p.Waiting == Yes || p.Waiting == Perhaps && p.Entered > lowest }
	var last *Place // of the waiters, the one that is least far
	highest := int64(0)
	for i, place := range group.Places {
		if waits(place) {
			wait.Waiters, highest = append(wait.Waiters, place.Rank), max(highest, place.Entered)
			if last == nil || place.Entered < last.Entered {
				last = &group.Places[i]
			}
		}
	}
	if last == nil {
		return wait, false
	}
	// A rank may queue many calls. The one that blocks is the first that a member has not entered.
	blocking := highest + 1
	for _, place := range group.Places {
		if !waits(place) && place.Entered < highest {
			wait.Behind, blocking = append(wait.Behind, place.Rank), min(blocking, place.Entered+1)
		}
	}
	if len(wait.Behind) == 0 {
		blocking = last.Entered
		if last.Waiting == Yes && len(last.Calls) > 0 {
			blocking = last.Calls[0].Seq
		}
	}
	wait.Call = group.call(blocking)
	for _, list := range [][]int{wait.Waiters, wait.Behind, wait.Elsewhere, wait.Silent} {
		slices.Sort(list)
	}
	return wait, true
}

// call gives what any member says of a collective.
func (g *Group) call(seq int64) Call {
	for _, place := range g.Places {
		if call, ok := place.call(seq); ok {
			return call
		}
	}
	return Call{Seq: seq}
}

func (p Place) call(seq int64) (Call, bool) {
	if i := slices.IndexFunc(p.Calls, func(c Call) bool { return c.Seq == seq }); i >= 0 {
		return p.Calls[i], true
	}
	return Call{}, false
}

// Place finds a rank's place, or gives nil.
func (g *Group) Place(rank int) *Place {
	if i := slices.IndexFunc(g.Places, func(p Place) bool { return p.Rank == rank }); i >= 0 {
		return &g.Places[i]
	}
	return nil
}

// Complete reports whether every member is known to have a place in the group.
func (w Wait) Complete() bool { return w.Group.Members != nil && len(w.Elsewhere)+len(w.Silent) == 0 }
