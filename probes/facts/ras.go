package facts

import "time"

// RASReports is what saved files hold of RAS, NCCL's own monitor.
type RASReports struct {
	Reports []RASReport `json:"reports,omitempty"` // the last two, in the order of the input
	// Dead holds the log lines in which RAS gave a process up, one for each address.
	Dead []RASProcess `json:"dead,omitempty"`
}

// Any reports whether there is anything.
func (r RASReports) Any() bool { return len(r.Reports)+len(r.Dead) > 0 }

// RAS is the outcome of one attempt to ask a live job.
type RAS struct {
	Report   *RASReport `json:"report,omitempty"`
	Obstacle Obstacle   `json:"obstacle,omitempty"` // why there is no report
	Listener Endpoint   `json:"listener,omitzero"`
	Version  Version    `json:"version,omitzero"` // that stood in the way
}

// Obstacle is what kept RAS from being asked, or from answering.
type Obstacle string

// The obstacles.
const (
	RASUnsafeVersion  Obstacle = "unsafe-version"
	RASUnknownVersion Obstacle = "unknown-version"
	RASNotListening   Obstacle = "not-listening"
	RASSharedPort     Obstacle = "shared-port" // with a process that is not one of the job's ranks
	RASNotStarted     Obstacle = "not-started" // some rank may have failed to start a communicator
	RASRankStopped    Obstacle = "rank-stopped"
	RASOutOfReach     Obstacle = "out-of-reach" // another user's job, or a namespace that we may not enter
	RASNoAnswer       Obstacle = "no-answer"
)

// RASReport is one answer to STATUS. Its lines are empty unless it was saved.
type RASReport struct {
	Line Line      `json:"line,omitzero"` // its first
	Time time.Time `json:"time,omitzero"` // only JSON has one
	// Full is set for JSON, which lists every rank. Text names only the odd ones of the communicators in trouble.
	Full  bool      `json:"full,omitempty"`
	GPUs  int       `json:"gpus,omitempty"` // in the whole job; 0 if it does not say
	Comms []RASComm `json:"comms,omitempty"`
	// Starting and Running count communicators, listed or not.
	Starting int `json:"starting,omitempty"`
	Running  int `json:"running,omitempty"`
	// Lost lists the processes that gave no data, whether or not a communicator still has them.
	Lost     []RASProcess `json:"lost,omitempty"`
	Timeouts int          `json:"timeouts,omitempty"` // a frozen process causes some, and one that has exited none
}

// RASComm is one communicator. Its ranks are its own.
type RASComm struct {
	ID       string      `json:"id"`
	Size     int         `json:"size"`
	Members  []RASMember `json:"members,omitempty"`
	Launches []RASTally  `json:"launches,omitempty"` // by operation and count
	Statuses []RASTally  `json:"statuses,omitempty"` // INIT, RUNNING, FINALIZE, ABORT or NOCOMM
	Errors   []RASTally  `json:"errors,omitempty"`   // asynchronous ones
	Missing  RASTally    `json:"missing,omitzero"`
	// FailedToStart is set when a rank reports an error of initialisation.
	FailedToStart bool `json:"failed_to_start,omitempty"`
}

// RASTally is the ranks that have something in common.
type RASTally struct {
	Name     string `json:"name,omitempty"` // of the operation, status or error
	Launched int64  `json:"launched,omitempty"`
	Size     int    `json:"size"`
	Ranks    []int  `json:"ranks,omitempty"` // empty where text gives only their number
	Line     Line   `json:"line,omitzero"`
}

// RASMember is the process behind a rank.
type RASMember struct {
	Rank int `json:"rank"`
	GPU  int `json:"gpu"`
	RASProcess
}

// RASProcess is a process as RAS knows it.
type RASProcess struct {
	Address Address `json:"address"`
	PID     int     `json:"pid,omitempty"`  // in its own PID namespace
	Dead    bool    `json:"dead,omitempty"` // out of reach for a minute
	Line    Line    `json:"line,omitzero"`
}
