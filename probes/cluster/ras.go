package cluster

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"unstick/probes"
	"unstick/probes/facts"
)

// consentLife is how long a node's word holds that none of its ranks is starting a communicator.
const consentLife = 20 * time.Second

// rasPoll decides whether RAS is asked, and where. It answers for the whole job, and a query reaches every rank, some
// of which it can crash. So one node asks, and only if all have answered and none objects.
type rasPoll struct {
	mu     sync.Mutex
	voted  int
	vetoed bool
	oldest time.Time
	clues  probes.RASClues
	able   map[facts.Host]rasAsker // by target
}

type rasAsker struct {
	host facts.Host
	job  *facts.Job
}

func (p *rasPoll) read(logs facts.Fact[facts.Logs]) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if found := logs.Latest(); found != nil {
		p.clues.Add(*found)
	}
}

// vote counts a node, and takes its consent out of its facts, where it would pass for a query that got no answer.
func (p *rasPoll) vote(target facts.Host, node *facts.Node) {
	p.read(node.Logs)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.voted++
	if p.voted == 1 {
		p.oldest, p.able = time.Now(), map[facts.Host]rasAsker{}
	}
	if settings := node.Settings.Latest(); settings != nil {
		p.clues.AddVersion(settings.Version)
	}
	jobs, answer := node.Jobs.Latest(), node.RAS.Latest()
	switch job := jobs.Job(); {
	case jobs != nil && len(jobs.List)+len(jobs.Blocked) == 0: // it has no rank to harm
	case job == nil || answer == nil || *answer != facts.RAS{}:
		p.vetoed = true
	case !slices.ContainsFunc(job.Ranks, func(rank facts.Process) bool { return strings.EqualFold(rank.State, "T") }):
		p.able[target] = rasAsker{node.Host, job}
	}
	if answer != nil && answer.Obstacle == "" {
		node.RAS = facts.Fact[facts.RAS]{}
	}
}

func (p *rasPoll) stale() bool { return time.Since(p.oldest) > consentLife }

// choose gives the same node in every round if it can.
func (p *rasPoll) choose(targets []facts.Host) (target facts.Host, chosen bool) {
	at := slices.IndexFunc(targets, func(target facts.Host) bool { return p.able[target].job != nil })
	if at < 0 || p.vetoed || p.voted < len(targets) || p.clues.Forbid() || p.stale() {
		return "", false
	}
	return targets[at], true
}

func (r *round) askRAS(ctx context.Context) {
	mark := func(host facts.Host, status facts.Status) {
		r.updates.add(facts.Subject{Host: host}.Mark(facts.KindRAS, status))
	}
	// The last report is stale by now. A node that objects, or has failed, has replaced it already.
	if r.poll.able[r.asked].job != nil {
		mark(r.poll.able[r.asked].host, facts.Status{State: facts.Absent, Reason: "it was not safe to ask again"})
	}
	target, chosen := r.poll.choose(r.plan.Targets)
	r.asked = target
	if !chosen || ctx.Err() != nil {
		return
	}
	asker := r.poll.able[target]
	mark(asker.host, facts.Status{State: facts.Pending})
	c := r.newCall(nil)
	err := c.dial(ctx, target, AgentCommand)
	var node facts.Node
	if err == nil {
		defer c.end()
		// The call may have taken minutes, if it brought a copy.
		if r.poll.stale() {
			mark(asker.host, facts.Status{State: facts.Absent, Reason: "the nodes' answers were too old to ask safely"})
			return
		}
		node, err = c.askForNode(question{RAS: &rasOrder{r.Timeout, *asker.job, r.poll.clues}})
	}
	if err != nil {
		mark(asker.host, facts.Status{State: facts.Failed, Reason: facts.Clean(err.Error())})
		return
	}
	r.updates.add(facts.Subject{Host: asker.host}.OfNode(facts.Node{RAS: node.RAS}))
}
