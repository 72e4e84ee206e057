package playbooks

import "unstick/probes/facts"

// Tree is the order in which an expert would check one symptom. It starts at its first step.
type Tree struct {
	Symptom string `yaml:"symptom"`
	Title   string `yaml:"title"`
	Signs   string `yaml:"signs"` // how a user recognises it
	// Meanwhile opens the walk with ways to keep the job running.
	Meanwhile []Advice `yaml:"meanwhile"`
	Steps     []Step   `yaml:"steps"`
}

// Step is one check. It has a rule or a question.
type Step struct {
	ID string `yaml:"id"`
	// Like names a step of the first tree, or of another as "SYMPTOM ID".
	// This one takes all but its place in the tree from it, and may have its own title and rule.
	Like     string       `yaml:"like"`
	Title    string       `yaml:"title"`
	Link     string       `yaml:"link"` // the part of a chain that it checks, for the drawing
	Checks   string       `yaml:"checks"`
	Why      string       `yaml:"why"`
	Rule     string       `yaml:"rule"`
	Question *Question    `yaml:"question"`
	Facts    []facts.Kind `yaml:"facts"`
	Causes   []string     `yaml:"causes"` // that it can find or rule out
	// Commands show the same thing by hand. The first whose placeholders are all known is used.
	Commands []string `yaml:"commands"`
	// Next is where to go unless the rule takes one of the Branches.
	Next     string            `yaml:"next"`
	Branches map[string]Branch `yaml:"branches"`
}

// Branch leaves the usual order of steps.
type Branch struct {
	To      string `yaml:"to"`
	Because string `yaml:"because"` // shown on the steps that it passes over
}

// Question asks what no probe can read. "Don't know" is always added.
type Question struct {
	ID      string   `yaml:"id"` // bundles keep the answer under it, so it never changes
	Text    string   `yaml:"text"`
	Answers []Answer `yaml:"answers"`
}

// Answer makes a cause likely, makes others possible, or rules them out.
type Answer struct {
	ID       string   `yaml:"id"`
	Label    string   `yaml:"label"`
	Finds    string   `yaml:"finds"`
	Suspects []string `yaml:"suspects"` // causes that it makes possible
	RulesOut []string `yaml:"rules_out"`
	// Doubts lists causes that it makes less probable, but that may still hold where the command cannot see.
	Doubts []string `yaml:"doubts"`
}
