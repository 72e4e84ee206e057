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
		if w := &m.walker; w.veiled && !key.Matches(msg, keys.interrupt) {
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
