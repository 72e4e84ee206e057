package rules

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"unstick/diagnose/verdict"
	"unstick/probes/facts"
	"unstick/probes/logs"
	"unstick/probes/logtime"
)

// Linux's numbers.
const (
	sigHUP  = 1
	sigINT  = 2
	sigILL  = 4
	sigABRT = 6
	sigFPE  = 8
	sigKILL = 9
	sigSEGV = 11
	sigTERM = 15
)

// jobProcess matches the names that ranks and their loaders have. The kernel keeps 15 bytes.
var jobProcess = regexp.MustCompile(`(?i)^(?:python|pt_|ray::|vllm|sglang|torchrun|deepspeed|accelerate|train)`)

func (q *inquest) exitsOf(kind facts.ExitKind, signals ...int) []facts.Exit {
	return filter(q.exits, func(e facts.Exit) bool {
		return e.Kind == kind && (signals == nil || slices.Contains(signals, e.Signal))
	})
}

// precedes compares two lines by their own times, or else by their places in one file.
func precedes(a, b facts.Line) (sooner, known bool) {
	atA, atB := logtime.Parse(a.Text), logtime.Parse(b.Text)
	// Slurm and a container often keep different zones.
	if gap, ok := between(atA, atB); ok && gap != 0 && (atA.Clock == atB.Clock || a.File != b.File) {
		return gap > 0, true
	}
	return a.Number < b.Number, a.File == b.File
}

func between(from, to logtime.Stamp) (time.Duration, bool) {
	if from.Clock == logtime.None || to.Clock == logtime.None || (from.Clock == logtime.Uptime) != (to.Clock == logtime.Uptime) {
		return 0, false
	}
	return to.Near(from).Wall().Sub(from.Near(to).Wall()), true
}

// firstStalls gives the first timeout of each file, for a few files and for the one at hand.
func (q *inquest) firstStalls(file int) (lines []facts.Line) {
	const enough = 8
	for i, stall := range q.stalls {
		if (i == 0 || q.stalls[i-1].File != stall.File) && (len(lines) < enough || stall.File == file) {
			lines = append(lines, stall)
		}
	}
	return lines
}

// followsStall takes a timeout that cannot be placed as it is told to.
func (q *inquest) followsStall(line facts.Line, ifUnknown bool) bool {
	return slices.ContainsFunc(q.firstStalls(line.File), func(stall facts.Line) bool {
		sooner, known := precedes(stall, line)
		return known && sooner || !known && ifUnknown
	})
}

// cameFirst keeps the ends of ranks that had not been waiting.
func (q *inquest) cameFirst(exits []facts.Exit) []facts.Exit {
	const enough = 256
	return filter(exits[:min(len(exits), enough)], func(e facts.Exit) bool {
		return !q.stalled[q.exited(e).rank] && !q.followsStall(e.Line, false)
	})
}

func (q *inquest) exited(e facts.Exit) suspect {
	// Without NCCL's own numbering, mpirun's is the job's.
	if strings.Contains(e.Line.Text, "noticed that process rank ") && q.world() == 0 {
		e.Rank = e.Label
	}
	return q.identify(e.Rank, e.Label, e.PID, e.Host)
}

func (q *inquest) aboutExits(cause string, confidence verdict.Confidence, exits []facts.Exit) (finding verdict.Finding, who string) {
	finding = verdict.Finding{Cause: cause, Confidence: confidence, Evidence: evidenceFor(exits, 3, func(e facts.Exit) verdict.Evidence { return q.quote(e.Line) })}
	suspects := make([]suspect, len(exits))
	for i, e := range exits {
		// Slurm's count is of a whole step, and it marks tasks that were not killed.
		suspects[i] = q.exited(e)
		if e.Kind == facts.JobOOM {
			suspects[i].rank = facts.Unknown
		}
	}
	who = q.blame(&finding, suspects)
	return finding, who
}

// isOurs reports whether the kernel's line is about a process that the job's log has too.
func (q *inquest) isOurs(e facts.Exit) bool {
	return isListed(e.PID, q.Logs.Deaths.Stopped) ||
		slices.ContainsFunc(q.byPID[e.PID], func(r rank) bool { return e.Host == "" || r.host.Short() == e.Host.Short() }) ||
		slices.ContainsFunc(q.exits, func(other facts.Exit) bool { return other.Kind == facts.Exited && other.PID == e.PID })
}

