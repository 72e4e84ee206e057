package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"unstick/diagnose/verdict"
	"unstick/probes/facts"
)

const (
	gpuThrottled = "gpu.throttled"

	// busyPercent is where a GPU has work enough to ask for its full clock.
	busyPercent = 80
	// Shares of the siblings' clock. Chips differ in what they make of the same power, so capped ones get more room.
	slowClock, slowCappedClock, slowSetClock = 0.85, 0.8, 0.95
	// nearLimit is the share of a limit that counts as reaching it.
	nearLimit = 0.9

	hardwareSlowdown = facts.ClockHardwareSlow | facts.ClockHardwareThermal | facts.ClockPowerBrake
	thermalSlowdown  = facts.ClockSoftwareThermal | facts.ClockHardwareThermal
)

func throttling(c *Case) Outcome {
	gpus := c.gpusWithLoad()
	if len(gpus) == 0 {
		return c.withoutLoad()
	}
	if awaiting(c.load) {
		return Outcome{Status: verdict.Pending}
	}
	var findings []verdict.Finding
	var clocks []int
	capped := false
	for _, g := range gpus {
		pace := c.paceOf(g)
		if finding := c.throttled(pace); finding != nil {
			findings = append(findings, *finding)
		}
		if pace.now.Busy >= busyPercent && pace.now.Clock > 0 {
			clocks, capped = append(clocks, pace.now.Clock), capped || atPowerCap(pace.now)
		}
	}
	switch {
	case len(findings) > 0:
		return found(joinGPUs(findings)...)
	case len(clocks) == 0:
		return c.passForAll("No slowdown, but no GPU is under load")
	}
	detail := "No: " + strconv.Itoa(slices.Min(clocks))
	if slices.Max(clocks) > slices.Min(clocks) {
		detail += "-" + strconv.Itoa(slices.Max(clocks))
	}
	detail += " MHz"
	if capped {
		detail += ", at the power cap"
	}
	return c.passForAll(detail, gpuThrottled)
}

// joinGPUs lets the surest of the findings about several GPUs name the others that are as sure.
func joinGPUs(findings []verdict.Finding) []verdict.Finding {
	slices.SortStableFunc(findings, surestFirst)
	first := &findings[0]
	others := filter(findings[1:], func(f verdict.Finding) bool { return f.Confidence == first.Confidence })
	for _, other := range others {
		first.Ranks = sortedSet(slices.Concat(first.Ranks, other.Ranks))
	}
	if len(others) > 0 {
		first.Summary += fmt.Sprintf(" %s %s affected too.", count(len(others), "other GPU"), verb(len(others), "is", "are"))
	}
	return findings
}

func atPowerCap(g facts.GPULoad) bool {
	return g.Reasons&facts.ClockPowerCap != 0 || g.LimitWatts > 0 && float64(g.Watts) >= nearLimit*float64(g.LimitWatts)
}

// pace is how one GPU ran through the samples, beside the others of its model.
type pace struct {
	now          facts.GPULoad
	readings     []facts.GPULoad
	behind       int // in so many of them, it was clearly slower than its siblings under the same load
	clock, usual int // its own and theirs, when it last was
	usualLimit   int
}

func (p pace) held(test func(facts.GPULoad) bool) bool {
	return lasting(len(filter(p.readings, test)), len(p.readings))
}

func (c *Case) paceOf(gpu facts.GPU) (p pace) {
	var model []string
	ours := c.usedGPUs()
	for _, other := range filter(c.gpus(), func(g facts.GPU) bool { return g.Name == gpu.Name && g.Bus != gpu.Bus }) {
		model = append(model, other.Bus)
	}
	for _, sample := range c.load.Samples {
		g, ok := loadAt(sample.Value, gpu.Bus)
		if !ok {
			continue
		}
		var clocks, limits []float64
		share := slowClock
		if atPowerCap(g) {
			share = slowCappedClock
		}
		for _, sibling := range filter(sample.Value.GPUs, func(s facts.GPULoad) bool { return slices.Contains(model, s.Bus) }) {
			limits = append(limits, float64(sibling.LimitWatts))
			// One that computes at its cap is always slower than one that only waits.
			// Another job's GPU does other work.
			if slices.Contains(ours, sibling.Bus) && sibling.Busy >= busyPercent && (atPowerCap(sibling) || !atPowerCap(g)) {
				clocks = append(clocks, float64(sibling.Clock))
				if g.Reasons&^sibling.Reasons&facts.ClockSetByUser != 0 {
					share = slowSetClock
				}
			}
		}
		p.now, p.readings, p.usualLimit = g, append(p.readings, g), int(median(limits))
		if usual := median(clocks); g.Busy >= busyPercent && g.Clock > 0 && float64(g.Clock) < share*usual {
			p.behind, p.clock, p.usual = p.behind+1, g.Clock, int(usual)
		}
	}
	return p
}

