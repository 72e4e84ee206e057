package tui

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"charm.land/bubbles/v2/key"
	tea "charm.land/bubbletea/v2"

	"unstick/diagnose/report"
	"unstick/diagnose/verdict"
	"unstick/probes/facts"
)

var rankKeys = struct{ previous, next, culprit, find key.Binding }{
	previous: bind("←", "", "left"),
	next:     bind("→", "", "right"),
	culprit:  bind("n", "the next culprit", "n"),
	find:     bind("/", "find a rank or host", "/"),
}

// rankScreen shows all nodes at a glance, then a row for each run of alike nodes, then the ranks of one node.
type rankScreen struct {
	moved   bool
	rank    int // the first of the node that the user moved to, which stays put as facts arrive
	finding bool
	query   string

	// As last drawn.
	starts []int // the first node of each row
	stride int   // the nodes in a line of the overview
}

func isCulprit(node verdict.Node) bool { return node.Culprit }

// cursor gives the selected node: until the user moves, the first that stands out.
func (s *rankScreen) cursor(ranks *verdict.RankMap) int {
	if s.moved {
		return max(0, slices.IndexFunc(ranks.Nodes, func(node verdict.Node) bool { return node.Spans.Holds(s.rank) }))
	}
	odd := ranks.Telling(ranks.Nodes)
	return max(0, slices.IndexFunc(ranks.Nodes, func(node verdict.Node) bool { return ranks.Telling([]verdict.Node{node}) == odd }))
}

func (s *rankScreen) moveTo(nodes []verdict.Node, i int) {
	s.moved, s.rank = true, nodes[max(0, min(i, len(nodes)-1))].Spans[0].First
}

// row gives the row that holds a node.
func (s *rankScreen) row(node int) int {
	after, _ := slices.BinarySearch(s.starts, node+1)
	return max(0, after-1)
}

func (s *rankScreen) typing() bool { return s.finding }

func (s *rankScreen) write(text string) { s.query += facts.Printable(strings.TrimSpace(text)) }

func (*rankScreen) claims(msg tea.KeyPressMsg) bool { return key.Matches(msg, rankKeys.previous) }

func (s *rankScreen) press(m *model, msg tea.KeyPressMsg) tea.Cmd {
	ranks := m.result.RankMap
	if ranks == nil || len(s.starts) == 0 {
		s.finding = false
		return nil
	}
	nodes, at := ranks.Nodes, s.cursor(ranks)
	switch {
	case s.finding:
		s.pressInQuery(m, msg, at)
	case key.Matches(msg, rankKeys.find):
		s.finding, s.query = true, ""
	case key.Matches(msg, rankKeys.previous):
		s.moveTo(nodes, at-1)
	case key.Matches(msg, rankKeys.next):
		s.moveTo(nodes, at+1)
	case key.Matches(msg, keys.up):
		s.moveTo(nodes, s.starts[max(0, s.row(at)-1)])
	case key.Matches(msg, keys.down):
		s.moveTo(nodes, max(at, s.starts[min(len(s.starts)-1, s.row(at)+1)]))
	case key.Matches(msg, keys.pageUp):
		s.moveTo(nodes, at-s.stride)
	case key.Matches(msg, keys.pageDown):
		s.moveTo(nodes, at+s.stride)
	case key.Matches(msg, keys.first):
		s.moveTo(nodes, 0)
	case key.Matches(msg, keys.last):
		s.moveTo(nodes, len(nodes))
	case key.Matches(msg, rankKeys.culprit):
		if !s.seek(nodes, at, isCulprit) {
			m.notice = "No culprit is on the map."
		}
	case key.Matches(msg, keys.log):
		return m.openLog(report.Clues(m.result))
	}
	return nil
}

// seek moves to the next node that is wanted, round the end if need be.
func (s *rankScreen) seek(nodes []verdict.Node, at int, wanted func(verdict.Node) bool) bool {
	for step := range nodes {
		if i := (at + 1 + step) % len(nodes); wanted(nodes[i]) {
			s.moveTo(nodes, i)
			return true
		}
	}
	return false
}

