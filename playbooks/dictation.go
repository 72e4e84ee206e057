package playbooks

import (
	"slices"
	"strings"
)

// Prompt is a question that someone at another machine answers by running one command.
type Prompt struct {
	Question `yaml:",inline"`
	// Steps are those that it stands in for, each as "SYMPTOM ID". It also serves the steps that are like them.
	Steps []string `yaml:"steps"`
	// Unshared keeps it from the steps that are like its own.
	Unshared bool `yaml:"unshared"`
	// Command only reads, and is short enough to say aloud. LOG, PID, DIR and the like stand for what only they know.
	Command string `yaml:"command"`
	Look    string `yaml:"look"` // what to look for in its output
}

// Serves reports whether the prompt stands in for a step of that symptom's tree.
func (p *Prompt) Serves(symptom string, step Step) bool {
	return slices.Contains(p.Steps, symptom+" "+step.ID) || !p.Unshared && slices.Contains(p.Steps, step.Like)
}

// NeedsRoot reports whether only an administrator can run the command.
func (p *Prompt) NeedsRoot() bool { return slices.Contains(strings.Fields(p.Command), "sudo") }

// Raises lists the causes that the answer makes likely or possible.
func (a Answer) Raises() []string {
	if a.Finds == "" {
		return a.Suspects
	}
	return append([]string{a.Finds}, a.Suspects...)
}

// Lowers lists the causes that the answer rules out or doubts.
func (a Answer) Lowers() []string { return slices.Concat(a.RulesOut, a.Doubts) }

// Weights says how common each cause of a symptom is.
type Weights struct {
	Symptom string         `yaml:"symptom"`
	Causes  map[string]int `yaml:"causes"`
}

// Weight is how common a cause is, against the others of that symptom. One that is not listed has 1.
func (b *Book) Weight(symptom, cause string) int {
	if weights := find(b.Weights, func(w Weights) bool { return w.Symptom == symptom }); weights != nil {
		return max(weights.Causes[cause], 1)
	}
	return 1
}
