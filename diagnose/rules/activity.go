package rules

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"unstick/diagnose/prose"
	"unstick/diagnose/verdict"
	"unstick/probes/facts"
)

// In bytes a second. A rank's heartbeats and retry messages move far less than the first. Its helpers may include
// a monitor that polls /proc, so they must do more.
const busyRate, helpersBusyRate = 32 << 10, 2 << 20

func activity(c *Case) Outcome {
	if findings := slices.Concat(c.stoppedRanks(), c.hungFiles()); len(findings) > 0 {
		return Outcome{Findings: findings, Symptom: c.hangSymptom()}
	}
	silence, hasLog := c.silence()
	switch {
	case c.Job == nil && hasLog:
		return unknown("The log was last written " + span(silence) + " ago")
	case c.Job == nil:
		return c.without(facts.KindJobs, "the process table")
	case c.Job.Denied:
		return unknown("Another user's reads and writes cannot be seen")
	case len(c.Jobs.Blocked) > 0:
		return Outcome{Status: verdict.Suspect, Symptom: initHang, Detail: fmt.Sprintf(
			"/proc does not answer for %s, such as %d", count(len(c.Jobs.Blocked), "process"), c.Jobs.Blocked[0])}
	case c.earlierJob == nil:
		return Outcome{Status: verdict.Pending}
	}
	if work := c.work(); work != nil {
		return Outcome{Status: verdict.Pass, Detail: work.Summary, Findings: []verdict.Finding{*work}, Branch: "busy"}
	}
	quiet := fmt.Sprintf("No I/O to speak of in %s; started %s ago", span(c.interval), span(c.Now.Sub(c.Job.Ranks[0].Started)))
	if hasLog {
		quiet = "Log silent for " + span(silence) + ", and no I/O to speak of"
	}
	switch {
	case c.RASAdvances():
		return pass("RAS shows collectives being launched")
	case c.running():
		return pass(quiet + ", which is normal after start-up")
	case c.logsGrewBy() > 0 && !c.anyRank(rank.waiting):
		return pass("The log is still growing")
	}
	return Outcome{Status: verdict.Suspect, Detail: quiet, RulesOut: []string{"job.busy"}}
}

func (c *Case) silence() (time.Duration, bool) {
	var newest time.Time
	if c.Logs != nil {
		for _, file := range filter(c.Logs.Files, c.showsProgress) {
			if file.Bytes > 0 && file.Modified.After(newest) {
				newest = file.Modified
			}
		}
	}
	return c.Now.Sub(newest), !newest.IsZero()
}

// showsProgress is false of cuFile's log, which its threads write to while the job stands still.
func (c *Case) showsProgress(file facts.LogFile) bool {
	name := path.Base(string(file.Name))
	named, _ := c.configured("CUFILE_LOGFILE_PATH")
	return !strings.HasPrefix(name, "cufile") && name != path.Base(named)
}

func (c *Case) logsGrewBy() (bytes int64) {
	if c.Logs == nil || c.earlierLogs == nil {
		return 0
	}
	for _, file := range filter(c.Logs.Files, c.showsProgress) {
		bytes += file.Bytes
	}
	for _, file := range filter(c.earlierLogs.Files, c.showsProgress) {
		bytes -= file.Bytes
	}
	return bytes
}

func (c *Case) earlier(p *facts.Process) *facts.Process {
	if c.earlierJob != nil {
		if i := slices.IndexFunc(c.earlierJob.Ranks, func(e facts.Process) bool { return e.PID == p.PID }); i >= 0 {
			return &c.earlierJob.Ranks[i]
		}
	}
	return nil
}

// still reports whether two samples show nothing moving, in the ranks or in their logs.
func (c *Case) still() bool { return c.earlierJob != nil && c.work() == nil && c.logsGrewBy() == 0 }

// work finds a rank that is getting something done. One that waits inside NCCL does not count: whatever its
// helpers read meanwhile, that is not what the job waits for.
func (c *Case) work() *verdict.Finding {
	if c.earlierJob == nil || c.interval <= 0 {
		return nil
	}
	var busy []rank
	var doing string
	var evidence []verdict.Evidence
	for _, r := range c.ranks {
		if r.live == nil || r.waiting() || c.hasGivenUp(r) {
			continue
		}
		if what, proof := workOf(r.live, c.earlier(r.live), c.interval); what != "" {
			busy, evidence, doing = append(busy, r), append(evidence, proof), cmp.Or(doing, what)
		}
	}
	if busy == nil {
		return nil
	}
	return &verdict.Finding{
		Cause: "job.busy", Confidence: verdict.Likely, Hosts: c.here(), Ranks: numbersOf(busy), Evidence: evidence,
		Summary: fmt.Sprintf("%s %s %s.", prose.Capitalised(nameRanks(busy)), verb(len(busy), "is", "are"), doing),
	}
}

