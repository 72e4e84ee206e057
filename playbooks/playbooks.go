// Package playbooks holds what unstick knows, as embedded YAML: symptom trees, causes with their log signatures and
// advice, prompts, lessons, drills and recorded incidents. It validates them, and lays a site's own files over them.
package playbooks

import (
	"slices"

	"unstick/probes/logs"
)

// Symptoms lists every symptom that can be stated.
var Symptoms = []string{InitHang, RunHang, Slow, GDSInit, GDSCheckpoint}

// InitHang is the symptom of a job that never finishes start-up.
const InitHang = "init-hang"

// RunHang is the symptom of a job that stops after start-up.
const RunHang = "run-hang"

// Slow is the symptom under which a cause that only costs speed is a fault.
const Slow = "slow"

// The symptoms of GPUDirect Storage.
const (
	GDSInit       = "gds-init"
	GDSCheckpoint = "gds-checkpoint"
)

// NodeCheck stands in for the symptom of the tree that is walked when there is no job and no log.
const NodeCheck = "node"

// End is the target of a branch that leaves the tree.
const End = "end"

// Book is all the trees, causes and messages.
type Book struct {
	Trees    []Tree
	Fleet    []Step // those that come before any tree for a whole job
	Causes   []Cause
	Messages []Signature // by the program that prints them
	Prompts  []Prompt
	Weights  []Weights
	Site     *Site // nil without site files
}

func find[T any](list []T, match func(T) bool) *T {
	if i := slices.IndexFunc(list, match); i >= 0 {
		return &list[i]
	}
	return nil
}

// Tree returns the symptom's tree, or nil.
func (b *Book) Tree(symptom string) *Tree {
	return find(b.Trees, func(t Tree) bool { return t.Symptom == symptom })
}

// Cause returns the cause with that id, or nil.
func (b *Book) Cause(id string) *Cause {
	for i := range b.Causes { // without a copy of each, since every walk asks many times
		if b.Causes[i].ID == id {
			return &b.Causes[i]
		}
	}
	return nil
}

// Signatures lists those of the causes, then the messages.
func (b *Book) Signatures() []Signature {
	var all []Signature
	for _, cause := range b.Causes {
		all = append(all, cause.Signatures...)
	}
	return append(all, b.Messages...)
}

// ForScanner gives the part of each signature that the scanner needs.
func (b *Book) ForScanner() []logs.Signature {
	var all []logs.Signature
	for _, s := range b.Signatures() {
		all = append(all, logs.Signature{ID: s.ID, Literals: s.Literals, Pattern: s.Pattern, Level: s.Level, Fallback: s.Fallback, Routine: s.Started})
	}
	return all
}
