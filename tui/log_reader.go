package tui

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	tea "charm.land/bubbletea/v2"

	"unstick/probes/facts"
	"unstick/probes/logs"
)

const (
	// logReach is how many rows are held on each side of a place. More are read when a fifth of them is left.
	logReach = 1000
	// logStall is how long a file may take to answer.
	logStall = 5 * time.Second
)

// logReader runs one pass over the logs at a time, away from the screen's goroutine.
type logReader struct {
	browser  *logs.Browser
	reread   func() bool // it may block
	pass     int         // so that what an abandoned one sends is ignored
	cancel   context.CancelFunc
	progress facts.Progress
}

// logMsg is the progress of a pass, or what to do at its end.
type logMsg struct {
	reader   *logReader
	pass     int
	progress facts.Progress
	more     <-chan tea.Msg
	finish   func(*model) tea.Cmd
}

func (r *logReader) busy() bool { return r.cancel != nil }

func (r *logReader) stop() {
	if r.busy() {
		r.cancel()
	}
	r.pass, r.cancel, r.progress = r.pass+1, nil, facts.Progress{}
}

// start replaces the pass under way. work must not touch the screen, but the function that it returns may.
func (r *logReader) start(m *model, work func(context.Context) func(*model) tea.Cmd) tea.Cmd {
	r.stop()
	ctx, cancel := context.WithCancel(m.ctx)
	r.cancel = cancel
	pass, reports := r.pass, make(chan tea.Msg, 1)
	return tea.Batch(next(reports), func() tea.Msg {
		defer close(reports)
		return logMsg{reader: r, pass: pass, finish: work(logs.WithProgress(ctx, func(progress facts.Progress) {
			select {
			case reports <- logMsg{reader: r, pass: pass, progress: progress, more: reports}:
			default:
			}
		}))}
	})
}

func (msg logMsg) deliver(m *model) tea.Cmd {
	switch r := msg.reader; {
	case msg.pass != r.pass:
		return nil
	case msg.finish == nil:
		r.progress = msg.progress
		return next(msg.more)
	default:
		r.stop()
		return msg.finish(m)
	}
}

func (r *logReader) browse(m *model, query logs.Query, then func(*model, logs.Window) tea.Cmd) tea.Cmd {
	browser, reread := r.browser, r.reread
	query.Filter.Alias = m.aliaser()
	return r.start(m, func(ctx context.Context) func(*model) tea.Cmd {
		query.Reach, query.Reread = logReach, reread()
		window, err := browser.Browse(ctx, query)
		return func(m *model) tea.Cmd {
			if err != nil {
				m.notice = m.aliased(err.Error())
				return nil
			}
			return then(m, window)
		}
	})
}

func (c logChoice) query(around logs.Place) logs.Query {
	query := logs.Query{Around: around, Fold: c.fold}
	query.Filter, _ = logs.ParseFilter(c.filter) // it was checked as it was typed
	if c.group != nil {
		query.Like = c.group.Like
	}
	return query
}

// begin shows the excerpts, and then the files if the Source can read one of them. A recording's paths are another
// machine's, and a worker is better lost to a hung mount than this process is.
func (s *logScreen) begin(m *model, at logs.Row) tea.Cmd {
	s.reader.browser = logs.NewBrowser(s.known, logStall)
	ctx, source, files := m.ctx, m.Source, s.known.Files
	s.reader.reread = sync.OnceValue(func() bool {
		first := slices.IndexFunc(files, func(file facts.LogFile) bool {
			return file.Via != "" && !strings.Contains(string(file.Via), "***") && file.Lines > 0 && file.State != facts.TimedOut
		})
		if first < 0 {
			return false
		}
		_, err := source.Excerpt(ctx, files[first], 1)
		return err == nil
	})
	browser, query := s.reader.browser, logs.Query{Around: at.Place, Pin: at.Text, Fold: true, Reach: logReach}
	excerpts := func(ctx context.Context) func(*model) tea.Cmd {
		window, _ := browser.Browse(ctx, query) // this reads no file
		return func(m *model) tea.Cmd {
			s.settle(s.showing, window, at.Place)
			return s.show(m, s.showing, at)
		}
	}
	if !m.large() {
		return excerpts(ctx)(m)
	}
	if at.Text != "" {
		s.window.Rows = []logs.Row{at}
	}
	return s.reader.start(m, excerpts)
}

func (s *logScreen) settle(choice logChoice, window logs.Window, at logs.Place) {
	if choice != s.showing {
		s.search.matches = nil
	}
	s.showing, s.window, s.top = choice, window, centred
	s.cursor, _ = window.Find(at)
	s.cursor = max(0, min(s.cursor, len(window.Rows)-1))
}

func (s *logScreen) show(m *model, choice logChoice, at logs.Row) tea.Cmd {
	query := choice.query(at.Place)
	query.Pin = at.Text
	return s.reader.browse(m, query, func(_ *model, window logs.Window) tea.Cmd {
		s.settle(choice, window, at.Place)
		return nil
	})
}

// goTo reads nothing if the row is at hand.
func (s *logScreen) goTo(m *model, choice logChoice, row logs.Row) tea.Cmd {
	at, held := s.window.Find(row.Place)
	if !held || choice != s.showing {
		return s.show(m, choice, row)
	}
	s.cursor, s.top = at, centred
	return s.readAhead(m)
}

// readAhead moves the window before the cursor reaches its edge, and leaves the screen as it is by then.
func (s *logScreen) readAhead(m *model) tea.Cmd {
	const margin = logReach / 5
	if s.reader.busy() || (s.window.AtStart || s.cursor >= margin) && (s.window.AtEnd || s.cursor < len(s.window.Rows)-margin) {
		return nil
	}
	return s.reader.browse(m, s.showing.query(s.current().Place), func(_ *model, window logs.Window) tea.Cmd {
		below := s.cursor - s.top
		s.settle(s.showing, window, s.current().Place)
		s.top = s.cursor - below
		return nil
	})
}
