// Package runbook turns a symptom's tree into steps that a person can follow on a machine without unstick.
package runbook

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"unstick/diagnose/prose"
	"unstick/diagnose/verdict"
	"unstick/playbooks"
)

// Runbook is a tree with its questions and causes, in words.
type Runbook struct {
	Symptom   string
	Title     string
	Signs     string
	Guide     []string // how to follow it
	Meanwhile []verdict.Advice
	Steps     []Step
	Causes    []Cause // each that a step names, once, by id
}

// Step is one check, made by hand.
type Step struct {
	Number    string
	Title     string
	Checks    string
	Why       string
	Expected  []string // of the nodes, by the site
	Caution   string
	Command   string // empty if one of its questions runs the same
	Questions []Question
	// Earlier numbers the questions that serve this step too, but stand under an earlier one.
	Earlier  []string
	Causes   []string
	Branches []Branch
	Next     string // a step's number, or playbooks.End
}

// Question says what to look for, and what each outcome means.
type Question struct {
	Number   string
	Text     string
	Command  string
	Look     string
	Outcomes []Outcome
}

// Outcome is something that may be seen, with the causes that it speaks for and against.
type Outcome struct {
	Seen     string
	Likely   string
	Possible []string
	Doubted  []string
	RuledOut []string
}

// Branch leaves the order of the steps.
type Branch struct {
	If string
	To string
}

// Cause says who acts on a cause, and how they begin.
type Cause struct {
	ID       string
	Title    string
	Owner    verdict.Owner
	Advice   []verdict.Advice
	Links    []playbooks.Link
	Contacts []string
}

// New writes out the symptom's tree as the book has it, with whatever a site has added.
func New(book *playbooks.Book, symptom string) (Runbook, error) {
	tree := book.Tree(symptom)
	if tree == nil {
		return Runbook{}, fmt.Errorf("no runbook for %q: use %s or %s", symptom, strings.Join(playbooks.Symptoms, ", "), playbooks.NodeCheck)
	}
	r := Runbook{Symptom: symptom, Title: tree.Title, Signs: tree.Signs, Meanwhile: general(tree.Meanwhile...)}
	asked, named := map[string]string{}, map[string]bool{}
	for _, from := range tree.Steps {
		step := newStep(from, withSiteLines(promptsOf(book, symptom, from), book, symptom, from), asked)
		if from.Rule == playbooks.SiteRule {
			step.Expected = expectations(book)
		}
		r.Steps = append(r.Steps, step)
		for _, id := range step.named() {
			named[id] = true
		}
	}
	for _, id := range slices.Sorted(maps.Keys(named)) {
		if cause := book.Cause(id); cause != nil {
			r.Causes = append(r.Causes, newCause(book, cause))
		}
	}
	r.Guide = r.guide()
	return r, nil
}

// promptsOf lists the prompts that stand in for a step, and its own question unless one of them is that question.
func promptsOf(book *playbooks.Book, symptom string, step playbooks.Step) (prompts []playbooks.Prompt) {
	for _, prompt := range book.Prompts {
		if prompt.Serves(symptom, step) {
			prompts = append(prompts, prompt)
		}
	}
	if own := step.Question; own != nil && !slices.ContainsFunc(prompts, func(p playbooks.Prompt) bool { return p.ID == own.ID }) {
		prompts = slices.Insert(prompts, 0, playbooks.Prompt{Question: *own})
	}
	return prompts
}

// newStep adds the numbers of its questions to asked, by their ids.
func newStep(from playbooks.Step, prompts []playbooks.Prompt, asked map[string]string) Step {
	step := Step{
		Number: from.ID, Title: from.Title, Checks: from.Checks, Why: from.Why, Causes: from.Causes, Next: from.Next,
		Command: withoutUnstick(playbooks.FillFirst(from.Commands, nil, nil)),
	}
	step.Caution = caution(step.Command)
	if slices.ContainsFunc(prompts, func(p playbooks.Prompt) bool { return p.Command == step.Command }) {
		step.Command = ""
	}
	prompts = slices.DeleteFunc(prompts, func(p playbooks.Prompt) bool {
		number, earlier := asked[p.ID]
		if earlier {
			step.Earlier = append(step.Earlier, number)
		}
		return earlier
	})
	for i, prompt := range prompts {
		question := Question{Number: from.ID, Text: prompt.Text, Command: prompt.Command, Look: prompt.Look}
		switch {
		case prompt.Look == from.Checks: // a site's question is a step of its own, in the same words
			question.Look = ""
		case !playbooks.IsSiteID(prompt.ID):
			question.Look = withoutDictation(prompt.Look)
		}
		if len(prompts) > 1 { // as a dictation numbers them
			question.Number += string(rune('a' + i))
		}
		for _, a := range prompt.Answers {
			question.Outcomes = append(question.Outcomes, Outcome{Seen: a.Label, Likely: a.Finds, Possible: a.Suspects, Doubted: a.Doubts, RuledOut: a.RulesOut})
		}
		asked[prompt.ID] = question.Number
		step.Questions = append(step.Questions, question)
	}
	for _, name := range slices.Sorted(maps.Keys(from.Branches)) {
		if name != "offline" { // the reader is at the node
			step.Branches = append(step.Branches, Branch{If: from.Branches[name].Because, To: from.Branches[name].To})
		}
	}
	return step
}

// named lists the causes that the step or its outcomes mention.
func (s Step) named() []string {
	ids := slices.Clone(s.Causes)
	for _, question := range s.Questions {
		for _, outcome := range question.Outcomes {
			for _, meaning := range outcome.meanings() {
				ids = append(ids, meaning.causes...)
			}
		}
	}
	return ids
}

// newCause takes the first of unstick's advice that can be followed by hand, and all of the site's.
func newCause(book *playbooks.Book, from *playbooks.Cause) Cause {
	cause := Cause{ID: from.ID, Title: from.Title, Owner: verdict.Owner(from.Owner), Links: from.Links, Contacts: from.Contacts}
	begun := false
	for _, advice := range from.Advice {
		usable := general(advice)
		switch {
		case book.SiteGave(from.ID, advice):
			cause.Advice = append(cause.Advice, usable...)
		case !begun && usable != nil && !strings.Contains(advice.Text, "unstick"):
			cause.Advice, begun = append(cause.Advice, usable...), true
		}
	}
	return cause
}

// byHand is all that is known: the reader answers by hand, as in a dictation, and the launcher may be any.
var byHand = map[string]string{"dictated": "yes", "log": "LOG", "pid": "PID"}

// general gives the advice that needs no value from a diagnosis.
func general(advice ...playbooks.Advice) (all []verdict.Advice) {
	for _, from := range advice {
		text, textOK := playbooks.Fill(from.Text, byHand, nil)
		command, commandOK := playbooks.Fill(cmp.Or(strings.Join(from.Set, " "), from.Command), byHand, nil)
		if len(from.Set) > 0 {
			command = prose.SetCommand("", from.Set)
		}
		if textOK && commandOK && from.Applies(byHand) {
			all = append(all, verdict.Advice{Kind: verdict.AdviceKind(from.Kind), Text: text, Command: withoutUnstick(command)})
		}
	}
	return all
}

// withoutUnstick replaces or drops those parts of a command that run unstick.
func withoutUnstick(command string) string {
	var parts []string
	for part := range strings.SplitSeq(command, "; ") {
		if strings.HasPrefix(strings.TrimPrefix(part, "sudo "), "unstick ") {
			part = prose.CommandByHand(part)
		}
		if part != "" {
			parts = append(parts, part)
		}
	}
	return strings.Join(parts, "; ")
}
