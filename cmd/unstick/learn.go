package main

import "github.com/spf13/cobra"

// TODO learn
func (a *app) learnCommand() *cobra.Command { return &cobra.Command{Use: "learn"} }
