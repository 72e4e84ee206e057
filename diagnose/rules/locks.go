package rules

import (
	"fmt"
	"path"
	"slices"
	"time"

	"unstick/diagnose/prose"
	"unstick/diagnose/verdict"
	"unstick/probes/facts"
)

const (
	staleLock = "job.stale-lock"

	// PyTorch looks for the lock ten times a second. On a network file system each look may sleep too.
	slowestPoll, fastestPoll = 6, 35
	// longestCompile is how long another node's compiler may work without touching the build folder.
	longestCompile = 30 * time.Minute
	// lastFewLines allows for warnings after the line that names the build folder.
	lastFewLines = 5
)

// pollsForLock tells a rank that waits for a build from one that merely has an old lock in its cache.
func (c *Case) pollsForLock(r rank) bool {
	if r.live == nil || c.interval <= 0 {
		return false
	}
	before := c.earlier(r.live)
	if before == nil {
		return false
	}
	rate := rise(before.Sleeps, r.live.Sleeps) / c.interval.Seconds()
	// Python sleeps in select up to 3.10. Some kernels do not say where a thread waits.
	naps := func(p *facts.Process) bool {
		return p.State == "S" && (p.Waits == "" || hasAnyOf(p.Waits, "nanosleep", "select", "poll_schedule"))
	}
	return rate >= slowestPoll && rate <= fastestPoll && (naps(before) || naps(r.live)) && !c.getsSomethingDone(r)
}

func (c *Case) staleLocks() []verdict.Finding {
	if c.builds == nil || c.builds.Compiling || len(c.builds.Locks) == 0 || slices.ContainsFunc(c.builds.Locks, func(l facts.BuildLock) bool { return l.Held }) {
		return nil
	}
	pollers := filter(c.ranks, c.pollsForLock)
	computing := c.gpusThat(func(g facts.GPULoad) bool { return g.MemoryBusy > spinningMemory })
	if len(pollers) == 0 || len(computing) > 0 {
		return nil
	}
	lock := slices.MaxFunc(c.builds.Locks, func(a, b facts.BuildLock) int { return a.Changed.Compare(b.Changed) })
	age := c.Now.Sub(lock.Changed)
	// A lock that is newer than the job is most likely one of its ranks', on a node that shares the folder.
	if !c.oneNode() && age < longestCompile && lock.Changed.After(pollers[0].live.Started.Add(-clockSkew)) {
		return nil
	}
	return []verdict.Finding{{
		Cause: staleLock, Confidence: verdict.Likely, Hosts: c.here(), Values: map[string]string{"lock": string(lock.Path)},
		Summary: fmt.Sprintf("%s %s for the build of %s, but nothing on this node holds its lock or compiles.",
			prose.Capitalised(nameRanks(pollers)), verb(len(pollers), "waits", "wait"), path.Base(path.Dir(string(lock.Path)))),
		Evidence: append(evidenceFor(c.builds.Locks, 4, func(l facts.BuildLock) verdict.Evidence {
			return reading(string(l.Path), "its folder last changed %s ago", span(c.Now.Sub(l.Changed)))
		}), reading(fmt.Sprintf("/proc/%d", pollers[0].live.PID), "wakes about ten times a second, as PyTorch does to look for the lock")),
	}}
}

// lastBuildLines gives where a rank last said that it builds an extension, and where one last loaded one.
func (c *Case) lastBuildLines() (built, loaded int) {
	for _, m := range c.matches {
		switch m.Signature {
		case "extension-build":
			built = max(built, m.Last)
		case "extension-loaded":
			loaded = max(loaded, m.Last)
		}
	}
	return built, loaded
}

// interruptedAtLock reads the traceback of a job that someone stopped. A rank that was building would have said so.
func (c *Case) interruptedAtLock() []verdict.Finding {
	waits := filter(c.matches, signedAs("extension-awaited"))
	if len(waits) == 0 {
		return nil
	}
	last := waits[len(waits)-1]
	if built, loaded := c.lastBuildLines(); built > loaded || loaded > last.Last || c.lastSteps()[last.Line.File] > last.Last {
		return nil
	}
	return []verdict.Finding{{
		Cause: staleLock, Confidence: verdict.Likely, Evidence: []verdict.Evidence{c.quoteMatch(last)},
		Summary: "A rank was waiting for an extension's build lock when it was stopped, and no rank says that it builds.",
	}}
}

// loggedLock finds output that ends where PyTorch tries for the lock: whoever gets it says so at once.
func (c *Case) loggedLock() []verdict.Finding {
	if findings := c.interruptedAtLock(); len(findings) > 0 {
		return findings
	}
	waits := filter(c.matches, signedAs("extension-root"))
	if len(waits) == 0 || !c.saidToHang() {
		return nil
	}
	last := slices.MaxFunc(waits, func(a, b facts.Match) int { return a.Last - b.Last })
	gotLock := slices.ContainsFunc(filter(c.matches, signedAs("extension-build", "extension-loaded")), func(m facts.Match) bool {
		return m.Line.File != last.Line.File || m.Last > last.Last
	})
	wroteOn := c.Logs.Files[last.Line.File].Lines-last.Last > lastFewLines && !c.watchdogFired()
	// With ranks in one file, those that wait may speak after the one that builds.
	if built, loaded := c.lastBuildLines(); gotLock || wroteOn || built > loaded {
		return nil
	}
	return []verdict.Finding{{
		Cause: staleLock, Confidence: verdict.Likely, Evidence: []verdict.Evidence{c.quoteMatch(last)}, Values: map[string]string{"build_root": last.Values["root"]},
		Summary: "The output stops where PyTorch takes an extension's build lock, and no rank says that it builds.",
	}}
}

// activityAtStartUp also looks for a stale lock, since extensions are built before the first step. With no symptom
// stated, the tree of a mid-run hang does that.
func activityAtStartUp(c *Case) Outcome {
	outcome := activity(c)
	if !c.Stated || len(outcome.Findings) > 0 || c.RASAdvances() || awaiting(c.load) || awaiting(c.usage) {
		return outcome
	}
	findings := c.staleLocks()
	if c.Job == nil {
		findings = c.loggedLock()
	}
	if len(findings) > 0 {
		return found(findings...)
	}
	return outcome
}
