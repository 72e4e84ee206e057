package tui

import (
	"slices"
	"strings"

	"charm.land/bubbles/v2/key"

	"unstick/diagnose/verdict"
)

func newHelp(write func(m *model, width int) page) *pageScreen {
	s := newPage(write)
	s.isHelp = true
	return s
}

func isHelp(s screen) bool {
	page, is := s.(*pageScreen)
	return is && page.isHelp
}

// listKeys gives each key a line, with its help at the indent.
func (p *page) listKeys(indent, width int, bindings ...key.Binding) {
	for _, binding := range bindings {
		p.add(field(strong.Render(pad(binding.Help().Key, indent)), binding.Help().Desc, plain, width, 0)...)
	}
}

func walkHelp(m *model, width int) page {
	p := page{title: "Help"}
	if m.Guided {
		p.section("In guided mode")
		p.listKeys(7, width, append(guidedHelp(), keys.guided)...)
	}
	groups := []struct {
		title string
		keys  []key.Binding
	}{
		{"In the walk", []key.Binding{keys.up, keys.down, keys.enter, keys.back, keys.verdict, keys.log, keys.explain, keys.copy, keys.number, keys.probe, keys.symptom, keys.quit}},
		{"More screens", []key.Binding{keys.ranks, keys.timeline, keys.nodes, keys.rates, keys.topology, keys.lesson, keys.directory, keys.choose}},
		{"To share", []key.Binding{keys.save, keys.bundle, keys.redact, keys.guided}},
		{"In the log", logHelp()},
		{"In the rank map", []key.Binding{rankKeys.find, rankKeys.culprit}},
	}
	first := 0 // the keys of the screen that help was asked on
	switch m.screens[max(0, slices.IndexFunc(m.screens, isHelp)-1)].(type) {
	case *logScreen:
		first = 3
	case *rankScreen:
		first = 4
	}
	for _, group := range slices.Concat(groups[first:first+1], groups[:first], groups[first+1:]) {
		p.section(group.title)
		p.listKeys(7, width, group.keys...)
	}
	p.lines = p.lines[1:]
	var legend []string
	for _, status := range []verdict.Status{verdict.Pass, verdict.Fail, verdict.Suspect, verdict.Unknown, verdict.Skipped} {
		legend = append(legend, statusLooks[status].style.Render(statusLooks[status].mark)+" "+statusLooks[status].word)
	}
	p.add("", strings.Join(legend, "   "), "")
	p.add(wrap("unstick only reads. Its one call to the job is a status query to NCCL's RAS port, made only when that is safe. "+
		"It never signals the job, or runs the commands that it shows.", width)...)
	return p
}

func learnHelp(_ *model, width int) page {
	p := page{title: "Help"}
	p.add(wrap("A drill is a recorded incident. Check what you like, in any order. Each check shows its facts first: "+
		"make up your mind, then ask for ours. When you know, name the cause and the fix.", width)...)
	p.add("")
	p.listKeys(7, width,
		bind("↑ ↓", "move, or scroll; g and G go to the ends"), bind("enter", "go on; on a check's facts, show our judgement"),
		relabel(drillKeys.answer, "answer: name the cause, and then the fix"), relabel(drillKeys.hint, "one more hint"),
		relabel(drillKeys.page, "the user's page again, with the hints so far"), relabel(keys.log, "read the job's log"),
		keys.explain, keys.lesson, keys.back, keys.quit)
	p.section("In the log")
	p.listKeys(7, width, logHelp()...)
	p.add("")
	p.add(wrap("In the menu, ✓ is done and · is a drill to try again. Nothing here looks at this machine.", width)...)
	return p
}
