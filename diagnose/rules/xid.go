package rules

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"unstick/diagnose/verdict"
	"unstick/probes/facts"
)

// recentWithoutJob is how far back a node check looks for events that leave no lasting fault.
const recentWithoutJob = time.Hour

// gpuEvent is a message of the GPU driver, from this node's kernel or from a log.
type gpuEvent struct {
	facts.GPUMessage
	class     xidClass
	evidence  verdict.Evidence
	host      string
	pid       int  // that a saved line names, or 0
	current   bool // within the job's lifetime; a supplied log is taken to be
	onUsedGPU bool
	logged    bool
}

func (e gpuEvent) describe() string {
	return describeGPUMessage(e.GPUMessage) + map[xidClass]string{
		xidHarmless:    ". It calls for no action.",
		xidApplication: ". That is nearly always a bug in the program.",
		xidUnlisted:    ". unstick does not know this code.",
		xidWatch:       ". Suspect the GPU if it recurs.",
		xidDrain:       ".",
		xidReset:       ". It is unusable until it is reset.",
		xidReboot:      ". The node needs a reboot.",
	}[e.class]
}

func isXid(m facts.Match) bool { return isKind(m, string(facts.Xid)) }

var xidProcess = regexp.MustCompile(`, pid=(\d+)`)

// ranksHitBy joins a saved line to the job's log: by its process, or else by its GPU on a host that is known.
func (c *Case) ranksHitBy(e gpuEvent) []rank {
	if !e.logged {
		return c.ranksOnGPU(e.Bus)
	}
	var onGPU []facts.ProcessGPU
	for _, g := range c.Logs.Deaths.GPUs {
		if g.Bus == e.Bus && (e.host == "" || g.Host == facts.Host(e.host).Short()) {
			onGPU = append(onGPU, g)
		}
	}
	// Every node has a GPU at that address, and dmesg names no host.
	if named := filter(onGPU, func(g facts.ProcessGPU) bool { return g.PID == e.pid }); len(named) > 0 {
		onGPU = named
	}
	if len(onGPU) == 0 || slices.ContainsFunc(onGPU, func(g facts.ProcessGPU) bool { return g.Host != onGPU[0].Host }) ||
		e.host == "" && onGPU[0].PID != e.pid && !c.oneNode() {
		return nil
	}
	return filter(c.ranks, func(r rank) bool {
		return r.logged != nil && slices.Contains(onGPU, facts.ProcessGPU{Host: r.logged.Host, PID: r.logged.PID, Bus: e.Bus})
	})
}

// gpuEvents lists the gravest first, and within a class the earliest.
func (c *Case) gpuEvents() (events []gpuEvent) {
	kinds := []facts.GPUMessageKind{facts.Xid, facts.SXid, facts.OffTheBus, facts.InitFailed}
	for _, m := range c.matches {
		i := slices.IndexFunc(kinds, func(kind facts.GPUMessageKind) bool { return strings.HasPrefix(m.Signature, string(kind)) })
		// A job's own output holds such lines when its script prints the kernel's log, whatever their age.
		if i >= 0 && c.Logs.Supplied {
			events = append(events, gpuEvent{
				GPUMessage: facts.NewGPUMessage(kinds[i], m.Values), evidence: c.quoteMatch(m), host: m.Values["host"], current: true, logged: true,
			})
			if pid := xidProcess.FindStringSubmatch(m.Line.Text); pid != nil {
				events[len(events)-1].pid, _ = strconv.Atoi(pid[1])
			}
		}
	}
	// Without the GPUs, the kernel's events cannot be joined to the job's, nor be known to have been put right.
	if c.Kernel != nil && c.Status(facts.KindGPUs).State != facts.Pending {
		since := c.jobStarted()
		for _, e := range c.Kernel.Events {
			evidence := reading("the kernel log", "%s ago: %s", span(c.Now.Sub(e.Last)), e.Text)
			events = append(events, gpuEvent{GPUMessage: e.GPUMessage, evidence: evidence, host: string(c.Subject.Host), current: !e.Last.Before(since)})
		}
	}
	for i := range events {
		events[i].class, events[i].onUsedGPU = classOfGPUMessage(events[i].GPUMessage), c.touchesJob(events[i])
	}
	events = withoutDetails(withoutWithdrawn(events))
	slices.SortStableFunc(events, func(a, b gpuEvent) int { return cmp.Compare(b.class, a.class) })
	return events
}

// withoutWithdrawn drops what the kernel said of a GPU before the driver took its call for recovery back.
func withoutWithdrawn(events []gpuEvent) (kept []gpuEvent) {
	for _, e := range events {
		if !e.logged && e.Kind == facts.Xid && e.Code == xidRecoveryAction && e.Action == facts.RecoveryNone {
			kept = filter(kept, func(old gpuEvent) bool { return old.logged || old.current || old.Bus != e.Bus })
		}
		kept = append(kept, e)
	}
	return kept
}

// withoutDetails drops the lines that follow an SXid with its engine and its registers. They repeat its code, but not
// whether it is fatal.
func withoutDetails(events []gpuEvent) []gpuEvent {
	type fault struct {
		host, bus string
		code      int
	}
	headed := map[fault]bool{}
	for _, e := range events {
		if e.Kind == facts.SXid && e.Severity != "" {
			headed[fault{e.host, e.Bus, e.Code}] = true
		}
	}
	return filter(events, func(e gpuEvent) bool {
		return e.Kind != facts.SXid || e.Severity != "" || !headed[fault{e.host, e.Bus, e.Code}]
	})
}

