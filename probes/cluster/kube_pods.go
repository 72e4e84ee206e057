package cluster

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"unstick/probes/facts"
)

// The types here name the only fields that are read. Variables, commands and other annotations may hold secrets.

type kubeMetadata struct {
	Name, Namespace, UID string
	CreationTimestamp    time.Time
	Labels               labels
	OwnerReferences      []struct{ UID string }
	Annotations          struct {
		DefaultContainer string `json:"kubectl.kubernetes.io/default-container"`
		meshAnnotations
	}
}

type kubePod struct {
	Metadata kubeMetadata
	Spec     struct {
		NodeName                   string
		HostNetwork                bool
		Containers, InitContainers []kubeContainer
	}
	Status struct {
		Phase, Reason, Message, PodIP            string
		PodIPs                                   []struct{ IP string }
		Conditions                               []kubeCondition
		ContainerStatuses, InitContainerStatuses []kubeContainerStatus
	}
}

type kubeContainer struct {
	Name          string
	RestartPolicy string // Always makes an init container a sidecar
	Resources     struct{ Limits map[string]string }
	Ports         []struct {
		Name          string
		ContainerPort uint16
	}
}

type kubeCondition struct {
	Type, Status, Reason, Message string
	LastTransitionTime            time.Time
}

type kubeContainerStatus struct {
	Name             string
	RestartCount     int
	State, LastState struct {
		Running    *struct{ StartedAt time.Time }
		Waiting    *struct{ Reason, Message string }
		Terminated *kubeTermination
	}
}

type kubeTermination struct {
	Reason     string
	ExitCode   int
	FinishedAt time.Time
}

func (c kubeContainer) gpus() (n int) {
	for resource, quantity := range c.Resources.Limits {
		if strings.HasSuffix(resource, "/gpu") || strings.HasPrefix(resource, "nvidia.com/gpu.") || strings.HasPrefix(resource, "nvidia.com/mig-") {
			asked, _ := strconv.Atoi(quantity)
			n += asked
		}
	}
	return n
}

// sidecars are containers that something other than the job's author adds, and often puts first.
var sidecars = []string{
	istioProxy, linkerdProxy, "linkerd-debug", "envoy", "vault-agent", "cloud-sql-proxy", "gke-gcsfuse-sidecar",
	"tcpx-daemon", "tcpxo-daemon", "fluent-bit", "fluentd", "dcgm-exporter",
}

// mainContainer picks the one that runs the job: by its name, the pod's annotation, its GPUs, or else its place.
func (p *kubePod) mainContainer(named string) kubeContainer {
	merit := func(c kubeContainer) int {
		switch {
		case c.Name == named:
			return 4
		case slices.Contains(sidecars, c.Name):
			return 0
		case c.Name == p.Metadata.Annotations.DefaultContainer:
			return 3
		case c.gpus() > 0:
			return 2
		}
		return 1
	}
	return slices.MaxFunc(p.Spec.Containers, func(a, b kubeContainer) int { return merit(a) - merit(b) })
}

func (p *kubePod) describe(main kubeContainer) facts.Pod {
	pod := facts.Pod{
		Name: facts.Host(p.Metadata.Name), NodeName: facts.Host(facts.Clean(p.Spec.NodeName)), Address: facts.ParseAddress(p.Status.PodIP),
		Created: p.Metadata.CreationTimestamp, Phase: facts.PodPhase(facts.Clean(p.Status.Phase)),
		Main: main.describe(p.Status.ContainerStatuses), Mesh: p.mesh(),
	}
	for _, condition := range p.Status.Conditions {
		switch said := kubeSays(condition.Reason, condition.Message, condition.LastTransitionTime); {
		case condition.Type == "PodScheduled" && condition.Status == "False":
			pod.Hold = said
		case condition.Type == "DisruptionTarget" && condition.Status == "True":
			pod.Disruption = said
		}
	}
	if p.Status.Reason != "" && pod.Phase == facts.PodFailed {
		pod.Disruption = kubeSays(p.Status.Reason, p.Status.Message, p.lastChange())
	}
	if pod.Phase != facts.PodPending && pod.Phase != facts.PodFailed || pod.NodeName == "" {
		return pod
	}
	for _, container := range p.Spec.InitContainers {
		state := container.describe(p.Status.InitContainerStatuses)
		succeeded := state.Ended != nil && state.Ended.ExitCode == 0
		runsBeside := container.RestartPolicy == "Always" && state.Waiting == nil
		if !succeeded && !runsBeside {
			pod.Init = &state
			break
		}
	}
	return pod
}

