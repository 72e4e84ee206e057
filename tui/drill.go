package tui

import (
	"cmp"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"charm.land/bubbles/v2/key"
	tea "charm.land/bubbletea/v2"

	"unstick/diagnose/drill"
	"unstick/diagnose/verdict"
	"unstick/playbooks"
	"unstick/probes/bundle"
	"unstick/probes/facts"
)

var drillKeys = struct{ answer, hint, page, tick, walk, next key.Binding }{
	answer: bind("a", "answer", "a"),
	hint:   bind("h", "hint", "h"),
	page:   bind("p", "page", "p"),
	tick:   bind("space", "tick", "space", "x"),
	walk:   bind("w", "real walk", "w"),
	next:   bind("n", "next drill", "n"),
}

// practice is a drill under way. It runs in a guest model, which has the facts but no Result until the debrief.
type practice struct {
	drill.Attempt
	saved  *bundle.Bundle
	judged map[int]bool // the checks whose judgement has been asked for
}

func (p *practice) subject() string { return "Drill: " + oneLine(p.Title) }

func newPractice(book *playbooks.Book, d playbooks.Drill) (*practice, error) {
	if info, err := fs.Stat(d.Folder, d.Bundle); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("its bundle %s is not a file", d.Bundle)
	}
	file, err := d.Folder.Open(d.Bundle)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	saved, err := bundle.Read(d.Bundle, file)
	if err != nil {
		return nil, err
	}
	d.Symptom = cmp.Or(d.Symptom, saved.Symptom)
	incident, err := drill.Prepare(book, d, saved.Snapshot)
	return &practice{drill.Attempt{Incident: incident}, saved, map[int]bool{}}, err
}

// openDrill puts the drill of that name on top of whatever is open.
func (m *model) openDrill(name string) tea.Cmd {
	at := m.course().place(drill.Stop{Drill: &playbooks.Drill{Name: name}}.Key())
	if at < 0 {
		m.notice = "There is no drill called " + name + "."
		return nil
	}
	d := *m.course().Path[at].Drill
	p, err := newPractice(m.Book, d)
	if err != nil {
		m.open(brokenDrill(d, err))
		return nil
	}
	inner := m.invite(&bundle.Source{Bundle: p.saved}, p.Symptom).inner
	inner.known, inner.snapshot, inner.result = p.saved.Snapshot, p.saved.Snapshot, verdict.Result{}
	checks := &checksScreen{practice: p}
	inner.screens = []screen{p.briefing(action{relabel(keys.enter, "start checking"), opening(checks)})}
	return nil
}

func brokenDrill(d playbooks.Drill, err error) screen {
	return &drillPage{header: "Drill: " + oneLine(d.Title), pageScreen: newPage(func(_ *model, width int) page {
		return page{title: "This drill cannot be played", lines: slices.Concat(
			wrap(oneLine(d.Name+": "+err.Error()+"."), width), []string{""},
			wrap("Tell whoever keeps its file. To see what the engine makes of a bundle, run: unstick check BUNDLE", width))}
	})}
}

// action is a key with what it does. A footer lists them in order.
type action struct {
	key.Binding
	do func(m *model) tea.Cmd
}

type actions []action

func opening(s screen) func(*model) tea.Cmd {
	return func(m *model) tea.Cmd {
		m.open(s)
		return nil
	}
}

func (list actions) find(msg tea.KeyPressMsg) *action {
	if i := slices.IndexFunc(list, func(a action) bool { return key.Matches(msg, a.Binding) }); i >= 0 {
		return &list[i]
	}
	return nil
}

func (list actions) claims(msg tea.KeyPressMsg) bool { return list.find(msg) != nil }

func (list actions) hints() (hints []key.Binding) {
	for _, a := range list {
		if a.Help().Desc != "" {
			hints = append(hints, a.Binding)
		}
	}
	return hints
}

// drillPage is scrolling text with keys of its own.
type drillPage struct {
	*pageScreen
	header string
	actions
}

func (s *drillPage) subject() string { return s.header }

func (s *drillPage) press(m *model, msg tea.KeyPressMsg) tea.Cmd {
	if a := s.find(msg); a != nil {
		return a.do(m)
	}
	scroll(&s.viewport, msg)
	return nil
}

