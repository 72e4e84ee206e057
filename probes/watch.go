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
	node := known.Nodes[0]
	job := node.Jobs.Latest().Job()
	// Only a live job is sampled twice.
	if job == nil || node.Counters.Interval() == 0 && node.Usage.Interval() == 0 {
		return false
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	var mu sync.Mutex
	var workers sync.WaitGroup
	for _, kinds := range [][]facts.Kind{{facts.KindCounters, facts.KindUsage}, {facts.KindLoad}} {
		req := request{Watch: true, Root: c.Root, Job: job, Subject: facts.Subject{Host: node.Host}}
		for _, kind := range kinds {
			if known.Status(req.Subject, kind).State == facts.OK && (kind != facts.KindLoad || driverIsSound(node)) {
				req.Kinds = append(req.Kinds, kind)
			}
		}
		if len(req.Kinds) == 0 {
			continue
		}
		workers.Go(func() {
			// A watch that ends leaves the last samples standing, which is all that its error would tell.
			_ = spawn(ctx, req, make(chan string, 1), func(update facts.Snapshot) {
				mu.Lock()
				defer mu.Unlock()
				// What the node does from then on is not this job's doing.
				before, now := node.Usage.Latest(), update.Node(node.Host).Usage.Latest()
				lostRank := before != nil && now != nil && len(now.Ranks) < len(before.Ranks)
				ended = ended || lostRank
				if ended {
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

func driverIsSound(node facts.Node) bool {
	gpus, load := node.GPUs.Latest(), node.Load.Latest()
	return node.GPUs.State == facts.OK && gpus.NVML == facts.NVMLStarted && gpus.Stuck == nil && load != nil && load.Stuck == nil
}
