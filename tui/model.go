package tui

import (
	"context"
	"slices"
	"sync"

	"charm.land/bubbles/v2/key"
	"charm.land/bubbles/v2/spinner"
	tea "charm.land/bubbletea/v2"

	"unstick/diagnose/verdict"
	"unstick/probes/facts"
)

// screen is one view of the diagnosis. The model draws the header and the footer around it.
type screen interface {
	// press handles a key that the model has not.
	press(m *model, msg tea.KeyPressMsg) tea.Cmd
	view(m *model, width, height int) []string
	hints(m *model) []key.Binding
}

// typist is a screen that takes text. While it is typing, pastes and every key but Ctrl-C and Ctrl-Z are its own.
type typist interface {
	typing() bool
	write(text string)
}

// claimer is a screen that has its own meaning for some of the model's keys.
type claimer interface {
	claims(msg tea.KeyPressMsg) bool
}

// apart is a screen that is not about the diagnosis, so that the walk's keys and header mean nothing in it.
type apart interface {
	subject() string // for the header
}

// screenMsg is the outcome of a screen's own command. It arrives even if that screen has been closed since.
type screenMsg interface {
	deliver(m *model) tea.Cmd
}

type model struct {
	Options
	ctx           context.Context
	width, height int

	known    facts.Snapshot // as collected, with the real names. It is for probes, and never drawn
	snapshot facts.Snapshot // as shown
	privacy
	result  verdict.Result
	failure error
	walker  walker
	whole   wholeJob

	round     int // of probing, so that what an abandoned one sends is ignored
	roundCtx  context.Context
	stopRound context.CancelFunc
	probing   bool
	watching  bool
	withheld  *facts.Snapshot // this round's facts so far, if they are to be shown only when all have come
	spinner   spinner.Model

	guide   guide
	screens []screen // the walk, and whatever is open on top of it
	asked   bool     // for the directory, which is asked only once unbidden
	notice  string   // until the next key
	host    *model   // in which this one is a guest, if any
	saving  *sync.WaitGroup
}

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

func newModel(ctx context.Context, options Options) *model {
	m := &model{Options: options, ctx: ctx, saving: &sync.WaitGroup{}, spinner: spinner.New(spinner.WithSpinner(spinner.MiniDot))}
	m.walk()
	m.screens = []screen{m.firstScreen()}
	return m
}

func (m *model) Init() tea.Cmd {
	if m.Source == nil {
		return m.startCourse()
	}
	return m.probe()
}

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

func (m *model) top() screen { return m.screens[len(m.screens)-1] }

// aside gives the topmost screen that is apart. Whatever it has opened is apart too, so that no key leads out of it.
func (m *model) aside() apart {
	for _, s := range slices.Backward(m.screens) {
		if s, is := s.(apart); is {
			return s
		}
	}
	return nil
}

func (m *model) open(s screen) { m.screens = append(m.screens, s) }

func (m *model) close() { m.screens = m.screens[:max(1, len(m.screens)-1)] }

func (m *model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	cmd := m.update(msg)
	return m, tea.Batch(cmd, m.startWalk())
}

func (m *model) update(msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case tea.WindowSizeMsg:
		m.width, m.height = msg.Width, msg.Height
	case tea.KeyPressMsg:
		if w := &m.walker; w.veiled && msg.String() != "ctrl+c" && (w.typedAhead != nil || !key.Matches(msg, keys.quit)) {
			w.typedAhead = append(w.typedAhead, msg)
			return nil
		}
		m.notice = ""
		return tea.Batch(m.press(msg), m.resample())
	case tea.PasteMsg:
		if g, is := m.top().(*guest); is {
			return g.pass(msg)
		}
		return m.paste(msg.Content)
	case factsMsg:
		if msg.round == m.round {
			m.learn(msg.update)
			return next(msg.updates)
		}
	case probedMsg:
		if msg.round == m.round {
			return m.probed(msg.err)
		}
	case screenMsg:
		return msg.deliver(m)
	case noticeMsg:
		m.notice = string(msg)
	case spinner.TickMsg:
		if m.probing && !m.Guided {
			var cmd tea.Cmd
			m.spinner, cmd = m.spinner.Update(msg)
			return cmd
		}
	}
	return nil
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

