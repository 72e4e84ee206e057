package main

import "github.com/spf13/cobra"

// TODO explain
func (a *app) explainCommand() *cobra.Command { return &cobra.Command{Use: "explain"} }
