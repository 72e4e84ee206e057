package probes

import (
	"context"
	"sync"
	"time"

	"unstick/probes/facts"
)

// Watch goes on sampling the facts that move, for the job that Collect has found. It returns when ctx ends, a rank
// has ended, or every read has failed. A fact whose last read failed is left alone, so that a sick driver gets no further call.
func (c *Collector) Watch(ctx context.Context, known facts.Snapshot, send func(facts.Snapshot)) (ended bool) {
	if len(known.Nodes) == 0 {
		return false
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	node := known.Nodes[0]
	var mu sync.Mutex
	var workers sync.WaitGroup
	for _, kinds := range [][]facts.Kind{{facts.KindCounters, facts.KindUsage}, {facts.KindLoad}} {
		req := request{Watch: true, Root: c.Root, Job: node.Jobs.Latest().Job(), Subject: facts.Subject{Host: node.Host}}
		// Only a live job is sampled twice.
		if req.Job == nil || node.Counters.Interval() == 0 && node.Usage.Interval() == 0 {
			return false
		}
		for _, kind := range kinds {
			driverIsSound := node.GPUs.State == facts.OK && node.GPUs.Latest().NVML == facts.NVMLStarted && node.GPUs.Latest().Stuck == nil &&
				node.Load.Latest() != nil && node.Load.Latest().Stuck == nil
			if known.Status(req.Subject, kind).State == facts.OK && (kind != facts.KindLoad || driverIsSound) {
				req.Kinds = append(req.Kinds, kind)
			}
		}
		if len(req.Kinds) == 0 {
			continue
		}
		workers.Go(func() {
			// A watch that ends leaves the last samples standing, which is all that its error would tell.
			_ = streamWorker(ctx, req, func(update facts.Snapshot) {
				mu.Lock()
				defer mu.Unlock()
				// What the node does from then on is not this job's doing.
				before, now := node.Usage.Latest(), update.Node(node.Host).Usage.Latest()
				if ended = ended || before != nil && now != nil && len(now.Ranks) < len(before.Ranks); ended {
					stop()
					return
				}
				update.Now = time.Time{} // the other facts are no newer for it
				send(update)
			})
		})
	}
	workers.Wait()
	return ended
}
