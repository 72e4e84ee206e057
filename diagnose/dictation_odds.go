package diagnose

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"unstick/diagnose/verdict"
	"unstick/playbooks"
)

// somethingElse stands for the causes that the tree does not know, so that the last cause is still worth a question.
const somethingElse = ""

// How the odds of a cause and the worth of a prompt are scaled.
const (
	suspectedByLog = 8    // for the log's first suspect, falling towards half that
	onlyCostsSpeed = 0.01 // a cause that only costs speed, when the job is stuck
	missChance     = 0.15 // that a command misses a cause which it only doubts
	needsRoot      = 0.5
	alreadyPasted  = 0.2
)

// weighCauses gives each cause its odds, from how common it is, what the logs suspect and what was answered.
func (w *walk) weighCauses(ruledOut []string) {
	var logged, causes []string
	findings, chain := w.findings(), w.Chain()
	slices.SortStableFunc(findings, chain.Compare)
	for _, finding := range merged(slices.DeleteFunc(findings, onAnswers)) {
		logged = append(logged, finding.Cause)
	}
	for _, step := range w.tree.Steps {
		causes = append(causes, step.Causes...)
	}
	for _, p := range w.interview.prompts {
		for _, answer := range p.Answers {
			causes = append(causes, answer.Raises()...)
		}
	}
	w.interview.odds = map[string]float64{}
	for _, id := range slices.Concat(causes, logged, []string{somethingElse}) {
		if _, weighed := w.interview.odds[id]; weighed || slices.Contains(ruledOut, id) {
			continue
		}
		odds := float64(w.book.Weight(w.tree.Symptom, id))
		if i := slices.Index(logged, id); i >= 0 {
			odds *= suspectedByLog * (1 + 1/float64(i+1)) / 2
		}
		if cause := w.book.Cause(id); cause != nil && cause.Role == playbooks.CostsSpeed && w.tree.Symptom != playbooks.Slow && !isGDS(w.tree.Symptom) {
			odds *= onlyCostsSpeed
		}
		for _, p := range w.interview.prompts {
			if p.answer != nil {
				odds *= w.chances(p, id)[slices.IndexFunc(p.Answers, func(a playbooks.Answer) bool { return a.ID == p.given })]
			}
		}
		w.interview.odds[id] = odds
	}
}

// chances gives the probability of each of a prompt's answers, if that cause holds.
func (w *walk) chances(p prompt, id string) []float64 {
	cause := cmp.Or(w.book.Cause(id), &playbooks.Cause{})
	chances, sum := make([]float64, len(p.Answers)), 0.0
	var doubting []int
	for i, answer := range p.Answers {
		switch {
		case slices.Contains(answer.RulesOut, id):
			chances[i] = 1e-4 // not 0, since a log or another answer may have found it all the same
		case answer.Finds != "" && answer.Finds == id:
			chances[i] = 8
		case slices.Contains(answer.Suspects, id):
			chances[i] = 4
		case slices.Contains(answer.Doubts, id):
			doubting = append(doubting, i)
		case len(answer.Raises()) == 0:
			chances[i] = 1
		case slices.Contains(cause.Explains, answer.Finds):
			chances[i] = 0.3
		case answer.Finds == "":
			chances[i] = 0.1
		default:
			chances[i] = 0.01
		}
		sum += chances[i]
	}
	missed := max(sum, 1) * missChance
	for _, i := range doubting {
		chances[i], sum = missed, sum+missed
	}
	for i := range chances {
		chances[i] /= sum
	}
	return chances
}

// compare orders findings that are equally sure. What a log shows comes before what was said, except among guesses,
// where both count towards the odds.
func (v *interview) compare(a, b verdict.Finding) int {
	if v == nil || v.asked() == 0 {
		return 0
	}
	byOdds := cmp.Compare(v.odds[b.Cause], v.odds[a.Cause])
	switch saidA, saidB := onAnswers(a), onAnswers(b); {
	case a.Confidence == verdict.Possible && byOdds != 0, saidA && saidB:
		return byOdds
	case saidA:
		return 1
	case saidB:
		return -1
	}
	return 0
}

// standing lists the ranked causes that are more than a guess or a last resort.
func (w *walk) standing(result verdict.Result) (ids []string) {
	findings := w.findings()
	for _, cause := range result.Causes {
		if slices.ContainsFunc(findings, func(f verdict.Finding) bool {
			return f.Cause == cause.ID && f.Confidence != verdict.Possible && !f.LastResort
		}) {
			ids = append(ids, cause.ID)
		}
	}
	return ids
}

// chooseNext gives the causes that still fit, and the prompt that is expected to tell most about them. Once a cause
// stands, the only question left is whether it is the effect of another.
func (w *walk) chooseNext(result verdict.Result) (remaining []string, next string) {
	standing := w.standing(result)
	open := slices.DeleteFunc(slices.Sorted(maps.Keys(w.interview.odds)), func(id string) bool {
		if id == somethingElse || slices.Contains(standing, id) {
			return true
		}
		return len(standing) > 0 && !slices.Contains(w.book.Cause(id).Explains, standing[0])
	})
	slices.SortStableFunc(open, func(a, b string) int { return cmp.Compare(w.interview.odds[b], w.interview.odds[a]) })
	remaining = append(append([]string{}, standing...), open...)
	best := math.Inf(-1)
	for _, p := range w.interview.prompts {
		if p.given != "" || !p.bearsOn(open, len(standing) > 0) {
			continue
		}
		worth := w.information(p, append(slices.Clone(remaining), somethingElse))
		if p.NeedsRoot() {
			worth *= needsRoot
		}
		if p.logged {
			worth *= alreadyPasted
		}
		// Processors round differently, and a bundle must give the same question on each.
		if worth > best+1e-9 {
			best, next = worth, p.ID
		}
	}
	return remaining, next
}

// bearsOn reports whether some answer would say anything of these causes.
func (p prompt) bearsOn(causes []string, mustFind bool) bool {
	among := func(id string) bool { return slices.Contains(causes, id) }
	return slices.ContainsFunc(p.Answers, func(a playbooks.Answer) bool {
		return among(a.Finds) || !mustFind && (slices.ContainsFunc(a.Suspects, among) || slices.ContainsFunc(a.Lowers(), among))
	})
}

// information is the mutual information of the prompt's answer and the cause, in bits.
func (w *walk) information(p prompt, causes []string) float64 {
	var total, noise float64
	for _, id := range causes {
		total += w.interview.odds[id]
	}
	overall := make([]float64, len(p.Answers))
	for _, id := range causes {
		chances, share := w.chances(p, id), w.interview.odds[id]/total
		for i, chance := range chances {
			overall[i] += share * chance
		}
		noise += share * entropy(chances)
	}
	return entropy(overall) - noise
}

func entropy(chances []float64) (bits float64) {
	for _, chance := range chances {
		bits -= chance * math.Log2(chance)
	}
	return bits
}
