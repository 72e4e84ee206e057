package tui

import (
	"context"
	"slices"

	tea "charm.land/bubbletea/v2"

	"unstick/diagnose/report"
	"unstick/probes/facts"
)

// Follower supplies the facts anew when the logs have grown.
type Follower interface {
	// Next waits, and gives what replaces known. cited are the logs that prove its fault. After an error none follows.
	Next(ctx context.Context, pid int, known facts.Snapshot, cited []int) (facts.Snapshot, error)
}

type followedMsg struct {
	round int
	next  facts.Snapshot
	err   error
}

// follow goes on from where a round of probing ends. Later facts come whole, so that the verdict does not flicker.
func (m *model) follow() tea.Cmd {
	if m.Follower == nil || m.Guided {
		return nil
	}
	ctx, round, follower, pid, known, cited := m.roundCtx, m.round, m.Follower, m.PID, m.known, report.Cited(m.result)
	return func() tea.Msg {
		next, err := follower.Next(ctx, pid, known, cited)
		return followedMsg{round, next, err}
	}
}

func (msg followedMsg) deliver(m *model) tea.Cmd {
	if msg.round != m.round {
		return nil
	}
	if msg.err != nil {
		if m.notice = "No longer following: " + m.aliased(msg.err.Error()) + "."; m.known.Logs.Latest() != nil {
			last := *m.known.Logs.Latest()
			last.Following = m.notice
			m.known.Logs = facts.Read(m.known.Logs.Source, m.known.Now, last, nil)
			m.walk()
		}
		return nil
	}
	kept := facts.Snapshot{Answers: m.known.Answers, Tried: m.known.Tried}
	if m.watching {
		kept.Nodes = m.known.Nodes // with the readings that the screen plots
	}
	m.known = kept.Merge(msg.next)
	m.walk()
	if s, reading := m.top().(*logScreen); reading && !m.typing() && outdated(s.known, m.known.Logs.Latest()) {
		m.notice = "The log's files have changed. Press esc, then l, to see them as they are now."
	}
	return m.afterWalk(m.follow)
}

// outdated reports whether the files have done more than grow. An open log view keeps to those that it began with.
func outdated(shown, now *facts.Logs) bool {
	return now != nil && !slices.EqualFunc(shown.Files, now.Files, func(a, b facts.LogFile) bool { return a.Name == b.Name && a.Lines <= b.Lines })
}
