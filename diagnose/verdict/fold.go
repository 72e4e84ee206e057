package verdict

import (
	"fmt"
	"regexp"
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
func NameRanks(ranks []int) string {
	if len(ranks) == 1 {
		return fmt.Sprintf("rank %d", ranks[0])
	}
	return "ranks " + foldNumbers(ranks, 0)
}

func foldNumbers(numbers []int, width int) string {
	numbers = slices.Compact(slices.Sorted(slices.Values(numbers)))
	var ranges []string
	for len(numbers) > 0 {
		if len(ranges) == maxRanges {
			return fmt.Sprintf("%s and %d more", strings.Join(ranges, ","), len(numbers))
		}
		n := 1
		for n < len(numbers) && numbers[n] == numbers[0]+n {
			n++
		}
		text := fmt.Sprintf("%0*d", width, numbers[0])
		if n > 1 {
			text += fmt.Sprintf("-%0*d", width, numbers[n-1])
		}
		ranges, numbers = append(ranges, text), numbers[n:]
	}
	return strings.Join(ranges, ",")
}

var numberedHost = regexp.MustCompile(`^(.*?)(\d{1,9})$`)

// FoldHosts gives "login, node[017-032]".
func FoldHosts(hosts []string) string {
	type family struct {
		stem  string
		width int
	}
	var order []family
	members, padded := map[family][]int{}, map[string]bool{}
	for _, host := range hosts {
		if match := numberedHost.FindStringSubmatch(host); match != nil && len(match[2]) > 1 && match[2][0] == '0' {
			padded[match[1]] = true
		}
	}
	for _, host := range slices.Compact(slices.Sorted(slices.Values(hosts))) {
		key, n := family{stem: host}, 0
		if match := numberedHost.FindStringSubmatch(host); match != nil {
			if key = (family{match[1], 1}); padded[key.stem] {
				key.width = len(match[2])
			}
			n, _ = strconv.Atoi(match[2])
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
			names = append(names, key.stem+foldNumbers(members[key], key.width))
		default:
			names = append(names, key.stem+"["+foldNumbers(members[key], key.width)+"]")
		}
	}
	return strings.Join(names, ", ")
}
