package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"unstick/diagnose/prose"
	"unstick/diagnose/verdict"
	"unstick/diagnose/waits"
	"unstick/probes/facts"
)

const (
	rankAbsent         = "collective.rank-absent"
	collectiveMismatch = "collective.mismatch"
)

// judgeWaits words what a scene shows: at most one finding, with Symptom and States. source completes "According to ...".
// It passes a scene in which nobody waits. If all wait in one collective, or for ranks out of sight, it is suspect and
// has no finding.
func (c *Case) judgeWaits(scene waits.Scene, source string) Outcome {
	return c.wordWaits(waits.Follow(scene), scene.Whole, source)
}

func (c *Case) wordWaits(end waits.Conclusion, whole bool, source string) Outcome {
	outcome := Outcome{Symptom: runHang, States: end.States}
	var finding verdict.Finding
	switch end.Kind {
	case waits.Flowing:
		return Outcome{Status: verdict.Pass, Detail: "None of " + count(len(end.States), "rank") + " waits for another", States: end.States}
	case waits.Stalled, waits.Unclear:
		first := end.Waits[0]
		outcome.Status, outcome.Detail = verdict.Suspect, stallWords(end)
		return outcome.showing(placeEvidence(first.Group, first.Waiters[0], first.Waiters[len(first.Waiters)-1])...)
	case waits.Mismatched:
		finding = mismatchFinding(end.Mismatch)
		finding.Confidence = sureIf(whole)
	case waits.Deadlock:
		finding = deadlockFinding(end)
	case waits.Absent, waits.Unheard:
		finding = absenceFinding(end)
	}
	outcome.Detail, _, _ = strings.Cut(strings.TrimSuffix(finding.Summary, "."), ". ")
	finding.Summary = accordingTo(source, finding.Summary)
	finding.Ranks, finding.Hosts = end.Culprits, c.hostsOfRanks(end.Culprits)
	if len(end.Culprits) > 0 {
		finding.Values = c.spyValues(end.Culprits[0], firstVictim(end))
	}
	outcome.Findings = []verdict.Finding{finding}
	return outcome
}

func firstVictim(end waits.Conclusion) int {
	if end.Kind == waits.Mismatched {
		return end.Mismatch.Camps[0].Ranks[0]
	}
	for _, wait := range end.Waits {
		if rank := wait.Waiters[0]; end.States[rank] == verdict.Waiting {
			return rank
		}
	}
	return facts.Unknown
}

func absenceFinding(end waits.Conclusion) verdict.Finding {
	first := end.Waits[0]
	here := among(slices.Concat(first.Behind, first.Elsewhere, first.Silent), end.Awaited)
	who := prose.Capitalised(verdict.NameRanks(here))
	summary := fmt.Sprintf("%s never entered %s, where %s.", who, callWords(first), ranksWait(first.Waiters))
	if end.Kind == waits.Unheard {
		summary = fmt.Sprintf("%s %s silent, while %s in %s.", who, verb(len(here), "is", "are"), ranksWait(first.Waiters), callWords(first))
	}
	if others := apartFrom(end.Awaited, here); len(others) > 0 {
		summary += fmt.Sprintf(" Other groups wait for %s.", verdict.NameRanks(others))
	} else {
		summary += knockOn(end.Waits)
	}
	if len(end.Culprits) == 0 {
		summary += " As most stay away, the call itself may be the mistake."
	}
	return verdict.Finding{
		Cause: rankAbsent, Confidence: verdict.Likely, Summary: summary,
		Evidence: placeEvidence(first.Group, here[0], first.Waiters[0]),
	}
}

// knockOn tells of the ranks that are held up at second hand.
func knockOn(all []waits.Wait) string {
	var ranks []int
	var groups []string
	for _, wait := range all[1:] {
		if more := apartFrom(wait.Waiters, all[0].Waiters); len(more) > 0 {
			ranks, groups = append(ranks, more...), append(groups, wait.Group.Name)
		}
	}
	if len(ranks) == 0 {
		return ""
	}
	where := count(len(groups), "other group")
	if len(groups) == 1 && groups[0] != "" {
		where = groups[0]
	}
	return fmt.Sprintf(" In turn, %s in %s.", ranksWait(sortedSet(ranks)), where)
}

