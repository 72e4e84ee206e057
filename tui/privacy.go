package tui

import (
	"strings"

	tea "charm.land/bubbletea/v2"

	"unstick/diagnose"
	"unstick/diagnose/verdict"
	"unstick/playbooks"
	"unstick/probes/facts"
	"unstick/probes/redact"
)

// privacy is what the model keeps for aliases.
type privacy struct {
	real *verdict.Result // of the known Snapshot; nil until a screen needs it
}

// keeper is a screen that keeps text from one frame to the next, which must change when the aliases come or go.
type keeper interface {
	rename(m *model) tea.Cmd
}

// hiding is true while the real names are at hand, and must not be drawn.
func (m *model) hiding() bool { return m.Redact && !m.known.Aliased }

// shown is the Snapshot that may be drawn.
func (m *model) shown(known facts.Snapshot) facts.Snapshot {
	if m.real = nil; m.Redact {
		return m.Aliases.Snapshot(known)
	}
	return known
}

// shownBook leaves a site's contacts and file names out while names are hidden.
func (m *model) shownBook() *playbooks.Book {
	if m.snapshot.Aliased {
		return m.Book.WithAliases()
	}
	return m.Book
}

// aliaser is for text that does not come from the shown Snapshot. It is nil while nothing is hidden.
func (m *model) aliaser() func(string) string {
	if !m.hiding() {
		return nil
	}
	return m.Aliases.Text
}

// aliased makes an error, or any other text from outside, fit to draw.
func (m *model) aliased(text string) string {
	if text = facts.Clean(text); m.hiding() {
		return m.Aliases.Text(text)
	}
	return text
}

// aliasedPath puts the path in a node's logs, since the table remembers the last of the Snapshot's own.
func (m *model) aliasedPath(path facts.Path) string {
	if !m.hiding() {
		return string(path)
	}
	node := facts.Node{Logs: facts.Read("", m.known.Now, facts.Logs{Files: []facts.LogFile{{Name: path}}}, nil)}
	return string(m.Aliases.Snapshot(facts.Snapshot{Nodes: []facts.Node{node}}).Nodes[0].Logs.Latest().Files[0].Name)
}

// realResult leads from what was chosen on the screen back to the machine. It is never drawn as it is.
func (m *model) realResult() verdict.Result {
	if !m.hiding() {
		return m.result
	}
	if m.real == nil {
		m.real = new(diagnose.Walk(m.Book, m.inView(), m.Symptom))
	}
	return *m.real
}

// realPath undoes the alias of an offered mount at the start of a path.
func (m *model) realPath(typed string) string {
	path, longest := typed, 0
	for _, mount := range m.realResult().Mounts {
		alias := m.aliasedPath(facts.Path(mount))
		if rest, found := strings.CutPrefix(typed, alias); found && (rest == "" || rest[0] == '/') && len(alias) > longest {
			path, longest = mount+rest, len(alias)
		}
	}
	return path
}

func (m *model) toggleAliases() tea.Cmd {
	if m.known.Aliased {
		m.notice = "This bundle holds only aliases. Its owner has the real names."
		return nil
	}
	if m.Aliases == nil {
		m.Aliases = redact.New()
	}
	if m.Redact, m.notice = !m.Redact, "Real names are shown. Press R for aliases."; m.Redact {
		m.notice = "Aliases are on. A command that has one will not run as it is."
	}
	if m.walk(); m.large() {
		m.walker.veiled = true
		for _, open := range m.screens {
			if s, is := open.(*logScreen); is {
				s.reader.stop() // a search that ended now would say what it looked for
			}
		}
		return nil
	}
	return m.renameScreens()
}

func (m *model) renameScreens() tea.Cmd {
	var cmds []tea.Cmd
	for _, open := range m.screens {
		if s, keeps := open.(keeper); keeps {
			cmds = append(cmds, s.rename(m))
		}
	}
	return tea.Batch(cmds...)
}

// rename is for the menu of jobs, the only one that is made of facts.
func (s *menuScreen) rename(m *model) tea.Cmd { //nolint:unparam // as keeper has it
	if jobs := jobMenu(m); s.title == jobs.title && len(s.items) == len(jobs.items) {
		s.items = jobs.items
	}
	return nil
}

// privacyBadge is for the header. It is empty while the names on screen are the real ones.
func (m *model) privacyBadge() string {
	if !m.Redact && !m.snapshot.Aliased {
		return ""
	}
	return strong.Reverse(true).Render(" ALIASES ")
}
