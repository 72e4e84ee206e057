package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"unstick/diagnose/verdict"
	"unstick/probes/facts"
)

const (
	tracebackSignature = "python-traceback"
	// matchesAhead bounds the search for what follows a line, which every rank may have written.
	matchesAhead = 256
)

var (
	interruptTypes = []string{"KeyboardInterrupt", "SystemExit", "SignalException", "SIGTERMException", "CancelledError", "GeneratorExit", "BdbQuit"}
	// These report another process's end, or a wait for it.
	victimTypes = []string{
		"DistBackendError", "DistNetworkError", "DistStoreError", "DistError", "ChildFailedError", "ProcessExitedException", "ProcessRaisedException",
		"CalledProcessError", "EngineDeadError", "EngineGenerateError", "AsyncEngineDeadError", "MQEngineDeadError", "ActorDiedError", "RayActorError",
		"ActorUnavailableError", "WorkerCrashedError", "RayChannelTimeoutError", "RayChannelError", "TrainingFailedError", "HorovodInternalError",
		"BrokenPipeError", "ConnectionResetError", "ConnectionRefusedError", "EOFError", "TimeoutError", "Empty", "BrokenProcessPool", "NcclError",
	}
	victimWords = []string{
		"nccl", "gloo", "c10d", "tcpstore", "rendezvous", "socket timeout", "connection reset", "connection closed", "broken pipe", "timed out", "timeout",
		"monitoredbarrier", "mismatch between collectives", "collectivefingerprint", "more than 1eb", "ddp expects same model", "across all ranks", "same param",
		"killed by signal: terminated", "killed by signal: interrupt", "died unexpectedly", "see root cause", "see stack trace", "failed to start", "cancelled",
		"deadline_exceeded", "coordination service", "deadlock detected", "process group", "communicator",
	}
	hostMemoryWords = []string{"cannot allocate memory", "can't allocate memory", "defaultcpuallocator", "bad_alloc", "killed by signal: killed"}
	// A kernel of the program's did these.
	kernelBugWords = []string{"device-side assert", "illegal memory access", "illegal instruction", "misaligned address", "cuda_error_illegal_address"}
	// A GPU that fails gives these too.
	doubtfulGPUWords = []string{"unspecified launch failure", "cuda error: unknown error", "launch timed out", "or a hardware error", "cuda_error_launch_failed"}
)

func className(e facts.Error) string { return e.Type[strings.LastIndexByte(e.Type, '.')+1:] }

func says(e facts.Error, words []string) bool { return hasAnyOf(strings.ToLower(e.Message), words...) }

func isInterrupt(e facts.Error) bool { return slices.Contains(interruptTypes, className(e)) }

func isSecondHand(e facts.Error) bool {
	class := className(e)
	if says(e, kernelBugWords) || says(e, doubtfulGPUWords) {
		return false
	}
	// A KeyError may have "timeout" for its key.
	vague := slices.Contains([]string{"", "RuntimeError", "Exception", "XlaRuntimeError", "JaxRuntimeError", "UnknownError", "InternalError", "RayTaskError"}, class)
	return isInterrupt(e) || slices.Contains(victimTypes, class) || strings.HasPrefix(class, "Rendezvous") || vague && says(e, victimWords)
}

// ownError picks what a chain is about. Clean-up after a collective that failed raises errors of its own, and clean-up
// after a rank's own error may call a collective.
func ownError(e facts.Exception) (own facts.Error, ok bool) {
	chained := e.Root.Type != ""
	switch {
	case isInterrupt(e.Error), chained && isSecondHand(e.Root) && className(e.Root) != "Empty":
		return own, false
	case chained && isHostMemory(e.Root):
		return e.Root, true
	case isSecondHand(e.Error):
		return e.Root, chained && !isSecondHand(e.Root)
	}
	return e.Error, true
}

func raisedByVictim(e facts.Exception) bool {
	_, own := ownError(e)
	return !own
}

func isHostMemory(e facts.Error) bool {
	return className(e) == "MemoryError" || className(e) == "_ArrayMemoryError" || says(e, hostMemoryWords) && !says(e, []string{"ibv_", "nccl"})
}

// isOver is true of a line that live ranks have got past, or after which the job was restarted and worked again.
func (c *Case) isOver(at facts.LinePlace) bool {
	line := facts.Match{Line: facts.Line{File: at.File, Number: at.Number}, Last: at.Number, Process: facts.Unknown}
	return c.predatesRanks(line) || c.laterInFile(at, matchesAhead, func(m facts.Match) bool { return m.Attempt > 0 && c.showsStarted(m) })
}

