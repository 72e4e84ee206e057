package facts

// Stacks holds the main threads that py-spy or Python's faulthandler showed. Identical stacks are kept once.
type Stacks struct {
	Processes []DumpedProcess `json:"processes,omitempty"`
	Distinct  [][]Frame       `json:"distinct,omitempty"`
}

// Any reports whether there is anything.
func (s Stacks) Any() bool { return len(s.Processes) > 0 }

// DumpedProcess is one look at one process.
type DumpedProcess struct {
	Line  Line `json:"line"`           // where its main thread begins
	Host  Host `json:"host,omitempty"` // from a prefix such as pdsh's
	PID   int  `json:"pid,omitempty"`
	Label int  `json:"label"` // the launcher's number before its lines, or Unknown
	Stack int  `json:"stack"` // an index into Distinct
}

// Frame is a Python function's place in a stack. Stacks begin with the innermost.
type Frame struct {
	Function string `json:"function"`
	File     Path   `json:"file"`
	Line     int    `json:"line"`
}
