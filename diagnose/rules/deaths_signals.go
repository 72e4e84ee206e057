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

// quietBefore gives the time from the job's last line to the scheduler's, if both have one.
func quietBefore(kill facts.Exit) (time.Duration, bool) {
	for _, line := range kill.Before {
		if quiet, ok := between(logtime.Parse(line), logtime.Parse(kill.Line.Text)); ok {
			return quiet, true
		}
	}
	return 0, false
}

// firstStalls gives the first timeout of each file, for a few files and for the one at hand.
func (q *inquest) firstStalls(file int) (lines []facts.Line) {
	const enough = 8
	for i, m := range q.stalls {
		if (i == 0 || q.stalls[i-1].Line.File != m.Line.File) && (len(lines) < enough || m.Line.File == file) {
			lines = append(lines, m.Line)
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
		if suspects[i] = q.exited(e); e.Kind == facts.JobOOM {
			suspects[i].rank = facts.Unknown
		}
	}
	who = q.blame(&finding, suspects)
	return finding, who
}

// isOurs reports whether the kernel's line is about a process that the job's log has too.
func (q *inquest) isOurs(e facts.Exit) bool {
	_, stopped := slices.BinarySearch(q.Logs.Deaths.Stopped, e.PID)
	return stopped || slices.ContainsFunc(q.byPID[e.PID], func(r rank) bool { return e.Host == "" || r.host.Short() == e.Host.Short() }) ||
		slices.ContainsFunc(q.exits, func(other facts.Exit) bool { return other.Kind == facts.Exited && other.PID == e.PID })
}

// kernelsWord gives the kernel's reports of that kind which are about the job, or else those that may be. A container
// has its own PIDs, and the kernel's log goes back to other jobs.
func (q *inquest) kernelsWord(kind facts.ExitKind) (exits []facts.Exit, joined bool) {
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
	byKernel, joined := q.kernelsWord(facts.KernelOOM)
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
		finding, who := q.aboutExits(hostOOM, likelyIf(!slices.ContainsFunc(q.exceptions(), isProven)), killed)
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
	byKernel, joined := q.kernelsWord(facts.Segfaulted)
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
		if ranks := q.ranksHitBy(e); e.Kind == facts.Xid && slices.Contains(programXids, e.Code) && e.current && len(ranks) == 1 && !q.stalled[ranks[0].number] {
			finding := verdict.Finding{Cause: rankCrashed, Confidence: likelyIf(e.logged && e.pid == ranks[0].logged.PID), Evidence: []verdict.Evidence{e.evidence}}
			finding.Summary = q.blame(&finding, []suspect{{ranks[0].number, ranks[0].host}}) + " ran a kernel that failed. " + e.describe()
			finding.Values["kernel_bug"] = "yes"
			return []verdict.Finding{finding}
		}
	}
	return nil
}

var programXids = []int{13, 31, 43}

const (
	// stillWorking is how soon after the job's last line an end shows that it had not hung.
	stillWorking = 2 * time.Minute
	// hungSilence is more than a step or a checkpoint takes.
	hungSilence = 20 * time.Minute
)