// unsurvived leaves out the exceptions after which the job went on. Buffered output can put a job's last steps after
// its last error, so PyTorch's label or a launcher's report outweighs them.
func (c *Case) unsurvived() (raised []facts.Exception) {
	if len(c.Logs.Deaths.Exceptions) == 0 {
		return nil
	}
	steps, exits := c.lastSteps(), c.lastExits()
	for _, e := range c.Logs.Deaths.Exceptions {
		e.Raisers = filter(e.Raisers, func(one facts.Raiser) bool {
			worked := steps[one.File] > one.Last
			wentOn := worked || c.Logs.Files[one.File].Lines-one.Last > longestFailure
			if e.Fate == facts.Caught {
				return !wentOn && !c.isOver(one.LinePlace)
			}
			fatal := one.Rank != facts.Unknown || e.Type == "" || !wentOn || exits[one.File] > one.Last && steps[one.File]-one.Last < longestFailure
			return fatal && !c.isOver(facts.LinePlace{File: one.File, Number: one.Last})
		})
		if len(e.Raisers) > 0 {
			raised = append(raised, e)
		}
	}
	return raised
}

// lastExits gives, by file, the last report that a process failed by its own doing.
func (c *Case) lastExits() map[int]int {
	last := map[int]int{}
	for _, e := range c.Logs.Deaths.Exits {
		if e.Kind == facts.Exited && e.Status > 0 {
			last[e.Line.File] = e.Line.Number
		}
	}
	return last
}

func (c *Case) isIgnored(m facts.Match) bool {
	has := func(number int) bool {
		_, found := slices.BinarySearchFunc(c.Logs.Deaths.Ignored, facts.LinePlace{File: m.Line.File, Number: number}, facts.LinePlace.Compare)
		return found
	}
	return has(m.Line.Number) && has(m.Last)
}

// withoutSurvived drops the lines of tracebacks that healthy jobs print. One that names a cause stays if no work follows.
func (c *Case) withoutSurvived() []facts.Match {
	if c.Logs == nil || len(c.Logs.Deaths.Ignored)+len(c.Logs.Deaths.Exceptions) == 0 {
		return c.matches
	}
	steps, allSurvived := c.lastSteps(), len(c.Logs.Deaths.Exceptions) > 0 && len(c.unsurvived()) == 0
	return slices.DeleteFunc(c.matches, func(m facts.Match) bool {
		return m.Signature == tracebackSignature && allSurvived ||
			c.isIgnored(m) && (c.signatures[m.Signature].Cause == "" || steps[m.Line.File] > m.Last)
	})
}

// exceptions gives a finding for each that is a rank's own. Among equals, the order of the input holds.
func (q *inquest) exceptions() (findings []verdict.Finding) {
	const enough = 8
	if len(q.raised) == 0 {
		return nil
	}
	claimed, firstStalls, exits := map[facts.LinePlace]bool{}, map[int]int{}, q.lastExits()
	for _, m := range q.errors {
		claimed[m.Line.Place()] = claimed[m.Line.Place()] || m.Signature != "nccl-kernel-crashed"
	}
	for _, stall := range slices.Backward(q.stalls) {
		firstStalls[stall.File] = stall.Number
	}
	for _, e := range q.raised {
		own, ok := ownError(e)
		if !ok || claimed[own.Line.Place()] || claimed[e.Root.Line.Place()] || q.provenCauseAt(e.Line) {
			continue
		}
		// A collective that was given up leaves garbage, on which a rank then trips.
		e.Raisers = filter(e.Raisers, func(one facts.Raiser) bool {
			stall, stalled := firstStalls[one.File]
			return !q.stalled[one.Rank] && (one.Rank != facts.Unknown && len(q.stalled) > 0 || !stalled || one.Number < stall)
		})
		if len(e.Raisers) > 0 && (len(findings) < enough || e.Fate == facts.Uncaught && len(findings) < 2*enough) {
			_, stalled := firstStalls[e.Line.File]
			findings = append(findings, q.judgeException(e, own, exits[e.Line.File] > e.Raisers[0].Last && !stalled)...)
		}
	}
	slices.SortStableFunc(findings, func(a, b verdict.Finding) int { return b.Confidence.Strength() - a.Confidence.Strength() })
	return findings
}

