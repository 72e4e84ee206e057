package active

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"maps"
	"slices"
	"sync"
	"time"

	"unstick/probes/facts"
)

const (
	// lookWait is longer than a worker's own limits on its reads.
	lookWait = 15 * time.Second
	// netCarried nodes stay for the next group, so that the pairs join all groups.
	netCarried = 2
	// callWait is longer than both tries of a call can take.
	callWait = 25 * time.Second
	// aliveWait is for a worker that has nothing to do but answer.
	aliveWait = 5 * time.Second
)

// NetTest is one "unstick test net".
type NetTest struct {
	Targets  []facts.Host
	SlurmJob string
	Group    int // how many nodes are tested at a time, which bounds the launcher's processes on this machine
	// Dial starts NetCommand on a target, or tells why it cannot. It has its own limits on time.
	Dial     func(context.Context, facts.Host, func(facts.Contact)) (io.ReadWriteCloser, error)
	Choose   func(facts.NetSight) facts.NetChoice
	Progress func(NetProgress) // is called by one goroutine at a time
}

// NetProgress is how far a test has come.
type NetProgress struct {
	Reached, Failed int // nodes
	Pairs           int // that are done
	Narrowing       bool
}

type netRun struct {
	NetTest
	token   string
	members []netMember // by the index of their target
	closing sync.WaitGroup

	mu       sync.Mutex
	progress NetProgress
	results  netResults
}

type netMember struct {
	facts.NetNode
	session *netSession // nil unless it is open
	stack   string
	port    uint16
}

// Run returns once every worker has been ended, also when ctx ends first.
func (t NetTest) Run(ctx context.Context) (found facts.NetTest) {
	r := netRun{NetTest: t, token: rand.Text(), results: netResults{}, members: make([]netMember, len(t.Targets))}
	all := make([]int, len(t.Targets))
	for i, target := range t.Targets {
		all[i], r.members[i].Target = i, target
	}
	var carried []int
	stacks := map[string]facts.Host{}
	for group := range slices.Chunk(all, t.Group) {
		if ctx.Err() != nil {
			break
		}
		each(group, func(i int) { r.reach(ctx, &r.members[i]) })
		for _, i := range group {
			if m := &r.members[i]; m.stack != "" {
				m.SameAs = stacks[m.stack]
				stacks[m.stack] = cmp.Or(m.SameAs, m.Target)
			}
		}
		open := slices.Concat(carried, group)
		r.test(ctx, open)
		carried = r.carry(open)
		r.release(slices.DeleteFunc(open, func(i int) bool { return slices.Contains(carried, i) }))
	}
	r.release(carried)
	r.closing.Wait()
	for _, m := range r.members {
		found.Nodes = append(found.Nodes, m.NetNode)
	}
	for _, pair := range slices.SortedFunc(maps.Keys(r.results), func(a, b netPair) int { return slices.Compare(a[:], b[:]) }) {
		found.Calls = append(found.Calls, r.results[pair][0], r.results[pair][1])
	}
	found.Stopped = ctx.Err() != nil
	return found
}

func each[T any](items []T, do func(T)) {
	var running sync.WaitGroup
	for _, item := range items {
		running.Go(func() { do(item) })
	}
	running.Wait()
}

func (r *netRun) report(change func(*NetProgress)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	change(&r.progress)
	r.Progress(r.progress)
}

// reach leaves a member listening, or says why it is not.
func (r *netRun) reach(ctx context.Context, m *netMember) {
	var heard facts.Contact
	conn, err := r.Dial(ctx, m.Target, func(contact facts.Contact) { heard = contact })
	if err == nil {
		m.session = newNetSession(conn)
		err = r.prepare(ctx, m)
	}
	switch {
	case ctx.Err() != nil:
		return
	case err == nil:
		m.Contact = facts.Contact{State: facts.ContactDone}
		r.report(func(p *NetProgress) { p.Reached++ })
		return
	case heard.State == facts.ContactFailed:
		m.Contact = heard
	default:
		m.fail(err)
	}
	r.report(func(p *NetProgress) { p.Failed++ })
}

