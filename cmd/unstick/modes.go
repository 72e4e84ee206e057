package main

import (
	"github.com/spf13/cobra"

	"unstick/playbooks"
	"unstick/tui"
)

// TODO guided
type modeFlags struct{ guided, manual, plain bool }

func (a *app) addModeFlags(_, _ *cobra.Command) {}

func (a *app) dictate(*cobra.Command, *playbooks.Book, []string, bool) error { return nil }

func (a *app) walkPlainly(*cobra.Command, tui.Options) error { return nil }
