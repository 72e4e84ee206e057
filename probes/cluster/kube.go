package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"unstick/probes/facts"
)

const (
	// podsLimit leaves time for a credential plugin, and for the pages of a list of thousands.
	podsLimit = 15 * time.Second
	// extrasLimit is for events and policies, without which the diagnosis goes on.
	extrasLimit = 5 * time.Second
)

// KubeOptions name a job's pods. What is empty is left to kubectl's configuration, or worked out from each pod.
type KubeOptions struct{ Selector, Namespace, Container, Context string }

// kube reaches pods through the user's own kubectl. It only ever runs get, logs and exec.
type kube struct {
	KubeOptions
	planned sync.Map // the podPlace of each pod's name
}

type podPlace struct{ namespace, container string }

// NewKube refuses a selector that would match every pod, and so enter pods that the user did not name.
func NewKube(options KubeOptions) (Launcher, error) {
	switch selector := strings.TrimSpace(options.Selector); {
	case selector == "":
		return nil, errors.New("--kube needs a label selector, such as job-name=train: an empty one would match every pod")
	case strings.HasPrefix(selector, "-"):
		return nil, fmt.Errorf("--kube needs a label selector, such as job-name=train, and %q looks like a flag", selector)
	}
	if _, err := exec.LookPath("kubectl"); err != nil {
		return nil, errors.New("--kube needs kubectl, which is not on PATH")
	}
	return &kube{KubeOptions: options}, nil
}

func (k *kube) Plan(ctx context.Context) (Plan, error) {
	pods, err := k.listPods(ctx)
	if err != nil {
		return Plan{}, err
	}
	namespace := pods[0].Metadata.Namespace
	job := &facts.KubeJob{Context: kubeName(k.Context), Namespace: kubeName(namespace)}
	plan := Plan{Cluster: facts.Cluster{Via: facts.ViaKube, Kube: job}, Absent: map[facts.Host]facts.Contact{}}
	replaced := replacedPods(pods)
	for i := range pods {
		main := pods[i].mainContainer(k.Container)
		pod := pods[i].describe(main)
		pod.Replaced = replaced[i]
		job.Pods = append(job.Pods, pod)
		k.planned.Store(pod.Name, podPlace{namespace, main.Name})
		switch {
		case pod.Up():
			plan.Targets = append(plan.Targets, pod.Name)
		case !pod.Replaced:
			plan.Absent[pod.Name] = facts.Contact{State: facts.ContactFailed, Barrier: facts.NotRunning, Detail: podStatus(pod)}
		}
	}
	var extras sync.WaitGroup
	extras.Go(func() {
		events, err := kubeList[kubeEvent](ctx, extrasLimit, k.kubectl(namespace, "get", "events", "--field-selector=type=Warning"))
		job.Events = kubeStatus("kubectl get events", err)
		addEvents(job, pods, events)
	})
	extras.Go(func() {
		policies, err := kubeList[kubePolicy](ctx, extrasLimit, k.kubectl(namespace, "get", "networkpolicies.networking.k8s.io"))
		job.Policies = kubeStatus("kubectl get networkpolicies", err)
		job.Fences = fences(pods, policies, sync.OnceValue(func() labels { return k.namespaceLabels(ctx, namespace) }))
	})
	extras.Wait()
	plan.Logs, plan.Restart = k.logInputs(ctx, job.Pods, time.Now())
	return plan, ctx.Err()
}

