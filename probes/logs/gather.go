package logs

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"unstick/probes/facts"
)

// maxRestarts bounds the work of tracing attempts back.
const maxRestarts = 256

// gatherer applies the events of each chunk, in the order of the input.
type gatherer struct {
	scanner  *Scanner
	logs     facts.Logs
	trackers []*tracker
	inFile   map[string]int // "HOST:PID" to its tracker; containers repeat both, so only within a file
	finished map[string]bool
	version  facts.Version // from a banner without a prefix
	variants map[matchKey][]variant
	kept     []int         // matches, by id
	restarts map[int][]int // by file, the lines at which a launcher started the job again
	remarks  remarkReader
	calls    callCounter
	contexts map[int]int // by signature
	refusal  error
	claimed  int // the last line that a signature matched

	gds       gdsReader      // reads before the events are applied
	watchdogs watchdogReader // may read on another core
	others    []sideReader
}

func newGatherer(s *Scanner) *gatherer {
	return &gatherer{
		scanner: s, inFile: map[string]int{}, finished: map[string]bool{}, variants: map[matchKey][]variant{}, restarts: map[int][]int{},
		contexts: map[int]int{},
		kept:     make([]int, int(markerCount)+len(s.signatures)),
		calls:    callCounter{tallies: map[uint64]*tally{}, ops: map[string]string{}},
		others:   []sideReader{&benchmarkReader{}, &horovodReader{}, &recorderReader{}, &rasReader{}, &stackReader{}, &deathReader{}},
	}
}

func (g *gatherer) apply(c *chunk) {
	if c.first {
		g.logs.Files, g.claimed = append(g.logs.Files, facts.LogFile{}), 0
		clear(g.inFile)
		clear(g.calls.tallies)
	}
	index := len(g.logs.Files) - 1
	g.keepCheckpoint(c, index)
	before := g.logs.Files[index].Lines
	// A hung job's log ends with little but watchdogs' lines, which leaves the searchers' cores idle.
	const worthACore = 64
	var aside sync.WaitGroup
	defer aside.Wait()
	if len(c.wakes[sideWatchdog]) > worthACore {
		aside.Go(func() { g.watchdogs.read(c, index, before) })
	} else {
		g.watchdogs.read(c, index, before)
	}
	g.gds.read(c, index, before)
	calls := c.calls
	for i := range c.events {
		e := &c.events[i]
		e.number += before + 1
		if marker(e.id) == markComplete {
			calls = g.calls.count(g, c, calls, e.start)
			g.calls.forget(e)
		}
		g.applyEvent(c, e, index)
	}
	g.calls.count(g, c, calls, len(c.data))
	g.calls.endChunk(c, before)
	for _, reader := range g.others {
		reader.read(c, index, before)
	}
	c.file.Lines = before + c.lines
	sampleCollectives(&g.logs.Collectives, c, index, before)
	if c.file.State != facts.NotCollected {
		if len(c.data) > 0 && c.data[len(c.data)-1] != '\n' {
			c.file.Lines++
		}
		g.keepTail(c, index)
	}
	g.logs.Files[index] = c.file
}

func (g *gatherer) applyEvent(c *chunk, e *event, file int) {
	process := g.processOf(e, file)
	if e.id < int(markerCount) && marker(e.id).remarks() {
		g.remarks.read(e, process, file)
	}
	switch {
	case e.id >= int(markerCount):
		if g.claimed != e.number || !g.scanner.signatures[e.id-int(markerCount)].fallback {
			g.claimed = e.number
			g.match(c, e, process, file)
		}
	case marker(e.id) == markWarning:
		if g.claimed != e.number {
			g.match(c, e, process, file)
		}
	case marker(e.id) == markDeduplicated:
		g.logs.Deduplicated = true
	case marker(e.id) == markRestart:
		if len(g.restarts[file]) < maxRestarts {
			g.restarts[file] = append(g.restarts[file], e.number)
		}
	case process == facts.Unknown:
		if version := parseVersion(e.text); version.Known() {
			g.version = version
		}
	default:
		if id := g.trackers[process].follow(e); id != "" {
			g.finished[id] = true
		}
		if size := g.trackers[process].World; size > facts.MaxRanks {
			g.refusal = fmt.Errorf("%w: %s:%d has a communicator of %d ranks, and the limit is %d", ErrLimit, c.file.Name, e.number, size, facts.MaxRanks)
		}
	}
}

func (g *gatherer) processOf(e *event, file int) int {
	if e.process == nil {
		return facts.Unknown
	}
	index, known := g.inFile[string(e.process)]
	// Another writer's text may be glued to the host name. A process's first lines come before it has a tracker.
	for cut := 1; !known && marker(e.id) > markBootstrap && cut < len(e.process) && e.process[cut] != ':'; cut++ {
		index, known = g.inFile[string(e.process[cut:])]
	}
	// NCCL chooses its interface once, so a second choice is a restarted container with the same PID.
	if known && (marker(e.id) != markBootstrap || g.trackers[index].Bootstrap == nil) {
		return index
	}
	host, pid, _ := strings.Cut(string(e.process), ":")
	t := &tracker{file: file, firstLine: e.number, lastLine: e.number}
	t.Host, t.Device, t.Rank, t.Label = facts.Host(host), e.device, facts.Unknown, labelOf(e.line)
	t.PID, _ = strconv.Atoi(pid)
	if known {
		t.Version, t.Settings = g.trackers[index].Version, g.trackers[index].Settings
	}
	g.inFile[string(e.process)], g.trackers = len(g.trackers), append(g.trackers, t)
	return len(g.trackers) - 1
}

// withRoom doubles a full list. append adds only a quarter to a long one, and so copies it five times over.
func withRoom[T any](list []T) []T {
	if len(list) < cap(list) {
		return list
	}
	return slices.Grow(list, len(list))
}
