package diagnose

import (
	"slices"
	"strings"

	"unstick/diagnose/rules"
	"unstick/diagnose/verdict"
	"unstick/playbooks"
)

// Details that several kinds of walk give a step.
const (
	causeIsKnown   = "Skipped: the cause is known"
	noSecondSample = "There was no time for a second sample"
	effectOfCause  = "An effect of the cause: "
)

// isExplained reports whether the first cause is more than a guess.
func isExplained(result verdict.Result) bool {
	return len(result.Causes) > 0 && result.Causes[0].Confidence != verdict.Possible
}

// isRanked reports whether a cause is among the Result's causes or notes.
func isRanked(result verdict.Result, id string) bool {
	return hasCause(result.Causes, id) || hasCause(result.Notes, id)
}

func hasCause(causes []verdict.Cause, id string) bool {
	return slices.ContainsFunc(causes, func(c verdict.Cause) bool { return c.ID == id })
}

// trace follows the branches that the rules took. A step off that path is still shown if it found a ranked cause.
func (w *walk) trace(result verdict.Result) []verdict.Step {
	steps := make([]verdict.Step, len(w.tree.Steps))
	next, because := w.tree.Steps[0].ID, ""
	explained := isExplained(result)
	for i, from := range w.tree.Steps {
		outcome := w.outcomes[i]
		step := w.newStep(from, outcome, result)
		onPath := from.ID == next
		unasked := from.Question != nil && explained && w.snapshot.Answers[from.Question.ID] == ""
		switch {
		case !onPath && (outcome.Status != verdict.Fail && explained || step.Found == nil):
			step.Status, step.Detail, step.Found = verdict.Skipped, "Skipped: "+because, nil
		case isSiteQuestion(from) && result.Symptom == "" && w.snapshot.Answers[from.Question.ID] == "":
			step.Status, step.Detail = verdict.Skipped, "Skipped: there is no symptom to ask about"
		case unasked:
			step.Status, step.Detail = verdict.Skipped, causeIsKnown
		default:
			w.fill(&step, from, outcome, result)
		}
		if onPath {
			if next, because = from.Next, ""; step.Status != verdict.Pending {
				if branch, taken := from.Branches[outcome.Branch]; taken {
					next, because = branch.To, branch.Because
				}
			}
			step.Next = next
		}
		steps[i] = step
	}
	return steps
}

func (w *walk) newStep(from playbooks.Step, outcome rules.Outcome, result verdict.Result) verdict.Step {
	step := verdict.Step{ID: from.ID, Title: from.Title, Checks: from.Checks, Why: from.Why}
	if w.part != ofJob { // of thousands of nodes, only one is shown
		step.Command = w.stepCommand(from)
	}
	for _, finding := range slices.Concat(outcome.Findings, outcome.Notes) {
		if isRanked(result, finding.Cause) && !slices.Contains(step.Found, finding.Cause) {
			step.Found = append(step.Found, finding.Cause)
		}
	}
	return step
}

func (w *walk) fill(step *verdict.Step, from playbooks.Step, outcome rules.Outcome, result verdict.Result) {
	step.Status, step.Detail = outcome.Status, strings.TrimSuffix(outcome.Detail, ".")
	if step.Status == verdict.Fail && step.Found == nil && len(outcome.Findings) > 0 && result.Tree == playbooks.RunHang {
		step.Status, step.Detail = verdict.Suspect, effectOfCause+step.Detail
	}
	step.Evidence = outcome.Evidence[:min(len(outcome.Evidence), verdict.MaxEvidence)]
	for _, id := range outcome.RulesOut {
		if slices.Contains(result.RuledOut, id) {
			step.RuledOut = append(step.RuledOut, id)
		}
	}
	// Until the job is found, the facts that depend on it are not even pending.
	waitsForFacts := w.pending(from.Facts) || result.Provisional && !w.HasSubject()
	switch {
	case waitsForFacts && (step.Status == verdict.Unknown || step.Status == verdict.Skipped || step.Status == verdict.Pending):
		step.Status, step.Detail = verdict.Pending, ""
		return
	case step.Status == verdict.Pending:
		step.Status, step.Detail = verdict.Unknown, noSecondSample
	}
	if from.Question != nil {
		step.Question = ask(from.Question, w.snapshot.Answers[from.Question.ID])
	}
}
