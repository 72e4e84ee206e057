package main

import (
	"github.com/spf13/cobra"

	"unstick/probes/cluster"
)

type slurmFlags struct{ slurmJob string }

func (a *app) addSlurmFlags(cmd *cobra.Command) {
	cmd.Flags().StringVar(&a.slurmJob, "slurm-job", "", "probe the nodes of the Slurm job `ID`, or read how it ended")
}

// slurmLauncher is nil without its flag.
func (a *app) slurmLauncher() (cluster.Launcher, error) {
	if a.slurmJob == "" {
		return nil, nil
	}
	return cluster.NewSlurm(a.slurmJob)
}
