package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"unstick/diagnose/verdict"
)

// moment is in UTC, since a ticket is read in other time zones.
func moment(at time.Time) string { return at.UTC().Format("2006-01-02 15:04 MST") }

// WhoActs names who should take the next step.
func WhoActs(result verdict.Result) string {
	switch result.Verdict {
	case verdict.Fault:
		return result.Causes[0].Owner.Words()
	case verdict.Clear:
		return "nobody"
	}
	return "not known yet. It stays with whoever has it now"
}

func (m *markdown) overview(result verdict.Result) {
	item := func(label, text string) {
		if text != "" {
			m.line("- **%s:** %s", label, text)
		}
	}
	item("Symptom", cmp.Or(result.Symptom, "none stated or seen"))
	item("Examined", result.Subject)
	if !result.AsOf.IsZero() {
		item("As of", moment(result.AsOf))
	}
	item("Who should act", WhoActs(result))
	if cause := Leading(result); cause != nil && cause.OnAnswers {
		item("Basis", "answers alone, which no probe or log has confirmed")
	}
	item("Chain", Chain(result.Chain))
	item("Nodes", NodeTally(result.Nodes))
	item("Ranks", rankSummary(result.RankMap))
	for _, job := range result.Jobs {
		item(fmt.Sprint("Job ", job.PID), job.Summary)
	}
	if result.Aliased {
		item("Names", aliasNote)
	}
	if result.Provisional {
		item("Provisional", "it was saved before every probe had returned")
	}
}

const aliasNote = "hosts, addresses, users and private paths are aliases. Put the real ones into a command before you run it"

// answers gives each with its question and command, since "None of these" tells nothing to someone who was not on the call.
func (m *markdown) answers(result verdict.Result) {
	if result.Dictation == nil {
		return
	}
	heading := "\n## Questions and answers\n\n| Step | Command | Question | Answer |\n|---|---|---|---|\n"
	for _, prompt := range result.Dictation.Prompts {
		if i := slices.IndexFunc(prompt.Answers, func(a verdict.Answer) bool { return a.ID == prompt.Given }); i >= 0 {
			m.WriteString(heading)
			heading = ""
			m.line("| %s | %s | %s | %s |", prompt.Number, prompt.Command, prompt.Text, prompt.Answers[i].Label)
		}
	}
}

// stillOpen names the causes that an unfinished dictation leaves to the next person.
func (m *markdown) stillOpen(result verdict.Result) {
	if result.Verdict != verdict.Fault && result.Dictation != nil && len(result.Dictation.Remaining) > 0 {
		m.line("\n## Not ruled out\n\nThe most probable first: %s.", strings.Join(result.Dictation.Remaining, ", "))
	}
}

// ruledOut lists each cause once, under the first step that excludes it.
func (m *markdown) ruledOut(result verdict.Result) {
	if len(result.RuledOut) == 0 {
		return
	}
	m.line("\n## Ruled out\n")
	left := slices.Clone(result.RuledOut)
	for _, step := range result.Steps {
		ids := slices.DeleteFunc(slices.Clone(step.RuledOut), func(id string) bool { return !slices.Contains(left, id) })
		if left = slices.DeleteFunc(left, func(id string) bool { return slices.Contains(ids, id) }); len(ids) > 0 {
			m.line("- %s. Step %s: %s.", strings.Join(ids, ", "), step.ID, step.Detail)
		}
	}
	if len(left) > 0 {
		m.line("- %s, by what was read for steps off this path.", strings.Join(left, ", "))
	}
}

// unchecked gives the steps that could not look, since unknown is not healthy.
func (m *markdown) unchecked(result verdict.Result) {
	m.line("\n## Not checked\n")
	before := m.Len()
	for _, line := range unreached(result.Nodes) {
		m.line("- %s", line)
	}
	for _, group := range Path(result.Steps) {
		switch step := group[0]; step.Status {
		case verdict.Unknown, verdict.Pending:
			m.line("- Step %s, %s %s.", step.ID, step.Title, strings.TrimSuffix(cmp.Or(step.Detail, "No answer yet"), "?"))
		case verdict.Skipped:
			m.line("- Skipped %s: %s.", Numbers(group), strings.TrimPrefix(step.Detail, "Skipped: "))
		}
	}
	for _, problem := range result.Unread {
		m.line("- Not read in full: %s", problem)
	}
	if result.Unseen != nil {
		m.advice("Access", *result.Unseen)
	}
	if m.Len() == before {
		m.line("Every step could look.")
	}
}

func (m *markdown) tried(result verdict.Result) {
	m.line("\n## What was tried\n")
	if len(result.Tried) == 0 {
		m.line("No fix was recorded.")
	}
	for _, attempt := range result.Tried {
		m.line("- %s", describeAttempt(attempt))
	}
}

func (p *page) tried(attempts []verdict.Attempt) {
	if len(attempts) > 0 {
		p.WriteString("\nWhat was tried\n")
	}
	for _, attempt := range attempts {
		p.wrap("  - ", describeAttempt(attempt))
	}
}

func describeAttempt(attempt verdict.Attempt) string {
	return fmt.Sprintf("%s: %s. %s", moment(attempt.At), attempt.What, attempt.Outcome)
}

func (m *markdown) stack(stack []verdict.Component) {
	m.line("\n## Software stack\n")
	if len(stack) == 0 {
		m.line("Not known: the node was not probed, and no log names a version.")
	}
	for _, component := range stack {
		m.line("- **%s:** %s", component.Name, component.Value)
	}
}

func (m *markdown) steps(steps []verdict.Step) {
	steps = slices.DeleteFunc(slices.Clone(steps), func(s verdict.Step) bool {
		return s.Status == verdict.Skipped || s.Status == verdict.Unknown || s.Status == verdict.Pending
	})
	if len(steps) > 0 {
		m.line("\n## Steps\n\n| Step | Status | Result | Points to |\n|---|---|---|---|")
	}
	for _, step := range steps {
		m.line("| %s %s | %s | %s | %s |", step.ID, step.Title, string(step.Status), step.Detail, strings.Join(step.Found, ", "))
	}
}
