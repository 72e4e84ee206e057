package gpu

import (
	"slices"
	"strings"
	"sync"
	"time"

	"unstick/probes/facts"
	"unstick/probes/host"
)

const (
	// loadPatience is ample: an H100 answers the calls of one reading in about 10 ms.
	loadPatience = 1500 * time.Millisecond
	// firstLoadPatience includes the survey, and is still short of the worker's own limit.
	firstLoadPatience = patience + 400*time.Millisecond
)

// lastLoad is the reading before this one, which may still be inside the driver.
var lastLoad struct {
	sync.Mutex
	reader *reader
}

// ReadLoad takes one reading. job is nil when the node runs none. The reading is empty without NVML, and while an
// earlier call has not returned: a second call would only stick too.
func ReadLoad(m host.Machine, job *facts.Job) (facts.Load, error) {
	if !m.Live() {
		return facts.Load{}, nil
	}
	deadline := time.Now().Add(firstLoadPatience)
	node := survey(m, job)
	if node.found.Stuck != nil || len(node.opened) == 0 {
		return facts.Load{Stuck: node.found.Stuck}, nil
	}
	lastLoad.Lock()
	defer lastLoad.Unlock()
	if last := lastLoad.reader; last != nil && last.found.Stuck != nil {
		select {
		case <-last.ended:
		default:
			return facts.Load{Stuck: last.found.Stuck}, nil
		}
	}
	r := &reader{machine: m, found: facts.GPUs{List: slices.Clone(node.found.List)}}
	lastLoad.reader = r
	r.run(min(loadPatience, time.Until(deadline)), func() { r.readLoads(node.opened) })
	slices.SortFunc(r.loads, func(a, b facts.GPULoad) int { return strings.Compare(a.Bus, b.Bus) })
	return facts.Load{GPUs: r.loads, Stuck: r.found.Stuck}, nil
}