func (c *Case) touchesJob(e gpuEvent) bool {
	switch {
	case c.Job == nil:
		return true
	case e.Kind == facts.SXid:
		return e.logged || len(c.usedGPUs()) > 1
	case e.logged && c.gpuAt(e.Bus) == nil:
		return c.Status(facts.KindGPUs).State != facts.Pending // the log is of another of the job's nodes
	}
	return len(c.ranksOnGPU(e.Bus)) > 0 || e.logged && e.host != "" && facts.Host(e.host).Short() != c.Subject.Host.Short()
}

// recovered reports whether NVML shows that a GPU is well, whatever the kernel once said of it.
func (c *Case) recovered(e gpuEvent) bool {
	if e.Kind == facts.SXid {
		return c.GPUs != nil && len(c.gpus()) > 0 && !slices.ContainsFunc(c.gpus(), func(g facts.GPU) bool { return g.NVLinks.Up == 0 || len(g.NVLinks.Down) > 0 })
	}
	g := c.gpuAt(e.Bus)
	if g == nil || !g.Seen || g.Error != 0 || c.GPUs.Stuck != nil {
		return false
	}
	if g.Recovery != nil {
		return *g.Recovery == facts.RecoveryNone
	}
	return e.Kind != facts.Xid || e.Code == xidOffTheBus // it could not answer otherwise
}

// stillFailing reports whether anything but the kernel's log shows that a GPU has not been put right.
func (c *Case) stillFailing(e gpuEvent) bool {
	if e.Kind == facts.OffTheBus || e.Kind == facts.Xid && e.Code == xidOffTheBus {
		return e.Bus != "" // it takes a reboot, which would have emptied the log
	}
	g := c.gpuAt(e.Bus)
	if g == nil {
		return false
	}
	hangs := c.GPUs.Stuck != nil && c.GPUs.Stuck.GPU == e.Bus && c.GPUs.Stuck.Waited >= stuckAfter
	return hangs || slices.ContainsFunc(c.ailmentsOf(*g), func(a ailment) bool { return a.stopsWork }) ||
		e.Kind == facts.InitFailed && e.current && !g.Seen && c.GPUs.NVML == facts.NVMLStarted
}

// weighGPUEvent gives no confidence for an event that is not worth a word.
func (c *Case) weighGPUEvent(e gpuEvent) verdict.Confidence {
	grave, recovered := e.class >= xidReset, !e.logged && c.recovered(e)
	// Within the job's lifetime means nothing without a job: there the question is whether the fault lasts.
	during := e.current && (c.Job != nil || e.logged)
	switch {
	case e.class <= xidApplication:
		return ""
	case !e.onUsedGPU && grave && !recovered && c.cudaInDoubt():
		return verdict.Possible
	case !e.onUsedGPU, !during && recovered, !grave && !e.current:
		return ""
	case !grave:
		return verdict.Possible
	case during && recovered && (e.Kind == facts.InitFailed || !c.gpuStartOpen()):
		return verdict.Possible
	case during:
		// Which GPUs a switch's fault reaches is not in the line, and the driver's start is often retried.
		return sureIf(!recovered && e.Kind != facts.SXid && e.Kind != facts.InitFailed)
	case c.stillFailing(e) && (c.NodeCheck() || c.gpuStartOpen()):
		return verdict.Likely
	}
	return verdict.Possible
}

// judgeGPUEvents gives a finding for each confidence, which names every culprit and leads with the first event.
func (c *Case) judgeGPUEvents(events []gpuEvent) (findings []verdict.Finding) {
	byConfidence := map[verdict.Confidence][]gpuEvent{}
	for _, e := range events {
		confidence := c.weighGPUEvent(e)
		byConfidence[confidence] = append(byConfidence[confidence], e)
	}
	for _, confidence := range []verdict.Confidence{verdict.Confirmed, verdict.Likely, verdict.Possible} {
		group := byConfidence[confidence]
		if len(group) == 0 {
			continue
		}
		// Xid 154 only says what to do about another, and Xid 79 says more than the bare message that comes with it.
		first := group[max(0, slices.IndexFunc(group, func(e gpuEvent) bool { return e.Kind == facts.Xid && e.Code != xidRecoveryAction }))]
		finding := verdict.Finding{
			Cause: gpuFault, Confidence: confidence, Summary: first.describe(), Values: map[string]string{},
			Evidence: slices.Compact(evidenceFor(group, 5, func(e gpuEvent) verdict.Evidence { return e.evidence })),
		}
		if !first.current {
			finding.Summary = "Earlier in this boot: " + finding.Summary
		}
		if first.Kind != facts.SXid {
			finding.Values["bus"] = first.Bus
		}
		if worst := group[0].class; worst == xidReboot {
			finding.Values[string(byReboot)] = "yes"
		} else if worst >= xidDrain {
			finding.Values[string(byReset)] = "yes"
		}
		for _, e := range group {
			if e.host != "" {
				finding.Hosts = append(finding.Hosts, e.host)
			}
			hit := c.ranksHitBy(e)
			if e.Action != facts.RecoveryReboot { // after one GPU's fault, the driver asks that for all of them
				finding.Ranks = append(finding.Ranks, numbersOf(hit)...)
			}
			if e.host == "" {
				finding.Hosts = append(finding.Hosts, hostsOf(hit)...)
			}
		}
		finding.Hosts, finding.Ranks = sortedSet(finding.Hosts), sortedSet(finding.Ranks)
		findings = append(findings, finding)
	}
	return findings
}
