package playbooks

import (
	"cmp"
	"fmt"
	"iter"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"unstick/probes/facts"
	"unstick/probes/logs"
)

// build lays the files, which have no mistakes, over a copy of the book.
func (s *Site) build() *Book {
	book := *s.base
	book.Site = s
	if len(s.files) == 0 {
		return &book
	}
	book.Causes, book.Trees = slices.Concat(book.Causes, expectedCauses()), slices.Clone(book.Trees)
	book.Messages, book.Prompts = slices.Clone(book.Messages), slices.Clone(book.Prompts)
	for i := range book.Causes {
		if cause := &book.Causes[i]; i >= len(s.base.Causes) {
			cause.Origin = s.source(s.files[0], 0)
		} else if miss := explainsExpected[cause.ID]; miss != "" {
			cause.Explains = append(slices.Clip(cause.Explains), miss)
		}
	}
	for file, cause := range latest(s.files, func(f *siteFile) []siteCause { return f.Causes }, func(c siteCause) string { return c.ID }) {
		book.Causes = append(book.Causes, s.cause(file, cause))
	}
	for _, signature := range latest(s.files, func(f *siteFile) []siteSignature { return f.Signatures }, func(s siteSignature) string { return s.ID }) {
		s.addSignature(&book, signature)
	}
	for _, file := range s.files {
		each(file.Nodes, func(n siteNodes) { s.expectations = append(s.expectations, s.expectation(file, n)) })
		each(file.Accept, func(a siteAccept) { s.acceptances = append(s.acceptances, s.acceptance(file, a)) })
		s.addAdvice(&book, file)
	}
	for i := 0; i < len(book.Trees) && s.expectations != nil; i++ {
		book.Trees[i].add(expectedStep)
	}
	for _, question := range latest(s.files, func(f *siteFile) []siteQuestion { return f.Questions }, func(q siteQuestion) string { return q.ID }) {
		s.addQuestion(&book, question)
	}
	if !s.aliased {
		s.addLinksAndContacts(&book)
	}
	return &book
}

// latest yields the items that no later file replaces.
func latest[T any](files []*siteFile, items func(*siteFile) []T, id func(T) string) iter.Seq2[*siteFile, T] {
	last := map[string]*siteFile{}
	for _, file := range files {
		each(items(file), func(item T) { last[id(item)] = file })
	}
	return func(yield func(*siteFile, T) bool) {
		for _, file := range files {
			for _, item := range items(file) {
				if last[id(item)] == file && !yield(file, item) {
					return
				}
			}
		}
	}
}

// say makes the site's text fit to show.
func say[T ~string](s *Site, text T) string {
	if s.aliased && s.Alias != nil && text != "" {
		return s.Alias(facts.Printable(string(text)))
	}
	return facts.Printable(string(text))
}

func (s *Site) cause(file *siteFile, from siteCause) Cause {
	cause := Cause{
		ID: from.ID, Title: say(s, from.Title), Owner: cmp.Or(from.Owner, "admin"), Explains: from.Explains, Origin: s.source(file, from.line),
		Advice: []Advice{{Kind: "fix", Text: say(s, from.Fix), Command: say(s, from.FixCommand)}},
	}
	if from.OnlySlows {
		cause.Role = CostsSpeed
	}
	return cause
}

// chatter marks an example from below the level of a warning, where signatures do not look unless told to.
var chatter = regexp.MustCompile(`\b(INFO|NOTICE|DEBUG|TRACE)\b`)

func (s *Site) addSignature(book *Book, from siteSignature) {
	signature := Signature{
		ID: sitePrefix + from.ID, Literals: from.Contains, Pattern: from.Pattern, Example: say(s, from.Example),
		Cause: from.Cause, Symptom: from.Symptom, Blames: from.Blames,
	}
	if from.Means != "" {
		signature.Summaries = []string{say(s, from.Means)}
	}
	if chatter.MatchString(from.Example) {
		signature.Level = logs.AnyLevel
	}
	if from.Harmless {
		signature.Summaries = append(signature.Summaries, "The site marks this line as harmless.")
		book.Messages = append(book.Messages, signature)
		s.harmless = append(s.harmless, harmlessLine{from.Contains, regexp.MustCompile(from.Pattern)})
		return
	}
	cause := book.Cause(from.Cause)
	signature.Confidence, signature.Summaries = cmp.Or(from.Confidence, "likely"), append(signature.Summaries, cause.Title+".")
	cause.Signatures = append(slices.Clip(cause.Signatures), signature)
}

func stated[T any](value T, given bool, source string) Stated[T] {
	if !given {
		return Stated[T]{}
	}
	return Stated[T]{value, source}
}

