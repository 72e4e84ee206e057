package rules

import (
	"slices"

	"unstick/diagnose/verdict"
	"unstick/probes/facts"
)

func loadAt(load facts.Load, bus string) (facts.GPULoad, bool) {
	if i := slices.IndexFunc(load.GPUs, func(g facts.GPULoad) bool { return g.Bus == bus }); i >= 0 {
		return load.GPUs[i], true
	}
	return facts.GPULoad{}, false
}

// loadsOf gives a GPU's readings, oldest first. A sample may lack it.
func (c *Case) loadsOf(bus string) (readings []facts.Sample[facts.GPULoad]) {
	for _, sample := range c.load.Samples {
		if g, ok := loadAt(sample.Value, bus); ok {
			readings = append(readings, facts.Sample[facts.GPULoad]{At: sample.At, Value: g})
		}
	}
	return readings
}

// gpusWithLoad gives the GPUs in use of which there is a reading.
func (c *Case) gpusWithLoad() []facts.GPU {
	return c.memo.withLoad.get(c.findGPUsWithLoad)
}

func (c *Case) findGPUsWithLoad() []facts.GPU {
	return filter(c.gpusInUse(), func(g facts.GPU) bool { return len(c.loadsOf(g.Bus)) > 0 })
}

// withoutLoad is the outcome when there are none.
func (c *Case) withoutLoad() Outcome {
	switch load := c.load.Latest(); {
	case len(c.gpus()) == 0:
		return c.withoutGPUs()
	case c.whyNoNVML() != "":
		return unknown(c.whyNoNVML())
	case load == nil:
		return c.without(facts.KindLoad, "the GPUs' load")
	case load.Stuck != nil:
		return unknown("NVML did not answer in time")
	}
	return unknown("NVML shows none of the job's GPUs")
}

// passForAll is pass, unless some of the GPUs in use could not be read.
func (c *Case) passForAll(detail string, rulesOut ...string) Outcome {
	if unread := len(c.gpusInUse()) - len(c.gpusWithLoad()); unread > 0 {
		return unknown("No reading of " + count(unread, "GPU") + ". " + detail)
	}
	return pass(detail, rulesOut...)
}

// onGPU makes a finding whose culprits are a GPU and its ranks.
func (c *Case) onGPU(bus, cause string, confidence verdict.Confidence, summary string, evidence ...verdict.Evidence) verdict.Finding {
	return verdict.Finding{
		Cause: cause, Confidence: confidence, Summary: summary, Evidence: evidence,
		Hosts: c.here(), Ranks: numbersOf(c.ranksOnGPU(bus)), Values: map[string]string{"bus": bus},
	}
}

// inStartUp reports whether some rank is known not to have started. Ranks then wait for each other, and load files, as a matter of course.
func (c *Case) inStartUp() bool {
	return !c.anyMatch(c.showsStarted) && c.anyRank(func(r rank) bool { return r.live != nil && r.known && !r.started() })
}
