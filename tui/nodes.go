package tui

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"charm.land/bubbles/v2/key"
	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"unstick/diagnose/report"
	"unstick/diagnose/verdict"
	"unstick/probes/facts"
)

// nodesScreen is the grid of a whole job's nodes, above the groups of those that came out alike.
type nodesScreen struct{ cursor int }

var findNode = bind("/", "find a node", "/")

func (m *model) openNodes() {
	if !m.known.Whole() {
		m.notice = "This is one node. For all, use --slurm-job, --ssh or --kube."
		return
	}
	m.leaveNode()
	m.screens = append(m.screens[:1], &nodesScreen{})
}

func (s *nodesScreen) press(m *model, msg tea.KeyPressMsg) tea.Cmd {
	groups := m.board().groups
	if len(groups) == 0 {
		return nil
	}
	s.cursor = moved(s.cursor, len(groups), msg)
	switch hosts := groups[s.cursor].Hosts; {
	case key.Matches(msg, findNode):
		m.open(&nodePicker{hosts: m.board().hosts(), aliased: m.Redact})
	case key.Matches(msg, keys.enter) && len(hosts) == 1:
		m.openNode(hosts[0])
	case key.Matches(msg, keys.enter):
		m.open(&nodePicker{hosts: hosts, aliased: m.Redact})
	}
	return nil
}

func (b *nodeBoard) hosts() (hosts []string) {
	for _, group := range b.groups {
		hosts = append(hosts, group.Hosts...)
	}
	slices.SortFunc(hosts, byName)
	return hosts
}

func (*nodesScreen) hints(*model) []key.Binding {
	return []key.Binding{bind("↑↓", "move"), relabel(keys.enter, "a node's own walk"), findNode, keys.back, relabel(keys.probe, "probe")}
}

func (s *nodesScreen) view(m *model, width, height int) []string {
	b, inner := m.board(), width-4
	if len(b.groups) == 0 {
		return frame(fit([]string{"No node has been heard of yet."}, height-2), strong.Render("Nodes"), "", quiet, width)
	}
	at := min(s.cursor, len(b.groups)-1)
	lines := []string{b.tally(inner)}
	if height >= 14 {
		lines = slices.Concat(b.grid(at, inner, height/5), lines, []string{""})
	}
	room := height - 2 - len(lines)
	// A group takes a row at least, so those further away than the room cannot be on the screen.
	var rows []string
	from, to, chosenRow, chosenRows := max(0, at-room), min(len(b.groups), at+room+1), 0, 0
	for i := from; i < to; i++ {
		own := groupRows(b.groups[i], i == at, min(inner-2, readableWidth), room)
		if i == at {
			chosenRow, chosenRows = len(rows), len(own)
		}
		rows = append(rows, own...)
	}
	first := min(chosenRow, window(chosenRow+chosenRows/2, len(rows), room))
	lines = append(lines, markScrolled(rows[first:min(len(rows), first+room)], first > 0, first+room < len(rows), inner)...)
	return frame(fit(lines, height-2), strong.Render(verdict.Count(len(b.cells), "node")), "", quiet, width)
}

// groupRows gives the chosen group all the room, and each other a few lines.
func groupRows(group boardGroup, chosen bool, width, room int) []string {
	const few, indent = 4, "    "
	l, pointer, style, limit := nodeLooks[group.look], " ", strong, few
	if chosen {
		pointer, style, limit = "▸", selected, max(2, room)
	}
	rows := field(pointer+" "+l.style.Render(pad(l.mark+" "+l.word, 13)), group.name, style, width, 2)
	for _, reason := range report.GroupReasons(group.NodeGroup) {
		rows = append(rows, field(indent, reason, plain, width, 0)...)
	}
	if len(rows) > limit {
		rows = append(rows[:limit-1], indent+quiet.Render(fmt.Sprintf("and %d more lines", len(rows)-limit+1)))
	}
	return rows
}

// nodePicker chooses one of many nodes. What is typed narrows them.
type nodePicker struct {
	hosts   []string
	aliased bool
	typed   string
	cursor  int
	columns int
}

func (*nodePicker) typing() bool { return true }

func (s *nodePicker) write(text string) {
	s.typed, s.cursor = s.typed+facts.Printable(strings.TrimSpace(text)), 0
}

// rename forgets the names if the aliases have come or gone.
func (s *nodePicker) rename(m *model) {
	if s.aliased != m.Redact {
		m.screens = slices.DeleteFunc(slices.Clone(m.screens), func(open screen) bool { return open == s })
	}
}

func (s *nodePicker) matches() []string {
	return slices.DeleteFunc(slices.Clone(s.hosts), func(host string) bool { return !strings.Contains(host, s.typed) })
}

func (s *nodePicker) press(m *model, msg tea.KeyPressMsg) tea.Cmd {
	hosts := s.matches()
	moves := map[string]int{"left": -1, "right": 1, "up": -s.columns, "down": s.columns, "pgup": -10 * s.columns, "pgdown": 10 * s.columns}
	switch name := msg.String(); {
	case name == "esc":
		m.close()
	case name == "enter" && len(hosts) > 0:
		m.openNode(hosts[s.cursor])
	case moves[name] != 0:
		s.cursor = max(0, min(s.cursor+moves[name], len(hosts)-1))
	default:
		s.typed, s.cursor = edited(s.typed, msg), 0
	}
	return nil
}

func (s *nodePicker) view(_ *model, width, height int) []string {
	hosts, inner, room, cell := s.matches(), width-4, height-4, 0
	for _, host := range hosts {
		cell = min(inner, max(cell, ansi.StringWidth(host)+3))
	}
	s.columns = max(1, inner/cmp.Or(cell, inner))
	lines := []string{heading.Render("> ") + s.typed + selected.Render(" "), ""}
	if len(hosts) == 0 {
		lines = append(lines, "No name has that in it.")
	}
	rows := slices.Collect(slices.Chunk(hosts, s.columns))
	first := window(s.cursor/s.columns, len(rows), room)
	for i, row := range rows[first:min(len(rows), first+room)] {
		var line strings.Builder
		for j, host := range row {
			if (first+i)*s.columns+j == s.cursor {
				line.WriteString(pad("▸"+selected.Render(host), cell))
			} else {
				line.WriteString(pad(" "+host, cell))
			}
		}
		lines = append(lines, line.String())
	}
	return frame(fit(lines, height-2), strong.Render("Which node? Type a part of its name"), verdict.Count(len(hosts), "node"), quiet, width)
}

func (*nodePicker) hints(*model) []key.Binding {
	return []key.Binding{bind("←↑↓→", "move"), relabel(keys.enter, "its own walk"), keys.back}
}