func (s *drillPage) hints(*model) []key.Binding {
	hints := s.actions.hints()
	if s.find(tea.KeyPressMsg{Code: tea.KeyEscape}) == nil {
		hints = slices.Insert(hints, min(1, len(hints)), keys.back)
	}
	return hints
}

func (p *practice) newPage(write func(m *model, width int) page, own ...action) *drillPage {
	return &drillPage{newPage(write), p.subject(), own}
}

// briefing is the user's page, with the hints that have been given.
func (p *practice) briefing(own ...action) *drillPage {
	return p.newPage(func(m *model, width int) page {
		out := page{title: "You are paged"}
		for line := range strings.Lines(strings.TrimSpace(p.Page)) {
			out.add(field("  ", oneLine(line), strong, width, 0)...)
		}
		out.add("")
		out.add(field(quiet.Render("Symptom   "), m.Book.Tree(p.Result.Tree).Title, plain, width, 0)...)
		out.add(field(quiet.Render("You have  "), p.Subject(), plain, width, 0)...)
		out.section("What to do")
		out.add(wrap("Choose what to check, and read its facts before you ask for our judgement. "+
			"When you know, press a to name the cause and the fix. There may be one fault, two, or none.", width)...)
		if p.HintsUsed > 0 {
			out.section("Hints so far")
			out.add(p.hintLines(width)...)
		}
		return out
	}, own...)
}

func (p *practice) hintLines(width int) (lines []string) {
	for i, hint := range p.Hints[:p.HintsUsed] {
		lines = append(lines, field(fmt.Sprintf("%d. ", i+1), oneLine(hint), plain, width, 0)...)
	}
	return lines
}

// aids are the keys of every screen before the answer.
func (p *practice) aids() actions {
	return actions{
		{drillKeys.answer, func(m *model) tea.Cmd { return opening(p.causeQuestion())(m) }},
		{drillKeys.hint, p.hint},
		{relabel(keys.log, "log"), func(m *model) tea.Cmd { return m.openLog(nil) }},
		{drillKeys.page, func(m *model) tea.Cmd { return opening(p.briefing(backOn(keys.enter)))(m) }},
	}
}

func backOn(binding key.Binding) action {
	return action{relabel(binding, ""), func(m *model) tea.Cmd {
		m.close()
		return nil
	}}
}

func (p *practice) hint(m *model) tea.Cmd {
	p.Hint()
	m.open(p.newPage(func(_ *model, width int) page {
		return page{title: fmt.Sprintf("Hint %d of %d", p.HintsUsed, len(p.Hints)), lines: p.hintLines(width)}
	}, backOn(keys.enter), action{relabel(drillKeys.hint, "another hint"), func(m *model) tea.Cmd {
		if !p.Hint() {
			m.notice = "That was the last hint. Press esc to go back."
		}
		return nil
	}}))
	return nil
}

// checksScreen is the tree's steps, with nothing on how they come out until the learner has asked.
type checksScreen struct {
	*practice
	cursor int
}

func (s *checksScreen) actions() actions {
	check := action{relabel(keys.enter, "check"), func(m *model) tea.Cmd { return opening(s.factsPage(s.cursor))(m) }}
	return slices.Concat(actions{check}, s.aids(), actions{s.lessonOf(s.cursor)})
}

// explaining is a key that the model would handle by itself. It is an action for the sake of the footer.
var explaining = action{relabel(keys.explain, "explain"), (*model).explain}

// lessonOf opens the first lesson behind a check that is not done yet.
func (p *practice) lessonOf(check int) action {
	return action{relabel(keys.lesson, "lesson"), func(m *model) tea.Cmd {
		lessons := lessonsOfStep(p.Result.Tree, p.Checks[check].ID)
		if len(lessons) == 0 {
			m.notice = "Step " + p.Checks[check].ID + " has no lesson."
			return nil
		}
		m.openLesson(lessons[max(0, slices.IndexFunc(lessons, func(l playbooks.Lesson) bool {
			return m.course().Progress[drill.Stop{Lesson: &l}.Key()] != drill.Done
		}))])
		return nil
	}}
}

func (s *checksScreen) claims(msg tea.KeyPressMsg) bool { return s.actions().claims(msg) }

func (s *checksScreen) hints(*model) []key.Binding { return append(s.actions().hints(), keys.back) }

