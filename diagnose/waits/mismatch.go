package waits

import (
	"cmp"
	"slices"
)

// Aspect is what two calls may differ in.
type Aspect int

// The aspects. A later one counts only where the earlier ones agree.
const (
	Operation Aspect = iota
	Size
	DataType
	aspects
)

// Of gives that aspect of a call.
func (a Aspect) Of(call Call) string { return [aspects]string{call.Op, call.Size, call.Type}[a] }

// Mismatch is the first collective of a group on which its members disagree.
type Mismatch struct {
	Group  *Group
	Aspect Aspect
	Camps  []Camp // two or more, the largest first
}

// Camp is the ranks that made one call.
type Camp struct {
	Call  Call
	Ranks []int
}

// Minority gives the ranks outside the largest camp, or nil if two are the largest.
func (m Mismatch) Minority() []int {
	if len(m.Camps[0].Ranks) == len(m.Camps[1].Ranks) {
		return nil
	}
	var ranks []int
	for _, camp := range m.Camps[1:] {
		ranks = append(ranks, camp.Ranks...)
	}
	return ranks
}

// firstDifference finds the earliest collective on which members disagree, and the first aspect in which they do.
func firstDifference(group *Group) (seq int64, aspect Aspect, found bool) {
	agreed := map[int64]*[aspects]string{}
	for _, place := range group.Places {
		for i, call := range place.Calls {
			if i > 0 && call.Seq == place.Calls[i-1].Seq {
				continue // a batch lists several calls under one number, and its first stands for it
			}
			values := agreed[call.Seq]
			if values == nil {
				values = new([aspects]string)
				agreed[call.Seq] = values
			}
			for a := range aspects {
				value := a.Of(call)
				values[a] = cmp.Or(values[a], value)
				earliest := !found || call.Seq < seq || call.Seq == seq && a < aspect
				if value != "" && value != values[a] && earliest {
					seq, aspect, found = call.Seq, a, true
				}
			}
		}
	}
	return seq, aspect, found
}

func mismatchIn(group *Group) (Mismatch, bool) {
	first, aspect, found := firstDifference(group)
	if !found {
		return Mismatch{}, false
	}
	var camps []Camp
	index := map[string]int{}
	for _, place := range group.Places {
		call, _ := place.call(first)
		value := aspect.Of(call)
		if value == "" {
			continue
		}
		if _, known := index[value]; !known {
			index[value], camps = len(camps), append(camps, Camp{Call: call})
		}
		camps[index[value]].Ranks = append(camps[index[value]].Ranks, place.Rank)
	}
	for _, camp := range camps {
		slices.Sort(camp.Ranks)
	}
	slices.SortFunc(camps, func(a, b Camp) int { return cmp.Or(len(b.Ranks)-len(a.Ranks), a.Ranks[0]-b.Ranks[0]) })
	// A source that lists calls out of order can make a rank disagree only with itself.
	return Mismatch{Group: group, Aspect: aspect, Camps: camps}, len(camps) > 1
}
