package cost

// Phase is one of the three parts of a hierarchical all-reduce.
type Phase struct {
	Hops int
	Sent float64 // by each GPU
	Time float64
}

// Phases splits a hierarchical all-reduce into its reduce-scatter, its ring across the nodes and its all-gather. The first
// pays for the launch.
func (c Cluster) Phases(size float64) [3]Phase {
	at, p := c.islands(), c.plan(Hierarchical)
	within := Phase{p.localHops / 2, size * others(at.size), (float64(p.localHops)*c.Local.Latency + size*p.local) / 2}
	across := Phase{p.networkHops, 2 * others(at.count) * size / float64(at.size), float64(p.networkHops)*c.Network.Latency + size*p.network}
	first := within
	first.Time += launchLatency
	return [3]Phase{first, across, within}
}

// Bucket says when one message of a step is full, leaves and has been summed, counted from the start of the step.
type Bucket struct{ Full, Leaves, Done float64 }

// Bucket gives the times of message i, from 0, under the job's overlap window.
func (s Step) Bucket(i int, window float64) Bucket {
	full := func(i int) float64 { return s.Compute * (1 - window + window*float64(i+1)/s.Messages) }
	leaves := max(full(i), full(0)+float64(i)*s.Message.Time())
	return Bucket{full(i), leaves, leaves + s.Message.Time()}
}
