package probes

import (
	"context"
	"sync"

	"unstick/probes/facts"
)

// Hardware reads what the node is made of, whatever jobs run on it. It returns within the timeout.
func (c *Collector) Hardware(ctx context.Context) facts.Snapshot {
	ctx, cancel := context.WithTimeout(ctx, c.Timeout)
	defer cancel()
	deadline, _ := ctx.Deadline()
	here := c.here()
	var (
		snapshot facts.Snapshot
		mu       sync.Mutex
		workers  sync.WaitGroup
	)
	for _, kinds := range [][]facts.Kind{{facts.KindPCIe, facts.KindRDMA, facts.KindLinks}, {facts.KindGPUs, facts.KindLoad}} {
		workers.Go(func() {
			runWorker(ctx, request{Kinds: kinds, Subject: here, Deadline: deadline, Root: c.Root}, func(update facts.Snapshot) {
				mu.Lock()
				defer mu.Unlock()
				snapshot = snapshot.Merge(update)
			})
		})
	}
	workers.Wait()
	return snapshot
}
