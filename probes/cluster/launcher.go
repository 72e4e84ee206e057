// Package cluster reaches a job's nodes through the cluster's own launchers, with no daemon and nothing to install.
package cluster

import (
	"context"
	"slices"

	"unstick/probes/facts"
	"unstick/probes/logs"
)

// Launcher is Slurm, ssh or kubectl.
type Launcher interface {
	// Plan asks the scheduler about the job. The error is for a job that cannot be looked up at all.
	Plan(ctx context.Context) (Plan, error)
	// Command gives the arguments of a local program that runs a POSIX shell script on a target, and joins the
	// script's standard streams to its own.
	Command(target facts.Host, script string) []string
	// Barrier classes the failure of such a command.
	Barrier(exit int, stderr string) facts.Barrier
}

// Plan says whom to contact, and what is known without contacting anyone.
type Plan struct {
	Cluster facts.Cluster
	Targets []facts.Host // as the launcher names them; see Callable
	// Absent has the nodes that belong to the job and are not worth a call, such as a Pending pod.
	Absent map[facts.Host]facts.Contact
	Logs   []logs.Input // that can be read from here
	// Restart has the logs of instances that others have replaced. They count unless the job has started again.
	Restart *Restart
	// SlurmJob picks the job on a node that runs several.
	SlurmJob string
}

// Callable gives the targets that are not absent. No other node is contacted.
func (p Plan) Callable() []facts.Host {
	return slices.DeleteFunc(slices.Clone(p.Targets), func(target facts.Host) bool { _, absent := p.Absent[target]; return absent })
}
