package verdict

import (
	"slices"
	"strconv"
	"strings"
)

// maxRanges is how many ranges a folded list shows before it counts the rest.
const maxRanges = 8

// Where names the culprits: "node[017-032], ranks 136-263". It is empty when the whole job shares the cause.
func (c Cause) Where() string {
	var parts []string
	if len(c.Hosts) > 0 {
		parts = append(parts, FoldHosts(c.Hosts))
	}
	if len(c.Ranks) > 0 {
		parts = append(parts, NameRanks(c.Ranks))
	}
	return strings.Join(parts, ", ")
}

// NameRanks gives "rank 3" or "ranks 0-7,12".
func NameRanks(ranks []int) string { return spansOf(ranks).Name() }

func spansOf(numbers []int) (spans Spans) {
	for _, n := range slices.Compact(slices.Sorted(slices.Values(numbers))) {
		spans = spans.Add(Span{First: n, Last: n})
	}
	return spans
}

// splitHost gives the number that ends a name apart, as far as it fits an int.
func splitHost(host string) (stem, digits string) {
	at := max(len(strings.TrimRight(host, "0123456789")), len(host)-9)
	return host[:at], host[at:]
}

// FoldHosts gives "login, node[017-032]".
func FoldHosts(hosts []string) string {
	type family struct {
		stem  string
		width int
	}
	var order []family
	members, padded := map[family][]int{}, map[string]bool{}
	for _, host := range hosts {
		if stem, digits := splitHost(host); len(digits) > 1 && digits[0] == '0' {
			padded[stem] = true
		}
	}
	for _, host := range slices.Compact(slices.Sorted(slices.Values(hosts))) {
		key, n := family{stem: host}, 0
		if stem, digits := splitHost(host); digits != "" {
			key = family{stem, 1}
			if padded[stem] {
				key.width = len(digits)
			}
			n, _ = strconv.Atoi(digits)
		}
		if members[key] == nil {
			order = append(order, key)
		}
		members[key] = append(members[key], n)
	}
	var names []string
	for i, key := range order {
		switch {
		case i == maxRanges:
			return strings.Join(names, ", ") + " and more"
		case key.width == 0:
			names = append(names, key.stem)
		case len(members[key]) == 1:
			names = append(names, key.stem+spansOf(members[key]).fold(key.width))
		default:
			names = append(names, key.stem+"["+spansOf(members[key]).fold(key.width)+"]")
		}
	}
	return strings.Join(names, ", ")
}
