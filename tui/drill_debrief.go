package tui

import (
	"fmt"
	"slices"
	"strconv"

	tea "charm.land/bubbletea/v2"

	"unstick/diagnose/drill"
	"unstick/diagnose/report"
	"unstick/diagnose/verdict"
	"unstick/playbooks"
	"unstick/probes/bundle"
)

// debrief ends the drill. Only now does the model get the Result.
func (p *practice) debrief(m *model) tea.Cmd {
	course, stop := m.course(), drill.Stop{Drill: &p.Drill}
	lessons := p.Linked(course.lessons())
	lessons = lessons[:min(len(lessons), 9)]
	evidence := report.Clues(p.Result)
	for _, cause := range p.Found[min(1, len(p.Found)):] {
		evidence = slices.Concat(evidence, cause.Evidence)
	}
	own := actions{
		{drillKeys.next, func(m *model) tea.Cmd {
			next := course.next(course.place(stop.Key())+1, func(s drill.Stop) bool { return s.Drill != nil && s.Key() != stop.Key() })
			if next < 0 {
				m.notice = "You have done every other drill."
				return nil
			}
			m.leave()
			return m.host.openStop(course.Path[next])
		}},
		{drillKeys.walk, func(m *model) tea.Cmd {
			g := m.invite(&bundle.Source{Bundle: p.saved}, p.Symptom)
			return g.own(g.inner.Init())
		}},
	}
	for i, lesson := range lessons {
		binding := bind("", "", strconv.Itoa(i+1))
		if i == 0 {
			binding = bind("L", "lesson", "1", "L")
		}
		own = append(own, action{binding, func(m *model) tea.Cmd {
			m.openLesson(lesson)
			return nil
		}})
	}
	own = append(own, explaining, action{relabel(keys.log, "log"), func(m *model) tea.Cmd { return m.openLog(evidence) }})
	m.result, m.screens = p.Result, []screen{p.newPage(func(_ *model, width int) page { return p.debriefPage(lessons, width) }, own...)}
	return m.record(stop, p.Grade())
}

func (p *practice) debriefPage(lessons []playbooks.Lesson, width int) page {
	out := page{title: "Debrief", topic: topic{report.Clues(p.Result), p.Found}}
	out.add(p.outcome(), "")
	label := func(text string) string { return quiet.Render(fmt.Sprintf("%-7s", text)) }
	for _, cause := range p.Found {
		out.add(field(label("Cause"), cause.Title+" ("+cause.ID+")", strong, width, 0)...)
		out.add(field(label(""), cause.Summary, plain, width, 0)...)
		if fix := drill.Remedy(cause.Advice); fix != nil {
			if out.add(field(label("Fix"), fix.Text, plain, width, 0)...); fix.Command != "" {
				out.add(field(label("")+quiet.Render("$ "), fix.Command, command, width, 0)...)
			}
		}
	}
	if len(p.Found) == 0 {
		out.add(field(label("Cause"), "Nothing is wrong.", strong, width, 0)...)
	}
	if p.Moral != "" {
		out.add(field(label("Moral"), oneLine(p.Moral), plain, width, 0)...)
	}
	out.add("")
	out.add(p.paths(width)...)
	out.add(quiet.Render(fmt.Sprintf("Hints used: %d of %d", p.HintsUsed, len(p.Hints))))
	out.section("Why not the others")
	out.add(p.wrongAnswers(width)...)
	for _, cause := range p.Found {
		out.section("The evidence for " + cause.ID)
		out.add(evidenceLines(cause.Evidence, width)...)
	}
	if len(lessons) > 0 {
		out.section("Lessons: press the number")
	}
	for i, lesson := range lessons {
		out.add(field(strong.Render(fmt.Sprint(i+1, " ")), lesson.Title, plain, width, 0)...)
	}
	if p.Origin != "" {
		out.add("")
		out.add(field("", oneLine(p.Origin), quiet, width, 0)...)
	}
	return out
}

func (p *practice) outcome() string {
	switch partly := slices.ContainsFunc(p.Named, func(i int) bool { return p.Suspects[i].Right }); {
	case p.RightCause() && p.RightFix():
		return good.Bold(true).Render("✓ Right: the cause and the fix.")
	case p.RightCause():
		return doubtful.Bold(true).Render("! The right cause, but not the right fix.")
	case partly && len(p.Found) > 1:
		return doubtful.Bold(true).Render("! Partly right: this job has " + verdict.Count(len(p.Found), "fault") + ".")
	case partly:
		return doubtful.Bold(true).Render("! Partly right: you named more than is wrong.")
	}
	return bad.Bold(true).Render("✗ Not this time.")
}

// paths sets the learner's checks beside the fewest that settle it.
func (p *practice) paths(width int) (lines []string) {
	column := func(title string, path []int) []string {
		rows := []string{heading.Render(title + ": " + verdict.Count(len(path), "check"))}
		for _, i := range path {
			l := statusLooks[p.Checks[i].Status]
			rows = append(rows, l.style.Render(l.mark)+" "+p.Checks[i].ID+" "+p.Checks[i].Title)
		}
		return rows
	}
	own, shortest := column("Your path", p.Path), column("The shortest", p.Shortest)
	const half = titleWidth + 8
	if width < 2*half {
		return append(own, shortest...)
	}
	for i := range max(len(own), len(shortest)) {
		lines = append(lines, pad(nth(own, i), half)+nth(shortest, i))
	}
	return lines
}

// wrongAnswers begins with those that the learner gave.
func (p *practice) wrongAnswers(width int) []string {
	var own, others []string
	for i, option := range p.Suspects {
		if option.Right || option.Cause == "" && (p.RightCause() || !slices.Contains(p.Named, i)) {
			continue
		}
		why := field("  ", oneLine(option.Why+" "+option.Ruling), plain, width, 0)
		if slices.Contains(p.Named, i) {
			own = slices.Concat(own, field(bad.Render("✗ "), "You said: "+option.Text, strong, width, 0), why)
		} else {
			others = slices.Concat(others, field("• ", option.Text, strong, width, 0), why)
		}
	}
	for _, i := range p.Chosen {
		if fix := p.Fixes[i]; !fix.Right && !p.RightFix() {
			why := "That leaves the fault in place."
			if fix.Cause != "" {
				why = "That is advice for " + fix.Cause + ", which this job does not have."
			}
			own = slices.Concat(own, field(bad.Render("✗ "), "Your fix: "+fix.Text, strong, width, 0), field("  ", why, plain, width, 0))
		}
	}
	return append(own, others...)
}
