package diagnose

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"unstick/diagnose/prose"
	"unstick/diagnose/verdict"
	"unstick/playbooks"
	"unstick/probes/facts"
)

// interview is the part of a walk that exists only in dictation, where someone else runs the commands.
type interview struct {
	prompts []prompt
	odds    map[string]float64 // of each cause that is not ruled out, and of somethingElse
}

// prompt is one of the book's, as it stands in this tree.
type prompt struct {
	*playbooks.Prompt
	steps  []int // that it serves, among the tree's
	number string
	given  string            // empty if it has not been asked
	answer *playbooks.Answer // nil also for "don't know"
	logged bool              // it searches a log that has been pasted
}

// dictate finishes a walk whose tree was chosen without the answers, so that no answer changes the tree.
func (w *walk) dictate(result verdict.Result) verdict.Result {
	w.interview = &interview{prompts: w.promptsOfTree()}
	result.Tree, result.Symptom = w.tree.Symptom, cmp.Or(result.Symptom, w.seenSymptom())
	if w.interview.asked() > 0 { // to answer a tree's questions is to state its symptom
		result.Symptom, w.Stated, w.slow = cmp.Or(result.Symptom, result.Tree), true, w.slow || result.Tree == playbooks.Slow
	}
	w.values["dictated"], w.values["log"], w.values["pid"] = "yes", "LOG", "PID"
	w.runRules()
	result.Found, result.Subject = true, strings.TrimSuffix("dictation, "+w.Describe(), ", ")
	result.RuledOut = w.ruledOut()
	w.weighCauses(result.RuledOut)
	result.Causes, result.Notes = w.rank(result.Symptom, result.RuledOut)
	w.addNotes(&result)
	result.Benchmarks, result.Unread = w.Benchmarks(), append(w.unread(), w.siteProblems()...)
	result.Dictation = w.dictation(result)
	result.Steps = w.traceAnswers(result)
	result.Chain, result.Meanwhile = w.chain(result.Steps), w.meanwhile(result)
	w.adviseFromAfar(&result)
	w.concludeFromAnswers(&result)
	w.addHangViews(&result)
	w.handOver(&result)
	return result
}

// promptsOfTree lists each prompt once, at the first step that it serves.
func (w *walk) promptsOfTree() (prompts []prompt) {
	for i := range w.book.Prompts {
		p := prompt{Prompt: &w.book.Prompts[i]}
		for at, step := range w.tree.Steps {
			if p.Serves(w.tree.Symptom, step) {
				p.steps = append(p.steps, at)
			}
		}
		if p.steps == nil {
			continue
		}
		given := w.snapshot.Answers[p.ID]
		if at := slices.IndexFunc(p.Answers, func(a playbooks.Answer) bool { return a.ID == given }); at >= 0 {
			p.answer = &p.Answers[at]
		}
		if p.answer != nil || given == facts.DontKnow {
			p.given = given
		}
		p.logged = w.HasInfoLines() && slices.Contains(strings.Fields(p.Command), "LOG")
		prompts = append(prompts, p)
	}
	slices.SortStableFunc(prompts, func(a, b prompt) int { return a.steps[0] - b.steps[0] })
	for i := range prompts {
		p := &prompts[i]
		first := slices.IndexFunc(prompts, func(other prompt) bool { return other.steps[0] == p.steps[0] })
		sharesStep := i > first || i+1 < len(prompts) && prompts[i+1].steps[0] == p.steps[0]
		p.number = w.tree.Steps[p.steps[0]].ID
		if sharesStep {
			p.number += string(rune('a' + i - first))
		}
	}
	return prompts
}

func (v *interview) asked() (n int) {
	for _, p := range v.prompts {
		if p.given != "" {
			n++
		}
	}
	return n
}

func (w *walk) dictation(result verdict.Result) *verdict.Dictation {
	dictation := &verdict.Dictation{Prompts: []verdict.Prompt{}}
	for _, p := range w.interview.prompts {
		dictation.Prompts = append(dictation.Prompts, verdict.Prompt{
			Question: *ask(&p.Question, p.given), Step: w.tree.Steps[p.steps[0]].ID, Number: p.number, Command: p.Command, Look: p.Look,
		})
	}
	dictation.Remaining, dictation.Next = w.chooseNext(result)
	return dictation
}

