package tui

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"unstick/diagnose"
	"unstick/diagnose/report"
	"unstick/diagnose/verdict"
	"unstick/probes/facts"
)

// fix is what the user says they have fixed.
type fix struct{ cause, step string }

func (g *guide) fixed(m *model) tea.Cmd {
	made, step := &fix{}, g.here(m).step
	if len(m.result.Causes) > 0 {
		made.cause = m.result.Causes[0].ID
	}
	if len(step.Found) > 0 {
		made.cause = step.Found[0]
	} else if made.cause != "" {
		step = m.finder(made.cause)
	}
	made.step = strings.TrimSpace(step.ID + " " + step.Title)
	// No probe can overturn an answer.
	onAnswers := slices.ContainsFunc(m.result.Causes, func(c verdict.Cause) bool { return c.ID == made.cause && c.OnAnswers })
	if _, pastes := m.Source.(Paster); pastes || onAnswers {
		g.askAgain(m, made)
		return nil
	}
	return g.checkAgain(m, made)
}

// finder gives the step that proved a cause, or else the last that pointed to it. It has no id if there is none.
func (m *model) finder(cause string) (finder verdict.Step) {
	for _, step := range m.result.Steps {
		if slices.Contains(step.Found, cause) && finder.Status != verdict.Fail {
			finder = step
		}
	}
	return finder
}

// checkAgain probes anew. made is nil unless the user says that they fixed something.
func (g *guide) checkAgain(m *model, made *fix) tea.Cmd {
	_, live := m.Source.(Aimer)
	if _, pastes := m.Source.(Paster); !live && !pastes {
		what, instead := "a bundle", "Run unstick on the machine again, or have a new bundle captured there."
		if m.Demos != nil {
			what, instead = "a recorded incident", "On a live machine this probes again, and lists what changed."
		}
		g.tell(m, "CHECK AGAIN", "There is nothing to probe", row{text: "This is " + what + ". Its facts never change, so it cannot show whether a fix worked."}, row{text: instead})
		return nil
	}
	return g.round(m, func(before view, err error) {
		if err != nil {
			g.tell(m, "CHECK AGAIN", "It could not be checked", row{text: m.aliased(err.Error())}, row{text: "The results are still those of the last check."})
			return
		}
		g.tellChanges(m, before, made)
	})
}

// round collects everything anew, and stays at the stop meanwhile.
func (g *guide) round(m *model, after func(before view, err error)) tea.Cmd {
	g.at, g.after = g.here(m).number, after
	return m.probe()
}

func (g *guide) tell(m *model, label, title string, rows ...row) {
	g.news = &card{label: label, title: title, rows: rows, aliased: m.Redact}
}

// askAgain goes to the prompt whose answer gave the cause.
func (g *guide) askAgain(m *model, made *fix) {
	if made.cause == "" {
		m.notice = "No cause has been found yet, so there is nothing to ask again."
		return
	}
	strength := func(answers map[string]string) int {
		snapshot := m.snapshot
		snapshot.Answers = answers
		causes := diagnose.Walk(m.Book, snapshot, m.Symptom).Causes
		if i := slices.IndexFunc(causes, func(c verdict.Cause) bool { return c.ID == made.cause }); i >= 0 {
			return causes[i].Confidence.Strength()
		}
		return 0
	}
	deciding, byText := stop{number: theVerdict}, strength(nil)
	best := byText
	for _, s := range m.stops() {
		if s.question != nil && !s.unanswered() {
			if alone := strength(map[string]string{s.question.ID: s.question.Given}); alone > best {
				deciding, best = s, alone
			}
		}
	}
	g.move(m, deciding)
	if g.fix = made; best == byText {
		rows := []row{{text: "The cause comes from text that was sent, and old text cannot show a fix. Have them run the job or the command again, and paste the new output. It will replace the earlier pastes."}}
		if found := m.snapshot.Logs.Latest(); found != nil && len(found.Files) > len(g.pasted()) {
			rows = append(rows, row{text: "The files on the command line still count. To leave them out, start unstick again with the new ones."})
		}
		g.tell(m, "CHECK AGAIN", "New output is needed", rows...)
	}
}

