package tui

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	tea "charm.land/bubbletea/v2"

	"unstick/diagnose"
	"unstick/diagnose/verdict"
	"unstick/playbooks"
	"unstick/probes/facts"
)

// theVerdict is the number of the stop that ends the walk.
const theVerdict = "verdict"

// stop is a place in the guided walk: a step, or in dictation one of its prompts.
type stop struct {
	number   string
	step     verdict.Step
	prompt   *verdict.Prompt
	question *verdict.Question
}

// guide walks one stop at a time. The guided screen and the plain walk both steer it, and both draw its cards.
type guide struct {
	at      string   // empty until the first move
	trail   []string // the stops that were left, in order
	skipped []string
	news    *card // what checking again or a paste has shown; it stands before the stop until the next move

	fix    *fix                       // a prompt is being asked again
	after  func(before view, _ error) // tells the outcome of the round that is under way
	pastes [][]string                 // all the texts after each paste, so that one can be undone
}

// view is what was on show at one time.
type view struct {
	snapshot facts.Snapshot
	result   verdict.Result
	known    facts.Snapshot // what it was made of, with the real names
}

func (m *model) onShow() view { return view{m.snapshot, m.result, m.inView()} }

func (m *model) dictating() bool { return m.result.Dictation != nil }

func (m *model) stops() (stops []stop) {
	if !m.dictating() {
		for _, step := range m.result.Steps {
			stops = append(stops, stop{number: step.ID, step: step, question: step.Question})
		}
		return stops
	}
	for _, prompt := range m.result.Dictation.Prompts {
		s := stop{number: prompt.Number, prompt: &prompt, question: &prompt.Question}
		if i := slices.IndexFunc(m.result.Steps, func(step verdict.Step) bool { return step.ID == prompt.Step }); i >= 0 {
			s.step = m.result.Steps[i]
		}
		stops = append(stops, s)
	}
	return stops
}

// firstStop gives the first that is wanted, or else the verdict.
func firstStop(stops []stop, wanted func(stop) bool) stop {
	if i := slices.IndexFunc(stops, wanted); i >= 0 {
		return stops[i]
	}
	return stop{number: theVerdict}
}

func (m *model) stopAt(number string) stop {
	return firstStop(m.stops(), func(s stop) bool { return s.number == number })
}

func (g *guide) here(m *model) stop {
	if g.at == "" {
		return g.onwards(m, "", onThePath)
	}
	return m.stopAt(g.at)
}

func onThePath(s stop) bool { return s.step.Status != verdict.Skipped }

func needsAttention(s stop) bool {
	return s.step.Status == verdict.Fail || s.step.Status == verdict.Suspect || s.unanswered()
}

func (s stop) unanswered() bool { return s.question != nil && s.question.Given == "" }

// onwards gives the next wanted step. In dictation the order is the engine's, to which a skip is like "don't know".
func (g *guide) onwards(m *model, from string, wanted func(stop) bool) stop {
	stops := m.stops()
	if !m.dictating() {
		return firstStop(stops[slices.IndexFunc(stops, func(s stop) bool { return s.number == from })+1:], wanted)
	}
	best, passed := m.result.Dictation.Next, map[string]string{}
	for _, s := range stops {
		if s.unanswered() && slices.Contains(g.skipped, s.number) {
			passed[s.question.ID] = facts.DontKnow
		}
	}
	if len(passed) > 0 {
		best = diagnose.Walk(m.Book, m.snapshot.Merge(facts.Snapshot{Answers: passed}), m.Symptom).Dictation.Next
	}
	return firstStop(stops, func(s stop) bool { return s.question.ID == best })
}

// rewind starts the walk anew, as for another symptom. What was pasted stays.
func (g *guide) rewind() { *g = guide{pastes: g.pastes, after: g.after} }

func (g *guide) move(m *model, to stop) {
	if from := g.here(m).number; from != to.number {
		g.trail = append(g.trail, from)
	}
	g.at, g.news, g.fix = to.number, nil, nil
}

func (g *guide) next(m *model) {
	switch here := g.here(m); {
	case g.news != nil:
		g.news = nil
	case here.number == theVerdict && !m.dictating():
		m.notice = "This is the end of the walk. You can go back, check again, save or quit."
	case here.prompt != nil && here.unanswered(), here.question != nil && g.fix != nil:
		m.notice = "Type the number of an answer, or skip this step."
	default:
		g.move(m, g.onwards(m, here.number, onThePath))
	}
}

// skip leaves a prompt unanswered. Probes have already answered the steps, so there it passes all that show nothing.
func (g *guide) skip(m *model) {
	here := g.here(m)
	if here.number == theVerdict {
		g.next(m)
		return
	}
	if g.at = here.number; here.unanswered() {
		g.skipped = append(g.skipped, here.number)
	}
	g.move(m, g.onwards(m, here.number, needsAttention))
}

func (g *guide) back(m *model) {
	switch last := len(g.trail) - 1; {
	case g.news != nil:
		g.news = nil
	case last < 0:
		m.notice = "The walk began here."
	default:
		g.at, g.trail, g.fix = g.trail[last], g.trail[:last], nil
	}
}

// stopFor takes "2.3", "2.3b", or "2" for the first of its steps.
func (m *model) stopFor(number string) stop {
	number = strings.ToLower(strings.TrimSuffix(number, "."))
	to := firstStop(m.stops(), func(s stop) bool {
		return s.number == number || s.step.ID == number || strings.HasPrefix(s.number, number+".")
	})
	if to.number == theVerdict && m.dictating() {
		return m.standIn(number)
	}
	return to
}

