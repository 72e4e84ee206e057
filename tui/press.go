package tui

import (
	"charm.land/bubbles/v2/key"
	tea "charm.land/bubbletea/v2"
)

func (m *model) typing() bool {
	s, ok := m.top().(typist)
	return ok && s.typing()
}

func (m *model) press(msg tea.KeyPressMsg) tea.Cmd {
	s, mayClaim := m.top().(claimer)
	isApart := m.aside() != nil
	switch {
	case tiny(m.width, m.height) && key.Matches(msg, keys.quit):
		return tea.Quit // as the window says, even if a line was being typed
	case msg.String() == "esc" && m.whole.focus != "" && len(m.screens) == 1 && !m.typing():
		m.leaveNode() // also in guided mode, where it would go back a step
	case (m.typing() || mayClaim && s.claims(msg)) && !key.Matches(msg, keys.interrupt, keys.suspend):
		return m.top().press(m, msg)
	case key.Matches(msg, keys.quit):
		return tea.Quit
	case key.Matches(msg, keys.suspend):
		return suspend(&m.notice)
	case key.Matches(msg, keys.guided) && !isApart && len(m.screens) == 1:
		return m.toggleGuided()
	case key.Matches(msg, keys.back) && m.host != nil && len(m.screens) == 1:
		m.leave()
	case key.Matches(msg, keys.back):
		if m.close(); m.needsSymptom() && len(m.screens) == 1 {
			m.open(symptomMenu(m))
		}
	case key.Matches(msg, keys.help):
		switch {
		case isHelp(m.top()):
			m.close()
		case isApart:
			m.open(newHelp(learnHelp))
		default:
			m.open(newHelp(walkHelp))
		}
	case key.Matches(msg, keys.explain):
		return m.explain()
	case key.Matches(msg, keys.lesson):
		return m.openLessonOfStep()
	case isApart:
		return m.top().press(m, msg)
	case key.Matches(msg, keys.probe) && m.Demos != nil:
		return m.restart()
	case key.Matches(msg, keys.probe):
		return m.probe()
	case key.Matches(msg, keys.save):
		return m.saveReport()
	case key.Matches(msg, keys.bundle):
		return m.saveBundle()
	case key.Matches(msg, keys.redact):
		return m.toggleAliases()
	case key.Matches(msg, keys.directory):
		m.askDirectory()
	case key.Matches(msg, keys.rates):
		m.screens = append(m.screens[:1], ratesPage())
	case key.Matches(msg, keys.topology):
		m.screens = append(m.screens[:1], topologyPage())
	case key.Matches(msg, keys.nodes):
		m.openNodes()
	case key.Matches(msg, keys.ranks):
		m.screens = append(m.screens[:1], &rankScreen{})
	case key.Matches(msg, keys.timeline):
		m.screens = append(m.screens[:1], &timelineScreen{})
	case key.Matches(msg, keys.symptom):
		m.screens = append(m.screens[:1], symptomMenu(m))
	case key.Matches(msg, keys.choose) && m.Demos != nil:
		m.screens = append(m.screens[:1], demoMenu(m))
	case key.Matches(msg, keys.choose) && m.known.Whole():
		m.notice = "This is one job, on all its nodes. Press N for those."
	case key.Matches(msg, keys.choose) && m.fromBundle():
		m.notice = "A bundle holds one job."
	case key.Matches(msg, keys.choose) && len(m.result.Jobs) > 0:
		m.screens = append(m.screens[:1], jobMenu(m))
	case key.Matches(msg, keys.choose):
		m.notice = "There is no other job to choose."
	default:
		return m.top().press(m, msg)
	}
	return nil
}

// takesPastes reports whether a paste is the guide's, rather than for a line that is being typed.
func (m *model) takesPastes() bool {
	if g, is := m.top().(*guest); is {
		return g.inner.takesPastes()
	}
	_, guided := m.top().(*guidedScreen)
	return guided || (m.Guided || m.dictating()) && !m.typing() && m.aside() == nil
}

func (m *model) paste(text string) tea.Cmd {
	switch {
	case m.takesPastes():
		if m.notice = ""; m.dictating() && !m.needsSymptom() {
			m.Guided, m.screens = true, []screen{&guidedScreen{}}
		}
		return m.guide.paste(m, text)
	case m.typing():
		m.top().(typist).write(text)
	}
	return nil
}
