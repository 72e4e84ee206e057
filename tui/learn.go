package tui

import tea "charm.land/bubbletea/v2"

// openDrill puts the drill of that name on top of whatever is open. TODO learn
func (m *model) openDrill(string) tea.Cmd { return nil }

// finishedLesson records progress, if any is kept. TODO learn
func (m *model) finishedLesson(string) tea.Cmd { return nil }