// killedFromOutside gives instead the report of a kill, if that only ended a hang.
func (q *inquest) killedFromOutside() (findings []verdict.Finding, afterHang *facts.Exit) {
	byScheduler := q.exitsOf(facts.Descheduled)
	kills := slices.Concat(
		q.exitsOf(facts.NodeFailed), filter(byScheduler, func(e facts.Exit) bool { return e.Reason != "" && !strings.Contains(e.Reason, "TASK") }),
		filter(byScheduler, func(e facts.Exit) bool { return e.Name == "JOB" }), byScheduler,
		q.exitsOf(facts.Signalled, sigHUP, sigTERM), q.exitsOf(facts.Exited, sigHUP, sigTERM),
	)
	if len(kills) == 0 {
		return nil, nil
	}
	kill := kills[0]
	// Slurm takes minutes to notice that a node has gone.
	if kill.Kind != facts.NodeFailed && kill.Reason != "NODE FAILURE" && q.followsStall(kill.Line, true) {
		return nil, &kill
	}
	finding := verdict.Finding{Cause: jobKilled, Confidence: verdict.Likely, Evidence: []verdict.Evidence{q.quote(kill.Line)}, Values: map[string]string{}}
	// A job that hangs in silence ends the same way, so any other fault goes first. But a timeout after it is its effect.
	finding.LastResort = len(q.stalls) == 0
	worked := q.lastSteps()[kill.Line.File] > 0 && kill.Line.Number-q.lastSteps()[kill.Line.File] < longestFailure
	switch kill.Reason {
	case "TIME LIMIT", "walltime", "RUNLIMIT":
		finding.Summary, finding.Values["time_limit"] = "The job reached its time limit, and the scheduler ended it.", "yes"
		finding.Confidence = sureIf(worked)
	case "PREEMPTION", "PREEMPT", "JOB REQUEUE":
		finding.Summary, finding.Values["preempted"] = "The scheduler took the job's nodes back.", "yes"
		finding.Confidence = sureIf(kill.Reason != "JOB REQUEUE")
	case "NODE FAILURE":
		finding.Summary, finding.Values["node_failed"], finding.LastResort = "Slurm lost one of the job's nodes, and ended the job.", "yes", false
		finding.Confidence = verdict.Confirmed
	default:
		q.describeKill(&finding, kill)
	}
	// LSF's wording has been checked against no source.
	if kill.Reason == "RUNLIMIT" || kill.Reason == "PREEMPT" {
		finding.Confidence = verdict.Likely
	}
	switch quiet, _ := quietBefore(kill); {
	case finding.Values["node_failed"] != "":
	case isSilence(quiet):
		finding.Confidence = verdict.Possible
		finding.Summary += fmt.Sprintf(" It had written nothing for %s, so it may have hung first.", span(quiet))
	case q.failedBefore(kill.Line):
		finding.Confidence = verdict.Possible
		finding.Summary += " Something had failed before that."
	}
	return []verdict.Finding{finding}, nil
}

// isSilence allows for a job whose clock is of another zone than the scheduler's.
func isSilence(quiet time.Duration) bool {
	return quiet >= hungSilence && quiet%time.Hour > 2*stillWorking
}

func (q *inquest) describeKill(finding *verdict.Finding, kill facts.Exit) {
	switch kill.Kind {
	case facts.NodeFailed:
		finding.Summary, finding.Confidence, finding.LastResort = fmt.Sprintf("Slurm lost the node %s.", kill.Host), verdict.Confirmed, false
		finding.Hosts, finding.Values["node_failed"], finding.Values["dead_host"] = []string{string(kill.Host)}, "yes", string(kill.Host)
	case facts.Descheduled:
		// People cancel a job because it hangs, and srun cancels a step when a task fails.
		finding.Summary = "Someone cancelled the job, or srun did as a task ended."
		quiet, known := quietBefore(kill)
		finding.Confidence = likelyIf(kill.Name == "JOB" && known && quiet.Abs() < stillWorking)
	case facts.Exited:
		finding.Summary = q.blame(finding, []suspect{q.exited(kill)}) + " was sent " + logs.SignalName(kill.Signal) + ", and not by its launcher."
	default:
		finding.Summary = "The launcher was sent " + logs.SignalName(kill.Signal) + " from outside, and stopped its ranks."
	}
	if kill.Signal == sigHUP {
		finding.Summary, finding.Values["hangup"] = finding.Summary+" That comes when a terminal closes.", "yes"
		finding.Confidence = verdict.Confirmed
	}
}

// failedBefore is true of a kill that may be only a scheduler's or a supervisor's clean-up.
func (q *inquest) failedBefore(kill facts.Line) bool {
	const enough = 64
	var lines []facts.Line
	for _, m := range q.errors[:min(len(q.errors), enough)] {
		lines = append(lines, m.Line)
	}
	for _, e := range q.raised {
		if !isInterrupt(e.Error) && e.Fate != facts.Caught {
			lines = append(lines, e.Line)
		}
	}
	for _, e := range q.exitsOf(facts.Exited) {
		if e.Signal != sigTERM && e.Signal != sigHUP && e.Signal != sigINT && len(lines) < 4*enough {
			lines = append(lines, e.Line)
		}
	}
	return slices.ContainsFunc(lines, func(line facts.Line) bool {
		sooner, known := precedes(line, kill)
		return sooner && known && (line.File != kill.File || kill.Number-line.Number < longestFailure)
	})
}
