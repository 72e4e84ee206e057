// Package verdict defines the result of a diagnosis. Its JSON form is a contract: fields are only ever added.
package verdict

// Schema numbers the JSON form.
const Schema = 1

// Verdict is the one-word answer.
type Verdict string

// The verdicts.
const (
	Clear        Verdict = "clear"
	Fault        Verdict = "fault"
	Inconclusive Verdict = "inconclusive"
)

// ExitCode is the verdict's exit status.
func (v Verdict) ExitCode() int {
	switch v {
	case Clear:
		return 0
	case Fault:
		return 1
	}
	return 3
}

// Confidence says how well the evidence rules out other causes.
type Confidence string

// The confidences, best first.
const (
	Confirmed Confidence = "confirmed"
	Likely    Confidence = "likely"
	Possible  Confidence = "possible"
)

// Strength orders confidences. It is 0 for one that does not exist.
func (c Confidence) Strength() int {
	switch c {
	case Confirmed:
		return 3
	case Likely:
		return 2
	case Possible:
		return 1
	}
	return 0
}

// Status is how a step came out.
type Status string

// The statuses. A finished diagnosis has no pending step.
const (
	Pass    Status = "pass"
	Fail    Status = "fail"
	Suspect Status = "suspect"
	Unknown Status = "unknown"
	Skipped Status = "skipped"
	Pending Status = "pending"
)

// AdviceKind says what following a piece of advice achieves.
type AdviceKind string

// The kinds of advice.
const (
	Test       AdviceKind = "test"
	Workaround AdviceKind = "workaround"
	Fix        AdviceKind = "fix"
)

// MaxEvidence bounds the evidence of one cause or step.
const MaxEvidence = 10

// Result is a whole diagnosis.
type Result struct {
	Schema  int     `json:"schema"`
	Symptom string  `json:"symptom"` // stated or seen; empty when there is none
	Verdict Verdict `json:"verdict"`
	Title   string  `json:"title"`
	Summary string  `json:"summary"`
	Subject string  `json:"subject"` // what was examined
	Found   bool    `json:"-"`       // whether there was a job or a log to judge
	// Next is the one thing to do now: for a fault its first advice, or else the cheapest test that splits the causes.
	Next     *Advice     `json:"next,omitempty"`
	Causes   []Cause     `json:"causes"`
	Notes    []Cause     `json:"notes"`
	RuledOut []string    `json:"ruled_out"`
	Tree     string      `json:"tree,omitempty"` // the symptom whose tree the steps are from
	Steps    []Step      `json:"steps"`
	Unseen   *Advice     `json:"unseen,omitempty"` // what access was lacking, and the command that has it
	Unread   []string    `json:"unread,omitempty"` // files that could not be read to their end
	Jobs     []Job       `json:"jobs,omitempty"`   // when the node runs several
	Stack    []Component `json:"stack,omitempty"`
	// Meanwhile holds ways to keep the job running until the cause is fixed.
	Meanwhile      []Advice    `json:"meanwhile,omitempty"`
	Chain          []Link      `json:"chain,omitempty"`
	Mounts         []string    `json:"-"` // to offer for the directory
	LacksDirectory bool        `json:"-"`
	Rates          []Rate      `json:"rates,omitempty"`
	Benchmarks     []Benchmark `json:"benchmarks,omitempty"`
	RankMap        *RankMap    `json:"rank_map,omitempty"`
	Timeline       []Event     `json:"timeline,omitempty"`
	Dictation      *Dictation  `json:"dictation,omitempty"`
	Nodes          []NodeGroup `json:"nodes,omitempty"` // of a whole job, the most notable first
	Handover
	Provisional bool `json:"provisional,omitempty"`
}

// Cause is one explanation, with its proof.
type Cause struct {
	ID         string     `json:"id"`
	Title      string     `json:"title"`
	Confidence Confidence `json:"confidence"`
	Summary    string     `json:"summary"`
	Hosts      []string   `json:"hosts"` // culprits only, never victims
	Ranks      []int      `json:"ranks"`
	Evidence   []Evidence `json:"evidence"`
	Advice     []Advice   `json:"advice"`
	Owner      Owner      `json:"owner"`
	// OnAnswers marks a cause that rests on what the user said, and on no probe or log.
	OnAnswers bool  `json:"on_answers,omitempty"`
	Cost      *Cost `json:"cost,omitempty"`
	// Request is a message for the network team, who can see the switches.
	Request []string `json:"request,omitempty"`
	// These come from site files.
	Contacts []string  `json:"contacts,omitempty"`
	Links    []Runbook `json:"links,omitempty"`
	Accepted *Accepted `json:"accepted,omitempty"`
}