func (s *checksScreen) press(m *model, msg tea.KeyPressMsg) tea.Cmd {
	if a := s.actions().find(msg); a != nil {
		return a.do(m)
	}
	if key.Matches(msg, keys.number) {
		s.cursor = max(0, slices.IndexFunc(s.Checks, func(c drill.Check) bool { return c.ID >= msg.String() }))
	}
	s.cursor = moved(s.cursor, len(s.Checks), msg)
	return nil
}

func (s *checksScreen) view(_ *model, width, height int) []string {
	var rows []string
	for i, check := range s.Checks {
		pointer, mark, style, after := " ", " ", plain, quiet.Render("$ "+facts.Printable(check.Command))
		if l := statusLooks[check.Status]; s.judged[i] {
			mark, after = l.style.Render(l.mark), check.Detail
		} else if slices.Contains(s.Path, i) {
			mark = "•"
		}
		if i == s.cursor {
			pointer, style = "▸", selected
		}
		rows = append(rows, clip(pointer+" "+mark+" "+style.Render(pad(check.ID+" "+check.Title, titleWidth+4))+" "+after, width-6))
	}
	check := s.Checks[s.cursor]
	below := slices.Concat(field(" ", check.Checks, plain, width-1, 2), field(quiet.Render(" $ "), check.Command, command, width-1, 2))
	return listAbove(rows, s.cursor, "What would you check?", fmt.Sprintf("%d checked", len(s.Path)), fit(below, 4), width, height)
}

// factsPage shows what the step's tools would print. The judgement goes on top of that when it is asked for.
func (p *practice) factsPage(at int) *drillPage {
	p.Look(at)
	check, sheets := p.Checks[at], p.Facts(at)
	var about topic
	for _, sheet := range sheets {
		about.evidence = append(about.evidence, sheet.Quoted...)
	}
	if p.judged[at] && len(check.Evidence) > 0 {
		about.evidence = check.Evidence
	}
	s := p.newPage(func(_ *model, width int) page {
		out := page{title: check.ID + " " + check.Title, topic: about}
		if p.judged[at] {
			out.add(judgement(check, width)...)
			out.section("The facts")
		} else {
			out.add(wrap(check.Checks, width)...)
			out.add(field("", "Is anything wrong here? Decide, then press enter for our judgement.", quiet, width, 0)...)
		}
		out.add(field(quiet.Render("$ "), check.Command, command, width, 0)...)
		out.add(sheetLines(sheets, width)...)
		return out
	})
	first := action{relabel(keys.enter, "judgement"), func(m *model) tea.Cmd {
		p.judged[at] = true
		m.close()
		return opening(p.factsPage(at))(m)
	}}
	if p.judged[at] {
		first = action{relabel(keys.enter, "go on"), backOn(keys.enter).do}
	}
	if s.actions = append(append(actions{first}, p.aids()...), p.lessonOf(at)); !about.empty() {
		s.actions = slices.Insert(s.actions, 4, explaining)
	}
	return s
}

func sheetLines(sheets []drill.Sheet, width int) (lines []string) {
	for _, sheet := range sheets {
		lines = append(lines, "", quiet.Render(clip("── "+sheet.Source, width)))
		for _, line := range sheet.Lines {
			pieces := wrap(line, width)
			if lines = append(lines, pieces[0]); len(pieces) > 1 {
				lines = append(lines, field("    ", strings.TrimSpace(strings.TrimPrefix(line, pieces[0])), plain, width, 0)...)
			}
		}
	}
	return lines
}

func judgement(check drill.Check, width int) []string {
	l := statusLooks[check.Status]
	var out page
	out.add(field(l.style.Render(l.mark+" "+l.word)+"  ", strings.TrimPrefix(check.Detail, "Skipped: "), strong, width, 0)...)
	if len(check.RuledOut) > 0 {
		out.add(field("→ ", "rules out "+strings.Join(check.RuledOut, ", "), plain, width, 0)...)
	}
	if check.PassedOver != "" {
		out.add(wrap("The real walk passes over this step: "+check.PassedOver+".", width)...)
	}
	out.add(evidenceLines(check.Evidence[:min(len(check.Evidence), 3)], width)...)
	out.section("Why this step matters")
	return append(out.lines, wrap(check.Why, width)...)
}
