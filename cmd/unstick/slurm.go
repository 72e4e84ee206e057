package main

import (
	"github.com/spf13/cobra"

	"unstick/probes/cluster"
)

// TODO slurm
type slurmFlags struct{}

func (a *app) addSlurmFlags(*cobra.Command) {}

// slurmLauncher is nil without its flag.
func (a *app) slurmLauncher() (cluster.Launcher, error) { return nil, nil }
