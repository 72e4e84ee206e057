package tui

import (
	"slices"

	"unstick/probes/facts"
)

// wholeJob is what the model keeps for a Snapshot of many nodes.
type wholeJob struct {
	board *nodeBoard // made on first use

	// While one node's own walk is open, focus is its real name, and the job's screens and guide are set aside.
	focus   facts.Host
	screens []screen
	guide   guide
}

// inView gives the real facts of what the screens are about.
func (m *model) inView() facts.Snapshot {
	if m.whole.focus != "" {
		return m.known.Of(m.whole.focus)
	}
	return m.known
}

// overWhole is true while the screens are about a whole job, and not one of its nodes.
func (m *model) overWhole() bool { return m.known.Whole() && m.whole.focus == "" }

// logsInView gives the logs that the evidence on screen points into, with the real names.
func (m *model) logsInView() *facts.Logs {
	switch {
	case m.whole.focus != "":
		return readableHere(m.known, m.inView().Logs.Latest())
	case m.large():
		return m.walker.logs // later ones may hold names that have no alias yet
	}
	return m.known.Logs.Latest()
}

// readableHere keeps the log view from opening a file of this machine that has the path of one on a node.
func readableHere(whole facts.Snapshot, found *facts.Logs) *facts.Logs {
	if found == nil {
		return nil
	}
	ours := map[[2]facts.Path]bool{}
	if shared := whole.Logs.Latest(); shared != nil {
		for _, file := range shared.Files {
			ours[[2]facts.Path{file.Name, file.Via}] = true
		}
	}
	own := *found
	own.Files = slices.Clone(found.Files)
	for i, file := range own.Files {
		if !ours[[2]facts.Path{file.Name, file.Via}] {
			own.Files[i].Via = ""
		}
	}
	return &own
}

// openNode takes the name that is on the screen. Aliases keep the order of the nodes.
func (m *model) openNode(name string) {
	w := &m.whole
	i := slices.IndexFunc(m.walker.snapshot.Nodes, func(n facts.Node) bool { return string(n.Host) == name })
	if i < 0 {
		m.notice = "Nothing has been read from " + name + ", so it has no walk."
		return
	}
	if m.Guided && m.probing {
		m.notice = "Still checking. Please wait."
		return
	}
	m.leaveNode()
	w.focus, w.screens, w.guide, m.guide = m.walker.known.Nodes[i].Host, m.screens, m.guide, guide{}
	m.showWalked()
	m.screens = []screen{m.firstScreen()}
}

func (m *model) leaveNode() {
	w := &m.whole
	if w.focus == "" {
		return
	}
	// Guided mode and the aliases may have come or gone meanwhile.
	w.focus, m.screens, m.guide = "", w.screens, w.guide
	m.guide.news = nil
	m.showWalked()
	if _, guided := m.screens[0].(*guidedScreen); guided != m.Guided {
		m.screens[0] = m.firstScreen()
	}
	for _, open := range m.screens {
		if picker, is := open.(*nodePicker); is {
			picker.rename(m)
		}
	}
}

// ofOneNode gives what a screen about one node shows: in a whole job the culprit, if there is one, after a line that says so.
func (m *model) ofOneNode(width int) (*view, []string) {
	switch culprit := m.walker.culprit; {
	case !m.overWhole():
		return new(m.onShow()), nil
	case culprit == nil:
		return nil, wrap("This is shown for one node at a time. Press N, open a node, and press the same key there.", width)
	default:
		return culprit, append(field("", "This is "+string(culprit.snapshot.Nodes[0].Host)+", the culprit. N opens any other node.", quiet, width, 0), "")
	}
}
