package rules

import (
	"slices"
	"time"

	"unstick/probes/facts"
)

// rise is how far a running total went up. A fall is a reset, which says nothing.
func rise(before, now uint64) float64 { return float64(facts.Growth(before, now)) }

// rateOver gives how fast a running total rose from a fact's first sample to its last, in units a second. part finds
// what holds the total in a sample. The rate is 0, and not known, if either sample lacks that or the total was reset.
func rateOver[F, T any](fact facts.Fact[F], part func(*F) *T, total func(*T) uint64) (rate float64, known bool) {
	first, last, elapsed := fact.Span()
	if first == nil {
		return 0, false
	}
	before, now := part(first), part(last)
	if before == nil || now == nil {
		return 0, false
	}
	return rise(total(before), total(now)) / elapsed.Seconds(), total(now) >= total(before)
}

func trafficOfPort(port facts.Port) func(*facts.Counters) *facts.Traffic {
	return func(sample *facts.Counters) *facts.Traffic {
		if i := slices.IndexFunc(sample.Ports, func(p facts.PortCounters) bool { return p.Adapter == port.Adapter && p.Number == port.Number }); i >= 0 {
			return &sample.Ports[i].Traffic
		}
		return nil
	}
}

func trafficOfLink(name string) func(*facts.Counters) *facts.Traffic {
	return func(sample *facts.Counters) *facts.Traffic {
		if i := slices.IndexFunc(sample.Links, func(l facts.LinkCounters) bool { return l.Name == name }); i >= 0 {
			return &sample.Links[i].Traffic
		}
		return nil
	}
}

func bytesSent(t *facts.Traffic) uint64     { return t.Sent }
func bytesReceived(t *facts.Traffic) uint64 { return t.Received }
func packetsSent(t *facts.Traffic) uint64   { return t.SentPackets }

func (c *Case) counterInterval() time.Duration {
	_, _, elapsed := c.counters.Span()
	return elapsed
}

// lasting reports whether something held through the samples: in each of a few, or in four fifths of many.
func lasting(held, samples int) bool { return samples > 0 && 5*held >= 4*samples }

// awaiting reports whether a fact has no second sample yet, and one is on its way.
func awaiting[T any](fact facts.Fact[T]) bool {
	return fact.State == facts.Pending && len(fact.Samples) < 2
}

// median takes the upper of two middle values, so that of two siblings the better one sets the standard.
func median(values []float64) float64 {
	if len(values) == 0 {
		return 0
	}
	return slices.Sorted(slices.Values(values))[len(values)/2]
}
