package cluster

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"unstick/probes/facts"
	"unstick/probes/logs"
)

const (
	// maxPodLog is three times the size at which a kubelet rotates a log, unless it is told otherwise.
	maxPodLog = 32 << 20
	// podLogLimit is what a kubelet that does not answer costs. Those of logsAhead pods cost it only once.
	podLogLimit = 8 * time.Second
	// logsAhead is how many logs are fetched and held at once. The scanner takes them in turn.
	logsAhead = 8
	// maxSilentLogs in a row are more than one node's pods. The way to all kubelets is then closed, and no more are tried.
	maxSilentLogs = 2 * logsAhead
	// recentEnd is how long the output of an instance that has been replaced may count, if nothing shows that
	// the job has started again.
	recentEnd = 15 * time.Minute
)

// podLog runs kubectl logs when it, or a log shortly before it, is first read.
type podLog struct {
	fetch func()
	ahead []*podLog
	done  chan struct{}
	text  *bytes.Reader
	err   error
}

func (l *podLog) Read(into []byte) (int, error) {
	for _, log := range l.ahead {
		log.fetch()
	}
	l.ahead = nil
	<-l.done
	if l.text.Len() == 0 {
		l.text.Reset(nil)
		return 0, cmp.Or(l.err, io.EOF)
	}
	return l.text.Read(into)
}

func newPodLog(ctx context.Context, command []string, silent *atomic.Int32) *podLog {
	l := &podLog{done: make(chan struct{})}
	l.fetch = sync.OnceFunc(func() {
		go func() {
			defer close(l.done)
			if silent.Load() >= maxSilentLogs {
				l.text, l.err = bytes.NewReader(nil), errLogsSilent
				return
			}
			text, err := runKubectl(ctx, podLogLimit, command)
			if errors.Is(err, context.DeadlineExceeded) {
				silent.Add(1)
			} else {
				silent.Store(0)
			}
			switch {
			case err != nil && notAllowed.MatchString(err.Error()):
				err = errLogsForbidden
			case err == nil && len(text) >= maxPodLog:
				err = fmt.Errorf("only its first %d MiB were read", maxPodLog>>20)
			}
			l.text, l.err = bytes.NewReader(text), err
		}()
	})
	return l
}

var (
	errLogsForbidden = errors.New("you may not get pods/log in this namespace")
	errLogsSilent    = errors.New("not tried, since the logs before it did not arrive")
)

// podInstance is a container whose log can be had.
type podInstance struct {
	pod      facts.Host
	previous bool
}

func (k *kube) logInputs(ctx context.Context, pods []facts.Pod, now time.Time) ([]logs.Input, *Restart) {
	var current, down, former []podInstance
	var lastEnd time.Time
	ended := func(instance podInstance, end *facts.ContainerEnd) {
		if now.Sub(end.At) < recentEnd {
			former, lastEnd = append(former, instance), slices.MaxFunc([]time.Time{lastEnd, end.At}, time.Time.Compare)
		}
	}
	for _, pod := range pods {
		switch main := pod.Main; {
		case pod.Up(), main.Ended != nil && !pod.Replaced:
			current = append(current, podInstance{pod.Name, false})
		case main.Ended != nil:
			ended(podInstance{pod.Name, false}, main.Ended)
		}
		switch main := pod.Main; {
		case main.Previous == nil, pod.Finished():
		case main.Waiting != nil, pod.Up() && main.Loops(now):
			down = append(down, podInstance{pod.Name, true})
		case pod.Up():
			ended(podInstance{pod.Name, true}, main.Previous)
		}
	}
	since := slices.DeleteFunc(slices.Clone(pods), func(pod facts.Pod) bool { return !pod.Up() || pod.Main.Running.Before(lastEnd) })
	if len(former) == 0 || len(since) == 0 {
		return k.streams(ctx, slices.Concat(current, down, former)), nil
	}
	witness := slices.MaxFunc(since, func(a, b facts.Pod) int { return a.Main.GPUs - b.Main.GPUs }).Name
	return k.streams(ctx, slices.Concat(current, down)),
		&Restart{Before: k.streams(ctx, former), Witness: witness, WitnessLog: k.streams(ctx, []podInstance{{witness, false}})[0]}
}

func (k *kube) streams(ctx context.Context, instances []podInstance) (inputs []logs.Input) {
	var silent atomic.Int32
	streams := make([]*podLog, len(instances))
	for i, instance := range instances {
		name, flags := string(instance.pod), []string{fmt.Sprint("--limit-bytes=", maxPodLog)}
		if instance.previous {
			name, flags = name+".previous", append(flags, "--previous")
		}
		streams[i] = newPodLog(ctx, k.inPod(instance.pod, "logs", flags...), &silent)
		streams[i].ahead = streams[i:min(len(streams), i+logsAhead)]
		inputs = append(inputs, logs.Input{Name: name, Stream: streams[i]})
	}
	return inputs
}
