package runbook

import (
	"regexp"
	"slices"
	"strings"

	"unstick/diagnose/prose"
	"unstick/playbooks"
)

// reminders are given when a command or some advice of the runbook calls for them.
var reminders = []struct {
	when *regexp.Regexp
	text string
}{
	{regexp.MustCompile(`\bLOG\b`), "LOG stands for the job's output, from all ranks."},
	{regexp.MustCompile(`\bPID\b`), "PID stands for the process id of one rank."},
	{regexp.MustCompile(`\bDIR\b`), "DIR stands for the directory in question."},
	{regexp.MustCompile(`Send the request`), "A request to the network team gives the host, the port, the time and what you read there."},
}

// benchmark matches the programs of nccl-tests, the only steps' commands that do more than read.
var benchmark = regexp.MustCompile(`\b\w+_perf\b`)

func caution(command string) string {
	if benchmark.MatchString(command) {
		return "This loads the GPUs, and would slow or end a job on them. Run it only when they are idle."
	}
	return ""
}

func (r Runbook) guide() []string {
	guide := []string{"Follow the steps in order. When a cause is likely, look it up at the end, and come back if its advice does not help."}
	if r.Symptom == playbooks.NodeCheck {
		guide[0] = "Follow every step, and look up at the end the causes that you find. Pass over a question about a job."
	} else {
		guide = append(guide, "Run the commands on one of the job's nodes, and inside its container if it has one.")
	}
	guide = append(guide, "If no outcome fits, go on.")
	var texts []string
	for _, step := range r.Steps {
		texts = append(texts, step.Command)
		for _, question := range step.Questions {
			texts = append(texts, question.Command)
		}
	}
	for _, cause := range r.Causes {
		for _, advice := range cause.Advice {
			texts = append(texts, advice.Text, advice.Command)
		}
	}
	for _, reminder := range reminders {
		if slices.ContainsFunc(texts, reminder.when.MatchString) {
			guide = append(guide, reminder.text)
		}
	}
	return guide
}

// withoutDictation leaves out what only makes sense on the dictation's screen: pasting, and its "Don't know".
func withoutDictation(look string) string {
	sentences := strings.SplitAfter(strings.ReplaceAll(look, `choose "Don't know"`, "go on"), ". ")
	return strings.TrimSpace(strings.Join(slices.DeleteFunc(sentences, aboutPasting.MatchString), ""))
}

var aboutPasting = regexp.MustCompile(`\b[Pp]ast(e|ed|ing)\b`)

// meaning is one way in which an outcome bears on some causes.
type meaning struct {
	label  string
	causes []string
}

func (o Outcome) meanings() []meaning {
	all := []meaning{{"Likely", strings.Fields(o.Likely)}, {"Possible", o.Possible}, {"Less likely", o.Doubted}, {"Rules out", o.RuledOut}}
	return slices.DeleteFunc(all, func(m meaning) bool { return len(m.causes) == 0 })
}

// means puts the outcome into sentences, with each cause as name writes it.
func (o Outcome) means(name func(id string) string) string {
	var sentences []string
	for _, m := range o.meanings() {
		sentences = append(sentences, m.label+": "+list(m.causes, name)+".")
	}
	if sentences == nil {
		return "Settles nothing."
	}
	return strings.Join(sentences, " ")
}

func list(ids []string, name func(string) string) string {
	names := make([]string, len(ids))
	for i, id := range ids {
		names[i] = name(id)
	}
	return strings.Join(names, ", ")
}

// onward says where the step leads, in a sentence for each way.
func (s Step) onward() []string {
	var ways []string
	for _, branch := range s.Branches {
		ways = append(ways, "If "+branch.If+", "+goTo(branch.To))
	}
	if ways != nil {
		return append(ways, "Otherwise "+goTo(s.Next))
	}
	return []string{prose.Capitalised(goTo(s.Next))}
}

func goTo(target string) string {
	if target == playbooks.End {
		return "stop here."
	}
	return "go to " + target + "."
}

func (s Step) seeEarlier() string {
	return "See also what you found at " + strings.Join(s.Earlier, " and ") + "."
}
