package cluster

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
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
	// recentEnd is how long the output of an instance that has been replaced still counts. A job that has run for
	// longer since has got over it, and its last errors would be taken for today's.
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
			if silent.Add(1); !errors.Is(err, context.DeadlineExceeded) {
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

func (k *kube) logInputs(ctx context.Context, pods []facts.Pod, now time.Time) (inputs []logs.Input) {
	var streams []*podLog
	var silent atomic.Int32
	add := func(pod facts.Pod, suffix string, flags ...string) {
		stream := newPodLog(ctx, k.inPod(pod.Name, "logs", append(flags, fmt.Sprint("--limit-bytes=", maxPodLog))...), &silent)
		streams, inputs = append(streams, stream), append(inputs, logs.Input{Name: string(pod.Name) + suffix, Stream: stream})
	}
	recent := func(end *facts.ContainerEnd) bool { return end != nil && now.Sub(end.At) < recentEnd }
	for _, pod := range pods {
		if pod.Up() || pod.Main.Ended != nil && (!pod.Replaced || recent(pod.Main.Ended)) {
			add(pod, "")
		}
	}
	for _, pod := range pods {
		if previous := pod.Main.Previous; previous != nil && !pod.Finished() && (pod.Main.Waiting != nil || pod.Up() && recent(previous)) {
			add(pod, ".previous", "--previous")
		}
	}
	for i, stream := range streams {
		stream.ahead = streams[i:min(len(streams), i+logsAhead)]
	}
	return inputs
}
