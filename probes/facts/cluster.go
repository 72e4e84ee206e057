package facts

import "time"

// Cluster is what a launcher says of a job that spans nodes.
type Cluster struct {
	Via   Via       `json:"via"`
	Slurm *SlurmJob `json:"slurm,omitempty"`
	Kube  *KubeJob  `json:"kube,omitempty"`
}

// Via is how the nodes were reached.
type Via string

// The ways to reach a node.
const (
	ViaSlurm   Via = "slurm"
	ViaSSH     Via = "ssh"
	ViaKube    Via = "kube"
	ViaBundles Via = "bundles" // each node saved its own
)

// Contact is how the attempt to reach one node went.
type Contact struct {
	State ContactState `json:"state"`
	Host  Host         `json:"host,omitempty"` // the key of its Node, once it has answered
	// Barrier and Detail, which is the launcher's own words, say why it did not answer.
	Barrier Barrier       `json:"barrier,omitempty"`
	Detail  string        `json:"detail,omitempty"`
	Copied  bool          `json:"copied,omitempty"` // it lacked the binary
	Took    time.Duration `json:"took,omitempty"`
	// Ahead is how far its clock leads ours, give or take Doubt.
	Ahead time.Duration `json:"ahead,omitempty"`
	Doubt time.Duration `json:"doubt,omitempty"`
}

// ContactState is how far a contact has come.
type ContactState string

// The states of a contact. The last two are final.
const (
	ContactQueued     ContactState = "queued"
	ContactConnecting ContactState = "connecting"
	ContactCopying    ContactState = "copying"
	ContactProbing    ContactState = "probing"
	ContactDone       ContactState = "done"
	ContactFailed     ContactState = "failed"
)

// Barrier is why a node did not answer.
type Barrier string

// The barriers. Only the first three say anything about the node's health.
const (
	Silent       Barrier = "silent"      // no answer in time
	Unreachable  Barrier = "unreachable" // no route, a refused connection, or the scheduler cannot reach it
	NotRunning   Barrier = "not-running" // the scheduler has not started it, or it has ended
	UnknownName  Barrier = "unknown-name"
	NotAllowed   Barrier = "not-allowed" // we may not log in or run a step there
	HostKey      Barrier = "host-key"
	Architecture Barrier = "architecture" // our binary cannot run there
	NoPlace      Barrier = "no-place"     // for the binary: noexec, read-only or full
	OtherProblem Barrier = "other"
)

// Whole reports whether the Snapshot is of a job's nodes, and not of this one alone.
func (s Snapshot) Whole() bool { return len(s.Contacts) > 0 || s.Cluster.State != NotCollected }
