package facts

import "cmp"

// Deaths is what the logs say of processes that raised an exception or ended, in the latest run.
type Deaths struct {
	Exceptions []Exception `json:"exceptions,omitempty"` // in the order of the input
	Exits      []Exit      `json:"exits,omitempty"`      // likewise
	// Ignored has the first and the last line of each traceback whose fate is Ignored, in order.
	Ignored []LinePlace `json:"ignored,omitempty"`
	Stopped []int       `json:"stopped,omitempty"` // the processes that their launcher says it stopped, sorted
	// GPUs is only kept when some line names a GPU.
	GPUs []ProcessGPU `json:"gpus,omitempty"`
}

// Any reports whether there is anything.
func (d Deaths) Any() bool { return len(d.Exceptions)+len(d.Exits) > 0 }

// LinePlace is a line without its text.
type LinePlace struct {
	File   int `json:"file"`
	Number int `json:"number"`
}

// Place leaves out the text.
func (l Line) Place() LinePlace { return LinePlace{l.File, l.Number} }

// Compare follows the order of the input.
func (p LinePlace) Compare(other LinePlace) int {
	return cmp.Or(cmp.Compare(p.File, other.File), cmp.Compare(p.Number, other.Number))
}

// Fate is what became of an exception, by the shape of its traceback.
type Fate string

// The fates.
const (
	Uncaught Fate = "uncaught" // it reached the top of a process
	Caught   Fate = "caught"   // the program printed it, and may have gone on
	Ignored  Fate = "ignored"  // in a finaliser, a background thread, a warning or a metrics client
	Headless Fate = "headless" // someone has cut the traceback's start off
)

// Exception is one that any number of processes raised at the same place, with the same message but for its numbers.
type Exception struct {
	Error
	Root    Error    `json:"root,omitzero"` // the first of a chain, if this is the last
	Fate    Fate     `json:"fate"`
	Frame   Line     `json:"frame,omitzero"`     // the innermost that is not an installed package's, or else the innermost
	Where   string   `json:"where,omitempty"`    // that frame, as "train.py:17"
	StartUp bool     `json:"start_up,omitempty"` // a frame imports a module or joins the process group
	Raisers []Raiser `json:"raisers"`
}

// Error is the last line of a traceback, or what a C++ exception says as it ends its process.
type Error struct {
	Type    string `json:"type,omitempty"` // empty for C++
	Message string `json:"message,omitempty"`
	Line    Line   `json:"line"`
}

// Raiser is a process's first raising of an exception. Numbers that the line lacks are Unknown.
type Raiser struct {
	LinePlace
	Last  int `json:"last"`  // the line of its last repeat
	Rank  int `json:"rank"`  // global, by PyTorch's word
	Label int `json:"label"` // the launcher's number
	PID   int `json:"pid"`
}

// ExitKind says who reports an end, and of what sort.
type ExitKind string

// The kinds.
const (
	Exited      ExitKind = "exited"       // a launcher or a shell saw a process end, or the process reported its signal
	Segfaulted  ExitKind = "segfaulted"   // the kernel says so, of any process of the node
	KernelOOM   ExitKind = "kernel-oom"   // likewise
	JobOOM      ExitKind = "job-oom"      // Slurm, Kubernetes or Ray says that memory ran out
	Signalled   ExitKind = "signalled"    // a launcher received a signal
	Descheduled ExitKind = "descheduled"  // the scheduler ended the job
	NodeFailed  ExitKind = "node-failure" // the scheduler lost a node
)

// Exit is a report of an end. Numbers that it lacks are Unknown.
type Exit struct {
	Kind   ExitKind `json:"kind"`
	Line   Line     `json:"line"`
	Signal int      `json:"signal,omitempty"`
	Status int      `json:"status,omitempty"`
	Host   Host     `json:"host,omitempty"`
	Rank   int      `json:"rank"`  // global
	Label  int      `json:"label"` // the launcher's number, which may stand for a whole node
	PID    int      `json:"pid"`
	Name   string   `json:"name,omitempty"`   // of the process
	Reason string   `json:"reason,omitempty"` // the scheduler's, such as "TIME LIMIT"
	// Before has the job's last few lines, the latest first. It is set only for the scheduler's lines.
	Before []string `json:"before,omitempty"`
}

// ProcessGPU is the GPU that a process's first communicator on it names.
type ProcessGPU struct {
	Host Host   `json:"host"`
	PID  int    `json:"pid"`
	Bus  string `json:"bus"`
}
