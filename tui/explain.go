package tui

import tea "charm.land/bubbletea/v2"

// explain opens an explanation of the evidence or the log line at hand. TODO explain
func (m *model) explain() tea.Cmd { return nil }
