package diagnose

import (
	"slices"
	"strings"

	"unstick/diagnose/verdict"
	"unstick/playbooks"
)

func isSiteQuestion(step playbooks.Step) bool {
	return step.Question != nil && playbooks.IsSiteID(step.Question.ID)
}

// accept turns what the site accepts into notes, before it can hide another cause or pass for a symptom.
func (w *walk) accept() {
	if w.book.Site == nil {
		return
	}
	for i := range w.outcomes {
		w.outcomes[i] = w.Accept(w.outcomes[i])
		for _, note := range w.outcomes[i].Notes {
			if note.Accepted != nil && note.Confidence != verdict.Possible && !note.LastResort {
				*w.accepted = append(*w.accepted, note)
			}
		}
	}
}

// siteNotes adds what was accepted in the logs, or in a tree that was tried and left. It gives each note once.
func (w *walk) siteNotes(result *verdict.Result) {
	if w.book.Site == nil {
		return
	}
	for _, note := range slices.Concat(*w.accepted, w.AcceptedLines()) {
		result.Notes = append(result.Notes, w.describe(note))
	}
	seen := map[string]bool{}
	for _, cause := range result.Causes {
		seen[cause.ID+cause.Summary] = true
	}
	result.Notes = slices.DeleteFunc(result.Notes, func(note verdict.Cause) bool {
		key := note.ID + note.Summary
		if note.Accepted != nil {
			key = note.ID + note.Accepted.Source
		}
		repeated := seen[key]
		seen[key] = true
		return repeated
	})
}

// siteProblems says what of a site's knowledge the diagnosis had to do without.
func (w *walk) siteProblems() (problems []string) {
	if w.book.Site != nil {
		problems = w.book.Site.Skipped()
	}
	if lacking := w.LacksSignatures; len(lacking) > 0 {
		problems = append(problems, "the bundle has lines that only its site's signatures know ("+strings.Join(lacking[:min(len(lacking), 3)], ", ")+"): add --site DIR")
	}
	return problems
}

// namesInterface is true of the causes whose advice should name the site's training interface.
func namesInterface(cause string) bool {
	return cause == "net.wrong-interface" || cause == "net.slow-interface" || cause == "net.no-interface"
}
