// Package diagnose turns facts into a verdict. Walk is pure: the same Snapshot always gives the same Result.
package diagnose

import (
	"cmp"
	"slices"

	"unstick/diagnose/rules"
	"unstick/diagnose/verdict"
	"unstick/playbooks"
	"unstick/probes/facts"
)

// walk holds one diagnosis while it is made.
type walk struct {
	*rules.Case
	book      *playbooks.Book
	tree      *playbooks.Tree
	snapshot  facts.Snapshot
	values    map[string]string
	outcomes  []rules.Outcome    // of the tree's steps
	slow      bool               // the job is said or seen to be slow
	interview *interview         // nil unless the Snapshot is dictated
	slowed    bool               // something costs speed, although that is not the symptom
	accepted  *[]verdict.Finding // by the site, in any tree that was tried
	kept      []verdict.Finding  // by the last ranking
	part      part
}

// part is what a walk covers.
type part int

const (
	alone part = iota
	ofJob      // one node, or the logs, of a whole job
	wholeJob
)

// Walk runs every rule and signature, ranks what they find, and traces a tree through it.
// symptom is what the user stated, one of playbooks.Symptoms, or empty.
func Walk(book *playbooks.Book, snapshot facts.Snapshot, symptom string) verdict.Result {
	if snapshot.Aliased {
		book = book.WithAliases()
	}
	if snapshot.Whole() {
		return walkWhole(book, snapshot, symptom)
	}
	return newWalk(book, rules.NewCase(book, snapshot, symptom != ""), symptom).finish(symptom)
}

// newWalk runs the rules of the tree that fits.
func newWalk(book *playbooks.Book, c *rules.Case, symptom string) *walk {
	w := &walk{Case: c, book: book, snapshot: c.Snapshot(), slow: symptom == playbooks.Slow}
	w.values, w.accepted = w.Values(), new([]verdict.Finding)
	w.tree = book.Tree(cmp.Or(symptom, book.Trees[0].Symptom))
	w.chooseTree(symptom)
	return w
}

// walkOfNothing has no facts and no tree. It words the findings that were made elsewhere.
func walkOfNothing(book *playbooks.Book) *walk {
	return &walk{Case: rules.NewCase(book, facts.Snapshot{}, true), book: book, values: map[string]string{}}
}

func newResult(symptom, subject string, found bool) verdict.Result {
	return verdict.Result{
		Schema: verdict.Schema, Symptom: symptom, Verdict: verdict.Inconclusive, Subject: subject, Found: found,
		Causes: []verdict.Cause{}, Notes: []verdict.Cause{}, RuledOut: []string{}, Steps: []verdict.Step{},
	}
}

func (w *walk) finish(symptom string) verdict.Result {
	if w.snapshot.Dictated {
		return w.dictate(newResult(symptom, w.subject(), w.HasSubject()))
	}
	result := w.judge(symptom)
	result.Rates, result.Meanwhile = w.Rates(), w.meanwhile(result)
	result.Mounts, result.LacksDirectory = w.mountsToOffer()
	w.addHangViews(&result)
	w.handOver(&result)
	return result
}

// judge gives the causes, the steps and the verdict.
func (w *walk) judge(symptom string) verdict.Result {
	result := newResult(symptom, w.subject(), w.HasSubject())
	result.Found = result.Found || isGDS(w.tree.Symptom) && w.NodeCheck()
	result.Tree, result.Symptom = w.tree.Symptom, cmp.Or(symptom, w.seenSymptom())
	result.Provisional = w.pending(facts.Kinds) || w.snapshot.Now.IsZero()
	result.RuledOut = w.ruledOut()
	result.Causes, result.Notes = w.rank(result.Symptom, result.RuledOut)
	if result.Symptom == playbooks.NodeCheck {
		result.Symptom = ""
	}
	w.addNotes(&result)
	result.Benchmarks, result.Steps = w.Benchmarks(), w.trace(result)
	result.Chain = w.chain(result.Steps)
	result.Unseen, result.Unread, result.Jobs = w.unseen(), append(w.unread(), w.siteProblems()...), w.otherJobs()
	w.conclude(&result)
	return result
}

func (w *walk) addNotes(result *verdict.Result) {
	for _, outcome := range w.outcomes {
		for _, note := range outcome.Notes {
			result.Notes = append(result.Notes, w.describe(note))
		}
	}
	w.speedNotes(result)
	w.siteNotes(result)
}

// addHangViews adds the rank map and the timeline of a hang. Only a cause that is better than a guess has culprits.
func (w *walk) addHangViews(result *verdict.Result) {
	if cause, hangs := hangToShow(*result); hangs {
		result.RankMap = w.RankMap(cause, w.outcomes, result.Symptom == playbooks.InitHang)
		result.Timeline = w.Timeline(cause, result.RankMap)
	}
}

// hangToShow gives the cause for the rank map and the timeline, and whether the symptom is a hang.
func hangToShow(result verdict.Result) (cause verdict.Cause, hangs bool) {
	if len(result.Causes) > 0 {
		cause.Evidence = result.Causes[0].Evidence
	}
	if result.Verdict == verdict.Fault {
		cause = result.Causes[0]
	}
	return cause, result.Symptom == playbooks.RunHang || result.Symptom == playbooks.InitHang
}

