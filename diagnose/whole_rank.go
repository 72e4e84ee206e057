package diagnose

import (
	"cmp"
	"maps"
	"slices"

	"unstick/diagnose/rules"
	"unstick/diagnose/verdict"
	"unstick/playbooks"
)

// claim is a finding that has come through a member's own ranking.
type claim struct {
	verdict.Finding
	by *member
}

// gather adds one finding to the job's walk for each cause that members claim, and gives what is ruled out.
func (j *whole) gather() (ruledOut []string) {
	fleet := j.all.findings()
	var excluded []string
	for _, outcome := range j.all.outcomes {
		excluded = append(excluded, outcome.RulesOut...)
	}
	claims := map[string][]claim{}
	var order []string
	for _, m := range j.members {
		// A fault from the member's own tree counts even if the job's tree does not look for it.
		for _, finding := range merged(slices.Concat(m.kept, m.faults)) {
			finding = j.weighed(m, finding)
			if finding.Confidence == "" || !isFirstHand(finding) && slices.Contains(excluded, finding.Cause) {
				continue
			}
			if claims[finding.Cause] == nil {
				order = append(order, finding.Cause)
			}
			claims[finding.Cause] = append(claims[finding.Cause], claim{finding, m})
		}
	}
	var folded rules.Outcome
	j.foundAt = map[int][]string{}
	for _, id := range order {
		finding, by := j.fold(claims[id])
		// A rule that has seen all nodes knows the culprit better than each of them does.
		if i := slices.IndexFunc(fleet, func(f verdict.Finding) bool { return f.Cause == id && strongerFirst(f, finding) <= 0 }); i >= 0 {
			evidence := finding.Evidence[:min(len(finding.Evidence), 2)]
			finding = fleet[i]
			finding.Evidence = slices.Concat(finding.Evidence, evidence)
		}
		step := by.stepThatFound(id)
		folded.Findings, j.foundAt[step] = append(folded.Findings, finding), append(j.foundAt[step], id)
	}
	folded.RulesOut = j.ruledOutByAll(claims)
	j.all.outcomes = append(j.all.outcomes, folded)
	j.DoubtOldCrash(j.all.outcomes)
	j.doubtSilence()
	j.all.doubtLastResorts()
	for i := range j.book.Fleet {
		j.all.settle(&j.all.outcomes[i])
	}
	return j.all.ruledOut()
}

// isFirstHand is false of a guess, and of what a node infers about others that it cannot name.
func isFirstHand(f verdict.Finding) bool {
	return f.Confidence == verdict.Confirmed || f.Confidence == verdict.Likely && (len(f.Hosts) > 0 || f.Signed)
}

// weighed corrects the joined logs for what they cannot know. A finding without a confidence is void.
func (j *whole) weighed(m *member, finding verdict.Finding) verdict.Finding {
	switch {
	case m != j.logs || !j.live:
	case finding.Vague:
		finding.Confidence = "" // the live ranks show better where they wait
	case !isFirstHand(finding) && slices.Contains(j.book.Cause(rules.Unresponsive).Explains, finding.Cause) && !j.allLogsSeen():
		finding.Confidence = verdict.Possible // the rank that is absent may only be one whose log was not read
	}
	return finding
}

func (j *whole) allLogsSeen() bool {
	return j.Snapshot.Logs.Latest().Recognised() ||
		j.Complete && !slices.ContainsFunc(j.nodes, func(m *member) bool { return m.Job != nil && !m.Logs.Recognised() })
}

func (m *member) stepThatFound(cause string) int {
	if i := slices.IndexFunc(m.result.Steps, func(s verdict.Step) bool { return slices.Contains(s.Found, cause) }); i >= 0 {
		return i
	}
	return max(0, m.stepFor(cause))
}

