package explain

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"

	"unstick/diagnose"
	"unstick/diagnose/verdict"
	"unstick/playbooks"
	"unstick/playbooks/glossary"
)

var loadPrimers = sync.OnceValues(playbooks.Primers)

func (e *explainer) cause(cause *playbooks.Cause) verdict.Entry {
	primers, _ := loadPrimers() // they are embedded, and tested
	primer := primers[cause.ID]
	entry := verdict.Entry{Kind: "cause", ID: cause.ID, Title: cause.ID + ": " + cause.Title, Means: cmp.Or(primer.Means, cause.Title+".")}
	entry.Role, entry.Because = verdict.IsCause, "It can stop a job."
	switch cause.Role {
	case playbooks.CostsSpeed:
		entry.Because = "It slows a job, and does not stop one."
	case playbooks.NoFault:
		entry.Role, entry.Because = verdict.IsHarmless, "It only looks like a hang."
	}
	detail(&entry, "Signs", primer.Signs)
	detail(&entry, "Unlike", primer.LooksLike)
	detail(&entry, "Explains", strings.Join(cause.Explains, ", "))
	detail(&entry, "Who", verdict.Owner(cause.Owner).Words())
	addSiteDetails(&entry, cause)
	detail(&entry, "Defined", cause.Origin)
	steps := e.stepsOf(cause.ID)
	detail(&entry, "Steps", listSteps(steps))
	for _, lesson := range lessonsOf(steps) {
		detail(&entry, "Lesson", fmt.Sprintf("%s (unstick learn %s)", lesson.Title, lesson.ID))
	}
	entry.Advice = e.advice(verdict.Finding{Cause: cause.ID, Confidence: verdict.Likely})
	return entry
}

func addSiteDetails(entry *verdict.Entry, cause *playbooks.Cause) {
	for _, contact := range cause.Contacts {
		detail(entry, "Contact", contact)
	}
	for _, link := range cause.Links {
		detail(entry, "Runbook", link.String())
	}
}

type placedStep struct {
	playbooks.Step
	symptom string
}

func (e *explainer) stepsOf(cause string) (steps []placedStep) {
	for _, tree := range e.book.Trees {
		for _, step := range tree.Steps {
			if slices.Contains(step.Causes, cause) {
				steps = append(steps, placedStep{step, tree.Symptom})
			}
		}
	}
	return steps
}

// listSteps gives "init-hang 5.2, 5.5; slow 2.1".
func listSteps(steps []placedStep) (list string) {
	for i, step := range steps {
		if i > 0 && step.symptom == steps[i-1].symptom {
			list += ", " + step.ID
		} else {
			list += "; " + step.symptom + " " + step.ID
		}
	}
	return strings.TrimPrefix(list, "; ")
}

func hasCommand(advice verdict.Advice) bool { return advice.Command != "" }

// advice is what a diagnosis would give. Much of that needs facts, so a step's command stands in if none is left.
func (e *explainer) advice(finding verdict.Finding) []verdict.Advice {
	all := diagnose.AdviceFor(e.book, finding)
	if slices.ContainsFunc(all, hasCommand) {
		return all
	}
	for _, step := range e.stepsOf(finding.Cause) {
		if command := playbooks.FillFirst(step.Commands, nil, nil); command != "" {
			return append(all, *test("See it yourself. "+step.Title, command))
		}
	}
	return append(all, *test("Run a diagnosis on the node, or on the job's logs.", "unstick check"))
}

// pointTo names the causes that an entry points to. Unless it has advice of its own, it takes some of the first one's.
func (e *explainer) pointTo(entry *verdict.Entry, causes []string, values map[string]string) {
	for _, id := range causes {
		if cause := e.book.Cause(id); cause != nil && !slices.ContainsFunc(entry.Causes, func(l verdict.Lead) bool { return l.ID == id }) {
			entry.Causes = append(entry.Causes, verdict.Lead{ID: id, Title: cause.Title})
		}
	}
	switch {
	case len(entry.Advice) > 0:
	case entry.Role == verdict.IsHarmless:
		entry.Advice = []verdict.Advice{*test("Nothing needs doing for this. If the job is in trouble, the reason is elsewhere.", "unstick check LOG...")}
	case entry.Role == verdict.IsEffect || len(entry.Causes) == 0:
		entry.Advice = []verdict.Advice{*checkTheLogs()}
	case entry.Role == verdict.IsCause:
		entry.Advice = upToACommand(e.advice(verdict.Finding{Cause: entry.Causes[0].ID, Confidence: verdict.Likely, Values: values}))
		addSiteDetails(entry, e.book.Cause(entry.Causes[0].ID))
	default:
		// Nothing is proven, so nothing is to be changed yet.
		all := e.advice(verdict.Finding{Cause: entry.Causes[0].ID, Confidence: verdict.Possible, Values: values})
		look, is := find(all, func(a verdict.Advice) bool { return a.Kind == verdict.Test && hasCommand(a) })
		if is && !strings.HasPrefix(look.Command, "unstick check") {
			look.Text = "For " + entry.Causes[0].ID + ": " + look.Text
			entry.Advice = []verdict.Advice{look}
		}
		entry.Advice = slices.Insert(entry.Advice, 0, *test("A diagnosis can tell, from the output of all ranks or on the job's node.", "unstick check LOG..."))
		addSiteDetails(entry, e.book.Cause(entry.Causes[0].ID))
	}
}

func upToACommand(all []verdict.Advice) []verdict.Advice {
	return all[:min(len(all), max(2, slices.IndexFunc(all, hasCommand)+1))]
}

// take gives an entry whatever a term of the glossary has to say.
func take(entry *verdict.Entry, term glossary.Term) {
	entry.Means = cmp.Or(entry.Means, term.Means)
	if term.Role != "" {
		entry.Role, entry.Because = verdict.Role(term.Role), term.Because
	}
	if term.Command != "" {
		entry.Advice = []verdict.Advice{*test(term.Check, term.Command)}
	}
}

func termNamed(table []glossary.Term, name string) (glossary.Term, bool) {
	return find(table, func(t glossary.Term) bool { return t.Name == name })
}

func termFor(table []glossary.Term, code int) (glossary.Term, bool) {
	return find(table, func(t glossary.Term) bool { return slices.Contains(t.Codes, code) })
}