func (w *walk) subject() string {
	if w.Job == nil {
		return cmp.Or(w.Describe(), string(w.Subject.Host))
	}
	return string(w.Subject.Host) + ": " + w.Describe()
}

func (w *walk) runRules() {
	w.outcomes = make([]rules.Outcome, len(w.tree.Steps))
	for i, step := range w.tree.Steps {
		switch {
		case isSiteQuestion(step) && w.snapshot.Dictated: // its prompt brings the answer
			w.outcomes[i] = answered(step, "")
		case step.Question != nil:
			w.outcomes[i] = answered(step, w.snapshot.Answers[step.Question.ID])
		case step.Rule == playbooks.SiteRule:
			w.outcomes[i] = w.AsExpected(w.tree.Symptom)
		default:
			w.outcomes[i] = w.Run(step.Rule)
		}
		w.slow = w.slow || w.outcomes[i].Symptom == playbooks.Slow
	}
	if w.tookBranch(starting) != nil {
		for i := range w.outcomes {
			w.outcomes[i].Findings = nil // what would slow the job later is not why it waits now
		}
	}
	for _, finding := range append(w.Signed(w.slow), w.takeReported()...) {
		outcome := &w.outcomes[w.stepFor(finding.Cause)]
		outcome.Findings = append(outcome.Findings, finding)
		if finding.Confidence != verdict.Possible || outcome.Status == verdict.Skipped {
			outcome.Status, outcome.Detail, outcome.Evidence = "", "", nil
		}
	}
	if w.interview != nil {
		w.takeAnswers()
	}
	w.accept()
	w.doubtLastResorts()
	for i := range w.outcomes {
		w.settle(&w.outcomes[i])
	}
}

// stepFor gives the index of the step that shows a cause which no rule of the tree has found.
func (w *walk) stepFor(cause string) int {
	if i := slices.IndexFunc(w.tree.Steps, func(s playbooks.Step) bool { return slices.Contains(s.Causes, cause) && !isSiteQuestion(s) }); i >= 0 {
		return i
	}
	return slices.IndexFunc(w.tree.Steps, func(s playbooks.Step) bool { return s.Rule == rules.CatchAll })
}

func (w *walk) doubtLastResorts() {
	if !w.pending(facts.Kinds) && !slices.ContainsFunc(w.findings(), func(f verdict.Finding) bool { return w.isFault(f) && !f.LastResort }) {
		return
	}
	for _, outcome := range w.outcomes {
		for i := range outcome.Findings {
			if finding := &outcome.Findings[i]; finding.LastResort {
				finding.Confidence, finding.Hosts = verdict.Possible, nil
			}
		}
	}
}

// settle puts the strongest finding first, and lets it speak for an outcome that says nothing itself.
func (w *walk) settle(outcome *rules.Outcome) {
	for i := range outcome.Findings {
		// Sockets that only a uid ties to the job may be another program's.
		if finding := &outcome.Findings[i]; w.Job != nil && w.Job.Denied && finding.Confidence == verdict.Confirmed {
			finding.Confidence = verdict.Likely
		}
	}
	slices.SortStableFunc(outcome.Findings, strongerFirst)
	all := slices.Concat(outcome.Findings, outcome.Notes)
	if len(all) == 0 {
		return
	}
	best := all[0]
	outcome.Detail = cmp.Or(outcome.Detail, best.Summary)
	if outcome.Evidence == nil {
		outcome.Evidence = best.Evidence
	}
	if w.isFault(best) {
		outcome.Status = cmp.Or(outcome.Status, verdict.Fail)
	}
	outcome.Status = cmp.Or(outcome.Status, verdict.Suspect)
}

func strongerFirst(a, b verdict.Finding) int {
	return b.Confidence.Strength() - a.Confidence.Strength()
}

func (w *walk) isFault(f verdict.Finding) bool {
	role := w.book.Cause(f.Cause).Role
	return f.Confidence != verdict.Possible && (role == "" || role == playbooks.CostsSpeed && w.speedMatters())
}

// speedMatters is also true of someone who says that GDS does not work, since speed is all that it is for.
func (w *walk) speedMatters() bool { return w.slow || w.Stated && isGDS(w.tree.Symptom) }

// seenSymptom takes the first that a step saw. A fault is a sign of the tree's own symptom, except that a benchmark
// which is fast enough clears whatever might have slowed it.
func (w *walk) seenSymptom() string {
	for _, outcome := range w.outcomes {
		if outcome.Symptom != "" && w.tree.Symptom == playbooks.RunHang {
			return playbooks.RunHang
		}
		if outcome.Symptom != "" && w.tree.Symptom != playbooks.NodeCheck {
			return outcome.Symptom
		}
	}
	for i, outcome := range w.outcomes {
		if slices.ContainsFunc(outcome.Findings, w.isFault) && (w.tree.Symptom != playbooks.Slow || w.tree.Steps[i].Rule == rules.Benchmark) {
			return w.tree.Symptom
		}
	}
	return ""
}

func (w *walk) pending(kinds []facts.Kind) bool {
	return slices.ContainsFunc(kinds, func(kind facts.Kind) bool { return w.Status(kind).State == facts.Pending })
}