// traceAnswers gives every step, since the questions are not asked in the tree's order.
func (w *walk) traceAnswers(result verdict.Result) []verdict.Step {
	steps := make([]verdict.Step, len(w.tree.Steps))
	for i, from := range w.tree.Steps {
		step, outcome := w.newStep(from, w.outcomes[i], result), w.outcomes[i]
		w.fill(&step, from, outcome, result)
		step.Next, step.Question = from.Next, nil
		serving := w.interview.serving(i)
		if step.Command = prose.CommandByHand(step.Command); len(serving) > 0 {
			step.Command = serving[0].Command
		}
		switch asked := slices.ContainsFunc(serving, func(p prompt) bool { return p.given != "" }); {
		case step.Status == verdict.Suspect && asked && step.Found == nil && allRuledOut(outcome.Findings, result.RuledOut):
			step.Detail += ". What that suggests is ruled out"
		case asked, step.Status == verdict.Pass, step.Status == verdict.Fail, step.Status == verdict.Suspect:
		case len(serving) == 0 && w.Logs != nil && step.Status == verdict.Unknown && from.Question == nil: // it says what the text lacks
		case len(serving) == 0:
			step.Status, step.Detail = verdict.Skipped, "Skipped: there is nothing to dictate for it"
		case result.Dictation.Next != "":
			step.Status, step.Detail = verdict.Unknown, "Not asked yet"
		case len(w.standing(result)) > 0:
			step.Status, step.Detail = verdict.Skipped, causeIsKnown
		default:
			step.Status, step.Detail = verdict.Skipped, "Skipped: its answer would change nothing"
		}
		steps[i] = step
	}
	return steps
}

func allRuledOut(findings []verdict.Finding, ruledOut []string) bool {
	return len(findings) > 0 && !slices.ContainsFunc(findings, func(f verdict.Finding) bool { return !slices.Contains(ruledOut, f.Cause) })
}

func (v *interview) serving(step int) []prompt {
	return slices.DeleteFunc(slices.Clone(v.prompts), func(p prompt) bool { return !slices.Contains(p.steps, step) })
}

// adviseFromAfar takes out what needs unstick on the job's nodes.
func (w *walk) adviseFromAfar(result *verdict.Result) {
	for _, causes := range [][]verdict.Cause{result.Causes, result.Notes} {
		for i := range causes {
			if causes[i].Advice = adviceByHand(causes[i].Advice); len(causes[i].Advice) == 0 {
				causes[i].Advice = append(causes[i].Advice, w.askForLogs())
			}
		}
	}
	result.Meanwhile = adviceByHand(result.Meanwhile)
	for i, run := range result.Benchmarks {
		result.Benchmarks[i].Command = prose.CommandByHand(run.Command)
	}
}

func adviceByHand(all []verdict.Advice) (kept []verdict.Advice) {
	for _, advice := range all {
		if command := prose.CommandByHand(advice.Command); command == advice.Command || !strings.Contains(advice.Text, "unstick") {
			advice.Command = command
			kept = append(kept, advice)
		}
	}
	return kept
}

// askForLogs is the next action when no question is left.
func (w *walk) askForLogs() verdict.Advice {
	switch {
	case isGDS(w.tree.Symptom):
		return verdict.Advice{Kind: verdict.Test, Text: "Have them send cuFile's log, from the job's working directory, and paste it here.", Command: "tail -n 50 cufile.log"}
	case !w.HasInfoLines():
		return verdict.Advice{
			Kind: verdict.Test, Text: "Have them run the job again with NCCL's logging on, and paste the output of all nodes here.",
			Command: prose.SetCommand(w.Launcher(), []string{"NCCL_DEBUG=INFO"}),
		}
	}
	return verdict.Advice{Kind: verdict.Test, Text: "Have them send the kernel log of each of the job's nodes, and paste it here.", Command: "sudo dmesg -T | tail -n 50"}
}

// concludeFromAnswers never gives "clear": a few commands on one node cannot show that all is well.
func (w *walk) concludeFromAnswers(result *verdict.Result) {
	dictation, asked := result.Dictation, w.interview.asked()
	if len(result.Causes) > 0 {
		w.concludeFromCause(result)
		if isExplained(*result) {
			return
		}
	}
	more := w.askForLogs()
	if i := slices.IndexFunc(dictation.Prompts, func(p verdict.Prompt) bool { return p.ID == dictation.Next }); i >= 0 {
		next := dictation.Prompts[i]
		result.Next = &verdict.Advice{Kind: verdict.Test, Text: fmt.Sprintf("Dictate %s: %s", next.Number, next.Text), Command: next.Command}
	} else if len(result.Causes) == 0 || isGDS(result.Tree) {
		result.Next = &more
	}
	fit := verdict.Count(len(dictation.Remaining), "cause")
	switch {
	case len(result.Causes) > 0:
	case dictation.Next == "":
		result.Title = "Nothing is left to ask"
		result.Summary = fmt.Sprintf("No answer points to a cause: %d ruled out, %d not. The fault may be on another node.", len(result.RuledOut), len(dictation.Remaining))
	case asked == 0 && w.Logs == nil:
		result.Title, result.Summary = "Nothing is known yet", "Dictate the first command, or paste a log. "+fit+" could be behind it."
	case w.Logs != nil && !w.Logs.Recognised() && asked == 0:
		result.Title, result.Summary = "Nothing is known yet", "The pasted text has no line that unstick knows. "+fit+" could be behind it."
	default:
		result.Title, result.Summary = "No cause found yet", fmt.Sprintf("%s could still be behind it, with %d ruled out.", fit, len(result.RuledOut))
		if step := lastSuspect(result.Steps); step != nil && !strings.HasPrefix(step.Detail, youAnswered) {
			result.Summary = step.Detail + ". " + result.Summary
		}
	}
}
