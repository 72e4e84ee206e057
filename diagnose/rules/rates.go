package rules

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"unstick/diagnose/verdict"
	"unstick/probes/facts"
)

// Rates gives what each rail and GPU of the job has been doing.
func (c *Case) Rates() []verdict.Rate {
	if c.Job == nil {
		return nil
	}
	var rails, power, clock, nvlink []verdict.Rate
	for _, port := range c.railsAtWork() {
		sent := perSecond(c.counters, trafficOfPort(port), bytesSent)
		rails = append(rails, verdict.Rate{Name: namePorts([]facts.Port{port}), Values: sent, Limit: c.lineRate(port) / 1e9})
	}
	for _, link := range c.dataLinks() {
		sent := perSecond(c.counters, trafficOfLink(link.Name), bytesSent)
		limit := linkRate(link) / 1e9
		if len(sent) > 0 && slices.Max(sent) > limit {
			limit = 0 // a virtual NIC may report any speed
		}
		rails = append(rails, verdict.Rate{Name: link.Name, Values: sent, Limit: limit})
	}
	for _, bus := range c.usedGPUs() {
		// Numbered along the bus, as in nvidia-smi and in the topology.
		name := fmt.Sprintf("GPU%d %s", slices.IndexFunc(c.gpus(), func(g facts.GPU) bool { return g.Bus == bus }), strings.TrimPrefix(bus, "0000:"))
		watts, megahertz := verdict.Rate{Name: name}, verdict.Rate{Name: name}
		for i := range c.load.Samples {
			if g, known := loadAt(c.load.Samples[i].Value, bus); known {
				watts.Values, watts.Limit = append(watts.Values, float64(g.Watts)), float64(max(g.DefaultWatts, g.LimitWatts))
				megahertz.Values, megahertz.Limit = append(megahertz.Values, float64(g.Clock)), float64(g.MaxClock)
			}
		}
		power, clock = append(power, watts), append(clock, megahertz)
		counted := func(load *facts.Load) *facts.GPULoad {
			if g, _ := loadAt(*load, bus); g.NVLinkSent > 0 {
				return &g
			}
			return nil
		}
		sent := perSecond(c.load, counted, func(g *facts.GPULoad) uint64 { return g.NVLinkSent })
		nvlink = append(nvlink, verdict.Rate{Name: name, Values: sent})
	}
	// Use in percent is left out, since a GPU that only waits for other ranks shows 100 too.
	return slices.Concat(
		compared("Sent by each rail", "GB/s", rails, 0.25, movingRate/1e9), compared("GPU power", "W", power, 0.3, 1),
		compared("GPU clock", "MHz", clock, 0.15, 1), compared("Sent over NVLink", "GB/s", nvlink, 0.25, 1))
}

// perSecond turns a running total of bytes into GB/s from each sample to the next.
func perSecond[F, T any](fact facts.Fact[F], part func(*F) *T, total func(*T) uint64) (rates []float64) {
	for i := 1; i < len(fact.Samples); i++ {
		if rate, known := rateOver(facts.Fact[F]{Samples: fact.Samples[i-1 : i+1]}, part, total); known {
			rates = append(rates, math.Round(rate/1e6)/1e3)
		}
	}
	return rates
}

// compared makes a group of the rates that are known, and marks each that is further from the median than the
// tolerance. Below the floor, differences are noise.
func compared(group, unit string, rates []verdict.Rate, tolerance, floor float64) []verdict.Rate {
	rates = filter(rates, func(r verdict.Rate) bool { return len(r.Values) > 0 && (unit == "GB/s" || slices.Max(r.Values) > 0) })
	means := make([]float64, len(rates))
	for i, rate := range rates {
		means[i] = rate.Mean()
	}
	usual := median(means)
	for i := range rates {
		rates[i].Group, rates[i].Unit = group, unit
		rates[i].Odd = usual >= floor && math.Abs(means[i]-usual) > tolerance*usual
	}
	return rates
}
