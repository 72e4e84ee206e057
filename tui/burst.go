package tui

import (
	"strings"
	"time"

	"charm.land/bubbles/v2/key"
	tea "charm.land/bubbletea/v2"
)

const (
	// burstGap is shorter than the time between two keys, and longer than that between the pieces of a paste.
	burstGap = 20 * time.Millisecond
	// loneGap is all that a single key waits. Even at 2,400 baud a paste's second character comes sooner.
	loneGap = 5 * time.Millisecond
)

// bursts keeps a paste from being taken as keys in a terminal that does not bracket it. During a guided walk it holds
// keys until they pause, and passes on as a paste what nobody could have typed.
type bursts struct {
	*model
	held  []tea.KeyPressMsg
	frame tea.View
}

// pausedMsg says how many keys were held when the wait began.
type pausedMsg int

func (b *bursts) wait() tea.Cmd {
	held, gap := len(b.held), burstGap
	if held == 1 {
		gap = loneGap
	}
	return tea.Tick(gap, func(time.Time) tea.Msg { return pausedMsg(held) })
}

func (b *bursts) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	var cmds []tea.Cmd
	pass := func(msg tea.Msg) {
		_, cmd := b.model.Update(msg)
		cmds = append(cmds, cmd)
	}
	switch msg := msg.(type) {
	case tea.KeyPressMsg:
		if len(b.held) == 0 && !b.takesPastes() || key.Matches(msg, keys.interrupt) {
			pass(msg)
		} else if b.held = append(b.held, msg); len(b.held) == 1 {
			return b, b.wait()
		}
	case pausedMsg:
		if int(msg) < len(b.held) {
			return b, b.wait()
		}
		if text := textOf(b.held); isPaste(text) {
			pass(tea.PasteMsg{Content: text})
		} else {
			for _, press := range b.held {
				pass(press)
			}
		}
		b.held = nil
	default:
		pass(msg)
	}
	return b, tea.Batch(cmds...)
}

// View is not drawn anew for each character of a paste.
func (b *bursts) View() tea.View {
	if len(b.held) == 0 {
		b.frame = b.model.View()
	}
	return b.frame
}

func textOf(presses []tea.KeyPressMsg) string {
	var text strings.Builder
	for _, press := range presses {
		switch press.String() {
		case "enter":
			text.WriteByte('\r')
		case "ctrl+j":
			text.WriteByte('\n')
		case "tab":
			text.WriteByte('\t')
		default:
			text.WriteString(press.Text)
		}
	}
	return text.String()
}

// isPaste lets through the few keys that a slow link delivers together: numbers, and moves of the walk.
func isPaste(text string) bool {
	const fewKeys = 3
	others := 0
	for _, r := range text {
		if !strings.ContainsRune("0123456789.\r\nnbxvfgjk", r) {
			others++
		}
	}
	return others > fewKeys
}