// listPods gives at least one pod, sorted by name.
func (k *kube) listPods(ctx context.Context) ([]kubePod, error) {
	pods, err := kubeList[kubePod](ctx, podsLimit, k.kubectl(k.Namespace, "get", "pods", "--selector="+k.Selector))
	switch {
	case ctx.Err() != nil:
		return nil, fmt.Errorf("kubectl had not listed the pods: %w", ctx.Err())
	case err != nil && noCluster.MatchString(err.Error()):
		return nil, fmt.Errorf("kubectl reaches no cluster (check kubectl config current-context, or give --context): %w", err)
	case err != nil:
		return nil, fmt.Errorf("kubectl cannot list the pods: %w", err)
	case len(pods) == 0:
		where, flag := "kubectl's current namespace", ""
		if k.Namespace != "" {
			where, flag = "namespace "+k.Namespace, " -n "+k.Namespace
		}
		return nil, fmt.Errorf("no pod in %s matches %q. See the labels with kubectl get pods%s --show-labels; "+
			"a job that waits in a queue has no pods yet", where, k.Selector, flag)
	}
	slices.SortFunc(pods, func(a, b kubePod) int { return cmp.Compare(a.Metadata.Name, b.Metadata.Name) })
	for _, pod := range pods {
		if !objectName.MatchString(pod.Metadata.Name) || len(pod.Spec.Containers) == 0 {
			return nil, fmt.Errorf("kubectl listed %q, which is not a pod", pod.Metadata.Name)
		}
	}
	// A launcher's pod may lack the container that the workers have.
	if k.Container != "" && !slices.ContainsFunc(pods, func(p kubePod) bool { return p.mainContainer(k.Container).Name == k.Container }) {
		var names []string
		for _, container := range pods[0].Spec.Containers {
			names = append(names, fmt.Sprintf("container %q", facts.Clean(container.Name)))
		}
		return nil, fmt.Errorf("no pod has a container %q; pod %q has %s", k.Container, pods[0].Metadata.Name, strings.Join(names, ", "))
	}
	return pods, nil
}

// namespaceLabels is nil if they cannot be read.
func (k *kube) namespaceLabels(ctx context.Context, namespace string) labels {
	var object struct{ Metadata kubeMetadata }
	if kubeGet(ctx, extrasLimit, k.kubectl("", "get", "namespace", namespace), &object) != nil {
		return nil
	}
	return object.Metadata.Labels
}

// kubectl joins each flag to its value, so that no value is taken for a flag. It passes no --request-timeout, with which
// kubectl inside a pod forgets its service account.
func (k *kube) kubectl(namespace, verb string, args ...string) []string {
	command := []string{"kubectl", verb}
	if k.Context != "" {
		command = append(command, "--context="+k.Context)
	}
	if namespace != "" {
		command = append(command, "--namespace="+namespace)
	}
	return append(command, args...)
}

func (k *kube) inPod(pod facts.Host, verb string, args ...string) []string {
	stored, _ := k.planned.Load(pod)
	place, _ := stored.(podPlace)
	return append(k.kubectl(cmp.Or(place.namespace, k.Namespace), verb, string(pod), "--container="+cmp.Or(place.container, k.Container)), args...)
}

func (k *kube) Command(target facts.Host, script string) []string {
	return k.inPod(target, "exec", "-i", "--", "sh", "-c", script)
}

var (
	objectName = regexp.MustCompile(`^[a-z0-9][a-z0-9.-]*$`)
	noCluster  = regexp.MustCompile(`The connection to the server .* was refused|Unable to connect to the server|no configuration has been provided|no answer in`)
	notAllowed = regexp.MustCompile(`\(Forbidden\)|: Forbidden| is forbidden: |You must be logged in|Unauthorized|denied the request`)
)

// The API server's own trouble says nothing of a pod, so it comes before the kubelet's.
var execBarriers = barrierSigns{
	{facts.NotAllowed, notAllowed},
	{facts.OtherProblem, noCluster},
	{facts.OtherProblem, regexp.MustCompile("executable file (`sh` )?not found|\"sh\": .*no such file")}, // no barrier fits, and the words are clear
	{facts.NotRunning, regexp.MustCompile(`completed pod|\(NotFound\)|container not found|does not have a host assigned|pod does not exist|` +
		`(?i:container is not (created or )?running)|CONTAINER_EXITED|in a stopped (state|container)`)},
	{facts.Silent, regexp.MustCompile(`(error dialing backend|proxy error|error sending request).*(timeout|timed out|deadline exceeded)`)},
	{facts.Unreachable, regexp.MustCompile(`(error dialing backend|proxy error|error sending request).*(no route to host|connection refused|is unreachable)`)},
}

func (*kube) Barrier(_ int, stderr string) facts.Barrier { return execBarriers.find(stderr) }

func kubeName(name string) facts.KubeName { return facts.KubeName(facts.Clean(name)) }