func (c kubeContainer) describe(statuses []kubeContainerStatus) facts.PodContainer {
	container := facts.PodContainer{Name: kubeName(c.Name), GPUs: c.gpus()}
	i := slices.IndexFunc(statuses, func(s kubeContainerStatus) bool { return s.Name == c.Name })
	if i < 0 {
		return container
	}
	status := statuses[i]
	container.Restarts, container.Ended, container.Previous = status.RestartCount, status.State.Terminated.describe(), status.LastState.Terminated.describe()
	if running := status.State.Running; running != nil {
		container.Running = running.StartedAt
	}
	if waiting := status.State.Waiting; waiting != nil {
		container.Waiting = kubeSays(waiting.Reason, waiting.Message, time.Time{})
	}
	return container
}

func (t *kubeTermination) describe() *facts.ContainerEnd {
	if t == nil {
		return nil
	}
	return &facts.ContainerEnd{Reason: facts.KubeReason(facts.Clean(t.Reason)), ExitCode: t.ExitCode, At: t.FinishedAt}
}

var namesInMessage = regexp.MustCompile(`"([a-z][\w:/.-]*)"|(?:quota:|Container|queue) ([a-z][\w.-]*\w)|taint \{([\w./-]+): ([\w.-]*)\}|(?:Secret|ConfigMap) (\S+/\S+)`)

func kubeSays(reason, message string, at time.Time) *facts.KubeEvent {
	event := &facts.KubeEvent{Reason: facts.KubeReason(facts.Clean(reason)), Message: facts.Clean(strings.Join(strings.Fields(message), " ")), At: at}
	for _, groups := range namesInMessage.FindAllStringSubmatch(event.Message, -1) {
		for _, name := range groups[1:] {
			if name != "" {
				event.Names = append(event.Names, facts.KubeName(name))
			}
		}
	}
	return event
}

// lastChange is when a finished pod ended. One that the kubelet refused has no time but its creation.
func (p *kubePod) lastChange() time.Time {
	var times []time.Time
	for _, status := range p.Status.ContainerStatuses {
		if ended := status.State.Terminated; ended != nil && !ended.FinishedAt.IsZero() {
			times = append(times, ended.FinishedAt)
		}
	}
	if len(times) == 0 {
		for _, condition := range p.Status.Conditions {
			times = append(times, condition.LastTransitionTime)
		}
	}
	return slices.MaxFunc(append(times, p.Metadata.CreationTimestamp), time.Time.Compare)
}

func (p *kubePod) finished() bool { return facts.Pod{Phase: facts.PodPhase(p.Status.Phase)}.Finished() }

// slot is the pod's place in its job, as far as the usual controllers say.
func (p *kubePod) slot() (slot [4]string) {
	for i, label := range []string{
		"batch.kubernetes.io/job-completion-index", "jobset.sigs.k8s.io/job-key",
		"training.kubeflow.org/replica-type", "training.kubeflow.org/replica-index",
	} {
		slot[i] = p.Metadata.Labels[label]
	}
	return slot
}

// replacedPods marks the finished pods of earlier attempts, which a Job keeps beside those that it made in their place.
func replacedPods(pods []kubePod) []bool {
	const (
		making  = 5 * time.Minute // a controller has made all the pods of one attempt by then
		backOff = 5 * time.Second // and waits longer than this before it replaces one
	)
	newest, firstLive := map[[4]string]time.Time{}, time.Time{}
	for i := range pods {
		created := pods[i].Metadata.CreationTimestamp
		if slot := pods[i].slot(); created.After(newest[slot]) {
			newest[slot] = created
		}
		if !pods[i].finished() && (firstLive.IsZero() || created.Before(firstLive)) {
			firstLive = created
		}
	}
	replaced := make([]bool, len(pods))
	for i := range pods {
		ended, successor := pods[i].lastChange(), newest[pods[i].slot()]
		followed := successor.After(pods[i].Metadata.CreationTimestamp.Add(backOff)) && !successor.Before(ended)
		replaced[i] = pods[i].finished() && (followed || firstLive.After(ended.Add(making)))
	}
	return replaced
}

// podStatus says why a pod is not entered, much as the STATUS of kubectl get pods does.
func podStatus(pod facts.Pod) string {
	switch container := cmp.Or(pod.Init, &pod.Main); {
	case pod.Disruption != nil && pod.Finished():
		return fmt.Sprintf("%s: %s", pod.Phase, pod.Disruption.Reason)
	case pod.Hold != nil:
		return fmt.Sprintf("%s: %s", pod.Phase, pod.Hold.Reason)
	case container.Waiting != nil:
		return fmt.Sprintf("%s: %s", pod.Phase, container.Waiting.Reason)
	case container.Ended != nil:
		return fmt.Sprintf("%s, exit code %d", cmp.Or(container.Ended.Reason, "Ended"), container.Ended.ExitCode)
	}
	return string(pod.Phase)
}
