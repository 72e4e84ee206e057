package verdict

import (
	"fmt"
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

// splitHost gives the number that ends a name apart, as far as it fits an int.
func splitHost(host string) (stem, digits string) {
	at := max(len(strings.TrimRight(host, "0123456789")), len(host)-9)
	return host[:at], host[at:]
}

// Thousands gives "16,384".
func Thousands(n int) string {
	if n < 1000 {
		return strconv.Itoa(n)
	}
	return fmt.Sprintf("%s,%03d", Thousands(n/1000), n%1000)
}

// Count gives "1 rank" or "4,095 ranks".
func Count(n int, noun string) string { return Thousands(n) + " " + Plural(n, noun) }

// Plural gives the form of a noun that goes with n.
func Plural(n int, noun string) string {
	switch {
	case n == 1:
		return noun
	case strings.HasSuffix(noun, "s"), strings.HasSuffix(noun, "ch"):
		return noun + "es"
	}
	return noun + "s"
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
			if key = (family{stem, 1}); padded[key.stem] {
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
			names = append(names, key.stem+foldNumbers(members[key], key.width))
		default:
			names = append(names, key.stem+"["+foldNumbers(members[key], key.width)+"]")
		}
	}
	return strings.Join(names, ", ")
}
