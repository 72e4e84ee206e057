package cost

import "math"

// AtPace is the cluster when one rail of one node runs at a share of its rate. Every rail carries an equal part of a
// collective, which ends with its slowest part, so this costs as much as slowing them all.
func (c Cluster) AtPace(share float64) Cluster {
	c.Network.Rate *= share
	return c
}

// Beside is the cluster when other traffic wants so much of each node's network. It gets half at most.
func (c Cluster) Beside(rate float64) Cluster {
	return c.AtPace(max(1-rate/c.Network.usable(), 0.5))
}

// ThroughHost is the cluster without GPUDirect RDMA. A GPU and its NIC are taken to share one PCIe link to the host,
// which each byte then crosses twice.
func (c Cluster) ThroughHost(gpu GPU) Cluster {
	return c.AtPace(min(1, float64(c.GPUs)*gpu.PCIe*pcieEfficiency/2/c.Network.usable()))
}

// Scattered is the cluster to a ring that ignores which GPUs share a node, so that every hop crosses the network.
func (c Cluster) Scattered() Cluster {
	if c.Nodes < 2 {
		return c
	}
	return Cluster{Nodes: c.Ranks(), GPUs: 1, Local: c.Local, Network: c.AtPace(1 / float64(c.GPUs)).Network}
}

// Straggling is the job when one GPU takes so many times as long to compute. No bucket leaves without it, so this costs
// as much as slowing them all.
func (j Job) Straggling(times float64) Job {
	j.Compute /= times
	return j
}

// AnyLate is the chance that a step waits for some rank, if each is late by itself with the given chance.
func AnyLate(chance float64, ranks int) float64 {
	// However many ranks there are, rounding must not turn a likelihood into a certainty.
	return min(1-math.Pow(1-chance, float64(ranks)), max(chance, math.Nextafter(1, 0)))
}
