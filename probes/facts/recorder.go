package facts

import "time"

// Recorders is what matters of the dumps of PyTorch's flight recorder. What ranks have in common is kept once.
type Recorders struct {
	Dumps      []Dump          `json:"dumps,omitempty"`
	Groups     []RecordedGroup `json:"groups,omitempty"`
	Operations []Operation     `json:"operations,omitempty"`
	Stacks     [][]Frame       `json:"stacks,omitempty"`
	Unread     int             `json:"unread,omitempty"` // dumps that were cut, damaged or had no rank
}

// Any reports whether there is anything.
func (r Recorders) Any() bool { return len(r.Dumps) > 0 }

// Dump is one rank's recorder at one moment.
type Dump struct {
	File    int           `json:"file"`
	Rank    int           `json:"rank"`
	Gloo    bool          `json:"gloo,omitempty"`
	Entries int           `json:"entries"`
	Last    int64         `json:"last,omitempty"`    // when the last entry was made, in Unix nanoseconds
	Timeout time.Duration `json:"timeout,omitempty"` // of the last entry
	Stack   int           `json:"stack"`             // of the last entry: an index into Stacks
	Places  []DumpPlace   `json:"places,omitempty"`
}

// RecordedGroup is a process group.
type RecordedGroup struct {
	Name        string `json:"name"` // the same on every rank; "0" is the default group
	Description string `json:"description,omitempty"`
	Ranks       []int  `json:"ranks,omitempty"` // global, in the group's own order. Gloo does not record them
}

// DumpPlace is where a rank stands in one group.
type DumpPlace struct {
	Group   int   `json:"group"`
	Entered int64 `json:"entered"`      // the number of its last collective, or Unknown if no entry has one
	At      int64 `json:"at,omitempty"` // when it entered that, in Unix nanoseconds
	// Enqueued and Completed are from pg_status, which numbers sends and receives too. They are 0 if unknown.
	Enqueued  int64 `json:"enqueued,omitempty"`
	Completed int64 `json:"completed,omitempty"`
	Transfers bool  `json:"transfers,omitempty"` // it has sent or received in this group
	Mixed     bool  `json:"mixed,omitempty"`     // and those count as collectives, so members' numbers differ
	// Calls are the last few collectives that finished and the oldest calls that did not, in order.
	Calls []RecordedCall `json:"calls,omitempty"`
}

// RecordedCall is one entry of a dump.
type RecordedCall struct {
	Seq        int64 `json:"seq"`
	Order      int32 `json:"order"`              // among the dump's entries
	Operation  int32 `json:"operation"`          // an index into Operations
	Peer       int32 `json:"peer"`               // of a send or receive, by its rank within the group, or Unknown
	Transfer   bool  `json:"transfer,omitempty"` // a send or receive
	Unfinished bool  `json:"unfinished,omitempty"`
}

// Operation is what a call asked for.
type Operation struct {
	Name     string `json:"name"` // "all_reduce"
	Elements int64  `json:"elements,omitempty"`
	Type     string `json:"type,omitempty"`
}
