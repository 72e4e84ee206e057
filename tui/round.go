package tui

import (
	"context"

	tea "charm.land/bubbletea/v2"

	"unstick/probes/facts"
)

type (
	factsMsg struct {
		round   int
		update  facts.Snapshot
		updates <-chan tea.Msg
	}
	probedMsg struct {
		round int
		err   error
	}
	noticeMsg string
)

// newRound abandons whatever still sends facts.
func (m *model) newRound() {
	if m.stopRound != nil {
		m.stopRound()
	}
	m.roundCtx, m.stopRound = context.WithCancel(m.ctx)
	m.round, m.watching, m.withheld = m.round+1, false, nil
	m.walker.then = nil
}

// probe starts a round of collecting. What is known stays on screen until it is replaced.
func (m *model) probe() tea.Cmd {
	m.newRound()
	if m.probing = true; m.Guided {
		m.withheld = &facts.Snapshot{}
	}
	round, source, pid, again := m.round, m.Source, m.PID, !m.known.Now.IsZero()
	return tea.Batch(m.spinner.Tick, m.stream(func(ctx context.Context, send func(facts.Snapshot)) tea.Msg {
		return probedMsg{round, source.Collect(ctx, pid, func(update facts.Snapshot) {
			if again {
				update.Answers, update.Tried = nil, nil // a bundle's own, which the user may have changed since
			}
			send(update)
		})}
	}))
}

// resample goes on reading rates, except in guided mode, where nothing moves.
func (m *model) resample() tea.Cmd {
	if m.Guided {
		return nil
	}
	return m.watch()
}

// stream passes on the facts that collect sends in this round, and then the message that it returns.
func (m *model) stream(collect func(context.Context, func(facts.Snapshot)) tea.Msg) tea.Cmd {
	ctx, round, updates := m.roundCtx, m.round, make(chan tea.Msg)
	send := func(msg tea.Msg) {
		select {
		case updates <- msg:
		case <-ctx.Done():
		}
	}
	return tea.Batch(next(updates), func() tea.Msg {
		defer close(updates)
		send(collect(ctx, func(update facts.Snapshot) { send(factsMsg{round, update, updates}) }))
		return nil
	})
}

func next(updates <-chan tea.Msg) tea.Cmd { return func() tea.Msg { return <-updates } }

// restart forgets everything, for another job or another recording.
func (m *model) restart() tea.Cmd {
	m.known, m.guide, m.whole, m.walker = facts.Snapshot{}, guide{}, wholeJob{}, walker{walking: m.walker.walking}
	m.screens = []screen{m.firstScreen()}
	m.walk()
	return m.probe()
}

func (m *model) learn(update facts.Snapshot) {
	if m.withheld != nil {
		*m.withheld = m.withheld.Merge(update)
		return
	}
	if m.known = m.known.Merge(update); m.whole.focus != "" {
		m.walker.stale = true // the node's own walk keeps step with the job's
		return
	}
	m.walk()
}

// needsSymptom holds in dictation until one is stated, since there are no facts to infer it from.
func (m *model) needsSymptom() bool { return m.snapshot.Dictated && m.Symptom == "" }

// probed ends a round.
func (m *model) probed(err error) tea.Cmd {
	before, after, withheld := m.onShow(), m.guide.after, m.withheld
	m.guide.after, m.withheld = nil, nil
	if withheld != nil && err == nil {
		// Samples from before a fix would only blur those after it.
		m.known = facts.Snapshot{Answers: m.known.Answers, Tried: m.known.Tried}.Merge(*withheld)
		m.walk()
	}
	return m.afterWalk(func() tea.Cmd {
		cmd := tea.Batch(m.goOn(before, after, err), m.resample())
		if err != nil {
			return cmd
		}
		return tea.Batch(cmd, m.follow())
	})
}

// goOn moves on to a choice when the first round has found nothing to walk.
func (m *model) goOn(before view, after func(view, error), err error) tea.Cmd {
	m.probing, m.whole.board = false, nil
	switch {
	case after != nil:
		if after(before, err); m.needsSymptom() && m.guide.news != nil {
			m.notice = m.guide.news.title + ". Now choose the symptom."
		}
		return nil
	case err != nil:
		m.failure = err
		return tea.Quit
	case m.needsSymptom():
		m.screens = append(m.screens[:1], symptomMenu(m))
		return nil
	}
	if m.askIfNeeded(); len(m.screens) > 1 || m.result.Found || m.known.Whole() || m.dictating() || len(m.result.Steps) == 0 {
		return nil
	}
	if len(m.result.Jobs) > 0 {
		m.open(jobMenu(m))
	} else if m.Symptom == "" && m.round == 1 {
		m.open(symptomMenu(m))
	}
	return nil
}
