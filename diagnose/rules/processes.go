package rules

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"unstick/diagnose/prose"
	"unstick/diagnose/verdict"
	"unstick/probes/facts"
)

const (
	// idlePercent allows for the sampling of a GPU that runs nothing.
	idlePercent = 5
	// computingShare is of one processor. A rank's heartbeats take far less.
	computingShare = 0.5
)

func processStates(c *Case) Outcome {
	switch {
	case c.Job == nil:
		if findings := c.loggedLock(); len(findings) > 0 {
			return found(findings...)
		}
		return c.without(facts.KindJobs, "the process table")
	case c.earlierJob == nil:
		return Outcome{Status: verdict.Pending}
	}
	if findings := c.stoppedRanks(); len(findings) > 0 {
		return c.blaming(findings)
	}
	switch {
	case c.RASAdvances():
		return pass("The ranks are launching collectives")
	case awaiting(c.ras) || awaiting(c.load) || awaiting(c.usage):
		return Outcome{Status: verdict.Pending}
	case c.Job.Denied:
		return unknown("Another user's ranks cannot be seen")
	}
	if findings := c.staleLocks(); len(findings) > 0 {
		return found(findings...)
	}
	if findings := c.stuckOnStorage(); len(findings) > 0 {
		return c.blaming(findings)
	}
	if findings := c.idleAmongBusy(); len(findings) > 0 {
		outcome := c.blaming(findings)
		outcome.Symptom = runHang
		return outcome
	}
	if findings := c.abandoned(); len(findings) > 0 {
		return Outcome{Status: verdict.Suspect, Symptom: runHang, Findings: findings}
	}
	if work := c.work(); work != nil {
		return pass(strings.TrimSuffix(work.Summary, ".")).showing(work.Evidence...)
	}
	if gpus := c.gpusWithLoad(); len(gpus) > 0 && len(c.gpusThat(spinning)) == len(gpus) {
		return unknown("Every GPU here waits, for a link or for another node")
	}
	return pass("None is stopped, blocked or idle alone").showing(evidenceFor(c.Job.Ranks, verdict.MaxEvidence, describeProcess)...)
}

// blaming adds what the advice needs to show a culprit's stack and a victim's, and the rank map's states.
func (c *Case) blaming(findings []verdict.Finding) Outcome {
	outcome, finding := found(findings...), &findings[0]
	if len(finding.Ranks) == 0 || finding.Confidence == verdict.Possible && finding.Cause != rankAbsent {
		return outcome
	}
	victim := facts.Unknown
	outcome.States = map[int]verdict.RankState{}
	for _, n := range slices.Backward(apartFrom(numbersOf(filter(c.ranks, func(r rank) bool { return r.live != nil })), finding.Ranks)) {
		victim, outcome.States[n] = n, verdict.Waiting
	}
	maps.Copy(finding.Values, c.spyValues(finding.Ranks[0], victim))
	return outcome
}

func (c *Case) computing(r rank) bool {
	return c.rateOf(r, func(u facts.RankUsage) uint64 { return uint64(u.Ran) }) >= computingShare*float64(time.Second)
}

// gpusThat gives the job's GPUs of which something held in every sample, and there were two or more.
func (c *Case) gpusThat(holds func(facts.GPULoad) bool) []facts.GPU {
	return filter(c.gpusWithLoad(), func(g facts.GPU) bool {
		loads := c.loadsOf(g.Bus)
		return len(loads) > 1 && !slices.ContainsFunc(loads, func(s facts.Sample[facts.GPULoad]) bool { return !holds(s.Value) })
	})
}

// idleAmongBusy finds the rank whose GPU runs nothing, while all the others wait in a kernel of NCCL's.
func (c *Case) idleAmongBusy() []verdict.Finding {
	idle := c.gpusThat(func(g facts.GPULoad) bool { return g.Busy != facts.Unknown && g.Busy <= idlePercent })
	waiting := c.gpusThat(spinning)
	if len(idle) != 1 || len(waiting) == 0 || len(waiting)+1 < len(c.gpusInUse()) || c.inStartUp() {
		return nil
	}
	ranks := c.ranksOnGPU(idle[0].Bus)
	if len(ranks) == 0 || slices.ContainsFunc(ranks, c.getsSomethingDone) {
		return nil
	}
	latest := func(g facts.GPU) verdict.Evidence {
		loads := c.loadsOf(g.Bus)
		return describeUse(loads[len(loads)-1].Value)
	}
	summary := fmt.Sprintf("%s has nothing running on GPU %s, while %s in a collective.", prose.Capitalised(nameRanks(ranks)), idle[0].Bus,
		verb(len(waiting), "its sibling waits", "its "+count(len(waiting), "sibling")+" wait"))
	computing := slices.ContainsFunc(ranks, c.computing)
	sure := c.Stated || c.longSilent() && !computing
	if computing && !c.Stated && !c.longSilent() {
		return nil // a slow step, which the tree for speed judges
	}
	if computing {
		summary += " It keeps a processor busy: a loop, or a long computation."
	}
	return []verdict.Finding{c.onGPU(idle[0].Bus, rankAbsent, likelyIf(sure), summary, latest(idle[0]), latest(waiting[0]), describeProcess(*ranks[0].live))}
}

func (c *Case) getsSomethingDone(r rank) bool {
	doing, _ := workOf(r.live, c.earlier(r.live), c.interval)
	own, _ := usageOf(cmp.Or(c.usage.Latest(), &facts.Usage{}), r)
	return doing != "" || c.saving(r) || hasAnyOf(own.BlockedIn, flushing...) && !c.longSilent()
}

// flushing holds parts of the names of the kernel functions in which a save waits for its data to reach the drive.
var flushing = []string{"writeback", "balance_dirty", "jbd2_", "xlog_", "fsync", "commit"}

// stuckOnStorage needs a rank that waits for I/O in every sample, and has not moved a byte between them.
func (c *Case) stuckOnStorage() []verdict.Finding {
	samples := len(c.usage.Samples)
	var first ioWait
	stuck := filter(c.ranks, func(r rank) bool {
		if r.live == nil || samples < 2 {
			return false
		}
		wait, before := c.ioWaitOf(r), c.earlier(r.live)
		// A rank that waits for its loaders goes on polling them, which reads a few bytes.
		if wait.samples < samples || before == nil || before.Helpers != r.live.Helpers || c.getsSomethingDone(r) {
			return false
		}
		if first.samples == 0 {
			first = wait
		}
		return true
	})
	if len(stuck) == 0 {
		return c.hungFiles()
	}
	where := cmp.Or(first.usage.BlockedIn, "the kernel")
	finding := verdict.Finding{
		Cause: "storage.hung", Confidence: likelyIf((c.Stated || c.longSilent()) && len(c.fileFlows()) == 0), Hosts: c.here(), Ranks: numbersOf(stuck),
		Summary: fmt.Sprintf("%s %s for a file system, in %s, and moved no data in %s.",
			prose.Capitalised(nameRanks(stuck)), verb(len(stuck), "waits", "wait"), where, span(c.interval)),
		Evidence: []verdict.Evidence{reading(fmt.Sprintf("/proc/%d and its helpers", first.usage.PID), "%s blocked in %s, in all %d samples",
			count(first.usage.Blocked, "process"), where, samples)},
		Values: map[string]string{},
	}
	return append([]verdict.Finding{finding}, c.hungFiles()...)
}
