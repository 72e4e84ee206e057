package playbooks

import (
	"slices"
	"strings"

	"unstick/probes/facts"
	"unstick/probes/logs"
)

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
