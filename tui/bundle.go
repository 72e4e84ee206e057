package tui

import tea "charm.land/bubbletea/v2"

// TODO bundle
func (m *model) saveBundle() tea.Cmd { return nil }