func (c *Case) throttled(p pace) *verdict.Finding {
	g, twice, behind := p.now, len(p.readings) > 1, lasting(p.behind, len(p.readings))
	because := func(reasons facts.ClockReasons) bool {
		return p.held(func(g facts.GPULoad) bool {
			return g.Reasons&reasons != 0 && (g.Clock == 0 || float64(g.Clock) < nearLimit*float64(g.MaxClock) || g.MaxClock == 0)
		})
	}
	underLoad := p.held(func(g facts.GPULoad) bool { return g.Busy >= busyPercent })
	belowCap := p.held(func(g facts.GPULoad) bool { return !atPowerCap(g) })
	var says, advice string
	var bySite bool
	var confidence verdict.Confidence
	switch {
	case because(facts.ClockHardwareThermal):
		says, advice, confidence = "is too hot, and its hardware slows it down", "hot", sureIf(twice)
	case because(facts.ClockPowerBrake):
		says, advice, confidence = "is held back by the node's power brake", "brake", sureIf(twice)
	case because(hardwareSlowdown): // this also blips when the clock changes
		says, advice, confidence = "is slowed down by its hardware, for heat or for power", "brake", likelyIf(twice)
	case because(thermalSlowdown) && (underLoad || behind):
		says, advice, confidence = "is too hot, and the driver slows it down", "hot", likelyIf(twice && (behind || belowCap))
	case g.LimitWatts > 0 && float64(g.LimitWatts) <= nearLimit*float64(p.usualLimit):
		says, advice = fmt.Sprintf("is limited to %d W, and its siblings to %d", g.LimitWatts, p.usualLimit), "limited"
		confidence = likelyIf(c.Job == nil || behind || !belowCap)
	case behind && belowCap:
		says, advice, confidence = "is neither hot nor at its power cap, so its clock seems to be locked", "locked", likelyIf(twice)
	case behind:
		says, advice, confidence = "is slower than its siblings at the same power", "weak", likelyIf(twice)
	// A site may hold all its GPUs back on purpose, so it takes a wide margin.
	case underLoad && !belowCap && g.LimitWatts > 0 && 5*g.LimitWatts <= 3*g.DefaultWatts:
		says, advice, p.usualLimit = fmt.Sprintf("is limited to %d W, and came with %d", g.LimitWatts, g.DefaultWatts), "limited", g.DefaultWatts
		confidence, bySite = likelyIf(twice), true
	case underLoad && belowCap && because(facts.ClockSetByUser) && 5*g.Clock <= 3*g.MaxClock:
		says, advice, confidence, bySite = "has had its clock set low", "locked", likelyIf(twice), true
	default:
		return nil
	}
	summary := fmt.Sprintf("GPU %s %s.", g.Bus, says)
	switch {
	case behind:
		summary += fmt.Sprintf(" It runs at %d MHz, %d%% of its siblings' %d, and they must wait for it.", p.clock, 100*p.clock/p.usual, p.usual)
	case underLoad && g.Clock > 0 && g.MaxClock > 0:
		summary += fmt.Sprintf(" It runs at %d of at most %d MHz.", g.Clock, g.MaxClock)
	}
	finding := c.onGPU(g.Bus, gpuThrottled, confidence, summary, describeClock(g))
	finding.LastResort = bySite
	finding.Values[advice], finding.Values["watts"] = "yes", strconv.Itoa(p.usualLimit)
	return &finding
}

func describeClock(g facts.GPULoad) verdict.Evidence {
	var reasons []string
	for _, reason := range []struct {
		bit  facts.ClockReasons
		name string
	}{
		{facts.ClockSetByUser, "set clocks"}, {facts.ClockPowerCap, "power cap"}, {facts.ClockHardwareSlow, "hardware slowdown"},
		{facts.ClockSoftwareThermal, "software thermal"}, {facts.ClockHardwareThermal, "hardware thermal"}, {facts.ClockPowerBrake, "power brake"},
	} {
		if g.Reasons&reason.bit != 0 {
			reasons = append(reasons, reason.name)
		}
	}
	return reading("NVML", "GPU %s: %d MHz, %d of %d W, %d C; %s", g.Bus, g.Clock, g.Watts, g.LimitWatts, g.Celsius,
		cmp.Or(strings.Join(reasons, ", "), "no reason given"))
}
