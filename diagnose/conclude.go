package diagnose

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"unstick/diagnose/rules"
	"unstick/diagnose/verdict"
	"unstick/playbooks"
	"unstick/probes/facts"
)

// conclude sets the verdict, its words and the next action.
func (w *walk) conclude(result *verdict.Result) {
	lastSuspect := func() *verdict.Step {
		// A later step is more specific.
		for i, step := range slices.Backward(result.Steps) {
			if step.Status == verdict.Suspect {
				return &result.Steps[i]
			}
		}
		return nil
	}
	switch {
	case len(result.Causes) > 0:
		w.concludeFromCause(result)
	case !w.HasSubject() && result.Provisional:
		result.Title = "Looking"
	case !w.HasSubject():
		w.concludeWithoutSubject(result)
	case result.Symptom != "":
		result.Title, result.Summary = "No cause found", "Nothing in sight explains it."
		if step := lastSuspect(); step != nil {
			result.Summary = step.Detail + "."
		}
		if w.book.Tree(result.Symptom) == nil {
			result.Summary += " Trouble after start-up has no tree in this release."
		}
		result.Next = w.moreFacts(result)
	case w.blind() != "":
		result.Title, result.Summary, result.Next = "Too little could be seen", w.blind(), w.moreFacts(result)
	case result.Provisional:
		result.Title = "Nothing wrong so far"
	default:
		result.Verdict, result.Title = verdict.Clear, "Nothing wrong found"
		result.Summary = "Start-up is not stuck, and every check that could run has passed. A hang after start-up would not show here."
		if i := slices.IndexFunc(w.outcomes, func(o rules.Outcome) bool { return o.Branch == "busy" }); i >= 0 {
			result.Summary = w.outcomes[i].Detail + " The job is working, not stuck."
		}
	}
}

func (w *walk) concludeFromCause(result *verdict.Result) {
	first := result.Causes[0]
	result.Title, result.Summary = first.Title, first.Summary
	if len(first.Advice) > 0 {
		result.Next = &first.Advice[0]
	}
	switch {
	case first.Confidence == verdict.Possible:
		result.Title = "No cause is proven yet"
		if i := slices.IndexFunc(first.Advice, func(a verdict.Advice) bool { return a.Kind == verdict.Test }); i >= 0 {
			result.Next = &first.Advice[i]
		}
	case w.book.Cause(first.ID).Role != playbooks.NoFault:
		result.Verdict = verdict.Fault
	}
}

func (w *walk) concludeWithoutSubject(result *verdict.Result) {
	result.Title, result.Summary = "Nothing to go on", w.outcomes[0].Detail+"."
	switch {
	case len(result.Jobs) > 0:
		result.Title = "Which job?"
		result.Next = &verdict.Advice{Kind: verdict.Test, Text: "Name a process of the one that is stuck.", Command: fmt.Sprint("unstick --pid ", result.Jobs[0].PID)}
	case w.Logs != nil:
		result.Next = w.moreFacts(result)
	default:
		result.Next = &verdict.Advice{Kind: verdict.Test, Text: "Give it a job's log (unstick LOG), or see it work on a recorded incident.", Command: "unstick demo"}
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
	case w.Job == nil && !w.AnyStarted():
		return "The log does not show how start-up went."
	}
	return ""
}

// moreFacts is the cheapest way to learn more when there is no cause to test.
func (w *walk) moreFacts(result *verdict.Result) *verdict.Advice {
	switch {
	case result.Unseen != nil && w.Job != nil && w.Job.Denied:
		return result.Unseen
	case !w.HasInfoLines():
		return &verdict.Advice{
			Kind: verdict.Test, Text: "Turn NCCL's logging on for the next run, and give unstick the output of all nodes.",
			Command: setCommand(w.Launcher(), []string{"NCCL_DEBUG=INFO", "NCCL_DEBUG_SUBSYS=INIT,BOOTSTRAP,ENV,NET,GRAPH"}),
		}
	case w.Job == nil:
		return &verdict.Advice{Kind: verdict.Test, Text: "Run unstick on the job's nodes while it hangs.", Command: "unstick"}
	}
	return &verdict.Advice{Kind: verdict.Test, Text: "Run unstick on the job's other nodes too.", Command: "unstick check"}
}

// unseen folds everything that access kept from us into one line.
func (w *walk) unseen() *verdict.Advice {
	if w.Jobs == nil {
		return nil
	}
	if w.Job == nil {
		if w.Jobs.Root || w.Jobs.Denied == 0 || w.Logs != nil {
			return nil
		}
		return &verdict.Advice{Kind: verdict.Test, Text: "Not seen: other users' processes.", Command: "sudo unstick"}
	}
	var hidden []string
	for _, item := range []struct {
		what   string
		hidden bool
	}{
		{"the job's settings and logs", w.Job.Denied},
		{"firewall rules", w.Status(facts.KindFirewall).State == facts.Denied},
		{"TCP timers", w.Sockets != nil && w.Sockets.FromProc},
		{"nccl.conf", w.Settings != nil && len(w.Settings.Unreadable) > 0},
		{"a log", w.Logs != nil && slices.ContainsFunc(w.Logs.Files, func(f facts.LogFile) bool { return f.State == facts.Denied })},
	} {
		if item.hidden {
			hidden = append(hidden, item.what)
		}
	}
	command := fmt.Sprint("sudo unstick --pid ", w.Job.PID)
	if w.Jobs.Root {
		command = "" // root in a container: only the host can see more
	}
	if logs := w.logsCommand(); logs != "" {
		command = logs + " | " + cmp.Or(command, fmt.Sprint("unstick --pid ", w.Job.PID)) + " -"
		hidden = append(hidden, "the container's output")
	} else if w.writesOnlyToStreams() && !w.HasInfoLines() {
		hidden = append(hidden, "output that goes to a pipe or terminal")
		if len(hidden) == 1 {
			command = ""
		}
	}
	if len(hidden) == 0 {
		return nil
	}
	return &verdict.Advice{Kind: verdict.Test, Text: "Not seen: " + strings.Join(hidden, ", ") + ".", Command: command}
}

func (w *walk) writesOnlyToStreams() bool {
	return (w.Logs == nil || !w.Logs.Supplied) && len(w.Job.Outputs) > 0 &&
		!slices.ContainsFunc(w.Job.Outputs, func(o facts.Output) bool { return o.Kind == facts.OutputFile })
}

// logsCommand fetches output that only the container's runtime has.
func (w *walk) logsCommand() string {
	switch {
	case !w.writesOnlyToStreams():
		return ""
	case w.Job.Pod != "":
		return "kubectl logs " + shellescape.Quote(string(w.Job.Pod))
	case w.Job.Container != "":
		return "docker logs " + w.Job.Container + " 2>&1"
	}
	return ""
}

// maxUnread keeps a folder of unreadable files from burying the verdict.
const maxUnread = 10

func (w *walk) unread() (problems []string) {
	if w.Logs == nil {
		return nil
	}
	for _, file := range w.Logs.Files {
		if file.Problem != "" {
			problems = append(problems, string(file.Name)+": "+file.Problem)
		}
	}
	if extra := len(problems) - maxUnread; extra > 0 {
		problems = append(problems[:maxUnread], fmt.Sprintf("and %d more", extra))
	}
	return problems
}

func (w *walk) otherJobs() (jobs []verdict.Job) {
	if w.Jobs == nil || len(w.Jobs.List) < 2 {
		return nil
	}
	for _, job := range w.Jobs.List {
		jobs = append(jobs, verdict.Job{PID: job.PID, Summary: rules.DescribeJob(job)})
	}
	return jobs
}