// Cost says what a cause of slowness takes away. Both rates are upper bounds, never measurements.
type Cost struct {
	Now   float64 `json:"at_most_now"` // GB/s of bus bandwidth
	Fixed float64 `json:"at_most_fixed"`
	Text  string  `json:"text"`
}

// Link is one part of the chain from PyTorch to the drive.
type Link struct {
	Name   string `json:"name"`
	Status Status `json:"status"`
	Step   string `json:"step"` // that decided it
}

// Rate is a figure of one rail or GPU over time, oldest first.
type Rate struct {
	Group  string    `json:"group"` // rates of one group share a unit, and can be compared
	Name   string    `json:"name"`
	Unit   string    `json:"unit"`
	Values []float64 `json:"values"`
	Limit  float64   `json:"limit,omitempty"` // the line rate or the power limit
	Odd    bool      `json:"odd,omitempty"`   // it is far from its group's median
}

// Mean is the average of the values.
func (r Rate) Mean() (mean float64) {
	for _, value := range r.Values {
		mean += value / float64(len(r.Values))
	}
	return mean
}

// Finding is a rule's claim that a cause holds.
type Finding struct {
	Cause      string
	Confidence Confidence
	Summary    string
	Hosts      []string
	Ranks      []int
	Evidence   []Evidence
	Values     map[string]string // for the placeholders in the cause's advice
	Cost       *Cost
	Request    []string // lines
	// Vague marks a possible cause that rests only on where ranks wait. Any other evidence outranks it.
	Vague bool
	// LastResort marks a likely cause that many healthy nodes show too. It is only possible while any other may explain the symptom.
	LastResort bool
	// FallsBack marks a fault that calls survive, at a cost in speed. Any other that is as sure outranks it.
	FallsBack bool
	Signed    bool // it rests on a signature's lines
	// BySite marks one whose culprits follow from a site file, which knows better than a majority does.
	BySite   bool
	Accepted *Accepted
	// Node is, in a whole job, the one whose values the advice takes. If it is empty, that is the first culprit.
	Node string
}

// Evidence is a quoted line, or a reading.
type Evidence struct {
	Source string `json:"source"` // FILE:LINE, or what was read
	Text   string `json:"text"`
	File   int    `json:"-"` // among the Snapshot's logs
	Line   int    `json:"-"` // 0 unless it is a line of a log
}

// Advice is something to do. unstick shows the command and never runs it.
type Advice struct {
	Kind    AdviceKind `json:"kind"`
	Text    string     `json:"text"`
	Command string     `json:"command,omitempty"`
	Where   Place      `json:"-"`
}

// Place says where advice is followed, so that the diagnosis of a whole job can name the node.
type Place string

// The places of advice.
const (
	OnItsNode  Place = ""            // the node that the finding is about
	Anywhere   Place = "anywhere"    // it asks the scheduler, or changes the launch or the code
	AsStated   Place = "stated"      // its text says where
	JobNodes   Place = "job-nodes"   // it is to run unstick on the job's nodes
	OtherNodes Place = "other-nodes" // or on those beside this one
)

// Step is one step of the tree. Those off the path that the evidence took are skipped.
type Step struct {
	ID       string     `json:"id"`
	Title    string     `json:"title"`
	Status   Status     `json:"status"`
	Detail   string     `json:"detail"`
	Checks   string     `json:"checks"`
	Why      string     `json:"why"`
	Command  string     `json:"command,omitempty"` // shows the same thing by hand
	Evidence []Evidence `json:"evidence,omitempty"`
	Found    []string   `json:"found,omitempty"`
	RuledOut []string   `json:"ruled_out,omitempty"`
	Next     string     `json:"next,omitempty"` // the step that the evidence led to
	Question *Question  `json:"question,omitempty"`
}

// Question is what a step asks when no probe can settle it.
type Question struct {
	ID      string   `json:"id"` // its key among the Snapshot's answers
	Text    string   `json:"text"`
	Answers []Answer `json:"answers"`
	Given   string   `json:"given,omitempty"`
}

// Answer is one reply to a question.
type Answer struct {
	ID    string `json:"id"`
	Label string `json:"label"`
}

// Component is one part of the node's software or hardware.
type Component struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// Job is one of several jobs to choose from.
type Job struct {
	PID     int    `json:"pid"`
	Summary string `json:"summary"`
}
