package main

import (
	"github.com/spf13/cobra"

	"unstick/tui"
)

// TODO bundle
func (a *app) captureCommand() *cobra.Command { return &cobra.Command{Use: "capture"} }

// openBundle gives nil unless the paths are a bundle. It also takes the bundle's symptom, if none is stated.
func (a *app) openBundle([]string) (tui.Source, error) { return nil, nil }