func (s *rankScreen) pressInQuery(m *model, msg tea.KeyPressMsg, at int) {
	switch msg.String() {
	case "esc":
		s.finding = false
	case "enter":
		if s.finding = false; s.query == "" {
			return
		}
		nodes := m.result.RankMap.Nodes
		number, err := strconv.Atoi(s.query)
		found := s.seek(nodes, at, func(node verdict.Node) bool { return node.Host == s.query || err == nil && node.Spans.Holds(number) }) ||
			s.seek(nodes, at, func(node verdict.Node) bool { return strings.Contains(node.Host, s.query) })
		if !found {
			m.notice = "No rank or host is " + s.query + "."
		}
	default:
		s.query = edited(s.query, msg)
	}
}

func (s *rankScreen) hints(m *model) []key.Binding {
	switch {
	case s.finding:
		return []key.Binding{relabel(keys.enter, "go there"), relabel(keys.back, "cancel")}
	case m.result.RankMap == nil:
		return []key.Binding{keys.back}
	}
	hints := []key.Binding{keys.back, bind("↑↓", "row"), bind("←→", "node"), relabel(rankKeys.find, "find")}
	if slices.ContainsFunc(m.result.RankMap.Nodes, isCulprit) {
		hints = append(hints, relabel(rankKeys.culprit, "culprit"))
	}
	return slices.Concat(hints, m.timelineHint(), m.logHint())
}

func (s *rankScreen) view(m *model, width, height int) []string {
	ranks, title := m.result.RankMap, strong.Render("Rank map")
	if ranks == nil {
		return frame(fit(wrap("There is no map. It needs a job that is stuck or has failed, and lines that show where its ranks stand.", width-4), height-2), title, "", quiet, width)
	}
	inner, at := width-4, s.cursor(ranks)
	top := []string{rankLegend(ranks), culpritLine(m.result), ""}
	bottom := slices.Concat([]string{""}, nodeLines(ranks.Nodes[at], inner))
	if s.finding {
		bottom = []string{"", "Go to a rank or host: " + s.query + selected.Render(" ")}
	}
	const detailHeight = 4 // whatever the node, so that nothing above it shifts
	room := height - 2 - len(top) - detailHeight
	if room < 3 {
		top, room = top[:2], height-4-len(bottom)
	}
	s.starts, s.stride = rowStarts(ranks.Nodes, room), max(1, room)
	if len(ranks.Nodes) > room && room >= 8 {
		// The overview gives way to a long list, down to half of the room.
		lines := s.overview(ranks, at, inner, max(room/2, room-len(s.starts)-1))
		top, room = slices.Concat(top, lines, []string{""}), room-len(lines)-1
	}
	size := verdict.Count(ranks.World, "rank")
	if ranks.AtLeast {
		size = "at least " + size
	}
	if ranks.Hosts > 0 {
		size += ", " + verdict.Count(ranks.Hosts, "named node")
	}
	return frame(fit(slices.Concat(top, s.rows(ranks, at, inner, max(1, room)), bottom), height-2), title, size, quiet, width)
}

func rankLegend(ranks *verdict.RankMap) string {
	var parts []string
	for _, state := range verdict.RankStates {
		l, count := rankLooks[state], verdict.Thousands(ranks.Count(state))
		if state == verdict.Culprit && ranks.Count(state) == 0 && slices.ContainsFunc(ranks.Nodes, isCulprit) {
			count = "node" // the cause names no rank
		}
		parts = append(parts, l.style.Render(l.mark)+" "+l.word+" "+strong.Render(count))
	}
	return strings.Join(parts, "    ")
}

func culpritLine(result verdict.Result) string {
	if cause := report.Leading(result); cause != nil && cause.Where() != "" {
		return bad.Bold(true).Render(cause.Where()) + "  " + cause.Title
	}
	return "No culprit is named.  " + quiet.Render(result.Title)
}

// rowStarts folds alike neighbours, unless there is a row for each.
func rowStarts(nodes []verdict.Node, room int) (starts []int) {
	for i, node := range nodes {
		if i == 0 || len(nodes) <= room || !node.Like(nodes[i-1]) {
			starts = append(starts, i)
		}
	}
	return starts
}