func (s *Site) expectation(file *siteFile, n siteNodes) expectation {
	at := func(p place, key string) string { return s.source(file, p.lineOf(key)) }
	e := expectation{model: n.GPUModel, Expected: Expected{
		Interfaces:  stated(n.Interface, len(n.Interface) > 0, at(n.place, "interface")),
		GPUs:        stated(n.GPUs, n.GPUs > 0, at(n.place, "gpus")),
		Ports:       stated(n.Ports, n.Ports > 0, at(n.place, "rdma_ports")),
		Gigabits:    stated(n.Gigabits, n.Gigabits > 0, at(n.place, "link_gbps")),
		OneNode:     stated(n.Floor.OneNode, n.Floor.OneNode > 0, at(n.Floor.place, "one_node")),
		AcrossNodes: stated(n.Floor.AcrossNodes, n.Floor.AcrossNodes > 0, at(n.Floor.place, "across_nodes")),
		Versions:    map[string]Stated[[]VersionRule]{},
	}}
	e.hosts, _ = parseHosts(n.Hosts)
	for key, texts := range n.Versions.all() {
		rules := make([]VersionRule, len(texts))
		for i, text := range texts {
			rules[i], _ = parseVersionRule(text)
		}
		e.Versions[key] = stated(rules, true, at(n.Versions.place, key))
	}
	return e
}

func (s *Site) acceptance(file *siteFile, from siteAccept) Acceptance {
	a := Acceptance{Reason: say(s, from.Reason), Until: from.Until, Source: s.source(file, from.line), causes: from.Causes}
	a.hosts, _ = parseHosts(from.Hosts)
	if from.Text != "" {
		a.texts = []string{from.Text, say(s, from.Text)}
	}
	return a
}

func (s *Site) addAdvice(book *Book, file *siteFile) {
	ahead := map[string]int{}
	for _, from := range file.Advice {
		advice := Advice{Kind: cmp.Or(from.Kind, "fix"), Text: say(s, from.Text), Command: say(s, from.Command)}
		each(from.Set, func(setting string) { advice.Set = append(advice.Set, say(s, setting)) })
		for _, id := range from.Causes {
			cause := book.Cause(id)
			at := len(cause.Advice)
			if from.First {
				at = ahead[id]
				ahead[id]++
			}
			cause.Advice = slices.Insert(slices.Clone(cause.Advice), at, advice)
		}
	}
}

func (s *Site) addLinksAndContacts(book *Book) {
	contacts := map[string][]string{} // by owner or by cause
	for _, file := range s.files {
		for _, link := range file.Links {
			for _, id := range link.Causes {
				book.Cause(id).Links = append(book.Cause(id).Links, Link{string(link.Title), say(s, link.URL)})
			}
		}
		own := map[string]bool{}
		for _, contact := range file.Contacts {
			for _, key := range slices.Concat(contact.Owners, contact.Causes) {
				if !own[key] {
					contacts[key], own[key] = nil, true
				}
				contacts[key] = append(contacts[key], string(contact.Contact))
			}
		}
	}
	for i := range book.Causes {
		cause := &book.Causes[i]
		cause.Contacts = contacts[cause.ID]
		if cause.Contacts == nil {
			cause.Contacts = contacts[cause.Owner]
		}
	}
}

var expectedStep = Step{
	Title: "Is it as the site expects?", Rule: SiteRule,
	Checks:   "The training interface, the GPUs, the RDMA ports and the versions, against the site's files.",
	Why:      "A node can look sound by itself, and still lack what the others have.",
	Facts:    []facts.Kind{facts.KindLogs, facts.KindLinks, facts.KindGPUs, facts.KindRDMA, facts.KindSystem},
	Commands: []string{"unstick site; ip -br addr; nvidia-smi -L; ibstat"},
}

// add puts a step after the last, and gives it the next number.
func (t *Tree) add(step Step) Step {
	t.Steps = slices.Clone(t.Steps)
	last := &t.Steps[len(t.Steps)-1]
	group, number, _ := strings.Cut(last.ID, ".")
	n, _ := strconv.Atoi(number)
	step.ID, step.Next = fmt.Sprintf("%s.%d", group, n+1), End
	last.Next = step.ID
	t.Steps = append(t.Steps, step)
	return step
}

func (s *Site) addQuestion(book *Book, from siteQuestion) {
	prompt := Prompt{
		Question: Question{ID: sitePrefix + from.ID, Text: say(s, from.Text)}, Unshared: true,
		Command: say(s, from.Command), Look: cmp.Or(say(s, from.Look), "What the command prints."),
	}
	step := Step{
		Title: prompt.Text, Checks: prompt.Look, Why: cmp.Or(say(s, from.Why), "Your site has added this question."),
		Question: &prompt.Question, Commands: []string{prompt.Command},
	}
	for _, a := range from.Answers {
		answer := Answer{ID: a.ID, Label: say(s, a.Label), Finds: a.Finds, Suspects: a.Suspects, RulesOut: a.RulesOut}
		prompt.Answers, step.Causes = append(prompt.Answers, answer), slices.Concat(step.Causes, answer.Raises(), answer.RulesOut)
	}
	step.Causes = slices.Compact(slices.Sorted(slices.Values(step.Causes)))
	for _, symptom := range Symptoms {
		if len(from.Symptoms) == 0 || slices.Contains(from.Symptoms, symptom) {
			prompt.Steps = append(prompt.Steps, symptom+" "+book.Tree(symptom).add(step).ID)
		}
	}
	book.Prompts = append(book.Prompts, prompt)
}
