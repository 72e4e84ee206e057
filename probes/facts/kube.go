package facts

import (
	"fmt"
	"slices"
	"strings"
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
	// Replaced marks a finished pod that a later one stands in for. It is not among the Contacts.
	Replaced bool         `json:"replaced,omitempty"`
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
	// Names are those of secrets, claims, quotas and taints in Message, so that they get aliases there too.
	Names []KubeName `json:"names,omitempty"`
}

// Mesh is a service mesh.
type Mesh string

// The meshes.
const (
	Istio        Mesh = "istio"
	IstioAmbient Mesh = "istio-ambient"
	Linkerd      Mesh = "linkerd"
)

// Fence is the network policies that together forbid some TCP connections between Pods, which they select, and Peers.
type Fence struct {
	Policies []KubeName `json:"policies"`
	Egress   bool       `json:"egress,omitempty"` // they limit the calls that Pods make, and not those that they take
	Pods     []Host     `json:"pods"`
	Peers    []Host     `json:"peers"`
	Open     OpenPorts  `json:"open,omitempty"`
}

// OpenPorts are ranges in ascending order that do not touch.
type OpenPorts []PortSpan

// PortSpan includes both ends.
type PortSpan struct {
	First uint16 `json:"first"`
	Last  uint16 `json:"last"`
}

// Cover reports whether every port from first to last is open.
func (o OpenPorts) Cover(first, last uint16) bool {
	return slices.ContainsFunc(o, func(s PortSpan) bool { return s.First <= first && last <= s.Last })
}

// CoverEphemeral reports whether Linux's default range is open, in which NCCL's listeners land.
func (o OpenPorts) CoverEphemeral() bool { return o.Cover(32768, 60999) }

func (o OpenPorts) String() string {
	spans := make([]string, len(o))
	for i, s := range o {
		spans[i] = fmt.Sprint(s.First)
		if s.Last > s.First {
			spans[i] += fmt.Sprint("-", s.Last)
		}
	}
	return strings.Join(spans, ", ")
}

// Finished reports whether the pod will never run again.
func (p Pod) Finished() bool { return p.Phase == PodSucceeded || p.Phase == PodFailed }

// Loops reports whether the container keeps crashing, even if it is caught between two rounds of CrashLoopBackOff.
func (c PodContainer) Loops(now time.Time) bool {
	const restarts, period = 3, 10 * time.Minute
	return c.Restarts >= restarts && c.Previous != nil && now.Sub(c.Previous.At) < period
}

// Up reports whether the job's container runs.
func (p Pod) Up() bool { return !p.Finished() && !p.Main.Running.IsZero() }
