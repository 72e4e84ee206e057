package tui

import (
	tea "charm.land/bubbletea/v2"

	"unstick/probes/facts"
)

// TODO screens
type privacy struct{}

// shown is the Snapshot that may be drawn.
func (m *model) shown(known facts.Snapshot) facts.Snapshot {
	if m.Redact {
		return m.Aliases.Snapshot(known)
	}
	return known
}

func (m *model) toggleAliases() tea.Cmd { return nil }

// drawable is the last that happens to a frame.
func (m *model) drawable(frame string) string {
	if m.ASCII {
		return ToASCII(frame)
	}
	return frame
}

// privacyBadge is for the header. It is empty while the names on screen are the real ones.
func (m *model) privacyBadge() string {
	if !m.Redact && !m.snapshot.Aliased {
		return ""
	}
	return strong.Reverse(true).Render(" ALIASES ")
}
