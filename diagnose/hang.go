package diagnose

import (
	"slices"
	"strings"

	"unstick/diagnose/prose"
	"unstick/diagnose/rules"
	"unstick/diagnose/verdict"
	"unstick/playbooks"
)

// concludeForHang is for a walk of the mid-run tree that has found no cause. The first step that saw anything is the
// nearest to the culprit.
func (w *walk) concludeForHang(result *verdict.Result) {
	result.Title, result.Summary, result.Next = "No cause found", "Nothing in sight shows who waits for whom.", w.moreOfHang(result)
	var seen []verdict.Step
	for i, step := range result.Steps {
		if step.Status == verdict.Suspect && w.tree.Steps[i].Rule != rules.Activity {
			seen = append(seen, step)
		}
	}
	switch {
	case w.StillStarting():
		result.Title, result.Summary = "The job has not started", "Some ranks have not finished NCCL's start-up."
		result.Next = &verdict.Advice{Kind: verdict.Test, Text: "Walk the tree for a start-up that hangs, with the same arguments.", Command: "unstick --symptom init-hang", Where: verdict.Anywhere}
	case w.RASAdvances() && !slices.ContainsFunc(seen, func(s verdict.Step) bool { return len(s.Evidence) > 0 }):
		result.Title, result.Summary = "The job is running", "NCCL's counts of collectives rise."
		result.Next = &verdict.Advice{Kind: verdict.Test, Text: "If it is only slow, walk that tree.", Command: "unstick --symptom slow", Where: verdict.Anywhere}
	case len(seen) > 0:
		result.Summary = seen[0].Detail + "."
	}
}

// moreOfHang is the cheapest way to learn who waits for whom.
func (w *walk) moreOfHang(result *verdict.Result) *verdict.Advice {
	switch {
	case w.Job != nil && w.Job.Denied:
		return w.moreFacts(result)
	case w.Job != nil:
		text := "Save the stack of each rank, on every node, and give unstick the files."
		if node := w.values[playbooks.ThisNode]; node != "" {
			text += " These PIDs are those on " + node + "."
		}
		return &verdict.Advice{
			Kind: verdict.Test, Text: text, Where: verdict.AsStated,
			Command: "for p in " + strings.ReplaceAll(w.values["pids"], ",", " ") + "; do py-spy dump --nonblocking --pid $p; done >stacks-$(hostname).txt",
		}
	case w.Logs != nil && w.Logs.Recorders.Any():
		return &verdict.Advice{Kind: verdict.Test, Text: "Run unstick on the job's nodes while it hangs.", Command: "unstick --symptom run-hang", Where: verdict.JobNodes}
	}
	return &verdict.Advice{
		Kind: verdict.Test, Text: "Run again with the flight recorder on, and give unstick its dumps with the output of all nodes.",
		Command: prose.SetCommand(w.Launcher(), []string{"TORCH_NCCL_TRACE_BUFFER_SIZE=2000", "TORCH_NCCL_DUMP_ON_TIMEOUT=1", "NCCL_DEBUG=INFO"}), Where: verdict.Anywhere,
	}
}

// allClear says how much it means that no check has failed.
func (w *walk) allClear() string {
	switch {
	case w.RASAdvances():
		return "Its collectives advance, and every check that could run has passed."
	case w.Job != nil:
		return "Every check that could run has passed. If the job has stopped all the same, give --symptom run-hang."
	}
	return "Nothing here shows an error or a timeout. A hang may show only once a watchdog fires: for one, give --symptom run-hang."
}