func mismatchFinding(m waits.Mismatch) verdict.Finding {
	did := func(camp waits.Camp) string {
		what := m.Aspect.Of(camp.Call)
		return verdict.NameRanks(camp.Ranks) + [...]string{waits.Operation: " called ", waits.Size: " passed size ", waits.DataType: " passed "}[m.Aspect] + what
	}
	most, odd := m.Camps[0], m.Camps[1]
	call := waits.Call{Seq: most.Call.Seq}
	if m.Aspect != waits.Operation {
		call.Op = most.Call.Op
	}
	summary := fmt.Sprintf("%s where %s, in %s.", prose.Capitalised(did(odd)), did(most), callWords(waits.Wait{Group: m.Group, Call: call}))
	if more := len(m.Camps) - 2; more > 0 {
		summary += fmt.Sprintf(" Other ranks differ in %s.", count(more, "more way"))
	}
	if m.Minority() == nil {
		summary += " No majority says which is right."
	}
	return verdict.Finding{Cause: collectiveMismatch, Summary: summary, Evidence: placeEvidence(m.Group, odd.Ranks[0], most.Ranks[0])}
}

func deadlockFinding(end waits.Conclusion) verdict.Finding {
	const maxLegs = 4
	finding := verdict.Finding{Cause: collectiveMismatch, Confidence: verdict.Likely}
	var legs []string
	for i, wait := range end.Waits[:min(len(end.Waits), maxLegs)] {
		awaited := among(slices.Concat(wait.Behind, wait.Elsewhere), end.Waits[(i+1)%len(end.Waits)].Waiters)
		legs = append(legs, fmt.Sprintf("%s in %s for %s", ranksWait(wait.Waiters), callWords(wait), verdict.NameRanks(awaited)))
		finding.Evidence = append(finding.Evidence, placeEvidence(wait.Group, wait.Waiters[0])...)
	}
	if more := len(end.Waits) - maxLegs; more > 0 {
		legs = append(legs, "and so on through "+count(more, "more group"))
	}
	finding.Summary = "The ranks are in a deadlock. " + prose.Capitalised(strings.Join(legs, "; ")) + "."
	return finding
}

func stallWords(end waits.Conclusion) string {
	first := end.Waits[0]
	switch finished := len(first.Group.Places) - len(first.Waiters); {
	case end.Kind == waits.Stalled && finished == 0 && len(first.Waiters) > 1:
		return fmt.Sprintf("All %s are in %s, so the path is next", count(len(first.Waiters), "rank"), callWords(first))
	case end.Kind == waits.Stalled:
		return fmt.Sprintf("%s in %s, which all have entered, so the path is next", prose.Capitalised(ranksWait(first.Waiters)), callWords(first))
	case len(first.Silent) > 0:
		return fmt.Sprintf("%s in %s; nothing is known of %s", prose.Capitalised(ranksWait(first.Waiters)), callWords(first), verdict.NameRanks(first.Silent))
	}
	return fmt.Sprintf("%s in %s, and nothing shows for whom", prose.Capitalised(ranksWait(first.Waiters)), callWords(first))
}

func ranksWait(ranks []int) string {
	return verdict.NameRanks(ranks) + verb(len(ranks), " waits", " wait")
}

// callWords gives "ALLREDUCE #12 of default_pg".
func callWords(wait waits.Wait) string {
	words := cmp.Or(wait.Call.Op, "collective")
	if wait.Call.Seq > 0 {
		words += fmt.Sprintf(" #%d", wait.Call.Seq)
	}
	if wait.Group.Name != "" {
		words += " of " + wait.Group.Name
	}
	return words
}

func placeEvidence(group *waits.Group, ranks ...int) []verdict.Evidence {
	var evidence []verdict.Evidence
	for _, rank := range slices.Compact(ranks) {
		if place := group.Place(rank); place != nil && place.Evidence != nil {
			evidence = append(evidence, place.Evidence())
		}
	}
	return evidence
}

// hostsOfRanks gives the hosts that are known of sorted global ranks.
func (c *Case) hostsOfRanks(numbers []int) []string {
	return hostsOf(filter(c.ranks, func(r rank) bool { return r.host != "" && isListed(r.number, numbers) }))
}

// spyValues fills the advice that says how to see the stacks of a culprit and a victim. Either may be facts.Unknown.
func (c *Case) spyValues(culprit, victim int) map[string]string {
	values := map[string]string{}
	for role, number := range map[string]int{"culprit": culprit, "victim": victim} {
		if number == facts.Unknown {
			continue
		}
		values[role] = strconv.Itoa(number)
		i := slices.IndexFunc(c.ranks, func(r rank) bool { return r.number == number })
		if i < 0 || c.ranks[i].host == "" {
			continue
		}
		values[role+"_host"], values[role+"_pid"] = string(c.ranks[i].host), strconv.Itoa(c.ranks[i].pid())
	}
	return values
}
