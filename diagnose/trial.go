package diagnose

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"al.essio.dev/pkg/shellescape"

	"unstick/diagnose/cost"
	"unstick/diagnose/verdict"
	"unstick/playbooks"
	"unstick/probes/facts"
)

// A call that has taken the first of these may hang, and one that has taken the second does.
const mayHang, hangs = time.Second, 10 * time.Second

// trialJudge turns a storage test into a Result whose steps are its passes.
type trialJudge struct {
	facts.Trial
	walk   *walk
	result verdict.Result
}

// JudgeTrial gives the verdict of "unstick test storage". said holds what the tools and cuFile wrote, if they ran.
func JudgeTrial(book *playbooks.Book, trial facts.Trial, said facts.Snapshot) verdict.Result {
	j := trialJudge{Trial: trial, walk: walkOfNothing(book)}
	j.result = newResult("", j.subject(), false)
	j.addPasses()
	j.addTools()
	logged := Walk(book, said, playbooks.GDSInit)
	if finding := j.finding(); finding.Cause != "" {
		finding.Evidence = []verdict.Evidence{{Source: string(j.Directory), Text: j.lastCall()}}
		j.result.Causes = append(j.result.Causes, j.walk.describe(finding))
	} else if logged.Verdict == verdict.Fault {
		j.result.Causes = logged.Causes
	}
	j.nameDirectory()
	j.conclude()
	j.walk.handOver(&j.result)
	return j.result
}

// nameDirectory fills in the DIR of advice that was written for a log, where the directory is not known.
func (j *trialJudge) nameDirectory() {
	for _, cause := range j.result.Causes {
		for i, advice := range cause.Advice {
			cause.Advice[i].Command = strings.ReplaceAll(advice.Command, " DIR", " "+shellescape.Quote(string(j.Directory)))
		}
	}
}

func (j *trialJudge) subject() string {
	subject := string(j.Directory)
	if j.Size > 0 {
		subject += ", with a file of " + cost.FormatSize(float64(j.Size))
	}
	if j.Free != facts.Unknown {
		subject += " (" + cost.FormatSize(float64(j.Free)) + " free)"
	}
	return subject
}

func (j *trialJudge) step(title string, status verdict.Status, detail string) *verdict.Step {
	j.result.Steps = append(j.result.Steps, verdict.Step{ID: strconv.Itoa(len(j.result.Steps) + 1), Title: title, Status: status, Detail: detail})
	return &j.result.Steps[len(j.result.Steps)-1]
}

// rates adds a pair to the Result, and words it.
func (j *trialJudge) rates(of string, write, read float64) string {
	rate := func(name string, bytes float64) verdict.Rate {
		return verdict.Rate{Group: name, Name: name, Unit: "MB/s", Values: []float64{bytes / 1e6}}
	}
	j.result.Rates = append(j.result.Rates, rate(of+" write", write), rate(of+" read", read))
	return fmt.Sprintf("Wrote at %s, and read the same back at %s", cost.FormatRate(write), cost.FormatRate(read))
}

func (j *trialJudge) directRefused() bool {
	return slices.ContainsFunc(j.Passes, func(p facts.Pass) bool { return p.Mode == facts.AlignedDirect && p.Refused })
}

// lastCall says what went wrong with the I/O.
func (j *trialJudge) lastCall() string {
	switch {
	case j.Failure.Kind != "":
		return fmt.Sprintf("While %s: %s", j.Doing, j.Failure.Text)
	case j.directRefused():
		return "The kernel refuses O_DIRECT here with EINVAL, even when aligned"
	case j.Silent >= mayHang:
		return fmt.Sprintf("No answer for %v while %s", j.Silent.Round(time.Second), j.Doing)
	}
	return "Stopped while " + j.Doing
}

func (j *trialJudge) addPasses() {
	for i, mode := range facts.IOModes {
		title := "Does " + string(mode) + " I/O work?"
		switch {
		case i > len(j.Passes) || i == len(j.Passes) && j.directRefused():
			j.step(title, verdict.Skipped, "Skipped: the test had ended")
		case i == len(j.Passes) && j.Failure.Kind == "":
			j.step(title, verdict.Unknown, j.lastCall())
		case i == len(j.Passes) || j.Passes[i].Refused && mode == facts.AlignedDirect:
			j.step(title, verdict.Fail, j.lastCall())
		case j.Passes[i].Refused:
			j.step(title, verdict.Pass, "The kernel refuses it with EINVAL, which is normal. cuFile still takes unaligned tensors, and moves them more slowly through buffers")
		default:
			pass := j.Passes[i]
			detail := j.rates(string(mode), pass.Write, pass.Read)
			if mode == facts.UnalignedDirect {
				detail += ". This file system takes it, perhaps through its cache"
			}
			j.step(title, verdict.Pass, detail)
		}
	}
}

