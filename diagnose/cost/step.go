package cost

import (
	"math"
	"slices"
)

// flopsPerParameter is what one token costs: 2 forward, and 4 backward.
const flopsPerParameter = 6

// Job is data-parallel training: every GPU has the whole model, and all-reduces its gradients once a step.
type Job struct {
	Parameters float64
	Tokens     float64   // for each GPU, in each step
	Compute    float64   // FLOP/s that one GPU sustains
	Gradient   float64   // bytes for each parameter
	Bucket     float64   // the largest message
	Window     float64   // the share of the computing during which gradients become ready
	Algorithm  Algorithm // empty for the one that NCCL should choose
}

// Step is the cost of one training step.
type Step struct {
	Compute       float64
	Communication float64
	Exposed       float64 // the part of Communication that no computing hides
	Messages      float64
	Message       Estimate // each of them
}

// Step estimates one step of a job.
func (c Cluster) Step(job Job) Step {
	gradients := job.Gradients()
	s := Step{Compute: flopsPerParameter * job.Parameters * job.Tokens / job.Compute, Messages: math.Ceil(gradients / job.Bucket)}
	s.Message = c.Best(gradients / s.Messages)
	if slices.Contains(c.Algorithms(), job.Algorithm) {
		s.Message = c.AllReduce(job.Algorithm, s.Message.Size)
	}
	s.Communication = s.Messages * s.Message.Time()
	// Buckets fill at even intervals. Nothing leaves before the first is full, and the last never overlaps.
	s.Exposed = max(s.Message.Time(), s.Communication-job.Window*s.Compute*(s.Messages-1)/s.Messages)
	return s
}

// Time is the length of the step.
func (s Step) Time() float64 { return s.Compute + s.Exposed }

// Share is the part of the step during which a collective is under way.
func (s Step) Share() float64 { return s.Communication / s.Time() }

// Overlap is the part of the communication that computing hides.
func (s Step) Overlap() float64 {
	if s.Communication == 0 {
		return 0
	}
	return 1 - s.Exposed/s.Communication
}

// Efficiency is each GPU's speed against that of one GPU alone.
func (s Step) Efficiency() float64 { return s.Compute / s.Time() }

// SerialEfficiency is what Efficiency would be without overlap.
func (s Step) SerialEfficiency() float64 { return s.Compute / (s.Compute + s.Communication) }

// Scale is a step on some number of nodes.
type Scale struct {
	Nodes int
	Step
}

// Scaling estimates the step on at most so many scales, three or more, from one node up. The cluster's own is among them.
func (c Cluster) Scaling(job Job, scales int) []Scale {
	const doublings = 10 // to 1024 nodes
	counts := make([]int, min(max(scales, 3), doublings+1))
	nearest := 1
	distance := func(i int) float64 { return math.Abs(math.Log(float64(counts[i]) / float64(c.Nodes))) }
	for i := range counts {
		counts[i] = 1 << (i * doublings / (len(counts) - 1))
		if i > 1 && distance(i) < distance(nearest) {
			nearest = i
		}
	}
	if c.Nodes > 1 {
		counts[nearest] = c.Nodes
	}
	scaling := make([]Scale, len(counts))
	for i, nodes := range counts {
		c.Nodes = nodes
		scaling[i] = Scale{nodes, c.Step(job)}
	}
	return scaling
}

// Compare estimates the step with each algorithm that the cluster can run.
func (c Cluster) Compare(job Job) []Step {
	var steps []Step
	for _, job.Algorithm = range c.Algorithms() {
		steps = append(steps, c.Step(job))
	}
	return steps
}

// Gradients is the size of what one step all-reduces.
func (j Job) Gradients() float64 { return j.Parameters * j.Gradient }

// Sent is what a node puts on the network in one step, by a ring.
func (s Setup) Sent() float64 {
	return s.Gradients() * s.plan(Ring).network * s.islands().out
}
