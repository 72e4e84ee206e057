package facts

import "time"

// Trial is how far "unstick test storage" has come, and in the end what it found.
type Trial struct {
	Directory Path  `json:"directory"`
	Free      int64 `json:"free"` // bytes, or Unknown
	InMemory  bool  `json:"in_memory,omitempty"`
	Size      int64 `json:"size"` // of the file
	// File opens the file, which has no name, for as long as the process that made it lives.
	File Path `json:"file,omitempty"`
	// Named is set for the moment in which the file has a name, where it cannot be made without one.
	Named Path `json:"named,omitempty"`

	Doing    string  `json:"doing"` // such as "creating the file"
	Share    float64 `json:"share"` // of that, from 0 to 1
	Passes   []Pass  `json:"passes,omitempty"`
	Failure  Failure `json:"failure,omitzero"` // that ended it
	Finished bool    `json:"finished,omitempty"`

	// The rest is seen from outside the process that does the I/O.
	Stopped string        `json:"-"` // why it did not finish
	Overdue bool          `json:"-"` // it was stopped by its time limit
	Silent  time.Duration `json:"-"` // since its last call returned
	Stuck   int           `json:"-"` // its PID, if it outlived SIGKILL
	Tools   []ToolRun     `json:"-"`
}

// IOMode is one way to write and read a file.
type IOMode string

// The modes.
const (
	Buffered        IOMode = "buffered"
	AlignedDirect   IOMode = "aligned direct"
	UnalignedDirect IOMode = "unaligned direct"
)

// IOModes is the order in which they are tried.
var IOModes = []IOMode{Buffered, AlignedDirect, UnalignedDirect}

// Pass is a mode that was written, read back and found the same, unless the kernel refused it.
type Pass struct {
	Mode    IOMode  `json:"mode"`
	Refused bool    `json:"refused,omitempty"` // with EINVAL
	Write   float64 `json:"write"`             // bytes a second
	Read    float64 `json:"read"`
}

// Failure is an error with its kind.
type Failure struct {
	Kind FailureKind `json:"kind"`
	Text string      `json:"text"`
}

// FailureKind is what an error says about the storage.
type FailureKind string

// The kinds of failure.
const (
	BadRequest FailureKind = "request" // the user's mistake
	NoRoom     FailureKind = "room"
	Forbidden  FailureKind = "forbidden"
	ReadOnly   FailureKind = "read-only"
	DataLost   FailureKind = "data" // an I/O error, or other bytes than were written
	Unforeseen FailureKind = "other"
)

// ToolRun is one run of gdscheck or gdsio on the file.
type ToolRun struct {
	Name        string
	Skipped     string   // why it was not run
	Missing     bool     // it is not installed
	Problem     string   // why it did not pass
	Last        []string // lines of its output
	Write, Read float64  // bytes a second, if it tells
}
