package diagnose

import (
	"slices"
	"strings"

	"unstick/diagnose/rules"
	"unstick/diagnose/verdict"
	"unstick/playbooks"
	"unstick/probes/facts"
)

const (
	answerSource  = "your answer"
	youAnswered   = "You answered: "
	onAnswerAlone = "This rests on your answers alone."
)

func onAnswers(f verdict.Finding) bool {
	return len(f.Evidence) > 0 && !slices.ContainsFunc(f.Evidence, func(e verdict.Evidence) bool { return e.Source != answerSource })
}

// ask gives a question as it is put to the user.
func ask(from *playbooks.Question, given string) *verdict.Question {
	question := &verdict.Question{ID: from.ID, Text: from.Text, Given: given}
	for _, answer := range from.Answers {
		question.Answers = append(question.Answers, verdict.Answer{ID: answer.ID, Label: answer.Label})
	}
	question.Answers = append(question.Answers, verdict.Answer{ID: facts.DontKnow, Label: "Don't know"})
	return question
}

// takeAnswers adds the answers to what the pasted logs gave each step. Where the two disagree, the log stands.
func (w *walk) takeAnswers() {
	logRulesOut := w.ruledOut()
	for i := range w.outcomes {
		said, outcome := w.saidAt(i, logRulesOut), &w.outcomes[i]
		if said.Detail == "" {
			continue
		}
		w.settle(outcome)
		if severity(said.Status) > severity(outcome.Status) || severity(outcome.Status) == 0 {
			outcome.Status, outcome.Detail = said.Status, said.Detail
		}
		if !slices.ContainsFunc(outcome.Evidence, func(e verdict.Evidence) bool { return e.Line > 0 }) {
			outcome.Evidence = nil
		}
		outcome.Evidence = slices.Concat(outcome.Evidence, said.Evidence)
		outcome.Findings, outcome.RulesOut = slices.Concat(outcome.Findings, said.Findings), slices.Concat(outcome.RulesOut, said.RulesOut)
	}
}

// severity is 0 for a status that says nothing.
func severity(status verdict.Status) int {
	return 1 + slices.Index([]verdict.Status{verdict.Pass, verdict.Suspect, verdict.Fail}, status)
}

// saidAt is the outcome of a step by its answers alone. It has no detail if nothing was asked.
func (w *walk) saidAt(step int, logRulesOut []string) rules.Outcome {
	var said rules.Outcome
	var labels, unasked []string
	complete, reassures, contradicted := true, false, false
	for _, p := range w.interview.serving(step) {
		if p.answer == nil {
			complete = false
			if p.given != "" {
				labels = append(labels, "don't know")
			} else {
				unasked = append(unasked, p.number)
			}
			continue
		}
		evidence := verdict.Evidence{Source: answerSource, Text: p.Command + ": " + p.answer.Label}
		labels, said.Evidence = append(labels, p.answer.Label), append(said.Evidence, evidence)
		for _, id := range p.answer.Raises() {
			switch {
			case !w.concerns(p, step, id):
			case slices.Contains(logRulesOut, id):
				contradicted = contradicted || id == p.answer.Finds
			default:
				said.Findings = append(said.Findings, p.finding(w.book.Cause(id), evidence))
			}
		}
		for _, id := range p.answer.RulesOut {
			if w.concerns(p, step, id) {
				said.RulesOut = append(said.RulesOut, id)
			}
		}
		reassures = reassures || len(p.answer.Raises()) == 0
	}
	if labels == nil {
		return said
	}
	said.Status, said.Detail = verdict.Unknown, youAnswered+strings.Join(labels, "; ")
	causes := w.tree.Steps[step].Causes
	open := func(id string) bool { return !slices.Contains(said.RulesOut, id) }
	switch {
	case slices.ContainsFunc(said.Findings, w.isFault):
		said.Status = verdict.Fail
	case contradicted:
		said.Status, said.Detail = verdict.Suspect, said.Detail+". The pasted log shows otherwise"
	case len(said.Findings) > 0:
		said.Status = verdict.Suspect
	case reassures && complete, len(said.RulesOut) > 0 && len(causes) > 0 && !slices.ContainsFunc(causes, open):
		said.Status = verdict.Pass
	case unasked != nil:
		said.Detail += ". Not asked: " + strings.Join(unasked, ", ")
	}
	return said
}

// concerns reports whether what a prompt says of a cause belongs at this step. It goes to those of its steps that
// declare the cause, or else to its first.
func (w *walk) concerns(p prompt, step int, cause string) bool {
	declares := func(i int) bool { return slices.Contains(w.tree.Steps[i].Causes, cause) }
	return declares(step) || step == p.steps[0] && !slices.ContainsFunc(p.steps, declares)
}

func (p prompt) finding(cause *playbooks.Cause, evidence verdict.Evidence) verdict.Finding {
	finding := verdict.Finding{
		Cause: cause.ID, Confidence: verdict.Possible, Evidence: []verdict.Evidence{evidence},
		Summary: p.Text + " " + strings.TrimSuffix(p.answer.Label, ".") + ". " + onAnswerAlone,
	}
	if cause.ID != p.answer.Finds {
		return finding
	}
	if finding.Confidence = verdict.Likely; verdict.Owner(cause.Owner) == verdict.Network {
		finding.Request = []string{
			cause.Title + ", as seen on NODE.", "Command: " + p.Command, "Result: " + p.answer.Label,
			"Please check that node's switch ports, and the path to its peers.",
		}
	}
	return finding
}

// answered is the outcome of a step that asks a question.
func answered(step playbooks.Step, given string) rules.Outcome {
	i := slices.IndexFunc(step.Question.Answers, func(a playbooks.Answer) bool { return a.ID == given })
	switch {
	case given == facts.DontKnow:
		return rules.Outcome{Status: verdict.Unknown, Detail: youAnswered + "don't know"}
	case i < 0:
		return rules.Outcome{Status: verdict.Unknown, Detail: step.Question.Text}
	}
	answer := step.Question.Answers[i]
	outcome := rules.Outcome{Status: verdict.Pass, Detail: youAnswered + answer.Label, RulesOut: answer.RulesOut}
	for _, id := range answer.Raises() {
		finding := verdict.Finding{
			Cause: id, Confidence: verdict.Possible, Summary: onAnswerAlone,
			Evidence: []verdict.Evidence{{Source: answerSource, Text: step.Question.Text + " " + answer.Label + "."}},
		}
		if id == answer.Finds {
			finding.Confidence = verdict.Likely
		}
		outcome.Status, outcome.Findings = "", append(outcome.Findings, finding)
	}
	return outcome
}
