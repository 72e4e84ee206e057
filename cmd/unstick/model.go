package main

import "github.com/spf13/cobra"

func (a *app) modelCommand() *cobra.Command { return &cobra.Command{Use: "model"} }
