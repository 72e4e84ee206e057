package main

import "github.com/spf13/cobra"

func (a *app) topologyCommand() *cobra.Command { return &cobra.Command{Use: "topology"} }
