package facts

import "time"

// SlurmJob is what Slurm says of a job. It holds neither the job's name nor its account.
type SlurmJob struct {
	ID    string `json:"id"`             // as scontrol takes it: 123, 123_4 or 123+1
	Step  string `json:"step,omitempty"` // if the user named one. The state, times and nodes are then that step's.
	Owner User   `json:"owner,omitempty"`
	SlurmRun
	Reason    string        `json:"reason,omitempty"` // why it waits or failed, in Slurm's words
	Submitted time.Time     `json:"submitted,omitzero"`
	Expected  time.Time     `json:"expected,omitzero"` // when a pending job should start
	Limit     time.Duration `json:"limit,omitempty"`
	Restarts  int           `json:"restarts,omitempty"`
	Nodes     []Host        `json:"nodes,omitempty"`
	// FailedNode is the one that Slurm blames for NODE_FAIL. Releases before 23.02 do not say.
	FailedNode Host `json:"failed_node,omitempty"`
	// Unwell has those of Nodes that are down, drained or not responding now.
	Unwell []SlurmNode `json:"unwell,omitempty"`
	// Accounting says whether sacct answered. Without it there are no FailedSteps, and nobody is known to have cancelled.
	Accounting  Status      `json:"accounting,omitzero"`
	FailedSteps []SlurmStep `json:"failed_steps,omitempty"` // the last few
	// Unread is the job's output file, if a later job has written over it or it cannot be found from here.
	Unread      Path `json:"unread,omitempty"`
	Overwritten bool `json:"overwritten,omitempty"`
}

// SlurmRun is how far a job or a step has come.
type SlurmRun struct {
	State       SlurmState `json:"state"`
	Started     time.Time  `json:"started,omitzero"`
	Ended       time.Time  `json:"ended,omitzero"`
	ExitCode    int        `json:"exit_code,omitempty"`
	Signal      int        `json:"signal,omitempty"`
	CancelledBy User       `json:"cancelled_by,omitempty"`
}

// SlurmStep is one step of a job.
type SlurmStep struct {
	ID string `json:"id"` // a number, or "batch"
	SlurmRun
	Node Host `json:"node,omitempty"` // if it had only one
}

// SlurmNode is a node that Slurm would not give to a new job.
type SlurmNode struct {
	Host   Host      `json:"host"`
	State  string    `json:"state"` // as sinfo has it, without its marks: down, draining, allocated
	Silent bool      `json:"silent,omitempty"`
	Reason string    `json:"reason,omitempty"`
	Since  time.Time `json:"since,omitzero"` // when the reason was given
}

// Down reports whether Slurm has given up on the node.
func (n SlurmNode) Down() bool { return n.State == "down" }

// SlurmState is Slurm's own word for the state of a job or a step.
type SlurmState string

// The states that mean something to a diagnosis.
const (
	SlurmPending     SlurmState = "PENDING"
	SlurmConfiguring SlurmState = "CONFIGURING"
	SlurmRunning     SlurmState = "RUNNING"
	SlurmSuspended   SlurmState = "SUSPENDED"
	SlurmStopped     SlurmState = "STOPPED"
	SlurmCompleting  SlurmState = "COMPLETING"
	SlurmCompleted   SlurmState = "COMPLETED"
	SlurmCancelled   SlurmState = "CANCELLED"
	SlurmFailed      SlurmState = "FAILED"
	SlurmTimeout     SlurmState = "TIMEOUT"
	SlurmDeadline    SlurmState = "DEADLINE"
	SlurmPreempted   SlurmState = "PREEMPTED"
	SlurmNodeFail    SlurmState = "NODE_FAIL"
	SlurmBootFail    SlurmState = "BOOT_FAIL"
	SlurmOutOfMemory SlurmState = "OUT_OF_MEMORY"
)

// Waits reports whether the job is in the queue, for the first time or again.
func (s SlurmState) Waits() bool {
	switch s {
	case SlurmPending, SlurmConfiguring, "REQUEUED", "REQUEUE_HOLD", "REQUEUE_FED", "RESV_DEL_HOLD", "SPECIAL_EXIT", "EXPEDITING":
		return true
	}
	return false
}

// Runs reports whether the job can take another step.
func (s SlurmState) Runs() bool { return s == SlurmRunning || s == "RESIZING" || s == "SIGNALING" }

// Paused reports whether Slurm has stopped the job's processes, and keeps them.
func (s SlurmState) Paused() bool { return s == SlurmSuspended || s == SlurmStopped }

// Over reports whether the job has ended, or is being ended.
func (s SlurmState) Over() bool { return !s.Waits() && !s.Runs() && !s.Paused() }
