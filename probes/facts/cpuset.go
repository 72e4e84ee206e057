package facts

import (
	"slices"
	"strconv"
	"strings"
)

// CPUSet is a set of processors in the kernel's list form, such as "0-15,32-47". It is empty when unknown.
type CPUSet string

// maxCPUs is above the kernel's own limit, and bounds a range from a damaged file.
const maxCPUs = 1 << 14

// List gives the processors in rising order.
func (s CPUSet) List() []int {
	var cpus []int
	for part := range strings.SplitSeq(string(s), ",") {
		from, to, isRange := strings.Cut(part, "-")
		if !isRange {
			to = from
		}
		first, firstErr := strconv.Atoi(from)
		last, lastErr := strconv.Atoi(to)
		if firstErr != nil || lastErr != nil || last >= maxCPUs || len(cpus) >= maxCPUs {
			return nil
		}
		cpus = slices.Grow(cpus, max(0, last-first+1))
		for cpu := first; cpu <= last; cpu++ {
			cpus = append(cpus, cpu)
		}
	}
	slices.Sort(cpus)
	return slices.Compact(cpus)
}

// CPUSetOf writes processors in the list form. They may come in any order, and more than once.
func CPUSetOf(cpus []int) CPUSet {
	cpus = slices.Compact(slices.Sorted(slices.Values(cpus)))
	var parts []string
	for first := 0; first < len(cpus); {
		last := first
		for last+1 < len(cpus) && cpus[last+1] == cpus[last]+1 {
			last++
		}
		part := strconv.Itoa(cpus[first])
		if last > first {
			part += "-" + strconv.Itoa(cpus[last])
		}
		parts, first = append(parts, part), last+1
	}
	return CPUSet(strings.Join(parts, ","))
}
