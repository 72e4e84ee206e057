package facts

import "time"

// Builds is the state of the folders in which a job's PyTorch builds extensions.
type Builds struct {
	Locks []BuildLock `json:"locks,omitempty"`
	// Compiling is set when there are locks, and the job's user runs a compiler anywhere on the node.
	Compiling bool `json:"compiling,omitempty"`
}

// BuildLock is the file by which one process tells the others to wait for its build.
type BuildLock struct {
	Path    Path      `json:"path"`           // as the job knows it
	Changed time.Time `json:"changed"`        // when anything in its folder last did
	Held    bool      `json:"held,omitempty"` // open in a process of this node
}
