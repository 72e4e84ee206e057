package rules

import (
	"fmt"
	"slices"
	"strings"

	"unstick/diagnose/verdict"
	"unstick/probes/facts"
)

// manyNVLinkErrors, in a second, is far above the odd one that a sound link corrects.
const manyNVLinkErrors = 100

// linksPerSwitch is the fewest that a GPU has to any one switch.
const linksPerSwitch = 2

// linksOnBoard gives the links of the models that use them all when they sit behind switches.
var linksOnBoard = map[string]int{"A100": 12, "H100": 18, "H200": 18, "B200": 18}

func nvlinks(c *Case) Outcome {
	switch {
	case len(c.gpus()) == 0:
		return c.withoutGPUs()
	case c.whyNoNVML() != "":
		return unknown(c.whyNoNVML())
	case c.GPUs.Stuck != nil:
		return unknown("NVML did not answer in time")
	case len(c.gpusInUse()) == 0:
		return c.withoutLoad()
	case !c.gpuPeersMatter():
		return skipped("nothing goes from GPU to GPU")
	}
	var findings []verdict.Finding
	links, uncounted := 0, 0
	for _, g := range filter(c.gpusInUse(), func(g facts.GPU) bool { return !g.MIG }) {
		if finding := c.shortOfLinks(g); finding != nil {
			findings = append(findings, *finding)
		}
		links += g.NVLinks.Up
		if g.NVLinks.Up == 0 {
			continue
		}
		readings := filter(c.loadsOf(g.Bus), func(s facts.Sample[facts.GPULoad]) bool { return !s.Value.NVLinkUncounted })
		if first, last, elapsed := (facts.Fact[facts.GPULoad]{Samples: readings}).Span(); first == nil {
			uncounted++
		} else if finding := c.linksInError(*first, *last, elapsed.Seconds()); finding != nil {
			findings = append(findings, *finding)
		}
	}
	up := count(links, "link") + " up"
	switch {
	case len(findings) > 0:
		return found(joinGPUs(findings)...)
	case links == 0 && c.GPUs.Switches > 0:
		return unknown("The node has NVSwitches, and NVML shows no link to them")
	case links == 0:
		return skipped("the GPUs use no NVLink")
	case awaiting(c.load):
		return Outcome{Status: verdict.Pending}
	case c.Job == nil:
		return pass(up + "; errors show only under a job")
	case uncounted > 0:
		return unknown(up + "; errors could not be counted")
	}
	return pass(up+", and errors are not mounting", gpuNVLinkDown)
}

// shortOfLinks also goes by the model, since a switch that fails takes links from every GPU alike.
func (c *Case) shortOfLinks(g facts.GPU) *verdict.Finding {
	full, whose := c.siblingLinks(g).Up, "its siblings have"
	for _, word := range strings.Fields(strings.ReplaceAll(g.Name, "-", " ")) {
		if g.NVLinks.ToSwitch && linksOnBoard[word] >= full+linksPerSwitch {
			full, whose = linksOnBoard[word], "this model has"
		}
	}
	if len(g.NVLinks.Down) == 0 || g.NVLinks.Up >= full {
		return nil
	}
	finding := c.onGPU(g.Bus, gpuNVLinkDown, verdict.Likely, fmt.Sprintf("GPU %s has %d NVLinks up, and %s %d.", g.Bus, g.NVLinks.Up, whose, full), describeLinksDown(g))
	perLink := 25e9
	if g.Capability.Major >= 10 { // Blackwell has NVLink 5
		perLink = 50e9
	}
	finding.Cost = c.priceWithin(ceiling{float64(g.NVLinks.Up) * perLink, "through this GPU"}, ceiling{float64(full) * perLink, "with all its links"})
	return &finding
}

// siblingLinks gives the links of the GPU that sets the standard for g. Bridges may join only some cards of a node, so a
// card without any link is odd only behind switches.
func (c *Case) siblingLinks(g facts.GPU) facts.NVLinks {
	best := slices.MaxFunc(filter(c.gpus(), func(other facts.GPU) bool { return other.Name == g.Name }),
		func(a, b facts.GPU) int { return a.NVLinks.Up - b.NVLinks.Up })
	if g.NVLinks.Up == 0 && !best.NVLinks.ToSwitch {
		return g.NVLinks
	}
	return best.NVLinks
}

func describeLinksDown(g facts.GPU) verdict.Evidence {
	return reading("NVML", "GPU %s: inactive links %s", g.Bus, strings.Trim(fmt.Sprint(g.NVLinks.Down), "[]"))
}

func (c *Case) linksInError(first, last facts.GPULoad, seconds float64) *verdict.Finding {
	errors, recoveries := rise(first.NVLinkErrors, last.NVLinkErrors), int(rise(first.NVLinkRecoveries, last.NVLinkRecoveries))
	var summary string
	switch {
	case recoveries > 0:
		summary = fmt.Sprintf("An NVLink of GPU %s had to retrain %s in %.0f s, and carries nothing while it does.", last.Bus, count(recoveries, "time"), seconds)
	case errors >= manyNVLinkErrors*seconds:
		summary = fmt.Sprintf("The NVLinks of GPU %s have %.0f errors a second, and each means data sent again.", last.Bus, errors/seconds)
	default:
		return nil
	}
	finding := c.onGPU(last.Bus, gpuNVLinkDown, verdict.Likely, summary, reading("NVML", "GPU %s: NVLink errors from %d to %d, recoveries from %d to %d",
		last.Bus, first.NVLinkErrors, last.NVLinkErrors, first.NVLinkRecoveries, last.NVLinkRecoveries))
	finding.Values["errors"] = "yes"
	return &finding
}
