package diagnose

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"unstick/diagnose/rules"
	"unstick/diagnose/verdict"
	"unstick/probes/facts"
)

const notSeen = "Not seen: "

// unseen folds everything that access kept from us into one line.
func (w *walk) unseen() *verdict.Advice {
	if w.Jobs == nil {
		return nil
	}
	job := cmp.Or(w.Job, &facts.Job{})
	var hidden []string
	for _, item := range []struct {
		what   string
		hidden bool
	}{
		{"other users' processes", w.Job == nil && w.Logs == nil && !w.Jobs.Root && w.Jobs.Denied > 0 && w.Jobs.Hiding == ""},
		{"the processes that hidepid hides", w.Job == nil && w.Jobs.Hiding != "" || w.Jobs.Hiding == facts.HidesOwn},
		{"the job's settings and logs", job.Denied},
		{"firewall rules", w.Status(facts.KindFirewall).State == facts.Denied},
		{"the kernel log", w.Status(facts.KindKernel).State == facts.Denied && !w.LacksGPUs()},
		{"ACS", w.ACSHidden()},
		{"TCP timers", w.Sockets != nil && w.Sockets.FromProc},
		{"nccl.conf", w.Settings != nil && len(w.Settings.Unreadable) > 0},
		{"a log", w.Logs != nil && slices.ContainsFunc(w.Logs.Files, func(f facts.LogFile) bool { return f.State == facts.Denied })},
	} {
		if item.hidden {
			hidden = append(hidden, item.what)
		}
	}
	command := "sudo unstick"
	if w.Job != nil {
		command += fmt.Sprint(" --pid ", job.PID)
	}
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
	return &verdict.Advice{Kind: verdict.Test, Text: notSeen + strings.Join(hidden, ", ") + ".", Command: command}
}

func (w *walk) writesOnlyToStreams() bool {
	return w.Job != nil && (w.Logs == nil || !w.Logs.Supplied) && len(w.Job.Outputs) > 0 &&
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
