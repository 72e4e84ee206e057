package tui

import (
	"unicode/utf8"

	"charm.land/bubbles/v2/key"
	tea "charm.land/bubbletea/v2"

	"unstick/probes/facts"
)

func bind(label, help string, names ...string) key.Binding {
	return key.NewBinding(key.WithKeys(names...), key.WithHelp(label, help))
}

// relabel gives a key the words that fit one screen's footer.
func relabel(binding key.Binding, help string) key.Binding {
	binding.SetHelp(binding.Help().Key, help)
	return binding
}

var keys = struct {
	up, down, first, last, pageUp, pageDown, enter, back, verdict, log, copy, number                                                           key.Binding
	probe, directory, rates, topology, ranks, timeline, save, explain, lesson, bundle, redact, symptom, choose, help, suspend, quit, interrupt key.Binding
	guided, nodes                                                                                                                              key.Binding
}{
	up:        bind("↑ k", "previous step, or scroll up", "up", "k"),
	down:      bind("↓ j", "next step, or scroll down", "down", "j"),
	first:     bind("g", "to the top", "g", "home"),
	last:      bind("G", "to the end", "G", "end"),
	pageUp:    bind("pgup", "", "pgup", "b", "ctrl+b"),
	pageDown:  bind("pgdn", "", "pgdown", "space", "ctrl+f"),
	enter:     bind("enter", "the step in full: what, why, evidence and command", "enter", "right"),
	back:      bind("esc", "back", "esc", "left", "backspace"),
	verdict:   bind("v", "the verdict in full: every cause, proof and advice", "v"),
	log:       bind("l", "open the log at the evidence", "l"),
	copy:      bind("c", "copy the command (needs a terminal with OSC 52)", "c"),
	number:    bind("1-9", "answer a question, or copy a numbered command", "1", "2", "3", "4", "5", "6", "7", "8", "9"),
	probe:     bind("r", "probe again", "r"),
	directory: bind("d", "name the directory to check for GPUDirect Storage", "d"),
	rates:     bind("m", "live rates of each rail and GPU, or a benchmark's plot", "m"),
	topology:  bind("p", "the node's PCIe topology", "p"),
	ranks:     bind("a", "the rank map: all ranks, by node", "a"),
	nodes:     bind("N", "a whole job's nodes, and any one's own walk", "N"),
	timeline:  bind("e", "the timeline: events from the first fault to its effects", "e"),
	save:      bind("s", "save the report as Markdown", "s"),
	bundle:    bind("B", "save a bundle, with your answers", "B"),
	redact:    bind("R", "aliases instead of names and addresses, or back", "R"),
	guided:    bind("w", "guided mode: one step at a time, or back to all steps", "w"),
	explain:   bind("E", "explain the evidence or the log line at hand", "E"),
	lesson:    bind("L", "the lesson behind this step", "L"),
	symptom:   bind("t", "change the symptom", "t"),
	choose:    bind("o", "choose another job, or in the demo another incident", "o"),
	help:      bind("?", "this help", "?"),
	suspend:   bind("ctrl+z", "suspend", "ctrl+z"),
	interrupt: bind("ctrl+c", "quit", "ctrl+c"),
	quit:      bind("q", "quit", "q", "ctrl+c"),
}

// numberOf gives the index that a number key stands for.
func numberOf(text string) int { return int(text[0] - '1') }

// edited applies a key to a line that is being typed.
func edited(text string, msg tea.KeyPressMsg) string {
	switch msg.String() {
	case "backspace", "ctrl+h":
		_, size := utf8.DecodeLastRuneInString(text)
		return text[:len(text)-size]
	case "ctrl+u":
		return ""
	}
	return text + facts.Printable(msg.Text)
}

// moved applies a key that moves through a list.
func moved(cursor, count int, msg tea.KeyPressMsg) int {
	const page = 10
	switch {
	case key.Matches(msg, keys.up):
		cursor--
	case key.Matches(msg, keys.down):
		cursor++
	case key.Matches(msg, keys.pageUp):
		cursor -= page
	case key.Matches(msg, keys.pageDown):
		cursor += page
	case key.Matches(msg, keys.first):
		cursor = 0
	case key.Matches(msg, keys.last):
		cursor = count
	}
	return max(0, min(cursor, count-1))
}
