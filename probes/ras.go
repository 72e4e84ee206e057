package probes

import (
	"slices"
	"sync"
	"time"

	"unstick/probes/facts"
	"unstick/probes/host"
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
	logged := w.otherReleases(time.Until(deadline) / 2)
	client, err := host.Within(min(stallLimit, time.Until(deadline)), func() (*ras.Client, error) { return ras.NewClient(w.machine, *w.Job, logged), nil })
	if err != nil {
		send(time.Now(), facts.RAS{Obstacle: facts.RASUnknownVersion}, facts.OK)
		return
	}
	asked := time.Now()
	first := client.Ask(deadline)
	if first.Report == nil || first.Report.Running == 0 || time.Until(deadline) < max(sampleGap-time.Since(asked), 0)+time.Since(asked) {
		send(asked, first, facts.OK)
		return
	}
	send(asked, first, facts.Pending)
	time.Sleep(sampleGap - time.Since(asked))
	asked = time.Now()
	send(asked, client.Ask(deadline), facts.OK)
}

// otherReleases gives those in the job's logs, which may be other nodes'. While the logs are unread, they are unknown.
func (w *worker) otherReleases(patience time.Duration) []facts.Version {
	if !slices.Contains(w.Kinds, facts.KindLogs) {
		return w.Logged
	}
	select {
	case logged := <-w.scanned:
		return logged
	case <-time.After(patience):
	}
	if w.Job.Lead().World == len(w.Job.Ranks) {
		return nil // every rank is here, and its library tells
	}
	return []facts.Version{{}}
}

func loggedVersions(found facts.Logs) (versions []facts.Version) {
	for _, process := range found.Processes {
		if process.Version.Known() && !slices.Contains(versions, process.Version) {
			versions = append(versions, process.Version)
		}
	}
	return versions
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
