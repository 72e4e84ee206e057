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

const (
	// leastRest is how long a large input's verdict stands while facts arrive. After a longer walk it stands as long as that took.
	leastRest = 250 * time.Millisecond
	// manyWriters is how many processes and files of a log take about 3 ms to walk with aliases.
	manyWriters = 256
)

// walker walks a large Snapshot away from the screen's goroutine, so that no key waits for it.
type walker struct {
	finishedWalk
	stale, walking bool
	restsUntil     time.Time
	then           []func() tea.Cmd // they wait for a walk of all that is known

	// veiled holds from when the aliases come or go until a walk has caught up. The keys pressed meanwhile are kept.
	veiled     bool
	typedAhead []tea.KeyPressMsg
}

type finishedWalk struct {
	view                   // as shown
	logs    *facts.Logs    // of all nodes, with the real names
	real    verdict.Result // likewise
	culprit *view          // in a whole job, the first one's own
	aliased bool
	took    time.Duration
}

// large leaves dictation out, whose next prompt depends on a walk of the last answer.
func (m *model) large() bool {
	found := m.known.Logs.Latest()
	return m.known.Whole() || found != nil && !m.known.Dictated && len(found.Processes)+len(found.Files) > manyWriters
}

// walk brings the Result up to date. That of a large Snapshot follows a moment later.
func (m *model) walk() {
	if news := m.guide.news; news != nil && news.aliased != m.Redact {
		m.guide.news = nil // it may hold the names that are now to be hidden
	}
	if m.walker.stale = m.large(); m.walker.stale {
		m.showWalked()
		return
	}
	m.snapshot = m.shown(m.known)
	m.result = diagnose.Walk(m.Book, m.snapshot, m.Symptom)
	m.walker.finishedWalk = finishedWalk{view: view{m.snapshot, m.result, m.known}, aliased: m.Redact}
}

// startWalk starts one if it is due. One runs at a time.
func (m *model) startWalk() tea.Cmd {
	w := &m.walker
	hurried := !m.probing || w.then != nil || w.veiled
	if !w.stale || w.walking || !hurried && time.Now().Before(w.restsUntil) {
		return nil
	}
	w.stale, w.walking = false, true
	options, known, needsReal := m.Options, m.known, m.hiding() && (hurried || !m.known.Whole())
	return func() tea.Msg {
		began, done := time.Now(), finishedWalk{view: view{known: known}, logs: known.AllLogs().Latest(), aliased: options.Redact}
		if done.snapshot = known; options.Redact {
			done.snapshot = options.Aliases.Snapshot(known)
		}
		if done.result = diagnose.Walk(options.Book, done.snapshot, options.Symptom); needsReal {
			done.real = diagnose.Walk(options.Book, known, options.Symptom)
		}
		culprits := report.HostsIn(done.result.Nodes, verdict.NodeCulprit)
		if i := slices.IndexFunc(done.snapshot.Nodes, func(n facts.Node) bool { return slices.Contains(culprits, string(n.Host)) }); i >= 0 {
			own := done.snapshot.Of(done.snapshot.Nodes[i].Host)
			done.culprit = &view{snapshot: own, result: diagnose.Walk(options.Book, own, options.Symptom)}
		}
		done.took = time.Since(began)
		return done
	}
}

func (done finishedWalk) deliver(m *model) tea.Cmd {
	w := &m.walker
	w.walking, w.restsUntil = false, time.Now().Add(max(leastRest, done.took))
	if done.aliased == m.Redact && m.large() {
		w.finishedWalk = done
		m.showWalked()
	}
	var cmds []tea.Cmd
	if w.veiled && (done.aliased == m.Redact || !m.large()) {
		typedAhead := w.typedAhead
		w.veiled, w.typedAhead = false, nil
		cmds = append(cmds, m.renameScreens())
		for _, press := range typedAhead {
			cmds = append(cmds, m.update(press))
		}
	}
	waiting := w.then
	w.then = nil
	for _, then := range waiting {
		cmds = append(cmds, m.afterWalk(then))
	}
	return tea.Batch(cmds...)
}

// afterWalk calls then once the Result is of all that is known, which for a small Snapshot it always is.
func (m *model) afterWalk(then func() tea.Cmd) tea.Cmd {
	if w := &m.walker; w.stale || w.walking {
		w.then = append(w.then, then)
		return nil
	}
	return then()
}

// walkThen is for what must see the outcome of a change, and has no command to give.
func (m *model) walkThen(then func()) {
	m.walk()
	m.afterWalk(func() tea.Cmd {
		then()
		return nil
	})
}

// showWalked puts up the latest walk, or that of the node in focus. One with names that are now hidden is never shown.
func (m *model) showWalked() {
	w := &m.walker
	if m.whole.board = nil; w.aliased != m.Redact {
		w.finishedWalk = finishedWalk{aliased: m.Redact, view: view{snapshot: facts.Snapshot{Now: m.known.Now}, result: diagnose.Walk(m.Book, facts.Snapshot{}, m.Symptom)}}
	}
	if m.snapshot, m.result, m.real = w.snapshot, w.result, &w.real; m.whole.focus != "" {
		m.snapshot = m.shown(m.inView())
		m.result = diagnose.Walk(m.Book, m.snapshot, m.Symptom)
	}
}
