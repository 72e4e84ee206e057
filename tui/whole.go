package tui

import (
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"

	"unstick/diagnose"
	"unstick/diagnose/report"
	"unstick/diagnose/verdict"
	"unstick/probes/facts"
)

// leastRest is how long a whole job's verdict stands while facts arrive. After a longer walk it stands as long as that took.
const leastRest = 250 * time.Millisecond

// wholeJob is what the model keeps for a Snapshot of many nodes, whose walk takes too long to wait for.
type wholeJob struct {
	walkedJob
	stale, walking bool
	restsUntil     time.Time
	then           func() tea.Cmd // waits for a walk of all that is known
	board          *nodeBoard     // made on first use

	// While one node's own walk is open, focus is its real name, and the job's screens and guide are set aside.
	focus   facts.Host
	screens []screen
	guide   guide
}

// walkedJob is the latest walk of a whole job.
type walkedJob struct {
	view                   // as shown
	known   facts.Snapshot // what it was made of, with the real names
	logs    *facts.Logs    // of all nodes, likewise
	real    verdict.Result // likewise
	culprit *view          // the first one's own
	aliased bool
	took    time.Duration
}

// walkWhole starts a walk if one is due. One runs at a time, away from the screen's goroutine.
func (m *model) walkWhole() tea.Cmd {
	w := &m.whole
	if !w.stale || w.walking || m.probing && w.then == nil && time.Now().Before(w.restsUntil) {
		return nil
	}
	w.stale, w.walking = false, true
	options, known, needsReal := m.Options, m.known, m.hiding() && (!m.probing || w.then != nil)
	return func() tea.Msg {
		began, job := time.Now(), walkedJob{known: known, logs: known.AllLogs().Latest(), aliased: options.Redact}
		if job.snapshot = known; options.Redact {
			job.snapshot = options.Aliases.Snapshot(known)
		}
		if job.result = diagnose.Walk(options.Book, job.snapshot, options.Symptom); needsReal {
			job.real = diagnose.Walk(options.Book, known, options.Symptom)
		}
		culprits := report.HostsIn(job.result.Nodes, verdict.NodeCulprit)
		if i := slices.IndexFunc(job.snapshot.Nodes, func(n facts.Node) bool { return slices.Contains(culprits, string(n.Host)) }); i >= 0 {
			own := job.snapshot.Of(job.snapshot.Nodes[i].Host)
			job.culprit = &view{own, diagnose.Walk(options.Book, own, options.Symptom)}
		}
		job.took = time.Since(began)
		return job
	}
}

func (job walkedJob) deliver(m *model) tea.Cmd {
	w := &m.whole
	w.walking, w.restsUntil = false, time.Now().Add(max(leastRest, job.took))
	if job.aliased == m.Redact && m.known.Whole() {
		w.walkedJob = job
		m.showWhole()
	}
	if then := w.then; then != nil && !w.stale {
		w.then = nil
		return then()
	}
	return nil
}

// afterWalk calls then once the Result is of all that is known, which for one node it always is.
func (m *model) afterWalk(then func() tea.Cmd) tea.Cmd {
	if m.whole.stale || m.whole.walking {
		m.whole.then = then
		return nil
	}
	return then()
}

// showWhole puts up the latest walk, or that of the node in focus. One with names that are now hidden is never shown.
func (m *model) showWhole() {
	w := &m.whole
	if w.board = nil; w.aliased != m.Redact || w.result.Schema == 0 {
		w.walkedJob = walkedJob{aliased: m.Redact, view: view{facts.Snapshot{Now: m.known.Now}, diagnose.Walk(m.Book, facts.Snapshot{}, m.Symptom)}}
	}
	if m.snapshot, m.result, m.real = w.snapshot, w.result, &w.real; w.focus != "" {
		m.snapshot = m.shown(m.inView())
		m.result = diagnose.Walk(m.Book, m.snapshot, m.Symptom)
	}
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
	case m.overWhole():
		return m.whole.logs
	case m.known.Whole():
		return readableHere(m.known, m.inView().Logs.Latest())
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
	i := slices.IndexFunc(w.snapshot.Nodes, func(n facts.Node) bool { return string(n.Host) == name })
	if i < 0 {
		m.notice = "Nothing has been read from " + name + ", so it has no walk."
		return
	}
	if m.Guided && m.probing {
		m.notice = "Still checking. Please wait."
		return
	}
	m.leaveNode()
	w.focus, w.screens, w.guide, m.guide = w.known.Nodes[i].Host, m.screens, m.guide, guide{}
	m.showWhole()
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
	m.showWhole()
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
	switch culprit := m.whole.culprit; {
	case !m.overWhole():
		return &view{m.snapshot, m.result}, nil
	case culprit == nil:
		return nil, wrap("This is shown for one node at a time. Press N, open a node, and press the same key there.", width)
	default:
		return culprit, append(field("", "This is "+string(culprit.snapshot.Nodes[0].Host)+", the culprit. N opens any other node.", quiet, width, 0), "")
	}
}

func topologyPage() *pageScreen {
	return newPage(func(m *model, width int) page {
		node, lead := m.ofOneNode(width)
		p := page{title: "Topology", lines: lead}
		if node != nil {
			p.add(Topology(node.snapshot, width)...)
		}
		return p
	})
}
