package diagnose

import (
	"slices"

	"unstick/diagnose/verdict"
	"unstick/playbooks"
)

// chooseTree runs the rules of the tree that fits. With no symptom stated that is start-up's, unless it finds that the
// input is about something else.
func (w *walk) chooseTree(symptom string) {
	if w.NodeCheck() && (symptom == "" || symptom == w.book.Trees[0].Symptom) {
		w.tree = w.book.Tree(playbooks.NodeCheck)
	}
	w.runRules()
	if symptom != "" {
		return
	}
	if other := w.book.Tree(w.otherSymptom()); other != nil && other != w.tree {
		w.tree = other
		w.runRules()
	}
}

func (w *walk) otherSymptom() string {
	seen, runs := w.seenSymptom(), w.Benchmarks()
	switch {
	case isGDS(seen):
		return seen
	case w.AsksAboutGDS() != "":
		return w.AsksAboutGDS()
	case len(runs) == 0 || slices.ContainsFunc(w.findings(), w.isFault):
		return ""
	// A result that is wrong or slow says more than another run's error without a cause.
	case seen == "" || runs[0].Judgement != verdict.Normal && runs[0].Judgement != verdict.Unjudged:
		return playbooks.Slow
	}
	return ""
}
