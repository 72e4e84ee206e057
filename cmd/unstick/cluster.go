package main

import (
	"github.com/spf13/cobra"

	"unstick/playbooks"
	"unstick/probes/cluster"
	"unstick/tui"
)

// TODO reach
type clusterFlags struct {
	ssh string
	slurmFlags
	kubeFlags
}

func (a *app) addClusterFlags(commands ...*cobra.Command) {
	for _, cmd := range commands {
		cmd.Flags().StringVar(&a.ssh, "ssh", "", "probe these `HOSTS`, such as gpu[01-32], or those in this file")
		a.addSlurmFlags(cmd)
		a.addKubeFlags(cmd)
	}
}

// launcher is nil unless a flag names a job's nodes.
func (a *app) launcher() (cluster.Launcher, error) {
	if slurm, err := a.slurmLauncher(); slurm != nil || err != nil {
		return slurm, err
	}
	return a.kubeLauncher()
}

// clusterSource is nil unless a flag names a job's nodes.
func (a *app) clusterSource(*playbooks.Book, []string) (tui.Source, error) { return nil, nil }