// provenCauseAt is true of an exception whose cause NCCL gives on the next lines.
func (q *inquest) provenCauseAt(line facts.Line) bool {
	const lastErrorLines = 4
	return q.laterInFile(line.Place(), matchesAhead, func(m facts.Match) bool { return m.Line.Number-line.Number <= lastErrorLines && q.provesCause(m) })
}

func (q *inquest) judgeException(e facts.Exception, own facts.Error, exited bool) []verdict.Finding {
	finding := verdict.Finding{Cause: rankCrashed, Confidence: verdict.Likely, Evidence: []verdict.Evidence{q.quote(own.Line)}, Values: map[string]string{}}
	switch {
	case e.Fate == facts.Caught && !exited, q.workedOnAfter(e):
		finding.Confidence = verdict.Possible
	case q.duringStartUp():
		// An error of the set-up that no signature knows has a cause of its own.
		finding.Confidence = likelyIf(!e.StartUp && e.Raisers[0].Rank != facts.Unknown && len(e.Raisers) < q.world())
	case e.Fate == facts.Uncaught && own == e.Error && e.Type != "":
		// A RuntimeError may be a library's word for nearly anything.
		generic := slices.Contains([]string{"RuntimeError", "AcceleratorError", "OSError"}, className(own))
		finding.Confidence = sureIf(!generic && (exited || e.Raisers[0].Rank != facts.Unknown))
	}
	if e.Where != "" {
		finding.Evidence, finding.Values["where"] = append(finding.Evidence, q.quote(e.Frame)), e.Where
	}
	if other := cmp.Or(e.Root, e.Error); other != own {
		finding.Evidence = append(finding.Evidence, q.quote(other.Line))
	}
	var suspects []suspect
	for _, one := range e.Raisers {
		suspects = append(suspects, q.raiser(one))
	}
	who, what := q.blame(&finding, suspects), "raised "+className(own)
	if own.Type == "" {
		what = "ended on a C++ exception"
	}
	if e.Where != "" && own == e.Error {
		what += " at " + e.Where
	}
	finding.Summary = strings.TrimSuffix(fmt.Sprintf("%s %s: %s", who, what, gist(own.Message)), ": ")
	if !strings.HasSuffix(finding.Summary, "…") {
		finding.Summary = strings.TrimRight(finding.Summary, ".") + "."
	}
	switch {
	case isHostMemory(own):
		finding.Cause = hostOOM
		if finding.Confidence == verdict.Confirmed {
			finding.Confidence = verdict.Likely // a limit on maps or on locked memory reads the same
		}
	case says(own, kernelBugWords):
		finding.Values["kernel_bug"] = "yes"
		finding.Summary += " That is a bug in a kernel, or bad input to it."
	case says(own, doubtfulGPUWords):
		finding.Confidence, finding.Values["kernel_bug"] = verdict.Possible, "yes"
		gpu := finding
		gpu.Cause = gpuFault
		return []verdict.Finding{gpu, finding}
	}
	return []verdict.Finding{finding}
}

func (q *inquest) raiser(one facts.Raiser) suspect {
	who := q.identify(one.Rank, one.Label, one.PID, "")
	if who.rank != facts.Unknown {
		return who
	}
	if alone := narrowed(q.byFile[one.File], ""); who.host == "" && len(q.Logs.Files) > 1 {
		who = alone
	}
	// torchrun's first failure is to be trusted when nobody else on its node can have failed.
	anotherRaised := func(e facts.Exception) bool {
		if e.Raisers[0].LinePlace == one.LinePlace {
			return len(e.Raisers) > 1
		}
		return className(e.Error) != "ChildFailedError"
	}
	if len(q.stalls) == 0 && len(q.raised) <= 2 && !slices.ContainsFunc(q.raised, anotherRaised) {
		failed := filter(q.exits, func(e facts.Exit) bool { return e.Line.File == one.File && e.Rank != facts.Unknown })
		if len(failed) == 1 && failed[0].Status > 0 {
			return q.identify(failed[0].Rank, facts.Unknown, facts.Unknown, failed[0].Host)
		}
	}
	return who
}

// gist keeps a message to about a line.
func gist(message string) string {
	const most = 100
	if runes := []rune(message); len(runes) > most {
		return string(runes[:most]) + "…"
	}
	return message
}