func (m *netMember) fail(err error) {
	m.Contact = facts.Contact{State: facts.ContactFailed, Barrier: facts.OtherProblem, Detail: facts.Clean(err.Error())}
	if errors.Is(err, errWorkerSilent) {
		m.Contact.Barrier = facts.Silent
	}
}

func (r *netRun) prepare(ctx context.Context, m *netMember) error {
	reply, err := m.session.ask(ctx, lookWait, netRequest{Look: &netLook{r.SlurmJob}})
	if err != nil || reply.Sight == nil {
		m.Problem = cmp.Or(facts.Clean(reply.Problem), "its worker said nothing of its interfaces")
		return err
	}
	m.NetChoice, m.Own, m.stack = r.Choose(*reply.Sight), reply.Own, reply.Stack
	if !m.Callable() {
		return nil
	}
	reply, err = m.session.ask(ctx, lookWait, netRequest{Listen: &netListen{r.token, m.Interface, m.Address.Address}})
	m.port, m.Problem = reply.Port, facts.Clean(reply.Problem)
	return err
}

func (r *netRun) listening(nodes []int) []int {
	return slices.DeleteFunc(slices.Clone(nodes), func(i int) bool { return !r.members[i].Listened() })
}

func (r *netRun) test(ctx context.Context, open []int) {
	r.dropLost(ctx, open) // some have waited long for the slowest
	before := r.listening(open)
	r.try(ctx, firstPairs(before), false)
	r.dropLost(ctx, open)
	// A node that was lost has left a gap in the ring.
	if after := r.listening(open); len(after) < len(before) {
		r.try(ctx, firstPairs(after), false)
	}
	r.try(ctx, r.results.narrowingPairs(r.listening(open)), true)
	r.dropLost(ctx, open)
}

func (r *netRun) try(ctx context.Context, pairs []netPair, narrows bool) {
	each(slices.DeleteFunc(pairs, func(pair netPair) bool { _, tried := r.results[pair]; return tried }), func(pair netPair) {
		r.report(func(p *NetProgress) { p.Narrowing = narrows })
		var calls [2]facts.NetCall
		each([]int{0, 1}, func(end int) {
			calls[end] = r.call(ctx, &r.members[pair[end]], &r.members[pair[1-end]])
			calls[end].Narrows = narrows
		})
		if ctx.Err() == nil {
			r.report(func(p *NetProgress) { r.results[pair], p.Pairs = calls, p.Pairs+1 })
		}
	})
}

func (r *netRun) call(ctx context.Context, from, to *netMember) facts.NetCall {
	reply, err := from.session.ask(ctx, callWait, netRequest{Call: &netCallee{to.Own.Name, facts.Endpoint{Address: to.Address.Address, Port: to.port}}})
	if err != nil {
		reply.Problem = err.Error()
	}
	call := reply.Call
	call.From, call.To, call.Error = from.Target, to.Target, facts.Clean(call.Error)
	if reply.Problem != "" {
		call.Outcome, call.Error = facts.CallUnknown, facts.Clean(reply.Problem)
	}
	return call
}

// dropLost forgets the calls of a worker that has ended: its closed port would pass for a firewall.
func (r *netRun) dropLost(ctx context.Context, open []int) {
	each(r.listening(open), func(i int) {
		if _, err := r.members[i].session.ask(ctx, aliveWait, netRequest{}); err != nil && ctx.Err() == nil {
			r.members[i].fail(err)
		}
	})
	maps.DeleteFunc(r.results, func(pair netPair, _ [2]facts.NetCall) bool { return len(r.listening(pair[:])) < len(pair) })
}

// carry prefers the last nodes that had no failure.
func (r *netRun) carry(open []int) []int {
	nodes, troubled := r.listening(open), r.results.troubled()
	if sound := slices.DeleteFunc(slices.Clone(nodes), func(i int) bool { return troubled[i] }); len(sound) > 0 {
		nodes = sound
	}
	return nodes[max(0, len(nodes)-netCarried):]
}

func (r *netRun) release(nodes []int) {
	for _, i := range nodes {
		if session := r.members[i].session; session != nil {
			r.closing.Go(func() { _ = session.conn.Close() })
		}
	}
}
