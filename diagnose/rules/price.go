package rules

import (
	"cmp"
	"fmt"
	"math"
	"time"

	"unstick/diagnose/cost"
	"unstick/diagnose/verdict"
	"unstick/probes/facts"
)

// ceiling is the most bus bandwidth that some state of the node allows. Between nodes, that is what one node can
// send over all its rails. Within a node, it is what one GPU can send.
type ceiling struct {
	rate  float64 // bytes a second
	where string  // such as "on this path", or "on the idle RDMA port"
}

// price says what a fix would gain. It is nil unless both ceilings are known, and the fix raises it.
func (c *Case) price(now, fixed ceiling) *verdict.Cost {
	if c.oneNode() {
		return c.priceWithin(now, fixed)
	}
	nodes, gpus := c.shape(c.world())
	return priceOver(max(2, nodes), gpus, now, fixed)
}

// priceWithin is price, for the links between the GPUs of one node.
func (c *Case) priceWithin(now, fixed ceiling) *verdict.Cost {
	_, gpus := c.shape(c.world())
	return priceOver(1, max(2, gpus), now, fixed)
}

func priceOver(nodes, gpus int, now, fixed ceiling) *verdict.Cost {
	if now.rate <= 0 || fixed.rate <= now.rate {
		return nil
	}
	takes := func(limit ceiling) string { return milliseconds(cost.AtLeast(cost.GB, nodes, gpus, limit.rate)) }
	return &verdict.Cost{
		Now: math.Round(now.rate/1e6) / 1e3, Fixed: math.Round(fixed.rate/1e6) / 1e3,
		Text: fmt.Sprintf("At most %s GB/s %s, against at most %s %s. All-reducing 1 GB takes at least %s, against %s.",
			verdict.Bandwidth(now.rate/cost.GB), now.where, verdict.Bandwidth(fixed.rate/cost.GB), fixed.where, takes(now), takes(fixed)),
	}
}

func milliseconds(d time.Duration) string {
	if d >= time.Second {
		return verdict.Bandwidth(d.Seconds()) + " s"
	}
	return verdict.Bandwidth(1e3*d.Seconds()) + " ms"
}

// shape spreads so many ranks over nodes like this one, or like those in the log.
func (c *Case) shape(ranks int) (nodes, gpus int) {
	const usual = 8
	gpus = len(c.usedGPUs())
	if hosts := len(hostsOf(c.ranks)); gpus == 0 && (hosts > 1 || c.Job != nil) {
		gpus = (len(c.ranks) + hosts - 1) / hosts
	}
	gpus = min(cmp.Or(gpus, usual), cmp.Or(ranks, math.MaxInt))
	return max(1, (ranks+gpus-1)/gpus), gpus
}

// cluster is the job's hardware for the cost model. What is not in sight is taken from the slowest usual kind, with
// which the smallest messages fill a link.
func (c *Case) cluster(ranks int) cost.Cluster {
	gpu, _ := cost.FindGPU("NVIDIA A100-PCIE-40GB")
	for _, g := range c.gpusInUse() {
		if known, ok := cost.FindGPU(g.Name); ok {
			gpu = known
		}
	}
	fabric, rate := cost.InfiniBand, 100*cost.Gb
	switch ports := c.dataPorts(); {
	case c.overTCP():
		fabric, rate = cost.TCP, 10*cost.Gb
	case len(ports) > 0 && c.adapterOf(ports[0]).EFA():
		fabric = cost.EFA
	case len(ports) > 0 && ports[0].LinkLayer == facts.Ethernet:
		fabric = cost.RoCE
	}
	nodes, gpus := c.shape(ranks)
	return gpu.Cluster(nodes, gpus, fabric.Link(cmp.Or(c.lineCeiling(), rate)))
}
