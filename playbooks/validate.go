package playbooks

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"unstick/probes/facts"
	"unstick/probes/logs"
)

// What some fields may hold, in the book and in site files.
var (
	owners      = []string{"user", "admin", "network", "vendor"}
	confidences = []string{"confirmed", "likely", "possible"}
	adviceKinds = []string{"fix", "workaround", "test"}
)

// Validate reports every mistake in the book. rules gives each rule's name and the branches that it can take.
func (b *Book) Validate(rules map[string][]string) error {
	v := validator{book: b, rules: rules, seen: map[string]bool{}}
	for _, tree := range b.Trees {
		v.tree(tree)
	}
	v.fleet(b.Fleet)
	for _, cause := range b.Causes {
		v.cause(cause)
	}
	for _, signature := range b.Signatures() {
		v.signature(signature)
	}
	for _, prompt := range b.Prompts {
		v.prompt(prompt)
	}
	for _, weights := range b.Weights {
		v.weights(weights)
	}
	return errors.Join(v.mistakes...)
}

type validator struct {
	book     *Book
	rules    map[string][]string
	seen     map[string]bool
	subject  string
	mistakes []error
}

func (v *validator) about(format string, args ...any) {
	v.subject = fmt.Sprintf(format, args...)
	v.require(!v.seen[v.subject], "is defined twice")
	v.seen[v.subject] = true
}

func (v *validator) require(ok bool, format string, args ...any) {
	if !ok {
		v.mistakes = append(v.mistakes, fmt.Errorf("%s: %s", v.subject, fmt.Sprintf(format, args...)))
	}
}

func (v *validator) knownCauses(ids ...string) {
	for _, id := range ids {
		v.require(v.book.Cause(id) != nil, "unknown cause %q", id)
	}
}

func (v *validator) tree(tree Tree) {
	v.about("tree %s", tree.Symptom)
	v.require(slices.Contains(Symptoms, tree.Symptom) || tree.Symptom == NodeCheck, "unknown symptom")
	v.require(tree.Title != "" && len(tree.Steps) > 0, "needs a title and steps")
	reached := map[string]bool{}
	for i, step := range tree.Steps {
		v.about("tree %s, step %s", tree.Symptom, step.ID)
		v.require(i == 0 || reached[step.ID], "is unreachable")
		v.step(step)
		v.dictable(tree, step)
		targets := []string{step.Next}
		for _, name := range slices.Sorted(maps.Keys(step.Branches)) {
			targets = append(targets, step.Branches[name].To)
		}
		// Only leading onwards makes a cycle impossible, and lets a screen list the steps in one order.
		for _, target := range targets {
			onwards := slices.ContainsFunc(tree.Steps[i+1:], func(s Step) bool { return s.ID == target })
			v.require(onwards || target == End, "leads to %q, which is not a later step", target)
			reached[target] = reached[target] || i == 0 || reached[step.ID]
		}
	}
}

// FleetRule gives the name under which Validate looks for a rule of a whole job.
func FleetRule(name string) string { return "fleet/" + name }

// fleet checks the steps of a whole job. All of them always run, and their numbers come before those of any tree.
func (v *validator) fleet(steps []Step) {
	for i, step := range steps {
		v.about("fleet step %s", step.ID)
		v.require(step.ID == fmt.Sprint("0.", i+1), "should have the number 0.%d", i+1)
		v.require(step.Next == "" && step.Question == nil, "has no next step and no question")
		step.Rule = FleetRule(step.Rule)
		v.step(step)
	}
}

