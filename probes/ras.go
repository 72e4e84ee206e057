package probes

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"unstick/probes/facts"
	"unstick/probes/host"
	"unstick/probes/job"
	"unstick/probes/network"
	"unstick/probes/ras"
)

const (
	// sendMargin leaves time to say that no answer came.
	sendMargin = 150 * time.Millisecond
	// A query wakes a thread in every rank. The rest between two rounds doubles from the first of these to the second.
	shortestRest, longestRest = 2 * time.Second, time.Minute
)

// ras asks twice. A job that may not be asked, or does not answer, is a fact like any other and no failure.
func (w *worker) ras() {
	deadline := w.Deadline.Add(-sendMargin)
	send := func(at time.Time, answer facts.RAS, state facts.State) {
		fact := facts.Read("NCCL's RAS port", at, answer, nil)
		fact.State = state
		w.send(w.Subject.OfNode(facts.Node{RAS: fact}))
	}
	logged := w.loggedClues(time.Until(deadline) / 2)
	client, err := host.Within(min(stallLimit, time.Until(deadline)), func() (*ras.Client, error) { return ras.NewClient(w.machine, *w.Job, logged.Versions), nil })
	if err != nil {
		send(time.Now(), facts.RAS{Obstacle: facts.RASUnknownVersion}, facts.OK)
		return
	}
	// NCCL frees a communicator that failed to start, and leaves RAS its address. A query then crashes that rank.
	ask := func() facts.RAS {
		if client.Willing() && (logged.Unfinished || !w.allStarted(logged.Started)) {
			return facts.RAS{Obstacle: facts.RASNotStarted}
		}
		if client.Willing() && w.Consent {
			return facts.RAS{}
		}
		return client.Ask(deadline)
	}
	asked := time.Now()
	first := ask()
	if first.Report == nil || first.Report.Running == 0 || time.Until(deadline) < max(sampleGap, time.Since(asked)) {
		send(asked, first, facts.OK)
		return
	}
	send(asked, first, facts.Pending)
	time.Sleep(sampleGap - time.Since(asked))
	asked = time.Now()
	send(asked, ask(), facts.OK)
}

// RASClues is what logs say about whether a query is safe. They may be other nodes'.
type RASClues struct {
	Versions   []facts.Version `json:"versions,omitempty"`
	Started    bool            `json:"started,omitempty"`    // a communicator has finished starting
	Unfinished bool            `json:"unfinished,omitempty"` // a communicator is being started, or has failed to
}

// loggedClues gives an unknown release while the logs are unread.
func (w *worker) loggedClues(patience time.Duration) RASClues {
	if !slices.Contains(w.Kinds, facts.KindLogs) {
		return w.Logged
	}
	select {
	case logged := <-w.scanned:
		return logged
	case <-time.After(patience):
	}
	if w.Job.Lead().World == len(w.Job.Ranks) {
		return RASClues{} // every rank is here, and its library and sockets tell
	}
	return RASClues{Versions: []facts.Version{{}}}
}

// AskRAS is the query that the nodes of a job have consented to. It still heeds all that this node can see.
func (c *Collector) AskRAS(ctx context.Context, job facts.Job, clues RASClues) facts.Fact[facts.RAS] {
	ctx, cancel := context.WithTimeout(ctx, c.Timeout)
	defer cancel()
	deadline, _ := ctx.Deadline()
	var got facts.Snapshot
	runWorker(ctx, request{Kinds: []facts.Kind{facts.KindRAS}, Deadline: deadline, Job: &job, Logged: clues}, func(update facts.Snapshot) { got = got.Merge(update) })
	return got.Node("").RAS
}

// Forbid reports whether a query could crash a rank.
func (clues *RASClues) Forbid() bool {
	return clues.Unfinished || slices.ContainsFunc(clues.Versions, func(v facts.Version) bool { return !ras.Safe(v) })
}

// AddVersion passes over an unknown release.
func (clues *RASClues) AddVersion(version facts.Version) {
	if version.Known() && !slices.Contains(clues.Versions, version) {
		clues.Versions = append(clues.Versions, version)
	}
}

func cluesIn(found facts.Logs) (clues RASClues) {
	clues.Add(found)
	return clues
}

// Add takes in one more set of logs.
func (clues *RASClues) Add(found facts.Logs) {
	for _, process := range found.Processes {
		clues.AddVersion(process.Version)
		clues.Started, clues.Unfinished = clues.Started || process.Completed > 0, clues.Unfinished || len(process.Open) > 0
	}
	// With NCCL_DEBUG=WARN, a warning is all that a failed start leaves.
	clues.Unfinished = clues.Unfinished || slices.ContainsFunc(found.Matches, func(m facts.Match) bool {
		return m.Process != facts.Unknown && found.Processes[m.Process].Completed == 0 && strings.Contains(m.Line.Text, "NCCL WARN")
	})
}

// allStarted judges this node's ranks by their sockets. A started communicator has a connection to its own proxy
// thread, and one listener that nobody has called. RAS may have another. More are transports that await a peer, unless
// the logs show that start-up has finished.
func (w *worker) allStarted(logged bool) bool {
	sockets, err := network.ReadSockets(w.machine, job.WithCurrentSockets(w.machine, *w.Job))
	owners, called := map[facts.Endpoint]int{}, map[facts.Endpoint]bool{}
	for _, s := range sockets.List {
		if s.State == facts.Established {
			called[s.Local] = true
		}
	}
	proxies, uncalled := map[int]int{}, map[int]int{}
	for _, s := range sockets.List {
		if s.State == facts.Listening && s.Local.Port >= sockets.FirstEphemeral && !s.Local.Address.IsUnspecified() {
			owners[s.Local] = s.PID
			if !called[s.Local] {
				uncalled[s.PID]++
			}
		}
	}
	for _, s := range sockets.List {
		if s.State == facts.Established && owners[s.Remote] == s.PID {
			proxies[s.PID]++
			delete(owners, s.Remote)
		}
	}
	return err == nil && !slices.ContainsFunc(w.Job.Ranks, func(p facts.Process) bool {
		return proxies[p.PID] == 0 || !logged && uncalled[p.PID] > proxies[p.PID]+1+p.GlooLoops
	})
}

// rasMemory keeps a screen that probes again and again from pestering the job. In between, the last answers stand.
type rasMemory struct {
	mu      sync.Mutex
	pid     int
	answers facts.Snapshot
	rest    time.Duration
	next    time.Time
}

// recall gives the last round's answers if the job is still to be left alone. Otherwise a new round begins.
func (m *rasMemory) recall(pid int, now time.Time) (answers facts.Snapshot, resting bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if pid != m.pid {
		m.pid, m.answers, m.rest = pid, facts.Snapshot{}, 0
	}
	if len(m.answers.Nodes) > 0 && now.Before(m.next) {
		return m.answers, true
	}
	m.rest = min(max(2*m.rest, shortestRest), longestRest)
	m.answers, m.next = facts.Snapshot{}, now.Add(m.rest)
	return facts.Snapshot{}, false
}

// note keeps what a query gave. Where none was made, nothing is gained by waiting.
func (m *rasMemory) note(at facts.Subject, update facts.Snapshot) {
	fact := update.Node(at.Host).RAS
	if answer := fact.Latest(); answer != nil && (answer.Report != nil || answer.Obstacle == facts.RASNoAnswer) {
		m.mu.Lock()
		defer m.mu.Unlock()
		fact.State = facts.OK
		m.answers = m.answers.Merge(at.OfNode(facts.Node{RAS: fact}))
	}
}
