package main

import (
	"github.com/spf13/cobra"

	"unstick/probes/cluster"
)

// TODO kube
type kubeFlags struct{}

func (a *app) addKubeFlags(*cobra.Command) {}

// kubeLauncher is nil without its flag.
func (a *app) kubeLauncher() (cluster.Launcher, error) { return nil, nil }
