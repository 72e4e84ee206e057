// Package cost says what a collective, and a training step around it, should cost on given hardware. Each hop costs a
// latency, and each byte its time on the narrowest link. Sizes are in bytes, rates in bytes a second in one direction,
// and times in seconds. docs/model.md gives the origin of every constant.
package cost

import (
	"math"
	"math/bits"
	"slices"
	"time"
)

// These come from NCCL's src/graph/tuning.cc and src/include/device.h.
const (
	launchLatency  = 14e-6 // of one collective, in the middle protocol, LL128
	switchLatency  = 25e-6 // of a reduction inside the NVSwitches
	treeEfficiency = 0.92  // a tree's share of what a ring gets from the same links
	maxSwitchHeads = 32    // GPUs that share out the work of an in-switch reduction
)

// Link is a way out of a GPU or a node.
type Link struct {
	Rate       float64 // the line rate
	Efficiency float64 // the share of it that carries data
	Latency    float64 // of one hop
}

func (l Link) usable() float64 { return l.Rate * l.Efficiency }

// Cluster is the hardware of a job.
type Cluster struct {
	Nodes   int
	GPUs    int  // in each node
	Local   Link // from one GPU to the others of its node
	Network Link // from one node to the others, over all its rails

	RackNodes int     // how many nodes Local joins, where NVLink reaches beyond one
	InSwitch  float64 // the share of Local that is left when NVSwitches reduce (NVLS); 0 if they cannot
	SHARP     bool    // the network's switches reduce too
}

// Ranks counts the GPUs of the job.
func (c Cluster) Ranks() int { return c.Nodes * c.GPUs }

// islands are the groups of GPUs that Local joins: nodes, or NVLink racks.
type islands struct {
	count, size int
	out         float64 // the usable network rate of the smallest
}

func (c Cluster) islands() islands {
	count := (c.Nodes-1)/max(c.RackNodes, 1) + 1
	return islands{count, (c.Ranks()-1)/count + 1, c.Network.usable() * float64(c.Nodes/count)}
}

// Algorithm is a way to carry out an all-reduce.
type Algorithm string

// The algorithms.
const (
	Ring          Algorithm = "ring"
	Tree          Algorithm = "tree"
	Doubling      Algorithm = "doubling"
	Hierarchical  Algorithm = "hierarchical"
	ScatterGather Algorithm = "scatter-gather"
	InSwitch      Algorithm = "in-switch"
)

// Algorithms lists them all, in the order in which they are shown.
func Algorithms() []Algorithm {
	return []Algorithm{Ring, Tree, Doubling, Hierarchical, ScatterGather, InSwitch}
}

// Description says how the algorithm works.
func (a Algorithm) Description() string {
	return map[Algorithm]string{
		Ring:          "Each GPU passes pieces to the next, in 2(n-1) hops. It sends the fewest bytes.",
		Tree:          "Up a tree of the nodes and down again. Its hops grow with the logarithm of the nodes.",
		Doubling:      "Recursive doubling: pairs swap the whole message, log2(n) times. Fewest hops, most bytes.",
		Hierarchical:  "Reduce-scatter in each node, a ring across the nodes, then all-gather in each node.",
		ScatterGather: "Reduce-scatter, then all-gather, as sharded optimisers do: a ring in two launches.",
		InSwitch:      "The NVSwitches add up (NVLS). Between nodes it is a tree, or the network adds up too (SHARP).",
	}[a]
}

// Algorithms lists those that the cluster can run.
func (c Cluster) Algorithms() []Algorithm {
	return slices.DeleteFunc(Algorithms(), func(a Algorithm) bool {
		return a == InSwitch && (c.InSwitch == 0 || c.islands().size <= 2)
	})
}

// Estimate is the cost of one collective.
type Estimate struct {
	Algorithm Algorithm
	Size      float64
	Steps     int     // hops, one after the other
	Latency   float64 // what it costs however small it is
	Transfer  float64 // what its bytes cost
	Network   bool    // the network costs more of Transfer than the links within a node do
	busFactor float64
}

// Time is the whole cost.
func (e Estimate) Time() float64 { return e.Latency + e.Transfer }

// LatencyBound says that latency costs more than the bytes do.
func (e Estimate) LatencyBound() bool { return e.Latency > e.Transfer }

// Crossover is the size from which bandwidth binds. There, the algorithm reaches half of its peak.
func (e Estimate) Crossover() float64 {
	if e.Transfer == 0 {
		return 0
	}
	return e.Size * e.Latency / e.Transfer
}

// plan is what an algorithm asks of each kind of link.
type plan struct {
	localHops, networkHops int
	local, network         float64 // seconds for each byte of the message
	fixed                  float64 // latency beyond the launch and the hops
	serial                 bool    // the two kinds of link take turns
}