// kernelReports gives the kernel's reports of that kind which are about the job, or else those that may be. A container
// has its own PIDs, and the kernel's log goes back to other jobs.
func (q *inquest) kernelReports(kind facts.ExitKind) (exits []facts.Exit, joined bool) {
	const enough = 256
	exits = q.exitsOf(kind)
	exits = exits[max(0, len(exits)-enough):]
	if ours := filter(exits, q.isOurs); len(ours) > 0 {
		return ours, true
	}
	exits = filter(exits, func(e facts.Exit) bool { return jobProcess.MatchString(e.Name) })
	return exits[max(0, len(exits)-1):], false
}

// kernelLogAlone reports whether there is no job's log to say otherwise.
func (q *inquest) kernelLogAlone() bool {
	return len(q.ranks)+len(q.raised)+len(q.stalls)+len(q.errors)+len(q.exitsOf(facts.Exited)) == 0 && !q.AnyStarted()
}

func (q *inquest) outOfHostMemory() []verdict.Finding {
	// A launcher or a scheduler sends SIGKILL to what SIGTERM has not stopped.
	killed := filter(q.cameFirst(q.exitsOf(facts.Exited, sigKILL)), func(e facts.Exit) bool { return !q.wasStopped(e) })
	byKernel, joined := q.kernelReports(facts.KernelOOM)
	reported, live := q.exitsOf(facts.JobOOM), q.liveOOMKills()
	loader := slices.ContainsFunc(q.raised, func(e facts.Exception) bool { return isHostMemory(e.Error) || isHostMemory(e.Root) })
	switch {
	case len(live) > 0:
		return live
	case len(byKernel) > 0 && (joined || len(killed) > 0 || loader || len(reported) == 0):
		finding, who := q.aboutExits(hostOOM, likelyIf(q.kernelLogAlone()), slices.Concat(byKernel, killed))
		if joined || len(killed) > 0 || loader {
			finding.Confidence, finding.Values["proven"] = verdict.Confirmed, "yes"
		}
		finding.Summary = fmt.Sprintf("The kernel killed process %d (%s) for lack of memory.", byKernel[0].PID, byKernel[0].Name)
		if len(finding.Ranks) > 0 {
			finding.Summary = who + " ran out of host memory, and the kernel killed it."
		}
		if byKernel[0].Reason != "" {
			finding.Summary, finding.Values["limit"] = finding.Summary+" The limit was the job's own, not the node's.", "yes"
		}
		return []verdict.Finding{finding}
	case len(reported) > 0:
		// The scheduler reports at the end, so its place in the log says nothing.
		finding, who := q.aboutExits(hostOOM, verdict.Confirmed, slices.Concat(reported, killed))
		finding.Summary, finding.Values["limit"] = who+" used more host memory than the job may have, and was killed.", "yes"
		return []verdict.Finding{finding}
	case len(killed) > 0:
		finding, who := q.aboutExits(hostOOM, likelyIf(!anyProven(q.exceptions())), killed)
		finding.Summary = who + " died of SIGKILL. That is most often the kernel, when host memory runs out."
		finding.LastResort = len(q.stalls) == 0 // people also kill a job that hangs
		other := finding
		other.Cause, other.Confidence = jobKilled, verdict.Possible
		return []verdict.Finding{finding, other}
	}
	return nil
}

func (q *inquest) wasStopped(e facts.Exit) bool {
	return slices.ContainsFunc(q.exits, func(other facts.Exit) bool {
		if other.Kind != facts.Descheduled && other.Kind != facts.Signalled && (other.Kind != facts.Exited || other.Status == 0) {
			return false
		}
		sooner, known := precedes(other.Line, e.Line)
		return sooner && known || !known && other.Kind == facts.Descheduled && other.Reason != ""
	})
}

