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
	} else if w.tree.Symptom != playbooks.NodeCheck {
		w.tryRunHang()
	}
}

// tryRunHang leaves start-up's tree for a failure after it. A rank that never reaches the first collective leaves the
// others connecting, so that tree is also taken if it alone finds a fault.
func (w *walk) tryRunHang() {
	seen, explained := w.seenSymptom(), slices.ContainsFunc(w.findings(), w.isFault)
	if explained && seen != playbooks.RunHang {
		return
	}
	later := *w
	later.tree = w.book.Tree(playbooks.RunHang)
	later.runRules()
	found := slices.ContainsFunc(later.findings(), w.isFault)
	if found || !explained && seen != w.tree.Symptom && later.seenSymptom() != "" {
		*w = later
	}
}

func (w *walk) otherSymptom() string {
	seen, runs := w.seenSymptom(), w.Benchmarks()
	for _, outcome := range w.outcomes {
		// A call of cuFile's that failed is why start-up has not finished, unless start-up has a fault of its own.
		if isGDS(outcome.Symptom) && w.tree.Symptom != playbooks.NodeCheck && (isGDS(seen) || !w.faultBesideGDS()) {
			return outcome.Symptom
		}
	}
	switch {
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

func (w *walk) faultBesideGDS() bool {
	return slices.ContainsFunc(w.findings(), func(f verdict.Finding) bool {
		declares := func(s playbooks.Step) bool { return slices.Contains(s.Causes, f.Cause) }
		return w.isFault(f) && !f.LastResort && !slices.ContainsFunc(w.book.Tree(playbooks.GDSCheckpoint).Steps, declares)
	})
}