// others is the part of a message that belongs to the other n-1 of n.
func others(n int) float64 { return float64(n-1) / float64(n) }

func log2Up(n int) int { return bits.Len(uint(n - 1)) }

// exchanges counts the rounds of recursive doubling. Ranks beyond a power of two hand in their data first, and get the
// result last.
func exchanges(n int) int {
	if n&(n-1) == 0 {
		return log2Up(n)
	}
	return log2Up(n) + 1
}

func (c Cluster) plan(a Algorithm) plan {
	at, n, local := c.islands(), c.Ranks(), c.Local.usable()
	// In NCCL's double binary tree a node sends the message up and down. With two nodes, it crosses only once.
	treeCopies := float64(min(at.count-1, 2))
	var p plan
	switch a {
	case Ring, ScatterGather:
		p = plan{localHops: 2 * (n - at.count), networkHops: 2 * (at.count - 1), local: 2 * others(n) / local, network: 2 * others(n) / at.out}
		if a == ScatterGather {
			p.fixed = launchLatency
		}
	case Tree:
		p = plan{localHops: 2 * (at.size - 1), networkHops: 2 * log2Up(at.count),
			local: 2 / (local * treeEfficiency), network: treeCopies / (at.out * treeEfficiency)}
	case Doubling:
		// Every GPU sends the whole message in every round, so those of a node share its network.
		p = plan{localHops: exchanges(at.size), networkHops: exchanges(at.count), serial: true}
		p.local, p.network = float64(p.localHops)/local, float64(p.networkHops*at.size)/at.out
	case Hierarchical:
		p = plan{localHops: 2 * (at.size - 1), networkHops: 2 * (at.count - 1), serial: true,
			local: 2 * others(at.size) / local, network: 2 * others(at.count) / at.out}
	case InSwitch:
		// NCCL's own formula for the bus bandwidth. A link carries a share for each head, and a head's own twice.
		heads := float64(min(at.size, maxSwitchHeads))
		bus := 2 * local * c.InSwitch * (heads - 1) / (heads + 1)
		p = plan{fixed: switchLatency, networkHops: 2 * log2Up(at.count), local: 2 * others(n) / bus, network: treeCopies / at.out}
		if c.SHARP {
			p.networkHops, p.network = min(p.networkHops, 2), 1/at.out
		}
	}
	if at.size == 1 {
		p.local = 0
	}
	if at.count == 1 {
		p.network = 0
	}
	return p
}

// AllReduce estimates an all-reduce by one of c.Algorithms. A single GPU has nothing to do.
func (c Cluster) AllReduce(a Algorithm, size float64) Estimate {
	e := Estimate{Algorithm: a, Size: size}
	if c.Nodes < 1 || c.Ranks() < 2 {
		return e
	}
	p := c.plan(a)
	e.Steps, e.Network, e.busFactor = p.localHops+p.networkHops, p.network > p.local, AllReduce.BusFactor(c.Ranks())
	if a == InSwitch {
		e.Steps += 2 // to the NVSwitch and back
	}
	e.Latency = launchLatency + p.fixed + float64(p.localHops)*c.Local.Latency + float64(p.networkHops)*c.Network.Latency
	e.Transfer = size * max(p.local, p.network)
	if p.serial {
		e.Transfer = size * (p.local + p.network)
	}
	return e
}

// AllGather estimates a ring all-gather whose result has the given size. A reduce-scatter costs the same.
func (c Cluster) AllGather(size float64) Estimate {
	e := c.AllReduce(ScatterGather, size)
	e.Algorithm, e.Steps, e.Latency, e.Transfer, e.busFactor = Ring, e.Steps/2, e.Latency/2, e.Transfer/2, e.busFactor/2
	return e
}

// Best estimates the all-reduce that NCCL should choose: the fastest of the algorithms that it has.
func (c Cluster) Best(size float64) Estimate {
	best := c.AllReduce(Ring, size)
	for _, a := range c.Algorithms() {
		if e := c.AllReduce(a, size); (a == Tree || a == InSwitch) && e.Time() < best.Time() {
			best = e
		}
	}
	return best
}

// AtLeast is the shortest time in which an all-reduce can end without a switch's help, if one node can send at most rate.
// In a job of one node, rate is what one GPU can send. Nothing else is taken to cost anything, so it is a lower bound.
func AtLeast(size float64, nodes, gpus int, rate float64) time.Duration {
	if rate <= 0 {
		return 0
	}
	c := Cluster{Nodes: max(nodes, 1), GPUs: max(gpus, 1), Local: Link{Rate: rate, Efficiency: 1}}
	if nodes > 1 {
		c.Network = c.Local
		c.Local.Rate = math.Inf(1)
	}
	const longest = 1 << 62
	return time.Duration(min(c.AllReduce(Hierarchical, size).Transfer*float64(time.Second), longest))
}
