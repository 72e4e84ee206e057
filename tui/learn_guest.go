package tui

import (
	"charm.land/bubbles/v2/key"
	"charm.land/bubbles/v2/spinner"
	tea "charm.land/bubbletea/v2"
)

// guest is a whole model shown as one screen of another. A drill has its own facts that way, and the diagnosis that
// it was opened from is still there afterwards. The host's render draws it.
type guest struct{ inner *model }

// guestMsg is the outcome of a guest's command.
type guestMsg struct {
	guest *guest
	msg   tea.Msg
}

func (msg guestMsg) deliver(*model) tea.Cmd { return msg.guest.pass(msg.msg) }

func (m *model) invite(source Source, symptom string) *guest {
	g := &guest{newModel(m.ctx, Options{Book: m.Book, Source: source, Symptom: symptom, Course: m.course(), Aliases: m.Aliases, ASCII: m.ASCII})}
	g.inner.host, g.inner.saving = m, m.saving
	m.open(g)
	return g
}

// leave gives the screen back to the host.
func (m *model) leave() {
	m.newRound()
	m.stopRound()
	m.host.close()
}

func (g *guest) pass(msg tea.Msg) tea.Cmd {
	_, cmd := g.inner.Update(msg)
	return g.own(cmd)
}

// own makes the answer to a command come back to the guest, unless it is for Bubble Tea.
func (g *guest) own(cmd tea.Cmd) tea.Cmd {
	if cmd == nil {
		return nil
	}
	return func() tea.Msg {
		switch msg := cmd().(type) {
		case tea.BatchMsg:
			for i := range msg {
				msg[i] = g.own(msg[i])
			}
			return msg
		case spinner.TickMsg:
			return nil // a recording is there at once
		case factsMsg, probedMsg, noticeMsg, screenMsg:
			return guestMsg{g, msg}
		default:
			return msg
		}
	}
}

func (*guest) claims(tea.KeyPressMsg) bool                   { return true }
func (g *guest) press(_ *model, msg tea.KeyPressMsg) tea.Cmd { return g.pass(msg) }
func (*guest) view(*model, int, int) []string                { return nil }
func (*guest) hints(*model) []key.Binding                    { return nil }
