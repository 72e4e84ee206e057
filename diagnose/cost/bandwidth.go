package cost

// Collective is named as in nccl-tests' binaries.
type Collective string

// The collectives. Only the first two have published results.
const (
	AllReduce     Collective = "all_reduce"
	AllGather     Collective = "all_gather"
	ReduceScatter Collective = "reduce_scatter"
	AllToAll      Collective = "alltoall"
	Broadcast     Collective = "broadcast"
	SendReceive   Collective = "sendrecv"
)

// BusFactor is what nccl-tests multiplies algbw by to get busbw.
func (c Collective) BusFactor(ranks int) float64 {
	switch c {
	case AllReduce:
		return 2 * others(ranks)
	case AllGather, ReduceScatter, AllToAll:
		return others(ranks)
	}
	return 1
}

// AlgorithmBandwidth is the figure that nccl-tests prints as algbw.
func (e Estimate) AlgorithmBandwidth() float64 {
	if e.Time() == 0 {
		return 0
	}
	return e.Size / e.Time()
}

// BusBandwidth is the figure that nccl-tests prints as busbw.
func (e Estimate) BusBandwidth() float64 {
	if e.Time() == 0 {
		return 0
	}
	return e.Size * e.busFactor / e.Time()
}
