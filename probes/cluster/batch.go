package cluster

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"time"

	"unstick/probes/facts"
)

// Each update costs its receiver a walk of every node, so a larger job gets fewer.
const shortestGap, gapPerNode = 100 * time.Millisecond, time.Millisecond

// batch gathers what many nodes report into few updates.
type batch struct {
	mu     sync.Mutex
	next   *facts.Snapshot
	states map[facts.Host]facts.ContactState
}

func newBatch(contacts map[facts.Host]facts.Contact) *batch {
	b := &batch{states: map[facts.Host]facts.ContactState{}}
	for target, contact := range contacts {
		b.states[target] = contact.State
	}
	return b
}

func (b *batch) add(update facts.Snapshot) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.next == nil {
		b.next = &facts.Snapshot{Contacts: map[facts.Host]facts.Contact{}}
	}
	maps.Copy(b.next.Contacts, update.Contacts)
	for target, contact := range update.Contacts {
		b.states[target] = contact.State
	}
	b.next.Nodes = append(b.next.Nodes, update.Nodes...)
	if update.Logs.State != facts.NotCollected {
		b.next.Logs = update.Logs
	}
}

// sendUntil passes on what has gathered, from time to time and once more when done closes.
func (b *batch) sendUntil(done <-chan struct{}, nodes int, send func(facts.Snapshot)) {
	for last := false; !last; {
		select {
		case <-done:
			last = true
		case <-time.After(shortestGap + time.Duration(nodes)*gapPerNode):
		}
		b.mu.Lock()
		update := b.next
		b.next = nil
		b.mu.Unlock()
		if update != nil {
			update.Now = time.Now()
			slices.SortStableFunc(update.Nodes, func(a, b facts.Node) int { return cmp.Compare(a.Host, b.Host) })
			send(*update)
		}
	}
}
