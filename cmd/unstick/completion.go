package main

import (
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"unstick/diagnose/cost"
	"unstick/diagnose/drill"
	"unstick/diagnose/report"
	"unstick/playbooks"
	"unstick/probes/facts"
)

// addCompletions tells the shell what a command, and each below it, takes. Nothing is loaded until Tab is pressed.
func (a *app) addCompletions(cmd *cobra.Command) {
	folders := cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs)
	for name, complete := range map[string]cobra.CompletionFunc{
		"symptom": oneOf(func() []string { return playbooks.Symptoms }),
		"format":  oneOf(func() []string { return slices.Sorted(maps.Keys(report.Formats)) }),
		"preset":  oneOf(presetNames), "algorithm": oneOf(algorithmNames),
		"root": folders, "storage": folders, "site": folders,
		"pid": cobra.NoFileCompletions, "timeout": cobra.NoFileCompletions, "slurm-job": cobra.NoFileCompletions, "kube": cobra.NoFileCompletions,
	} {
		_ = cmd.RegisterFlagCompletionFunc(name, complete) // it fails where the command lacks the flag
	}
	cmd.ValidArgsFunction = map[string]cobra.CompletionFunc{
		"demo": firstOf(incidentNames), "learn": firstOf(a.stopNames), "explain": firstOf(a.explainableNames),
		"site": folders, "storage": folders, "model": cobra.NoFileCompletions, "net": cobra.NoFileCompletions,
	}[cmd.Name()]
	for _, below := range cmd.Commands() {
		a.addCompletions(below)
	}
}

func oneOf(choices func() []string) cobra.CompletionFunc {
	return func(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
		unlike := func(choice string) bool { return !strings.HasPrefix(choice, typed) }
		return slices.DeleteFunc(slices.Clone(choices()), unlike), cobra.ShellCompDirectiveNoFileComp
	}
}

// firstOf is oneOf, for the first argument alone.
func firstOf(choices func() []string) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		if len(args) > 0 {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return oneOf(choices)(cmd, args, typed)
	}
}

// choice cleans both parts, since site files give some.
func choice(name, about string) string {
	return cobra.CompletionWithDesc(facts.Printable(name), facts.Printable(about))
}

// These leave it to the command itself to report what cannot be loaded.

func incidentNames() (names []string) {
	incidents, _ := playbooks.Incidents()
	for _, incident := range incidents {
		names = append(names, choice(incident.Name, incident.Story))
	}
	return names
}

func (a *app) stopNames() (names []string) {
	book, _, err := a.readBook()
	if err != nil {
		return nil
	}
	drills, _ := a.loadDrills(book)
	lessons, _ := playbooks.Lessons()
	for _, stop := range drill.FirstDay(drills, lessons) {
		names = append(names, choice(stop.Name(), stop.Title()))
	}
	return names
}

func (a *app) explainableNames() []string {
	names := slices.Clone(playbooks.Symptoms)
	if book, _, err := a.readBook(); err == nil {
		for _, cause := range book.Causes {
			names = append(names, choice(cause.ID, cause.Title))
		}
	}
	return names
}

func presetNames() (names []string) {
	for _, preset := range cost.Presets() {
		names = append(names, preset.Name)
	}
	return names
}

func algorithmNames() (names []string) {
	for _, algorithm := range cost.Algorithms() {
		names = append(names, choice(string(algorithm), algorithm.Description()))
	}
	return names
}