func (g *guide) goTo(m *model, number string) {
	switch to, stops := m.stopFor(number), m.stops(); {
	case to.number != theVerdict:
		g.move(m, to)
	case len(stops) > 0:
		m.notice = fmt.Sprintf("There is no step %s here. They run from %s to %s.", clip(number, 12), stops[0].number, stops[len(stops)-1].number)
	default:
		m.notice = "There are no steps to go to."
	}
}

// standIn finds the prompt for a step that shares one with an earlier step.
func (m *model) standIn(step string) stop {
	for _, prompt := range m.Book.Prompts {
		if slices.ContainsFunc(m.Book.Tree(m.result.Tree).Steps, func(s playbooks.Step) bool { return s.ID == step && prompt.Serves(m.result.Tree, s) }) {
			return firstStop(m.stops(), func(s stop) bool { return s.question.ID == prompt.ID })
		}
	}
	return stop{number: theVerdict}
}

// choice gives the answer that a typed number stands for at this stop. 0 takes the answer back.
func (g *guide) choice(m *model, typed string) (answer verdict.Answer, is bool) {
	question := g.here(m).question
	n, err := strconv.Atoi(typed)
	if err != nil || question == nil || g.news != nil || n < 0 || n > len(question.Answers) {
		return answer, false
	}
	if n == 0 {
		return verdict.Answer{Label: "none, which takes the answer back"}, true
	}
	return question.Answers[n-1], true
}

func (g *guide) takesAsAnswer(m *model, typed string) bool {
	return g.here(m).question != nil && g.news == nil && !strings.Contains(typed, ".")
}

// number takes a typed one as an answer if the stop asks for one, and otherwise as a place to go to.
func (g *guide) number(m *model, typed string) {
	here := g.here(m)
	answer, is := g.choice(m, typed)
	switch {
	case is:
		g.answer(m, here, answer.ID)
	case g.takesAsAnswer(m, typed):
		m.notice = fmt.Sprintf("The answers are 1 to %d. A step's number has a dot, as in %s.", len(here.question.Answers), here.number)
	default:
		g.goTo(m, typed)
	}
}

func (g *guide) answer(m *model, here stop, id string) {
	g.at = here.number
	before, fix := m.onShow(), g.fix
	m.known = m.known.Merge(facts.Snapshot{Answers: map[string]string{here.question.ID: id}})
	m.walkThen(func() {
		if id != "" && here.prompt != nil {
			g.move(m, g.onwards(m, here.number, onThePath))
		}
		if id != "" && fix != nil {
			g.tellChanges(m, before, fix)
		}
	})
}

// state says in a word or two how a stop stands.
func (g *guide) state(s stop) string {
	switch {
	case s.unanswered() && slices.Contains(g.skipped, s.number):
		return "skipped"
	case s.unanswered():
		return "not answered"
	case s.prompt != nil && s.question.Given == facts.DontKnow:
		return "not known"
	case s.prompt != nil:
		return fmt.Sprint("answer ", 1+slices.IndexFunc(s.question.Answers, func(a verdict.Answer) bool { return a.ID == s.question.Given }))
	}
	return statusWords[s.step.Status]
}

// statusWords are far apart both to the ear and in a blurred picture.
var statusWords = map[verdict.Status]string{
	verdict.Pass: "OK", verdict.Fail: "PROBLEM", verdict.Suspect: "SUSPECT", verdict.Unknown: "NOT KNOWN", verdict.Skipped: "not needed", verdict.Pending: "NOT READ",
}

// trailWords tells the way here, with each stop once and neighbours that came out alike together.
func (g *guide) trailWords(m *model) (parts []string) {
	var left []stop
	stops := m.stops()
	for i, number := range g.trail {
		if s := firstStop(stops, func(s stop) bool { return s.number == number }); s.number != theVerdict && !slices.Contains(g.trail[i+1:], number) {
			left = append(left, s)
		}
	}
	var numbers []string
	for i, s := range left {
		if numbers = append(numbers, s.number); i+1 == len(left) || s.prompt != nil || g.state(left[i+1]) != g.state(s) {
			parts, numbers = append(parts, strings.Join(numbers, ", ")+" "+g.state(s)), nil
		}
	}
	return parts
}

// toCopy is the command of the stop, or at the verdict that of the next action.
func (g *guide) toCopy(m *model) string {
	here := g.here(m)
	if here.prompt != nil {
		return here.prompt.Command
	}
	if here.number == theVerdict {
		return cmp.Or(m.result.Next, &verdict.Advice{}).Command
	}
	return here.step.Command
}

// move is something that both a key and a typed word can do.
type move struct {
	keys  []string // the first is also the word's short form
	word  string
	about string
	do    func(*guide, *model) tea.Cmd
}

func atOnce(do func(*guide, *model)) func(*guide, *model) tea.Cmd {
	return func(g *guide, m *model) tea.Cmd {
		do(g, m)
		return nil
	}
}

func moves() []move {
	return []move{
		{[]string{"n", "enter", "right", "space"}, "next", "the next step; enter does the same", atOnce((*guide).next)},
		{[]string{"b", "left", "esc", "backspace"}, "back", "back along the trail", atOnce((*guide).back)},
		{[]string{"x"}, "skip", "skip to the next problem or question", atOnce((*guide).skip)},
		{[]string{"v"}, "verdict", "go to the verdict", atOnce(func(g *guide, m *model) { g.move(m, stop{number: theVerdict}) })},
		{[]string{"f"}, "fixed", "I fixed it: check again, and show what changed", (*guide).fixed},
		{[]string{"r"}, "again", "check again, with nothing fixed", func(g *guide, m *model) tea.Cmd { return g.checkAgain(m, nil) }},
		{[]string{"u"}, "undo", "in dictation, undo the last paste", (*guide).undoPaste},
	}
}
