package facts

import (
	"slices"
	"time"
)

// KubeName is the name of a context, a namespace, a container or a policy. It has its own type so that redaction can find it.
type KubeName string

// KubeJob is what Kubernetes says of the pods that a selector matches. It holds no variables, labels or annotations.
type KubeJob struct {
	Context   KubeName `json:"context,omitempty"` // if the user named one
	Namespace KubeName `json:"namespace"`
	Pods      []Pod    `json:"pods"` // by name
	// Events and Policies say whether those could be listed. Many users may not.
	Events   Status `json:"events,omitzero"`
	Policies Status `json:"policies,omitzero"`
	// Refusals are the warnings of a controller that cannot create more of the job's pods.
	Refusals []KubeEvent `json:"refusals,omitempty"`
	Fences   []Fence     `json:"fences,omitempty"`
}

// Pod returns the pod of that name, or nil.
func (j *KubeJob) Pod(name Host) *Pod {
	if i := slices.IndexFunc(j.Pods, func(p Pod) bool { return p.Name == name }); i >= 0 {
		return &j.Pods[i]
	}
	return nil
}

// Pod is one pod of a job. Its name is its key among the Snapshot's Contacts.
type Pod struct {
	Name     Host      `json:"name"`
	NodeName Host      `json:"node_name,omitempty"` // the machine; empty until it is scheduled
	Address  Address   `json:"address,omitzero"`
	Created  time.Time `json:"created"`
	Phase    PodPhase  `json:"phase"`
	// Hold is why it has no node yet.
	Hold *KubeEvent `json:"hold,omitempty"`
	// Disruption is why Kubernetes ended it: an eviction, a preemption or a deadline.
	Disruption *KubeEvent `json:"disruption,omitempty"`
	// NodeLost is since when its node has not been heard from.
	NodeLost time.Time    `json:"node_lost,omitzero"`
	Main     PodContainer `json:"main"` // runs the job
	// Init is the init container that the pod has not got past.
	Init     *PodContainer `json:"init,omitempty"`
	Mesh     Mesh          `json:"mesh,omitempty"`     // that takes over its TCP connections
	Warnings []KubeEvent   `json:"warnings,omitempty"` // the newest of each reason, newest first
}

// PodPhase is Kubernetes' summary of a pod's life.
type PodPhase string

// The phases of a pod.
const (
	PodPending   PodPhase = "Pending"
	PodRunning   PodPhase = "Running"
	PodSucceeded PodPhase = "Succeeded"
	PodFailed    PodPhase = "Failed"
)

// PodContainer is a container's state. At most one of Running, Waiting and Ended is set.
type PodContainer struct {
	Name     KubeName      `json:"name"`
	GPUs     int           `json:"gpus,omitempty"` // that it asks for
	Restarts int           `json:"restarts,omitempty"`
	Running  time.Time     `json:"running,omitzero"` // since
	Waiting  *KubeEvent    `json:"waiting,omitempty"`
	Ended    *ContainerEnd `json:"ended,omitempty"`
	Previous *ContainerEnd `json:"previous,omitempty"` // the instance before a restart
}

// ContainerEnd is how one instance of a container ended.
type ContainerEnd struct {
	Reason   KubeReason `json:"reason,omitempty"`
	ExitCode int        `json:"exit_code"`
	At       time.Time  `json:"at,omitzero"`
}

// KubeReason is Kubernetes' own word for what happened, such as OOMKilled.
type KubeReason string

// KubeEvent is an event, a condition or a state, in Kubernetes' words.
type KubeEvent struct {
	Reason  KubeReason `json:"reason"`
	Message string     `json:"message,omitempty"`
	At      time.Time  `json:"at,omitzero"`
}

// Mesh is a service mesh.
type Mesh string

// The meshes.
const (
	Istio        Mesh = "istio"
	IstioAmbient Mesh = "istio-ambient"
	Linkerd      Mesh = "linkerd"
)

// Fence is the network policies that together keep some of the job's TCP connections from some of its pods.
type Fence struct {
	Policies []KubeName `json:"policies"`
	Egress   bool       `json:"egress,omitempty"` // they limit the calls that Pods make, and not those that they take
	Pods     []Host     `json:"pods"`
	Peer     Host       `json:"peer"` // one of the pods on the other side
	// Open is the ports that they do allow, such as "29500, 30000-30100".
	Open string `json:"open,omitempty"`
	// Partly means that some ephemeral ports are open, which is enough for pods that are set to use only those.
	Partly bool `json:"partly,omitempty"`
}