// fold makes one finding of the claims to a cause. The surest ones give the culprits, and a culprit's own gives the words.
func (j *whole) fold(claims []claim) (verdict.Finding, *member) {
	const byCulprit = 2 // outranks a claim that names another node, and that one a claim that names none
	standing := func(c claim) int {
		if j.firstAnswering(c.Hosts) == c.by {
			return byCulprit
		}
		return min(len(c.Hosts), 1)
	}
	slices.SortStableFunc(claims, func(a, b claim) int { return cmp.Or(strongerFirst(a.Finding, b.Finding), standing(b)-standing(a)) })
	first := claims[0]
	folded := first.Finding
	folded.Hosts, folded.Ranks, folded.Evidence, folded.Node = nil, nil, nil, first.by.host()
	var witnesses []string
	verbatim := true
	for _, c := range claims {
		if c.Confidence == folded.Confidence {
			folded.Hosts, folded.Ranks = append(folded.Hosts, c.Hosts...), append(folded.Ranks, c.Ranks...)
			folded.LastResort, folded.Vague = folded.LastResort && c.LastResort, folded.Vague && c.Vague
			if c.by != j.logs && (standing(c) == byCulprit || standing(first) != byCulprit) {
				witnesses, verbatim = append(witnesses, c.by.host()), verbatim && c.Summary == first.Summary
			}
		}
		if c.Confidence != verdict.Possible || c.Confidence == folded.Confidence {
			share := max(verdict.MaxEvidence/len(claims), 2)
			if c.by == first.by {
				share = max(share, verdict.MaxEvidence/2)
			}
			folded.Evidence = j.addEvidence(folded.Evidence, c.by, c.Evidence[:min(len(c.Evidence), share)])
		}
	}
	folded.Hosts, folded.Ranks = j.keys(folded.Hosts), slices.Compact(slices.Sorted(slices.Values(folded.Ranks)))
	if !onAnswers(folded) {
		folded.Summary = j.retold(folded.Summary, first.by, witnesses, first.Hosts, verbatim)
	}
	return folded, first.by
}

func (j *whole) addEvidence(all []verdict.Evidence, from *member, more []verdict.Evidence) []verdict.Evidence {
	for _, item := range more {
		if len(all) == verdict.MaxEvidence {
			break
		}
		if from != j.logs && item.Source != answerSource {
			item = j.From(from.index, item)
		}
		if !slices.Contains(all, item) {
			all = append(all, item)
		}
	}
	return all
}

// keys gives each host once, as Snapshot.Nodes names it.
func (j *whole) keys(hosts []string) []string {
	keys := make([]string, len(hosts))
	for i, host := range hosts {
		if at, answered := j.Find(host); answered {
			host = j.nodes[at].host()
		}
		keys[i] = host
	}
	return slices.Compact(slices.Sorted(slices.Values(keys)))
}

// placed makes a fleet rule's quotes point into the joined logs.
func (j *whole) placed(outcome rules.Outcome) rules.Outcome {
	place := func(evidence []verdict.Evidence, suspects []string) (placed []verdict.Evidence) {
		for _, item := range evidence[:min(len(evidence), verdict.MaxEvidence)] {
			placed = append(placed, j.Placed(item, suspects))
		}
		return placed
	}
	outcome.Evidence = place(outcome.Evidence, nil)
	for _, findings := range [][]verdict.Finding{outcome.Findings, outcome.Notes} {
		for i := range findings {
			findings[i].Evidence, findings[i].Hosts = place(findings[i].Evidence, findings[i].Hosts), j.keys(findings[i].Hosts)
		}
	}
	return outcome
}

// ruledOutByAll lists what every node has ruled out, if none is unseen, and what the logs have and no node suspects.
func (j *whole) ruledOutByAll(claims map[string][]claim) (ids []string) {
	if j.live && !j.Complete {
		return nil
	}
	counts, nodes := map[string]int{}, 0
	for _, m := range j.members {
		if m != j.logs {
			nodes++
			for _, id := range m.result.RuledOut {
				counts[id]++
			}
		}
	}
	for _, id := range slices.Sorted(maps.Keys(counts)) {
		// Without a live job, the nodes as they are now say nothing of what the logs saw.
		if counts[id] == nodes && j.Complete && (j.live || claims[id] == nil) {
			ids = append(ids, id)
		}
	}
	if j.allLogsSeen() && j.logs.HasSubject() {
		ids = append(ids, slices.DeleteFunc(slices.Clone(j.logs.result.RuledOut), func(id string) bool { return claims[id] != nil })...)
	}
	return ids
}