func (v *validator) step(step Step) {
	v.require(step.Title != "" && step.Checks != "" && step.Why != "", "needs a title, what it checks and why")
	v.require(slices.ContainsFunc(step.Commands, isPlain), "needs a command without placeholders")
	v.knownCauses(step.Causes...)
	for _, kind := range step.Facts {
		v.require(slices.Contains(facts.Kinds, kind), "unknown fact %q", kind)
	}
	if step.Question != nil {
		v.require(step.Rule == "" && len(step.Branches) == 0, "a question has no rule and no branches")
		v.require(step.Question.Text != "" && len(step.Question.Answers) > 0, "a question needs text and answers")
		for _, answer := range step.Question.Answers {
			for _, id := range append([]string{answer.Finds}, answer.RulesOut...) {
				v.require(id == "" || slices.Contains(step.Causes, id), "answer %s names %q, which the step does not declare", answer.ID, id)
			}
		}
		return
	}
	branches, known := v.rules[step.Rule]
	v.require(known, "unknown rule %q", step.Rule)
	for name, branch := range step.Branches {
		v.require(!known || slices.Contains(branches, name), "rule %s never takes the branch %q", step.Rule, name)
		v.require(branch.Because != "", "branch %s needs a reason", name)
	}
}

func isPlain(template string) bool {
	_, ok := Fill(template, nil, nil)
	return ok
}

var plainNode = regexp.MustCompile(`(?i)\bth(is|at) node\b`)

func (v *validator) cause(cause Cause) {
	v.about("cause %s", cause.ID)
	v.require(cause.Title != "", "needs a title")
	v.require(slices.Contains([]CauseRole{"", CostsSpeed, NoFault}, cause.Role), "unknown role %q", cause.Role)
	v.knownCauses(cause.Explains...)
	always := false
	for _, advice := range cause.Advice {
		v.require(slices.Contains(adviceKinds, advice.Kind), "unknown kind of advice %q", advice.Kind)
		v.require(advice.Text != "", "advice needs text")
		v.require(slices.Contains(Places, advice.Where), "unknown place %q", advice.Where)
		v.require(!plainNode.MatchString(advice.Text) || cause.Origin != "" || v.book.SiteGave(cause.ID, advice),
			"%q needs {this_node} or {that_node}, which a whole job's diagnosis can name", advice.Text)
		for _, setting := range advice.Set {
			v.require(strings.Contains(setting, "="), "%q is not NAME=VALUE", setting)
		}
		for launcher := range advice.Launchers {
			v.require(slices.Contains(facts.Launchers, launcher), "unknown launcher %q", launcher)
		}
		always = always || advice.When == "" && isPlain(advice.Text+advice.Command+strings.Join(advice.Set, ""))
	}
	v.require(always, "has no advice that applies when nothing else is known")
	for _, id := range cause.Explains {
		other := v.book.Cause(id)
		v.require(other == nil || !slices.Contains(other.Explains, cause.ID), "and %s explain each other", id)
	}
}

func (v *validator) signature(s Signature) {
	v.about("signature %s", s.ID)
	for _, literal := range s.Literals {
		v.require(len(literal) >= logs.MinLiteral, "the literal %q is shorter than %d bytes", literal, logs.MinLiteral)
	}
	v.require(holdsAny(s.Example, s.Literals), "needs a literal, and an example that holds it")
	pattern, err := regexp.Compile(s.Pattern)
	v.require(err == nil, "%v", err)
	v.require(err != nil || pattern.MatchString(s.Example), "the pattern does not match the example")
	v.require(slices.ContainsFunc(s.Summaries, isPlain), "needs a summary without placeholders")
	v.knownCauses(s.Suspects...)
	v.require(slices.Contains([]logs.Level{logs.NotInfo, logs.AnyLevel, logs.WarningOnly}, s.Level), "unknown level %q", s.Level)
	for _, id := range s.LikelyWith {
		v.require(s.Confidence == "possible", "only a possible cause can become likely")
		v.require(slices.ContainsFunc(v.book.Signatures(), func(other Signature) bool { return other.ID == id }), "unknown signature %q", id)
	}
	v.require(s.Cause == "" || v.book.Cause(s.Cause) != nil, "unknown cause %q", s.Cause)
	v.require(s.Symptom == "" || slices.Contains(Symptoms, s.Symptom), "unknown symptom %q", s.Symptom)
	v.require((s.Cause != "") == slices.Contains(confidences, s.Confidence),
		"a cause's signature needs a confidence, and a message has none")
}
