package lesson

import "slices"

// holdings are each rank's chunks. Rank r starts with multiples of 10^r, so the digits of a sum show who is in it.
type holdings [][]int

// hop is one chunk on its way. The receiver adds it to its own, or else takes it in place of that.
type hop struct {
	from, to, chunk int
	adds            bool
}

// round is the hops that happen at the same time.
type round []hop

func newHoldings(ranks, chunks int, value func(rank, chunk int) int) holdings {
	held := make(holdings, ranks)
	for rank := range held {
		for chunk := range chunks {
			held[rank] = append(held[rank], value(rank, chunk))
		}
	}
	return held
}

func ownNumber(rank, chunk int) int {
	if rank == 0 {
		return chunk + 1
	}
	return 10 * ownNumber(rank-1, chunk)
}

func fullSum(ranks, chunk int) (sum int) {
	for rank := range ranks {
		sum += ownNumber(rank, chunk)
	}
	return sum
}

// ownNumbers is where a reduction starts.
func ownNumbers(ranks int) holdings { return newHoldings(ranks, ranks, ownNumber) }

// ownShards is where a reduce-scatter ends: each rank has one finished chunk, and nothing else.
func ownShards(ranks int) holdings {
	return newHoldings(ranks, ranks, func(rank, chunk int) int {
		if rank != chunk {
			return 0
		}
		return fullSum(ranks, chunk)
	})
}

// after plays rounds. Within one, every rank sends what it held before it.
func (h holdings) after(rounds []round) holdings {
	for _, hops := range rounds {
		next := newHoldings(len(h), len(h[0]), func(rank, chunk int) int { return h[rank][chunk] })
		for _, hop := range hops {
			if !hop.adds {
				next[hop.to][hop.chunk] = 0
			}
			next[hop.to][hop.chunk] += h[hop.from][hop.chunk]
		}
		h = next
	}
	return h
}

// arrival gives what a rank received in the last of the rounds.
func arrival(rounds []round, rank int) (hop, bool) {
	if len(rounds) > 0 {
		for _, hop := range rounds[len(rounds)-1] {
			if hop.to == rank {
				return hop, true
			}
		}
	}
	return hop{}, false
}

// ringLap has each rank begin with the chunk so far behind its own, and then pass on what it has just received.
func ringLap(ranks, behind int, adds bool) []round {
	rounds := make([]round, ranks-1)
	for step := range rounds {
		for rank := range ranks {
			rounds[step] = append(rounds[step], hop{rank, (rank + 1) % ranks, (rank - behind - step + ranks) % ranks, adds})
		}
	}
	return rounds
}

func ringReduceScatter(ranks int) []round { return ringLap(ranks, 1, true) }

func ringAllGather(ranks int) []round { return ringLap(ranks, 0, false) }

func ringAllReduce(ranks int) []round {
	return slices.Concat(ringReduceScatter(ranks), ringAllGather(ranks))
}

// treeParent follows the first of NCCL's two trees (src/graph/trees.cc), whose root is rank 0.
func treeParent(ranks, rank int) int {
	bit := rank & -rank
	if parent := rank ^ bit | bit<<1; parent < ranks {
		return parent
	}
	return rank ^ bit
}

func treeDepth(ranks, rank int) int {
	if rank == 0 {
		return 0
	}
	return 1 + treeDepth(ranks, treeParent(ranks, rank))
}

// treeAllReduce adds up from the deepest level to the root, and copies back down.
func treeAllReduce(ranks int) []round {
	var up, down []round
	for rank := 1; rank < ranks; rank++ {
		level, parent := treeDepth(ranks, rank)-1, treeParent(ranks, rank)
		for len(up) <= level {
			up, down = append(up, nil), append(down, nil)
		}
		up[level] = append(up[level], hop{from: rank, to: parent, adds: true})
		down[level] = append(down[level], hop{from: parent, to: rank})
	}
	slices.Reverse(up)
	return slices.Concat(up, down)
}

// doublingAllReduce swaps with a partner twice as far away each round. Ranks beyond a power of two hand in their
// numbers first, and get the sum last.
func doublingAllReduce(ranks int) (rounds []round) {
	paired := 1
	for paired*2 <= ranks {
		paired *= 2
	}
	for distance := 1; distance < paired; distance *= 2 {
		var swaps round
		for rank := range paired {
			swaps = append(swaps, hop{from: rank, to: rank ^ distance, adds: true})
		}
		rounds = append(rounds, swaps)
	}
	if paired == ranks {
		return rounds
	}
	var in, out round
	for rank := paired; rank < ranks; rank++ {
		in, out = append(in, hop{from: rank, to: rank - paired, adds: true}), append(out, hop{from: rank - paired, to: rank})
	}
	return slices.Concat([]round{in}, rounds, []round{out})
}
