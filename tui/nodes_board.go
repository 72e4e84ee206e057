package tui

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"unstick/diagnose/report"
	"unstick/diagnose/verdict"
	"unstick/probes/facts"
)

// nodeLooks has a node's states, and while it is pending those of its contact, the most notable first.
var nodeLooks = []look{
	{"✗", string(verdict.NodeCulprit), bad.Bold(true)},
	{"?", string(verdict.NodeUnreached), doubtful.Bold(true)},
	{"!", string(verdict.NodeOdd), doubtful},
	{"·", string(facts.ContactQueued), quiet},
	{"o", string(facts.ContactConnecting), accent},
	{"↑", string(facts.ContactCopying), accent},
	{"•", string(facts.ContactProbing), accent},
	{"•", string(verdict.NodePending), accent},
	{"✓", "answered", good},
	{"✓", string(verdict.NodeUsual), good},
}

// nodeBoard is a whole job's nodes, arranged once for many frames.
type nodeBoard struct {
	groups []boardGroup
	cells  []int // for each node in the order of their names, its group
}

type boardGroup struct {
	verdict.NodeGroup
	look int // among nodeLooks
	name string
}

// byName puts gpu9 before gpu10.
func byName(a, b string) int {
	stemA, stemB := strings.TrimRight(a, "0123456789"), strings.TrimRight(b, "0123456789")
	return cmp.Or(strings.Compare(stemA, stemB), len(a)-len(b), strings.Compare(a, b))
}

// progressGroups sorts the nodes that the latest walk has not settled by how far their contact has come.
func progressGroups(walked []verdict.NodeGroup, contacts map[facts.Host]facts.Contact) (groups []verdict.NodeGroup) {
	settled, waiting := map[facts.Host]bool{}, map[verdict.NodeState][]string{}
	underWay := map[string]bool{}
	for name, contact := range contacts {
		if contact.State != facts.ContactDone && contact.State != facts.ContactFailed {
			underWay[string(name)], underWay[string(contact.Host)] = true, true
		}
	}
	for _, group := range walked {
		group.Hosts = slices.DeleteFunc(slices.Clone(group.Hosts), func(host string) bool { return underWay[host] })
		if group.State != verdict.NodePending && len(group.Hosts) > 0 {
			groups = append(groups, group)
			for _, host := range group.Hosts {
				settled[facts.Host(host)] = true
			}
		}
	}
	for name, contact := range contacts {
		state := cmp.Or(map[facts.ContactState]verdict.NodeState{facts.ContactDone: "answered", facts.ContactFailed: verdict.NodeUnreached}[contact.State], verdict.NodeState(contact.State))
		if !settled[name] && !settled[contact.Host] {
			waiting[state] = append(waiting[state], string(cmp.Or(contact.Host, name)))
		}
	}
	for state, hosts := range waiting {
		groups = append(groups, verdict.NodeGroup{Hosts: hosts, State: state})
	}
	return groups
}

func (m *model) board() *nodeBoard {
	w := &m.whole
	if w.board != nil {
		return w.board
	}
	groups, contacts := m.walker.result.Nodes, m.known.Contacts
	if m.hiding() {
		contacts = m.walker.snapshot.Contacts
	}
	if m.probing && !m.Guided {
		groups = progressGroups(groups, contacts)
	}
	w.board = &nodeBoard{}
	for _, group := range groups {
		group.Hosts = slices.SortedFunc(slices.Values(group.Hosts), byName)
		look := max(0, slices.IndexFunc(nodeLooks, func(l look) bool { return l.word == cmp.Or(string(group.State), string(facts.ContactQueued)) }))
		w.board.groups = append(w.board.groups, boardGroup{group, look, report.GroupName(group)})
	}
	slices.SortStableFunc(w.board.groups, func(a, b boardGroup) int { return a.look - b.look })
	type cell struct {
		host  string
		group int
	}
	var cells []cell
	for i, group := range w.board.groups {
		for _, host := range group.Hosts {
			cells = append(cells, cell{host, i})
		}
	}
	slices.SortFunc(cells, func(a, b cell) int { return byName(a.host, b.host) })
	for _, c := range cells {
		w.board.cells = append(w.board.cells, c.group)
	}
	return w.board
}

// tally counts the nodes in each state, which also explains the marks. A lone notable node is named if there is room.
func (b *nodeBoard) tally(width int) (line string) {
	counts, names := make([]int, len(nodeLooks)), make([]string, len(nodeLooks))
	for _, group := range b.groups {
		counts[group.look], names[group.look] = counts[group.look]+len(group.Hosts), group.Hosts[0]
	}
	for _, naming := range []bool{true, false} {
		var parts []string
		for i, l := range nodeLooks {
			who := verdict.Thousands(counts[i])
			if naming && counts[i] == 1 && slices.Contains(report.NodeStates[:3], verdict.NodeState(l.word)) {
				who = names[i]
			}
			if counts[i] > 0 {
				parts = append(parts, l.style.Render(l.mark)+" "+who+" "+l.word)
			}
		}
		if line = strings.Join(parts, "  "); ansi.StringWidth(line) <= width {
			break
		}
	}
	return line
}

// grid has a mark for each node. Where they do not fit, a mark stands for several, and shows the most notable.
func (b *nodeBoard) grid(chosen, width, height int) []string {
	const block = 8
	gap := ""
	if 2*len(b.cells) <= width*height*3/4 {
		gap = " "
	}
	perRow := max(1, (width+1)/(block*(1+len(gap))+1)) * block
	each := 1
	for each*perRow*height < len(b.cells) {
		each *= 2
	}
	var rows []string
	for row := range slices.Chunk(b.cells, each*perRow) {
		var line strings.Builder
		for i, nodes := range slices.Collect(slices.Chunk(row, each)) {
			if i > 0 && i%block == 0 {
				line.WriteByte(' ')
			}
			l := nodeLooks[b.groups[slices.Min(nodes)].look]
			line.WriteString(l.style.Reverse(slices.Contains(nodes, chosen) && 2*len(b.groups[chosen].Hosts) <= len(b.cells)).Render(l.mark) + gap)
		}
		rows = append(rows, line.String())
	}
	if each > 1 {
		rows = append(rows, quiet.Render(fmt.Sprintf("Each mark is the most notable of %d nodes, in the order of their names.", each)))
	}
	return rows
}

// nodesLine stands for the grid on the first screen of a whole job.
func (m *model) nodesLine(width int) []string {
	if !m.overWhole() || len(m.board().cells) == 0 {
		return nil
	}
	pointer := strong.Render(keys.nodes.Help().Key) + quiet.Render(" opens them")
	return []string{spread(" "+quiet.Render("Nodes")+"  "+m.board().tally(width-ansi.StringWidth(pointer)-10), pointer, width-1)}
}

// nodeRows are for the guide's verdict.
func (m *model) nodeRows() []row {
	if !m.overWhole() || len(m.result.Nodes) == 0 {
		return nil
	}
	return []row{{label: "Nodes", text: report.NodeTally(m.result.Nodes) + "."}}
}
