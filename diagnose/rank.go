package diagnose

import (
	"cmp"
	"slices"

	"unstick/diagnose/verdict"
	"unstick/playbooks"
)

func (w *walk) findings() []verdict.Finding {
	var all []verdict.Finding
	for _, outcome := range w.outcomes {
		all = append(all, outcome.Findings...)
	}
	return all
}

// ruledOut lists what a step has ruled out and no step has good evidence for.
func (w *walk) ruledOut() []string {
	findings, ids := w.findings(), []string{}
	for _, outcome := range w.outcomes {
		for _, id := range outcome.RulesOut {
			shown := slices.ContainsFunc(findings, func(f verdict.Finding) bool { return f.Cause == id && f.Confidence != verdict.Possible })
			if !shown && !slices.Contains(ids, id) {
				ids = append(ids, id)
			}
		}
	}
	return ids
}

// rank gives one entry for each cause, best first, and sets apart those that do not explain the symptom.
func (w *walk) rank(symptom string, ruledOut []string) (causes, notes []verdict.Cause) {
	explaining, others := w.sift(symptom, ruledOut)
	w.kept = slices.Concat(explaining, others)
	return describeAll(explaining, w.describe), describeAll(append(others, merged(w.SignedEarlier())...), w.describe)
}

func describeAll(findings []verdict.Finding, describe func(verdict.Finding) verdict.Cause) []verdict.Cause {
	causes := make([]verdict.Cause, len(findings))
	for i, finding := range findings {
		causes[i] = describe(finding)
	}
	return causes
}

// sift is rank without the words and the advice.
func (w *walk) sift(symptom string, ruledOut []string) (causes, notes []verdict.Finding) {
	findings, chain := w.findings(), w.Chain()
	slices.SortStableFunc(findings, func(a, b verdict.Finding) int {
		return cmp.Or(strongerFirst(a, b), w.interview.compare(a, b), failuresFirst(a, b), chain.Compare(a, b), w.culpritsFirst(a, b))
	})
	findings = merged(findings)
	w.narrowestFirst(findings)
	faults := slices.DeleteFunc(slices.Clone(findings), func(f verdict.Finding) bool { return !w.isFault(f) })
	for _, finding := range findings {
		cause := w.book.Cause(finding.Cause)
		explained := slices.ContainsFunc(faults, func(f verdict.Finding) bool { return slices.Contains(w.book.Cause(f.Cause).Explains, cause.ID) })
		guess := finding.Confidence == verdict.Possible
		switch {
		case explained, slices.Contains(ruledOut, cause.ID):
		case symptom == "" && w.tree.Symptom == playbooks.Slow && (guess || finding.LastResort):
		case cause.Role == playbooks.NoFault && (len(faults) > 0 || symptom == ""):
		case cause.Role == playbooks.NoFault && !w.Stated, cause.Role == playbooks.CostsSpeed && !w.speedMatters(), symptom == "":
			notes = append(notes, finding)
		case guess && len(faults) > 0 && (faults[0].Confidence == verdict.Confirmed || chain.Explains(faults[0], finding)):
		case guess && (chain.Supersedes(findings[0], finding) || len(faults) > 0 && onAnswers(finding)):
		default:
			causes = append(causes, finding)
		}
	}
	return causes, notes
}

// culpritsFirst prefers, in a whole job, the finding that says where the fault is.
func (w *walk) culpritsFirst(a, b verdict.Finding) int {
	if w.part != wholeJob {
		return 0
	}
	return min(len(b.Hosts), 1) - min(len(a.Hosts), 1)
}

func failuresFirst(a, b verdict.Finding) int {
	switch {
	case a.FallsBack == b.FallsBack:
		return 0
	case a.FallsBack:
		return 1
	}
	return -1
}

// merged keeps the first finding of each cause, with the evidence of the others that are more than guesses.
func merged(findings []verdict.Finding) []verdict.Finding {
	var kept []verdict.Finding
	for _, finding := range findings {
		i := slices.IndexFunc(kept, func(f verdict.Finding) bool { return f.Cause == finding.Cause })
		if i < 0 {
			finding.Evidence = slices.Clone(finding.Evidence)
			kept = append(kept, finding)
			continue
		}
		// Of two that are equally sure, the one that has found the culprit can also say what to change.
		if finding.Confidence == kept[i].Confidence && len(finding.Hosts) > 0 && (len(kept[i].Hosts) == 0 || finding.BySite) {
			finding.Evidence = slices.Clone(finding.Evidence)
			kept[i], finding = finding, kept[i]
		}
		for _, evidence := range finding.Evidence {
			if finding.Confidence != verdict.Possible && !slices.Contains(kept[i].Evidence, evidence) {
				kept[i].Evidence = append(kept[i].Evidence, evidence)
			}
		}
	}
	return kept
}

func (w *walk) describe(finding verdict.Finding) verdict.Cause {
	cause := w.book.Cause(finding.Cause)
	return verdict.Cause{
		ID: cause.ID, Title: cause.Title, Confidence: finding.Confidence, Summary: finding.Summary,
		Hosts: append([]string{}, finding.Hosts...), Ranks: append([]int{}, finding.Ranks...),
		Evidence: append([]verdict.Evidence{}, finding.Evidence[:min(len(finding.Evidence), verdict.MaxEvidence)]...),
		Advice:   w.advice(cause, finding), Cost: finding.Cost, Request: finding.Request, OnAnswers: onAnswers(finding), Accepted: finding.Accepted,
	}
}
