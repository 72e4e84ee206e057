// Package playbooks holds what unstick knows, as embedded YAML: symptom trees, causes with their log signatures and
// advice, and recorded incidents.
package playbooks

import (
	"cmp"
	"embed"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"golang.org/x/sync/errgroup"

	"unstick/probes/facts"
	"unstick/probes/logs"
)

//go:embed trees fleet causes messages dictation weights incidents
var embedded embed.FS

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
	// Like names a step of the first tree, or of another as "SYMPTOM ID". This one takes all but its place in the tree from it, and may have its own title and rule.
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

// Cause is one explanation.
type Cause struct {
	ID    string `yaml:"id"`
	Title string `yaml:"title"`
	Owner string `yaml:"owner"` // who should act: user, admin, network or vendor
	// Explains lists causes that are mere effects while this one holds.
	Explains []string `yaml:"explains"`
	// Role is empty for a cause that stops a job.
	Role       CauseRole   `yaml:"role"`
	Advice     []Advice    `yaml:"advice"`
	Signatures []Signature `yaml:"signatures"`

	// Only site files give these.
	Links    []Link   `yaml:"-"`
	Contacts []string `yaml:"-"` // whom to call and how: those for this cause, or else those for its owner
	Origin   string   `yaml:"-"` // FILE:LINE of a cause that is the site's own, and so has no primer
}

// Link leads to a site's own runbook.
type Link struct{ Title, URL string }

func (l Link) String() string {
	if l.Title == "" {
		return l.URL
	}
	return l.Title + ": " + l.URL
}

// CauseRole marks the causes that are not faults of a stuck job.
type CauseRole string

// The roles of a cause.
const (
	CostsSpeed CauseRole = "costs-speed" // a note, unless the symptom is slowness
	NoFault    CauseRole = "no-fault"    // given only when a symptom was stated, and never as a fault
)

// Advice is left out unless all its {placeholders} are known.
type Advice struct {
	Kind    string `yaml:"kind"`
	Text    string `yaml:"text"`
	Command string `yaml:"command"`
	// Set lists NAME=VALUE settings, which become a command in the syntax of the job's launcher.
	Set []string `yaml:"set"`
	// Launchers replaces Command under those launchers.
	Launchers map[facts.Launcher]string `yaml:"launchers"`
	// When lists values that must all be known, and Unless those that must not be. NAME=TEXT asks for that very value.
	When   string `yaml:"when"`
	Unless string `yaml:"unless"`
	// Where is one of Places. Without it, the command is for the node that the finding is about.
	Where string `yaml:"where"`
}

// Places are the values of verdict.Place.
var Places = []string{"", "anywhere", "stated", "job-nodes", "other-nodes"}

// Applies reports whether the values meet When and Unless.
func (a Advice) Applies(values map[string]string) bool {
	holds := func(condition string) bool {
		name, want, exact := strings.Cut(condition, "=")
		return values[name] != "" && (!exact || values[name] == want)
	}
	fails := func(condition string) bool { return !holds(condition) }
	return !slices.ContainsFunc(strings.Fields(a.When), fails) && !slices.ContainsFunc(strings.Fields(a.Unless), holds)
}

// Signature recognises a line of a log.
type Signature struct {
	ID       string   `yaml:"id"`
	Literals []string `yaml:"literals"`
	Pattern  string   `yaml:"pattern"`
	Example  string   `yaml:"example"` // a line that it must match
	// Summaries say what the line means. The first whose placeholders are all known is used.
	Summaries []string `yaml:"summaries"`

	// Level narrows or widens the lines that count. A Fallback counts only if no other signature knows the line.
	Level    logs.Level `yaml:"level"`
	Fallback bool       `yaml:"fallback"`

	// For a cause's signature: how sure the line makes it, and whether the process that wrote it is the culprit.
	Confidence string `yaml:"confidence"`
	Blames     bool   `yaml:"blames"`
	// IfSlow marks a line that healthy nodes print too. Its cause is likely for a job that is slow for no other reason.
	IfSlow bool `yaml:"if_slow"`
	// LikelyWith names signatures whose presence makes a possible cause likely.
	LikelyWith []string `yaml:"likely_with"`

	// Symptom is what the line shows, unless the log places it in start-up. A line with no symptom and no more than a
	// possible cause is one that the program survives.
	Symptom  string   `yaml:"symptom"`
	Suspects []string `yaml:"suspects"` // causes that it makes possible, the most usual first
	// Effect marks what a process also says when the fault is another's, so that any first-hand error outranks it.
	Effect bool `yaml:"effect"`
	// Started marks a line that is only written once start-up is over.
	Started bool `yaml:"started"`

	// Cause is set by where the signature stands, unless that is among the messages.
	Cause string `yaml:"cause"`
}

// LoadFS reads trees/, fleet/, causes/, messages/, dictation/ and weights/.
func LoadFS(fsys fs.FS) (*Book, error) {
	var book Book
	var err error
	if book.Trees, err = readLists[Tree](fsys, "trees/*.yaml"); err != nil {
		return nil, err
	}
	if book.Fleet, err = readLists[Step](fsys, "fleet/*.yaml"); err != nil {
		return nil, err
	}
	if book.Causes, err = readLists[Cause](fsys, "causes/*.yaml"); err != nil {
		return nil, err
	}
	if book.Messages, err = readLists[Signature](fsys, "messages/*.yaml"); err != nil {
		return nil, err
	}
	if book.Prompts, err = readLists[Prompt](fsys, "dictation/*.yaml"); err != nil {
		return nil, err
	}
	if book.Weights, err = readLists[Weights](fsys, "weights/*.yaml"); err != nil {
		return nil, err
	}
	for _, cause := range book.Causes {
		for i := range cause.Signatures {
			cause.Signatures[i].Cause = cause.ID
		}
	}
	for _, tree := range book.Trees {
		for i, step := range tree.Steps {
			from, id := &book.Trees[0], step.Like
			if symptom, rest, named := strings.Cut(id, " "); named {
				from, id = cmp.Or(book.Tree(symptom), &Tree{}), rest
			}
			if model := find(from.Steps, func(s Step) bool { return s.ID == id }); model != nil {
				tree.Steps[i] = *model
				tree.Steps[i].Like = from.Symptom + " " + id
				tree.Steps[i].ID, tree.Steps[i].Title = step.ID, cmp.Or(step.Title, model.Title)
				tree.Steps[i].Next, tree.Steps[i].Branches = step.Next, step.Branches
				tree.Steps[i].Rule = cmp.Or(step.Rule, model.Rule)
			}
		}
	}
	return &book, nil
}

func readLists[T any](fsys fs.FS, pattern string) ([]T, error) {
	names, err := fs.Glob(fsys, pattern)
	if err != nil {
		return nil, err
	}
	lists := make([][]T, len(names))
	var group errgroup.Group
	for i, name := range names {
		group.Go(func() error {
			file, err := fsys.Open(name)
			if err != nil {
				return err
			}
			defer file.Close()
			decoder := yaml.NewDecoder(file)
			decoder.KnownFields(true)
			if err := decoder.Decode(&lists[i]); err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
			return nil
		})
	}
	err = group.Wait()
	return slices.Concat(lists...), err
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