func (j *trialJudge) addTools() {
	for _, run := range j.Tools {
		title := "Does " + run.Name + " work?"
		var step *verdict.Step
		switch program, _, _ := strings.Cut(run.Name, " "); {
		case run.Missing:
			step = j.step(title, verdict.Skipped, "Skipped: "+program+" is not installed")
		case run.Skipped != "":
			step = j.step(title, verdict.Skipped, "Skipped: "+run.Skipped)
		case run.Problem != "":
			step = j.step(title, verdict.Suspect, "No: "+run.Problem)
		case run.Write > 0:
			step = j.step(title, verdict.Pass, j.rates(run.Name, run.Write, run.Read))
		default:
			step = j.step(title, verdict.Pass, "cuFile registered the file")
		}
		for _, line := range run.Last {
			step.Evidence = append(step.Evidence, verdict.Evidence{Source: run.Name, Text: line})
		}
	}
}

var failureCauses = map[facts.FailureKind]string{
	facts.NoRoom: "storage.full", facts.Forbidden: "storage.permission", facts.ReadOnly: "storage.permission", facts.DataLost: "storage.io-failed",
}

// finding has no cause if the I/O shows none.
func (j *trialJudge) finding() verdict.Finding {
	finding := verdict.Finding{Cause: failureCauses[j.Failure.Kind], Confidence: verdict.Confirmed, Summary: j.lastCall() + "."}
	switch {
	case j.Failure.Kind == facts.NoRoom && j.Size == 0:
		finding.Confidence = verdict.Likely // no write was tried
	case j.Failure.Kind == facts.Forbidden:
		finding.Summary += " The test ran as this shell's user, who may not be the job's."
	case j.directRefused():
		finding.Cause = "gds.fs-unsupported"
		finding.Summary += " Ordinary I/O works, but GdsFile cannot open a file."
	case j.Overdue && j.Silent >= mayHang:
		finding.Cause, finding.Confidence = "storage.hung", verdict.Possible
		finding.Summary += " The file system may be frozen, overloaded, or cut off from its server."
		// An fsync on a busy disk outlives SIGKILL too, but making an empty file does not.
		if j.Silent >= hangs || j.Stuck != 0 && j.File == "" {
			finding.Confidence = verdict.Likely
		}
	}
	return finding
}

func (j *trialJudge) conclude() {
	result := &j.result
	chain := &verdict.Advice{Kind: verdict.Test, Text: "Check each link from PyTorch to this directory.", Command: "unstick --storage " + shellescape.Quote(string(j.Directory))}
	failed := slices.IndexFunc(j.Tools, func(run facts.ToolRun) bool { return run.Problem != "" })
	switch {
	case len(result.Causes) > 0:
		j.walk.concludeFromCause(result)
	case j.Failure.Kind != "":
		result.Title, result.Summary, result.Next = "The test failed", j.lastCall()+".", chain
	case !j.Finished:
		result.Title, result.Summary = "The test did not finish", fmt.Sprintf("It was stopped while %s: %s.", j.Doing, j.Stopped)
		if j.Overdue {
			result.Next = &verdict.Advice{Kind: verdict.Test, Text: "The storage was still answering. Give a smaller --size or a longer --time-limit."}
		}
	case failed >= 0:
		result.Title, result.Next = "Direct I/O works, but cuFile's test did not pass", chain
		result.Summary = fmt.Sprintf("The output of %s shows no cause, but %s.", j.Tools[failed].Name, j.Tools[failed].Problem)
	default:
		result.Verdict, result.Title, result.Next = verdict.Clear, "Ordinary and direct I/O work here", chain
		result.Summary = "What was written came back the same. cuFile itself was not tried."
		if slices.ContainsFunc(j.Tools, func(run facts.ToolRun) bool { return !run.Missing && run.Skipped == "" }) {
			result.Summary = "What was written came back the same, and cuFile takes the file too. It may still copy through host memory."
		}
		if j.InMemory {
			result.Summary += " This directory is in memory, so the rates are not a drive's, and GDS has no direct path to it."
		}
	}
	if j.Stuck != 0 {
		result.Summary += fmt.Sprintf(" The test's process %d is stuck in the kernel. It ends, and its file goes, once the file system answers.", j.Stuck)
	}
	if j.Named != "" {
		result.Summary += " An empty file may be left to remove: " + string(j.Named)
	}
}
