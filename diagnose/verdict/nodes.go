package verdict

// NodeGroup is the nodes of a whole job that came out alike.
type NodeGroup struct {
	Hosts []string  `json:"hosts"` // keys of the Snapshot's nodes, or the launcher's names for those that did not answer
	State NodeState `json:"state"`
	Title string    `json:"title"` // of their own verdict, or why they did not answer
	// Causes are the ids that their own walks found.
	Causes []string `json:"causes,omitempty"`
	// Differences set them apart from most nodes of the same hardware. Old is the usual value, and New is theirs.
	Differences []Change `json:"differences,omitempty"`
}

// NodeState is a node's part in the verdict.
type NodeState string

// The states of a node, the most notable first.
const (
	NodeCulprit   NodeState = "culprit"
	NodeUnreached NodeState = "unreached"
	NodeOdd       NodeState = "odd" // it differs, or has a finding that does not explain the symptom
	NodePending   NodeState = "pending"
	NodeUsual     NodeState = "usual"
)
