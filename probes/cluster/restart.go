package cluster

import (
	"context"
	"slices"

	"unstick/probes"
	"unstick/probes/facts"
	"unstick/probes/logs"
)

// Restart is a crash that the job may have got over.
type Restart struct {
	Before []logs.Input // of the instances that have ended
	// Witness began to run after they had all ended. NCCL's start-up takes every rank, so one can speak for the job.
	Witness    facts.Host
	WitnessLog logs.Input
}

// currentLogs leaves out what a job wrote before it recovered, since those errors would be taken for today's.
func (r *round) currentLogs(ctx context.Context) []logs.Input {
	restart := r.plan.Restart
	if restart == nil {
		return r.plan.Logs
	}
	own, _ := (&probes.Collector{Timeout: r.Timeout}).ScanWith(ctx, []logs.Input{restart.WitnessLog}) // the main scan tells of an error
	recovered := slices.ContainsFunc(own.Processes, func(p facts.LogProcess) bool { return p.Completed > 0 })
	if !recovered {
		select {
		case recovered = <-r.rejoined:
		case <-ctx.Done():
		}
	}
	if recovered {
		return r.plan.Logs
	}
	return slices.Concat(r.plan.Logs, restart.Before)
}

// hearWitness serves a job that logs nothing. It takes what a target answered, if anything.
func (r *round) hearWitness(target facts.Host, nodes []facts.Node) {
	if r.plan.Restart != nil && target == r.plan.Restart.Witness {
		r.rejoined <- slices.ContainsFunc(nodes, pastBootstrap)
	}
}

func pastBootstrap(node facts.Node) bool {
	for _, network := range node.Networks {
		if sockets := network.Sockets.Latest(); sockets != nil && len(sockets.PastBootstrap) > 0 {
			return true
		}
	}
	return false
}