// hasGivenUp is true of a rank whose own watchdog has fired. It may read megabytes a second while it reports that.
func (c *Case) hasGivenUp(r rank) bool {
	return c.watchdogFired() && r.number != facts.Unknown &&
		slices.ContainsFunc(c.Logs.Watchdogs.Alarms, func(a facts.Alarm) bool { return a.Kind == facts.AlarmTimeout && a.Rank == r.number })
}

func workOf(now, before *facts.Process, interval time.Duration) (string, verdict.Evidence) {
	source := fmt.Sprintf("/proc/%d", now.PID)
	if before == nil {
		return "only just starting", reading(source, "%s started in the last %s", now.Name, span(interval))
	}
	for _, compiler := range now.Compilers {
		if !slices.Contains(before.Compilers, compiler) {
			return "compiling", reading(fmt.Sprintf("/proc/%d", compiler.PID), "%s is at work below process %d", compiler.Name, now.PID)
		}
	}
	// A fall means that a helper has left and taken its counts along.
	rate := func(now, before uint64) float64 { return rise(before, now) / interval.Seconds() }
	for _, io := range []struct {
		source      string
		now, before facts.IO
		enough      float64
	}{{source + "/io", now.IO, before.IO, busyRate}, {"the helpers of " + source, now.Helpers, before.Helpers, helpersBusyRate}} {
		read, written := rate(io.now.Read, io.before.Read), rate(io.now.Written, io.before.Written)
		if max(read, written) < io.enough {
			continue
		}
		proof := reading(io.source, "reads %s/s, writes %s/s", size(read), size(written))
		if read >= written {
			return "reading " + size(read) + "/s", proof
		}
		return "writing " + size(written) + "/s", proof
	}
	return "", verdict.Evidence{}
}

// stoppedRanks needs both samples, because a profiler stops its target for a moment.
func (c *Case) stoppedRanks() []verdict.Finding {
	isStopped := func(p *facts.Process) bool { return p != nil && strings.EqualFold(p.State, "T") }
	stopped := filter(c.ranks, func(r rank) bool { return isStopped(r.live) && isStopped(c.earlier(r.live)) })
	if len(stopped) == 0 {
		return nil
	}
	return []verdict.Finding{{
		Cause: rankAbsent, Confidence: verdict.Confirmed, Hosts: c.here(), Ranks: numbersOf(stopped),
		Summary: fmt.Sprintf("%s %s stopped by a signal or a debugger, and the others must wait.",
			prose.Capitalised(nameRanks(stopped)), verb(len(stopped), "is", "are")),
		Evidence: evidenceFor(stopped, verdict.MaxEvidence, func(r rank) verdict.Evidence { return describeProcess(*r.live) }),
		Values:   map[string]string{"stopped_pid": strconv.Itoa(stopped[0].live.PID)},
	}}
}

// hungFiles takes a read of ours that timed out as a sign. It is the cause if a rank is held in the kernel too.
func (c *Case) hungFiles() []verdict.Finding {
	finding := verdict.Finding{Cause: "storage.hung", Confidence: verdict.Possible, Values: map[string]string{}}
	if c.Logs != nil {
		for _, file := range filter(c.Logs.Files, func(f facts.LogFile) bool { return f.State == facts.TimedOut }) {
			finding.Evidence = append(finding.Evidence, reading(string(file.Name), "%s", file.Problem))
			finding.Values["path"] = string(file.Name)
		}
	}
	// The links need no file, so if they timed out too, it is the budget that was spent.
	if c.Status(facts.KindSettings).State == facts.TimedOut && c.Status(facts.KindLinks).State != facts.TimedOut {
		finding.Evidence = append(finding.Evidence, reading("nccl.conf and libnccl", "no answer in time"))
	}
	if finding.Evidence == nil {
		return nil
	}
	finding.Summary = "Reading " + finding.Evidence[0].Source + " never returned."
	isHeld := func(p *facts.Process) bool { return p != nil && (p.State == "D" || p.Waits == "request_wait_answer") }
	if held := filter(c.ranks, func(r rank) bool { return isHeld(r.live) && isHeld(c.earlier(r.live)) }); len(held) > 0 {
		finding.Confidence, finding.Hosts, finding.Ranks = verdict.Likely, c.here(), numbersOf(held)
		finding.Summary += fmt.Sprintf(" %s %s for I/O too.", prose.Capitalised(nameRanks(held)), verb(len(held), "waits", "wait"))
		finding.Evidence = append(finding.Evidence, describeProcess(*held[0].live))
	}
	return []verdict.Finding{finding}
}
