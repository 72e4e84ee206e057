package cluster

import (
	"context"
	"sync"
	"syscall"
	"time"

	"unstick/probes/facts"
)

const (
	// DefaultParallel is how many nodes are worked on at once.
	DefaultParallel = 128
	// lateAfter is when a node that has said nothing gives up its turn. It is still waited for.
	lateAfter = time.Second
	// latePerTurn bounds the launchers that wait in this way.
	latePerTurn = 3
	// A launcher costs three pipes and a process handle, and as many again while it starts.
	descriptorsEach, descriptorsSpare = 8, 64
)

// mostLaunchers is how many can run within the limit on open files.
func mostLaunchers() int {
	limit := syscall.Rlimit{Cur: 1024}
	_ = syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit) // the usual limit stands
	return max(1, (int(min(limit.Cur, 1<<15))-descriptorsSpare)/descriptorsEach)
}

// inTurns visits each target, parallel at a time, and returns when all visits have. A visit that has not called
// answered in time makes way for the next. Once ctx has ended, the remaining visits are expected to return at once.
func inTurns(ctx context.Context, targets []facts.Host, parallel int, visit func(target facts.Host, answered func())) {
	turns, launchers := make(chan struct{}, parallel), make(chan struct{}, min(parallel*(1+latePerTurn), mostLaunchers()))
	var visits sync.WaitGroup
	defer visits.Wait()
	for _, target := range targets {
		if ctx.Err() != nil {
			visit(target, func() {})
			continue
		}
		launchers <- struct{}{}
		turns <- struct{}{}
		visits.Go(func() {
			makeWay := sync.OnceFunc(func() { <-turns })
			late := time.AfterFunc(lateAfter, makeWay)
			visit(target, func() { late.Stop() })
			late.Stop()
			makeWay()
			<-launchers
		})
	}
}
