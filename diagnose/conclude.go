package diagnose

import (
	"cmp"
	"fmt"
	"slices"

	"unstick/diagnose/prose"
	"unstick/diagnose/rules"
	"unstick/diagnose/verdict"
	"unstick/playbooks"
	"unstick/probes/facts"
)

// Titles and summaries that are given in several places. The diagnosis of a whole job knows a node's by them.
const (
	nothingSoFar     = "Nothing wrong so far"
	tooLittleSeen    = "Too little could be seen"
	noJobHere        = "No job is running here"
	nodeIsFit        = "This node is fit to run a job"
	noBottleneckHere = "No bottleneck on this node"
	idleAndPassed    = "No job is running, and every check that could run has passed."
	idleWithNote     = "No job is running, and nothing would stop one. Note: "
	needsFasterLinks = "Every check that could run has passed. The job may simply need more than these links give."
)

// conclude sets the verdict, its words and the next action.
func (w *walk) conclude(result *verdict.Result) {
	switch {
	case len(result.Causes) > 0:
		w.concludeFromCause(result)
	case !w.HasSubject() && result.Provisional:
		result.Title = "Looking"
	case isGDS(w.tree.Symptom) && result.Found && result.Provisional:
		result.Title = nothingSoFar
	case isGDS(w.tree.Symptom) && result.Found:
		w.concludeForGDS(result)
	case w.tree.Symptom == playbooks.Slow && w.HasSubject() && !result.Provisional:
		w.concludeForSpeed(result)
	case w.NodeCheck():
		w.concludeForNode(result)
	case !w.HasSubject():
		w.concludeWithoutSubject(result)
	case w.tree.Symptom == playbooks.RunHang:
		w.concludeForHang(result)
	case result.Symptom != "":
		w.concludeWithoutCause(result)
	case w.blind() != "":
		result.Title, result.Summary, result.Next = tooLittleSeen, w.blind(), w.moreFacts(result)
	case result.Provisional:
		result.Title = nothingSoFar
	default:
		result.Verdict, result.Title = verdict.Clear, "Nothing wrong found"
		result.Summary = w.allClear()
		if busy := w.tookBranch("busy"); busy != nil {
			result.Summary = busy.Detail + " The job is working, not stuck."
		}
		if w.slowed {
			result.Title, result.Summary = "Not stuck, but slower than it could be", result.Notes[0].Summary
			result.Next = &verdict.Advice{Kind: verdict.Test, Text: "Walk the tree for slow communication, with the same arguments.", Command: "unstick --symptom slow", Where: verdict.Anywhere}
		}
	}
}

func (w *walk) tookBranch(name string) *rules.Outcome {
	if i := slices.IndexFunc(w.outcomes, func(o rules.Outcome) bool { return o.Branch == name }); i >= 0 {
		return &w.outcomes[i]
	}
	return nil
}

// lastSuspect gives the latest, since a later step is more specific.
func lastSuspect(steps []verdict.Step) *verdict.Step {
	for i, step := range slices.Backward(steps) {
		if step.Status == verdict.Suspect {
			return &steps[i]
		}
	}
	return nil
}

func (w *walk) concludeWithoutCause(result *verdict.Result) {
	result.Title, result.Summary = "No cause found", "Nothing in sight explains it."
	if step := lastSuspect(result.Steps); step != nil {
		result.Summary = step.Detail + "."
	}
	result.Next = w.moreFacts(result)
}

func (w *walk) concludeFromCause(result *verdict.Result) {
	first := result.Causes[0]
	result.Title, result.Summary = first.Title, first.Summary
	result.Next = cmp.Or(firstAdvice(first), result.Next)
	switch {
	case first.Confidence == verdict.Possible:
		result.Title = "No cause is proven yet"
		if i := slices.IndexFunc(first.Advice, func(a verdict.Advice) bool { return a.Kind == verdict.Test }); i >= 0 {
			result.Next = &first.Advice[i]
		}
		if isGDS(result.Tree) && w.Jobs == nil && w.Logs != nil && len(w.Logs.Checkpoints) == 0 {
			result.Next = w.moreOfGDS()
		}
	case w.book.Cause(first.ID).Role != playbooks.NoFault:
		result.Verdict = verdict.Fault
	}
}

func (w *walk) concludeForNode(result *verdict.Result) {
	unexamined, asked := w.UnexaminedGPUs()
	switch {
	case result.Provisional:
		result.Title = nothingSoFar
	case w.Jobs.Hiding != "" && !w.LacksGPUs():
		result.Title, result.Summary, result.Next = tooLittleSeen, hiddenJob, seeEveryone
	case w.LacksGPUs():
		result.Title, result.Summary = "This machine has no GPUs", "There is no GPU job here, and none could run."
		result.Next = tryTheDemo
		if w.GPUs.NVML == facts.NVMLCapture && w.System != nil && w.System.SharedMemory == nil {
			result.Title, result.Summary = "This capture shows no GPUs", "The machine has none, or its PCI devices were left out."
		}
	case w.blind() != "" || w.GPUs == nil:
		result.Title, result.Summary = tooLittleSeen, cmp.Or(w.blind(), "The GPUs could not be listed.")
	case unexamined != "" && asked:
		result.Title, result.Summary = "The GPUs could not be checked", unexamined+"."
		result.Next = &verdict.Advice{Kind: verdict.Test, Text: "See what the driver says.", Command: "nvidia-smi"}
	case result.Symptom != "":
		result.Title, result.Summary = noJobHere, "The node itself looks fit to run one."
		result.Next = &verdict.Advice{Kind: verdict.Test, Text: "Give unstick the log of the job that failed.", Command: "unstick LOG", Where: verdict.Anywhere}
	default:
		result.Verdict, result.Title = verdict.Clear, nodeIsFit
		result.Summary = idleAndPassed
		if len(result.Notes) > 0 {
			result.Summary = idleWithNote + result.Notes[0].Summary
		}
		if unexamined != "" {
			result.Summary += " The GPUs' health was not checked: " + unexamined + "."
		}
	}
}