// liveOOMKills needs a rank's own PID, or a sign that the job is in trouble: the node may run others.
func (q *inquest) liveOOMKills() []verdict.Finding {
	if q.Kernel == nil || q.Job == nil {
		return nil
	}
	for _, kill := range slices.Backward(q.Kernel.OOMKills) {
		gone := filter(q.byPID[kill.PID], func(r rank) bool { return r.live == nil && r.host.Short() == q.Subject.Host.Short() })
		short := len(q.Job.Ranks) < q.Job.Ranks[0].LocalWorld
		plausible := jobProcess.MatchString(kill.Name) && (short || q.Stated)
		if kill.At.Before(q.jobStarted()) || len(gone) == 0 && !plausible {
			continue
		}
		finding := verdict.Finding{
			Cause: hostOOM, Confidence: likelyIf(short), Hosts: q.here(), Ranks: numbersOf(gone),
			Summary:  fmt.Sprintf("The kernel killed process %d (%s) for lack of memory, %s ago.", kill.PID, kill.Name, span(q.Now.Sub(kill.At))),
			Evidence: []verdict.Evidence{reading("the kernel log", "%s: %s", inUTC(kill.At), kill.Text)},
		}
		if len(gone) > 0 {
			finding.Confidence = verdict.Confirmed
		}
		return []verdict.Finding{finding}
	}
	return nil
}

// crashes leaves SIGBUS to the signature that suspects /dev/shm.
func (q *inquest) crashes() []verdict.Finding {
	crashed := q.cameFirst(q.exitsOf(facts.Exited, sigSEGV, sigILL, sigFPE))
	byKernel, joined := q.kernelReports(facts.Segfaulted)
	switch {
	case len(crashed) > 0:
		// Ranks also crash as they take a failed communicator apart, or as the launcher stops them.
		first := !q.wasStopped(crashed[0]) && !slices.ContainsFunc(q.errors, func(m facts.Match) bool {
			return m.Line.File == crashed[0].Line.File && m.Line.Number < crashed[0].Line.Number
		})
		if joined {
			crashed = append(crashed, byKernel...)
		}
		finding, who := q.aboutExits(rankCrashed, likelyIf(first && !q.duringStartUp()), crashed)
		if finding.Confidence == verdict.Likely && len(finding.Ranks) == 1 {
			finding.Confidence = verdict.Confirmed
		}
		finding.Summary, finding.Values["signal"] = fmt.Sprintf("%s crashed with %s.", who, logs.SignalName(crashed[0].Signal)), "yes"
		return []verdict.Finding{finding}
	case len(byKernel) > 0 && !q.stalled[q.exited(byKernel[0]).rank]:
		finding, who := q.aboutExits(rankCrashed, likelyIf(joined || q.kernelLogAlone()), byKernel)
		finding.Summary, finding.Values["signal"] = fmt.Sprintf("%s (process %d, %s) crashed with SIGSEGV.", who, byKernel[0].PID, byKernel[0].Name), "yes"
		return []verdict.Finding{finding}
	}
	if aborted := q.exitsOf(facts.Exited, sigABRT); len(aborted) > 0 && len(q.stalls)+len(q.errors) == 0 && !q.Logs.Watchdogs.Any() {
		return suspects("A rank aborted. A watchdog does that to a rank that waits, so read what it said before.",
			[]verdict.Evidence{q.quote(aborted[0].Line)}, nil, rankCrashed)
	}
	return nil
}

// faultingKernels joins the Xids of a program's bad instruction or address to ranks.
func (q *inquest) faultingKernels() []verdict.Finding {
	if !q.Stated && len(q.stalls)+len(q.errors) == 0 {
		return nil
	}
	for _, e := range q.gpuEvents() {
		if e.Kind != facts.Xid || !slices.Contains(programXids, e.Code) || !e.current {
			continue
		}
		if ranks := q.ranksHitBy(e); len(ranks) == 1 && !q.stalled[ranks[0].number] {
			finding := verdict.Finding{Cause: rankCrashed, Confidence: likelyIf(e.logged && e.pid == ranks[0].logged.PID), Evidence: []verdict.Evidence{e.evidence}}
			finding.Summary = q.blame(&finding, []suspect{{ranks[0].number, ranks[0].host}}) + " ran a kernel that failed. " + e.describe()
			finding.Values["kernel_bug"] = "yes"
			return []verdict.Finding{finding}
		}
	}
	return nil
}

var programXids = []int{13, 31, 43}