// takesPastes reports whether a paste is the guide's, rather than for a line that is being typed.
func (m *model) takesPastes() bool {
	if g, is := m.top().(*guest); is {
		return g.inner.takesPastes()
	}
	_, guided := m.top().(*guidedScreen)
	return guided || (m.Guided || m.dictating()) && !m.typing() && m.aside() == nil
}

func (m *model) paste(text string) tea.Cmd {
	switch {
	case m.takesPastes():
		if m.notice = ""; m.dictating() && !m.needsSymptom() {
			m.Guided, m.screens = true, []screen{&guidedScreen{}}
		}
		return m.guide.paste(m, text)
	case m.typing():
		m.top().(typist).write(text)
	}
	return nil
}

// needsSymptom holds in dictation until one is stated, since there are no facts to infer it from.
func (m *model) needsSymptom() bool { return m.snapshot.Dictated && m.Symptom == "" }

// probed ends a round.
func (m *model) probed(err error) tea.Cmd {
	before, after, withheld := view{m.snapshot, m.result}, m.guide.after, m.withheld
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

func (m *model) typing() bool {
	s, ok := m.top().(typist)
	return ok && s.typing()
}

func (m *model) press(msg tea.KeyPressMsg) tea.Cmd {
	s, mayClaim := m.top().(claimer)
	isApart := m.aside() != nil
	switch {
	case tiny(m.width, m.height) && key.Matches(msg, keys.quit):
		return tea.Quit // as the window says, even if a line was being typed
	case msg.String() == "esc" && m.whole.focus != "" && len(m.screens) == 1 && !m.typing():
		m.leaveNode() // also in guided mode, where it would go back a step
	case (m.typing() || mayClaim && s.claims(msg)) && msg.String() != "ctrl+c" && !key.Matches(msg, keys.suspend):
		return m.top().press(m, msg)
	case key.Matches(msg, keys.quit):
		return tea.Quit
	case key.Matches(msg, keys.suspend):
		return suspend(&m.notice)
	case key.Matches(msg, keys.guided) && !isApart && len(m.screens) == 1:
		return m.toggleGuided()
	case key.Matches(msg, keys.back) && m.host != nil && len(m.screens) == 1:
		m.leave()
	case key.Matches(msg, keys.back):
		if m.close(); m.needsSymptom() && len(m.screens) == 1 {
			m.open(symptomMenu(m))
		}
	case key.Matches(msg, keys.help):
		if isHelp(m.top()) {
			m.close()
		} else if isApart {
			m.open(newHelp(learnHelp))
		} else {
			m.open(newHelp(walkHelp))
		}
	case key.Matches(msg, keys.explain):
		return m.explain()
	case key.Matches(msg, keys.lesson):
		return m.openLessonOfStep()
	case isApart:
		return m.top().press(m, msg)
	case key.Matches(msg, keys.probe) && m.Demos != nil:
		return m.restart()
	case key.Matches(msg, keys.probe):
		return m.probe()
	case key.Matches(msg, keys.save):
		return m.saveReport()
	case key.Matches(msg, keys.bundle):
		return m.saveBundle()
	case key.Matches(msg, keys.redact):
		return m.toggleAliases()
	case key.Matches(msg, keys.directory):
		m.askDirectory()
	case key.Matches(msg, keys.rates):
		m.screens = append(m.screens[:1], ratesPage())
	case key.Matches(msg, keys.topology):
		m.screens = append(m.screens[:1], topologyPage())
	case key.Matches(msg, keys.nodes):
		m.openNodes()
	case key.Matches(msg, keys.ranks):
		m.screens = append(m.screens[:1], &rankScreen{})
	case key.Matches(msg, keys.timeline):
		m.screens = append(m.screens[:1], &timelineScreen{})
	case key.Matches(msg, keys.symptom):
		m.screens = append(m.screens[:1], symptomMenu(m))
	case key.Matches(msg, keys.choose) && m.Demos != nil:
		m.screens = append(m.screens[:1], demoMenu(m))
	case key.Matches(msg, keys.choose) && m.known.Whole():
		m.notice = "This is one job, on all its nodes. Press N for those."
	case key.Matches(msg, keys.choose) && m.fromBundle():
		m.notice = "A bundle holds one job."
	case key.Matches(msg, keys.choose) && len(m.result.Jobs) > 0:
		m.screens = append(m.screens[:1], jobMenu(m))
	default:
		return m.top().press(m, msg)
	}
	return nil
}