// overview draws a mark for each node, or for as few as will fit, with the first rank of each line before it.
func (s *rankScreen) overview(ranks *verdict.RankMap, at, width, height int) []string {
	const group = 16
	nodes, margin := ranks.Nodes, max(len("rank"), len(strconv.Itoa(ranks.World)))
	columns, each := group, 1
	for margin+1+2*columns/group*(group+1) <= width {
		columns *= 2
	}
	for columns*each*(height-1) < len(nodes) {
		each *= 2
	}
	s.stride = columns * each
	scale := "a mark is a node"
	if ranks.Hosts == 0 {
		scale = "a mark is " + verdict.Count(each*nodes[0].Spans.Count(), "rank")
	} else if each > 1 {
		scale = "a mark is " + verdict.Count(each, "node")
	}
	lines := []string{quiet.Render(fmt.Sprintf("%*s  %s, and shows the rarest state there", margin, "rank", scale))}
	for first := 0; first < len(nodes); first += s.stride {
		var marks []verdict.RankState
		for cell := range slices.Chunk(nodes[first:min(len(nodes), first+s.stride)], each) {
			marks = append(marks, ranks.Telling(cell))
		}
		line, chosen := quiet.Render(fmt.Sprintf("%*d ", margin, nodes[first].Spans[0].First)), -1
		if at >= first {
			chosen = (at - first) / each
		}
		for i := 0; i < len(marks); i += group {
			line += " " + drawMarks(marks[i:min(len(marks), i+group)], chosen-i)
		}
		lines = append(lines, line)
	}
	return lines
}

// drawMarks styles each run of one state at once.
func drawMarks(states []verdict.RankState, chosen int) string {
	var drawn strings.Builder
	for i := 0; i < len(states); {
		l, end := rankLooks[states[i]], i+1
		for i != chosen && end != chosen && end < len(states) && states[end] == states[i] {
			end++
		}
		drawn.WriteString(l.style.Reverse(i == chosen).Render(strings.Repeat(l.mark, end-i)))
		i = end
	}
	return drawn.String()
}

func (s *rankScreen) rows(ranks *verdict.RankMap, at, width, height int) (rows []string) {
	const maxMarks = 16
	current, marksWidth := s.row(at), 0
	for _, start := range s.starts {
		marksWidth = max(marksWidth, min(maxMarks, ranks.Nodes[start].Spans.Count()))
	}
	first, nameWidth := window(current, len(s.starts), height), min(48, width*2/5)
	for row := first; row < min(len(s.starts), first+height); row++ {
		end := len(ranks.Nodes)
		if row+1 < len(s.starts) {
			end = s.starts[row+1]
		}
		nodes := ranks.Nodes[s.starts[row]:end]
		var hosts []string
		var spans verdict.Spans
		for _, node := range nodes {
			hosts, spans = append(hosts, node.Host), append(spans, node.Spans...)
		}
		slices.SortFunc(spans, func(a, b verdict.Span) int { return a.First - b.First })
		pointer, style, times := " ", plain, ""
		if nodes[0].Culprit {
			style = bad.Bold(true)
		}
		if row == current {
			pointer, style = "▸", style.Reverse(true)
		}
		if len(nodes) > 1 {
			times = "×" + verdict.Thousands(len(nodes))
		}
		l := rankLooks[ranks.Telling(nodes[:1])]
		rows = append(rows, pointer+" "+l.style.Render(l.mark)+" "+style.Render(pad(cmp.Or(verdict.FoldHosts(hosts), unknownHost), nameWidth))+" "+
			pad(drawMarks(statesOf(nodes[0].Spans, maxMarks+1), -1), marksWidth)+" "+pad(times, 6)+" "+quiet.Render(spans.Name()))
	}
	return markScrolled(rows, first > 0, first+height < len(s.starts), width)
}

const unknownHost = "host unknown"

func statesOf(spans verdict.Spans, limit int) (states []verdict.RankState) {
	for _, span := range spans {
		for rank := span.First; rank <= span.Last && len(states) < limit; rank++ {
			states = append(states, span.State)
		}
	}
	return states
}

// nodeLines names the ranks of one node by state.
func nodeLines(node verdict.Node, width int) []string {
	name := heading.Render(cmp.Or(node.Host, unknownHost)) + "  " + node.Spans.Name()
	if node.Culprit && len(node.Spans.In(verdict.Culprit)) == 0 {
		name += "  " + bad.Bold(true).Render("the cause is on this node")
	}
	var parts []string
	for _, state := range verdict.RankStates {
		if spans, l := node.Spans.In(state), rankLooks[state]; len(spans) > 0 {
			parts = append(parts, l.style.Render(l.mark+" "+l.word)+" "+spans.Name())
		}
	}
	if line := strings.Join(parts, "   "); clip(line, width) == line {
		return []string{name, line}
	}
	half := (len(parts) + 1) / 2
	return []string{name, strings.Join(parts[:half], "   "), strings.Join(parts[half:], "   ")}
}
