package drill

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"unstick/probes/facts"
)

// FindStop takes a name or a key, in either case. Its error suggests the nearest names.
func FindStop(path []Stop, name string) (*Stop, error) {
	wanted := strings.ToLower(strings.TrimSpace(name))
	var near []string
	edits := map[string]int{}
	for i, stop := range path {
		own := strings.ToLower(stop.Name())
		if own == wanted || strings.ToLower(stop.Key()) == wanted {
			return &path[i], nil
		}
		const shortest, longest = 3, 100
		if len(wanted) < shortest || len(wanted) > longest {
			continue
		}
		edits[stop.Name()] = levenshtein.ComputeDistance(wanted, own)
		if edits[stop.Name()] <= max(2, len(own)/3) || strings.Contains(own+" "+strings.ToLower(stop.Title()), wanted) {
			near = append(near, stop.Name())
		}
	}
	slices.SortStableFunc(near, func(a, b string) int { return edits[a] - edits[b] })
	if len(near) == 0 {
		return nil, fmt.Errorf("no drill or lesson is called %.40q: unstick learn lists them", name)
	}
	return nil, fmt.Errorf("no drill or lesson is called %q: did you mean %s?", name, facts.Printable(strings.Join(near[:min(len(near), 3)], " or ")))
}
