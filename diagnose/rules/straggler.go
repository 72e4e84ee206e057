package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"

	"unstick/diagnose/prose"
	"unstick/diagnose/verdict"
	"unstick/probes/facts"
)

const (
	collectiveStraggler = "collective.straggler"

	// In percent of the time. A GPU that waits in NCCL is always busy, and hardly touches its memory.
	spinningBusy, spinningMemory = 90, 10
	// underusedPercent is where a GPU stands idle for much of each step.
	underusedPercent = 60
	// manySamples is enough to trust what holds in only some of them.
	manySamples = 10
	// longerThanAChore outlasts most of what rank 0 does alone: logging, and gathering a checkpoint.
	longerThanAChore = 20 * time.Second
)

// spinning goes by a real H100, which draws 145 of 700 W and shows 0% memory use while it waits, against 29% at work.
func spinning(g facts.GPULoad) bool {
	limit := cmp.Or(g.DefaultWatts, g.LimitWatts)
	return g.Busy >= spinningBusy && g.MemoryBusy <= spinningMemory && (limit == 0 || 2*g.Watts <= limit)
}

func underused(g facts.GPULoad) bool { return g.Busy != facts.Unknown && g.Busy <= underusedPercent }

// waitsFor reports whether a sibling spends its time waiting for g.
func waitsFor(sibling, g facts.GPULoad) bool {
	if underused(g) {
		// Busy for longer on no more power is waiting too, in steps that are shorter than NVML's average.
		worksNoHarder := g.Watts > 0 && 4*sibling.Watts <= 5*g.Watts && sibling.MemoryBusy <= g.MemoryBusy+spinningMemory
		return spinning(sibling) || sibling.Busy >= spinningBusy && worksNoHarder
	}
	return spinning(sibling) && g.MemoryBusy > spinningMemory && g.MemoryBusy >= 3*sibling.MemoryBusy
}

// lateness is what the samples show of one GPU holding up all the others.
type lateness struct {
	samples      int
	gpu, sibling facts.GPULoad // in the last of them
}

func straggler(c *Case) Outcome {
	gpus := c.gpusWithLoad()
	switch {
	case c.Job == nil:
		return c.without(facts.KindJobs, "the process table")
	case len(gpus) == 0:
		return c.withoutLoad()
	case c.inStartUp():
		return skipped("the job is still in start-up")
	case len(c.load.Samples) < 2:
		return Outcome{Status: verdict.Pending}
	}
	var latest lateness
	late, samples, allWait, noneWaits := map[string]int{}, 0, 0, 0
	for _, sample := range c.load.Samples {
		loads := filter(sample.Value.GPUs, func(l facts.GPULoad) bool {
			return l.Busy != facts.Unknown && slices.ContainsFunc(gpus, func(g facts.GPU) bool { return g.Bus == l.Bus })
		})
		if len(loads) < len(gpus) {
			continue
		}
		samples++
		switch len(filter(loads, spinning)) {
		case len(loads):
			allWait++
		case 0:
			noneWaits++
		}
		for i, g := range loads {
			siblings := slices.Concat(loads[:i], loads[i+1:])
			if len(siblings) > 0 && !slices.ContainsFunc(siblings, func(s facts.GPULoad) bool { return !waitsFor(s, g) }) {
				late[g.Bus]++
				if late[g.Bus] >= latest.samples {
					latest = lateness{late[g.Bus], g, siblings[0]}
				}
			}
		}
	}
	// In a pipeline, the stages take turns at being the only one at work.
	often := samples >= manySamples && 3*latest.samples >= samples && len(late) == 1
	switch {
	case samples < 2:
		return unknown("NVML does not say how busy the GPUs are")
	case lasting(latest.samples, samples) || often:
		return c.stragglerAt(latest, samples, len(gpus)-1)
	case lasting(allWait, samples):
		return unknown("Every GPU here waits, for a link or for another node")
	case lasting(noneWaits, samples) && len(late) == 0:
		return c.passForAll("No GPU here waits for another", collectiveStraggler)
	}
	return c.passForAll("GPUs wait at times, but not for one")
}

func (c *Case) stragglerAt(late lateness, samples, siblings int) Outcome {
	g, ranks := late.gpu, c.ranksOnGPU(late.gpu.Bus)
	who := prose.Capitalised(nameRanks(ranks))
	if slices.ContainsFunc(ranks, c.saving) {
		return pass(who + " is saving, and the others wait")
	}
	doing := "is alone at work"
	if underused(g) {
		doing = fmt.Sprintf("is idle %d%% of the time", 100-g.Busy)
	}
	_, _, elapsed := c.load.Span()
	summary := fmt.Sprintf("%s holds up the rest: GPU %s %s, while %s in a collective. Seen in %d of %d samples over %s.",
		who, g.Bus, doing, verb(siblings, "its sibling waits", "its "+count(siblings, "sibling")+" wait"), late.samples, samples, span(elapsed))
	chore := slices.Contains(numbersOf(ranks), 0) && elapsed < longerThanAChore
	if chore {
		summary += " Rank 0 may only be logging or evaluating."
	}
	// Of two GPUs, one may be a stage that waits for the other by design.
	finding := c.onGPU(g.Bus, collectiveStraggler, likelyIf(lasting(late.samples, samples) && !chore && (siblings > 1 || underused(g))),
		summary, describeUse(g), describeUse(late.sibling))
	finding.Values["late_pid"] = strconv.Itoa(ranks[0].live.PID)
	if !underused(g) {
		finding.Values["overworked"] = "yes"
	}
	return found(finding)
}

func describeUse(g facts.GPULoad) verdict.Evidence {
	return reading("NVML", "GPU %s: %d%% busy, memory %d%%, %d of %d W", g.Bus, g.Busy, g.MemoryBusy, g.Watts, g.LimitWatts)
}
