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

func mismatchIn(group *Group) (Mismatch, bool) {
	agreed := map[int64]*[aspects]string{}
	first, aspect := int64(0), aspects
	for _, place := range group.Places {
		for _, call := range place.Calls {
			values := agreed[call.Seq]
			if values == nil {
				values = new([aspects]string)
				agreed[call.Seq] = values
			}
			for a := range aspects {
				value := a.Of(call)
				values[a] = cmp.Or(values[a], value)
				if value != "" && value != values[a] && (aspect == aspects || call.Seq < first || call.Seq == first && a < aspect) {
					first, aspect = call.Seq, a
				}
			}
		}
	}
	if aspect == aspects {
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
	// One rank may list two calls under one number, as a batch does.
	return Mismatch{Group: group, Aspect: aspect, Camps: camps}, len(camps) > 1
}