const hiddenJob = "/proc is mounted with hidepid, so a job may be running here out of this user's sight."

var seeEveryone = &verdict.Advice{Kind: verdict.Test, Text: "Run this as the job's owner, or as root.", Command: "sudo unstick"}

var tryTheDemo = &verdict.Advice{Kind: verdict.Test, Text: "Give it a job's log (unstick LOG), or see it work on a recorded incident.", Command: "unstick demo", Where: verdict.Anywhere}

func (w *walk) concludeWithoutSubject(result *verdict.Result) {
	result.Title, result.Summary = "Nothing to go on", w.outcomes[0].Detail+"."
	switch {
	case len(result.Jobs) > 0:
		result.Title = "Which job?"
		result.Next = &verdict.Advice{Kind: verdict.Test, Text: "Name a process of the one that is stuck.", Command: fmt.Sprint("unstick --pid ", result.Jobs[0].PID)}
	case w.Logs != nil:
		result.Next = w.moreFacts(result)
	case w.Status(facts.KindJobs).State == facts.Failed:
		result.Next = &verdict.Advice{Kind: verdict.Test, Text: "See whether this shell is short of processes or open files. A job's log needs few of either (unstick LOG).", Command: "ulimit -a"}
	default:
		result.Next = tryTheDemo
	}
}

// blind says why finding nothing wrong would not mean much, if that is so. Unknown is not healthy.
func (w *walk) blind() string {
	for _, kind := range facts.Kinds {
		if status := w.Status(kind); status.State == facts.TimedOut || status.State == facts.Failed && kind != facts.KindFirewall {
			return fmt.Sprintf("Reading the %s failed: %s.", kind, status.Reason)
		}
	}
	switch {
	case w.Job != nil && w.Job.Denied:
		return "The job belongs to " + string(w.Job.User) + ". Its sockets show nothing wrong."
	case w.NodeCheck() && w.GPUs != nil && w.GPUs.Stuck != nil:
		return "The GPU driver did not answer " + w.GPUs.Stuck.Name + " in time. Without persistence mode it may only be slow."
	case w.NodeCheck() && len(w.Jobs.Blocked) > 0:
		return fmt.Sprintf("/proc does not answer for process %d.", w.Jobs.Blocked[0])
	case w.Jobs != nil && (w.Jobs.Hiding == facts.HidesOwn || w.Jobs.Hiding != "" && w.NodeCheck()):
		return hiddenJob
	case w.TooFewDumps() != "":
		return w.TooFewDumps() + "."
	case w.Job == nil && !w.NodeCheck() && !w.AnyStarted():
		return "The log does not show how start-up went."
	}
	return ""
}

// moreFacts is the cheapest way to learn more when there is no cause to test.
func (w *walk) moreFacts(result *verdict.Result) *verdict.Advice {
	switch {
	case result.Unseen != nil && w.Job != nil && (w.Job.Denied || w.Jobs.Hiding == facts.HidesOwn):
		return result.Unseen
	case w.slow && w.Job != nil && !w.OneNode():
		return &verdict.Advice{Kind: verdict.Test, Text: "Run the same on the job's other nodes.", Command: "unstick check --symptom slow", Where: verdict.OtherNodes}
	case w.slow && w.Job == nil && w.HasInfoLines():
		return &verdict.Advice{Kind: verdict.Test, Text: "A log shows no rates. Run unstick on the job's nodes while it runs.", Command: "unstick --symptom slow", Where: verdict.JobNodes}
	case w.TooFewDumps() != "":
		return &verdict.Advice{Kind: verdict.Test, Text: "Copy the dumps of all ranks into one folder, and give unstick that.", Command: "unstick FOLDER", Where: verdict.Anywhere}
	case !w.HasInfoLines():
		return &verdict.Advice{
			Kind: verdict.Test, Text: "Turn NCCL's logging on for the next run, and give unstick the output of all nodes.",
			Command: prose.SetCommand(w.Launcher(), []string{"NCCL_DEBUG=INFO", "NCCL_DEBUG_SUBSYS=INIT,BOOTSTRAP,ENV,NET,GRAPH"}), Where: verdict.Anywhere,
		}
	case w.Job == nil:
		return &verdict.Advice{Kind: verdict.Test, Text: "Run unstick on the job's nodes while it hangs.", Command: "unstick", Where: verdict.JobNodes}
	}
	return &verdict.Advice{Kind: verdict.Test, Text: "Run unstick on the job's other nodes too.", Command: "unstick check", Where: verdict.OtherNodes}
}
