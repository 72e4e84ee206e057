package main

import (
	"errors"

	"github.com/spf13/cobra"

	"unstick/probes/cluster"
)

type slurmFlags struct{ slurmJob string }

func (a *app) addSlurmFlags(cmd *cobra.Command) {
	// An empty variable in a script must not turn into a verdict on the login node.
	cmd.Flags().Func("slurm-job", "probe the nodes of the Slurm job `ID`, or read how it ended", func(id string) error {
		if id == "" || a.slurmJob != "" {
			return errors.New("give one job's id, such as 4711 (squeue --me lists yours)")
		}
		a.slurmJob = id
		return nil
	})
}

// slurmLauncher is nil without its flag.
func (a *app) slurmLauncher() (cluster.Launcher, error) {
	if a.slurmJob == "" {
		return nil, nil
	}
	return cluster.NewSlurm(a.slurmJob)
}