// tellChanges sets the result against the one before, and records a fix for the handover.
func (g *guide) tellChanges(m *model, before view, made *fix) {
	// The aliases may have come or gone while a large input was walked.
	if before.snapshot.Aliased != m.snapshot.Aliased {
		if before.snapshot = before.known; m.hiding() {
			before.snapshot = m.Aliases.Snapshot(before.known)
		}
		before.result = diagnose.Walk(m.Book, before.snapshot, m.Symptom)
	}
	old, now := before.result, m.result
	title, outcome := "Nothing changed", "Nothing changed."
	rows := []row{{label: "Verdict", text: "Still " + gist(now)}}
	var changes []row
	if old.Tree == now.Tree && len(old.Steps) == len(now.Steps) {
		for i, step := range now.Steps {
			if was := old.Steps[i].Status; was != step.Status && worthTelling(was, step.Status, now.Dictation != nil) {
				changes = append(changes, row{label: "Step", text: fmt.Sprintf("%s %s Was %s, is now %s.", step.ID, step.Title, statusWords[was], statusWords[step.Status]), spare: true})
			}
		}
	}
	for _, change := range diagnose.Compare(m.Book, before.snapshot, m.snapshot).Changes {
		changes = append(changes, row{label: "Changed", text: change.String(), spare: true})
	}
	switch {
	case gist(old) != gist(now):
		title, outcome = "The verdict changed", "The verdict is now "+gist(now)
		rows = []row{{label: "Was", text: gist(old)}, {label: "Now", text: gist(now), kind: loud}}
	case old.Verdict == verdict.Fault && old.Causes[0].Where() != now.Causes[0].Where():
		title, outcome = "The same cause, in another place", "The same cause now shows in another place."
		rows = append(rows, row{label: "Was at", text: where(old.Causes[0])}, row{label: "Now at", text: where(now.Causes[0]), kind: loud})
	case len(changes) > 0:
		title, outcome = "The verdict is the same", "The verdict stayed the same, with "+verdict.Count(len(changes), "other change")+"."
	}
	if doubt := doubtAbout(before, m.onShow()); doubt != "" {
		rows, outcome = append(rows, row{label: "Note", text: doubt}), outcome+" "+doubt
	}
	if hasJob(before.snapshot) && !hasJob(m.snapshot) {
		m.PID = 0 // the job will come back as other processes
	}
	if made != nil {
		m.known = m.known.Merge(facts.Snapshot{Tried: []facts.Attempt{{At: time.Now(), Cause: made.cause, Step: made.step, Outcome: outcome}}})
		m.walk()
	}
	if old.Tree != now.Tree {
		g.at, g.trail = theVerdict, nil // the numbers are another tree's
	}
	g.tell(m, "CHECKED AGAIN", title, append(rows, changes...)...)
}

// worthTelling leaves out steps that only joined or left the path, and in dictation those that are still to be asked.
func worthTelling(was, is verdict.Status, dictated bool) bool {
	both := []verdict.Status{was, is}
	return slices.Contains(both, verdict.Fail) || slices.Contains(both, verdict.Suspect) || !dictated && !slices.Contains(both, verdict.Skipped)
}

// gist names no host, so that it can be kept whether or not aliases are in use.
func gist(result verdict.Result) string {
	return report.Headline(result) + ": " + strings.TrimSuffix(result.Title, ".") + "."
}

// doubtAbout says what a second check cannot show.
func doubtAbout(before, now view) string {
	same := gist(before.result) == gist(now.result)
	switch byAnswer := !maps.Equal(before.snapshot.Answers, now.snapshot.Answers); {
	case (now.snapshot.Dictated || byAnswer) && !same && now.result.Verdict != verdict.Fault:
		return "Only running the job again shows that it works."
	case now.snapshot.Dictated || byAnswer || before.snapshot.Now.Equal(now.snapshot.Now):
		return ""
	case hasJob(before.snapshot) && !hasJob(now.snapshot):
		return "The job is no longer running, so this does not show that it works. Start it, and check again."
	case len(now.snapshot.Nodes) == 0 && slices.Equal(extent(before.snapshot), extent(now.snapshot)):
		return "Only the log was read, and it has not grown. A finished log cannot show a fix: run the job again, and give unstick its new log."
	case len(now.snapshot.Nodes) == 0 && same:
		return "Only the log was read. Its old errors count until a new run begins in it."
	case same && now.result.Verdict == verdict.Fault && hasJob(now.snapshot):
		return "A running job keeps its old settings, and seldom recovers. It may need a restart."
	}
	return ""
}

func hasJob(snapshot facts.Snapshot) bool {
	return slices.ContainsFunc(snapshot.Nodes, func(node facts.Node) bool { return node.Jobs.Latest().Job() != nil })
}

func extent(snapshot facts.Snapshot) (sizes []int64) {
	if found := snapshot.Logs.Latest(); found != nil {
		for _, file := range found.Files {
			sizes = append(sizes, file.Bytes)
		}
	}
	return sizes
}
