package rules

import (
	"fmt"

	"unstick/diagnose/cost"
	"unstick/diagnose/verdict"
)

const latencyBound = "collective.latency-bound"

// messageSize compares the mean size of a collective with the one at which its bytes cost as much as its latency.
func messageSize(c *Case) Outcome {
	const enough = 20
	if runs, _ := c.benchmarkRuns(); len(runs) > 0 {
		return c.sweepSize(runs[0])
	}
	if c.Logs == nil || c.Logs.Collectives.Sampled < enough || c.Logs.Collectives.Ranks < 2 {
		return c.packetSize()
	}
	seen := c.Logs.Collectives
	mean := seen.Bytes / float64(seen.Sampled)
	estimate := c.cluster(seen.Ranks).Best(mean)
	evidence := []verdict.Evidence{c.quote(seen.Line), reading("COLL lines", "%d sampled: %s on average, and %s at most", seen.Sampled, size(mean), size(seen.Largest))}
	if !estimate.LatencyBound() {
		return pass("Yes, at "+size(mean)+" on average", latencyBound).showing(evidence...)
	}
	finding := verdict.Finding{
		Cause: latencyBound, Confidence: verdict.Possible, Evidence: evidence,
		Summary: fmt.Sprintf("Its collectives average %s. Over %d ranks, latency costs more than bandwidth up to about %s.",
			size(mean), seen.Ranks, size(estimate.Crossover())),
	}
	// The hardware may be a guess, and a job's first collectives are small.
	if mean < estimate.Crossover()/4 && seen.Sampled >= 5*enough {
		finding.Confidence, finding.LastResort = verdict.Likely, true
	}
	if c.lineCeiling() > 0 {
		finding.Cost = c.price(ceiling{mean / estimate.Latency * 2, "at that size"}, ceiling{c.lineCeiling(), "with large messages"})
	}
	return found(finding)
}

// sweepSize finds a benchmark that never got to the sizes at which any hardware shows its bandwidth.
func (c *Case) sweepSize(run benchmarkRun) Outcome {
	const small = cost.MiB
	if largest := largestSize(run.facts); largest == 0 || largest > small || run.Ranks == 1 {
		return skipped("a benchmark chooses its own sizes")
	}
	return found(verdict.Finding{
		Cause: latencyBound, Confidence: verdict.Likely, LastResort: true, Evidence: c.benchmarkEvidence(run), Values: map[string]string{"sweep": "yes"},
		Summary: "The benchmark ends at " + verdict.MessageSize(largestSize(run.facts)) + ". At that size it measures latency, and is slow on any hardware.",
	})
}

// packetSize is for a job that logs no collectives. Large messages travel in packets of 1 to 4 KiB, and even
// with their acknowledgements the mean stays above this.
func (c *Case) packetSize() Outcome {
	const small, busy = 400, 20_000 // bytes, and packets a second
	ports := c.dataPorts()
	if c.counterInterval() == 0 || len(ports) == 0 {
		return skipped("it needs COLL lines, or a job on RDMA")
	}
	var bytes, packets float64
	for _, port := range ports {
		byteRate, _ := c.sendRate(port)
		packetRate, _ := rateOver(c.counters, trafficOfPort(port), packetsSent)
		bytes, packets = bytes+byteRate, packets+packetRate
	}
	if packets < busy {
		return unknown("Too little was sent to tell")
	}
	evidence := reading(adaptersSource, "%.0f packets a second, of %s on average", packets, size(bytes/packets))
	if bytes/packets >= small {
		return pass("Its packets average " + size(bytes/packets)).showing(evidence)
	}
	finding := c.oddity(latencyBound, fmt.Sprintf("The rails carry packets of %s on average, where large messages would fill them.", size(bytes/packets)),
		[]verdict.Evidence{evidence}, nil)
	finding.Confidence, finding.LastResort, finding.Hosts = verdict.Likely, true, nil
	return found(finding)
}
