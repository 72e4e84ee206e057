package logs

import (
	"math"
	"slices"
	"strings"
)

var collectives = []string{
	"all_reduce", "all_gather", "reduce_scatter", "alltoall", "alltoallv", "broadcast", "reduce", "gather", "scatter", "sendrecv", "hypercube",
}

// collectiveOf reads a name such as "all_reduce_perf_mpi". A program that was renamed gives nothing.
func collectiveOf(program string) string {
	name, _, _ := strings.Cut(program[strings.LastIndexByte(program, '/')+1:], "_perf")
	if !slices.Contains(collectives, name) {
		return ""
	}
	return name
}

// infer rests on busbw/algbw, which is 2(n-1)/n for all-reduce, and on the count, which is one rank's share in the
// collectives that divide the buffer.
func (run *benchmarkRun) infer() {
	r := run.fastest
	if r.count == 0 || r.results[0].alg == 0 {
		return
	}
	alg, bus := r.results[0].alg, r.results[0].bus
	shares := r.bytes / (r.count * max(1, elementBytes[r.element]))
	// Neither all-to-all nor send and receive has an in-place form to check.
	checked := r.results[0].checked && len(r.results) > 1
	exchanges := checked && !r.results[1].checked
	var name string
	const rounding = 0.005
	switch {
	case bus == 0 && alg > 10*rounding:
		run.ImpliedRanks = 1
	case shares > 1:
		run.ImpliedRanks = int(min(shares, math.MaxInt32))
		switch {
		case r.reduces:
			name = "reduce_scatter"
		case r.rooted:
			name = "gather or scatter"
		case exchanges:
			name = "alltoall"
		case checked:
			name = "all_gather"
		default:
			name = "all_gather or alltoall"
		}
	case alg < 100*rounding: // too few digits for a ratio
	case bus > 1.2*alg:
		name = "all_reduce"
		ranks := func(ratio float64) float64 { return 2 / max(2-ratio, 1e-6) }
		least, most := math.Ceil(ranks((bus-rounding)/(alg+rounding))), math.Floor(ranks((bus+rounding)/(alg-rounding)))
		if least == most {
			run.ImpliedRanks = int(least)
		}
	case bus < alg:
	case r.rooted && r.reduces:
		name = "reduce"
	case r.rooted:
		name = "broadcast"
	case exchanges || !r.reduces || run.Devices.Ranks > 2:
		name = "sendrecv"
	case checked:
		name, run.ImpliedRanks = "all_reduce", 2
	default:
		name = "all_reduce or sendrecv"
	}
	if run.Collective == "" && name != "" {
		run.Collective, run.Inferred = name, true
	}
}