// doubtSilence makes a note of a node that does not answer, if a fault that is not its effect has been seen at first hand.
func (j *whole) doubtSilence() {
	effects := j.book.Cause(rules.Unresponsive).Explains
	explained := slices.ContainsFunc(j.all.findings(), func(f verdict.Finding) bool {
		if slices.Contains(effects, f.Cause) {
			return f.Confidence == verdict.Confirmed && j.firstAnswering(f.Hosts) != nil
		}
		return j.all.isFault(f) && f.Cause != rules.Unresponsive && !f.LastResort && isFirstHand(f)
	})
	for i := range j.all.outcomes {
		outcome := &j.all.outcomes[i]
		if at := slices.IndexFunc(outcome.Findings, func(f verdict.Finding) bool { return f.Cause == rules.Unresponsive }); at >= 0 && explained {
			note := outcome.Findings[at]
			note.Confidence = verdict.Possible
			outcome.Notes, outcome.Findings = append(outcome.Notes, note), slices.Delete(outcome.Findings, at, at+1)
		}
	}
}

// rank puts culprits before victims: once a node is proven at fault, what the others infer is an effect.
func (j *whole) rank(result *verdict.Result) {
	symptom := result.Symptom
	if j.tree.Symptom == playbooks.NodeCheck && slices.ContainsFunc(j.all.findings(), j.all.isFault) {
		symptom = cmp.Or(symptom, playbooks.NodeCheck)
	}
	causes, notes := j.all.sift(symptom, result.RuledOut)
	if len(causes) > 0 && causes[0].Confidence == verdict.Confirmed && len(causes[0].Hosts) > 0 {
		culprits := causes[0].Hosts
		causes = slices.DeleteFunc(causes, func(f verdict.Finding) bool {
			return !isFirstHand(f) && f.Node != "" && !slices.Contains(culprits, f.Node)
		})
	}
	for _, outcome := range j.all.outcomes {
		notes = append(notes, outcome.Notes...)
	}
	result.Causes, result.Notes = describeAll(causes, j.describe), describeAll(notes, j.describe)
	for i, cause := range result.Causes {
		result.Causes[i].Advice = slices.Concat(cause.Advice, j.KeepOut(cause))
	}
	j.addNotes(result)
}

// addNotes folds the members' notes. The faults of a node that has no part in the job are notes too.
func (j *whole) addNotes(result *verdict.Result) {
	type folded struct {
		verdict.Cause
		by        *member
		blamed    []string
		witnesses []string
		varies    bool // in its words
	}
	var all []*folded
	byKey := map[string]*folded{}
	for _, m := range append(slices.Clone(j.nodes), j.logs) {
		notes := m.result.Notes
		if m.outside {
			notes = m.own.Causes
		}
		for _, note := range notes {
			key := note.ID
			if note.Accepted != nil {
				key += note.Accepted.Source
			}
			f := byKey[key]
			if f == nil {
				f = &folded{Cause: note, by: m, blamed: note.Hosts}
				f.Hosts, f.Ranks, f.Evidence = nil, []int{}, []verdict.Evidence{}
				byKey[key], all = f, append(all, f)
			}
			f.Hosts, f.Ranks, f.Evidence = append(f.Hosts, note.Hosts...), append(f.Ranks, note.Ranks...), j.addEvidence(f.Evidence, m, note.Evidence)
			if m != j.logs {
				f.witnesses, f.varies = append(f.witnesses, m.host()), f.varies || note.Summary != f.Summary
			}
		}
	}
	var slowing []verdict.Cause
	for _, f := range all {
		ranked := !f.by.slowed && slices.ContainsFunc(f.by.kept, func(kept verdict.Finding) bool { return kept.Cause == f.ID }) && !f.by.outside
		if ranked || f.Accepted == nil && isRanked(*result, f.ID) {
			continue
		}
		f.Hosts, f.Ranks = j.keys(f.Hosts), slices.Compact(slices.Sorted(slices.Values(f.Ranks)))
		f.Summary = j.retold(f.Summary, f.by, f.witnesses, f.blamed, !f.varies)
		if note := j.located(f.Cause, f.by, true); f.by.slowed && f.by.result.Notes[0].ID == f.ID {
			slowing = append(slowing, note)
		} else {
			result.Notes = append(result.Notes, note)
		}
	}
	result.Notes = slices.Insert(result.Notes, 0, slowing...)
}
