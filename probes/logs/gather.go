package logs

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"unstick/probes/facts"
)

const (
	// maxVariants is how many different lines of one signature are kept for a process, such as one for each peer.
	maxVariants = 4
	// maxLooseVariants is the same for lines that name no process and no rank, and so stand for many.
	maxLooseVariants = 32
	// maxMatches leaves room for a few messages from each of 32,000 ranks.
	maxMatches = 200_000
	// alwaysKept is how many matches of each signature are kept beyond that. The one line that matters comes late.
	alwaysKept = 256
	// maxRestarts bounds the work of tracing attempts back.
	maxRestarts = 256
)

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

	benchmarks benchmarkReader
	gds        gdsReader
	watchdogs  watchdogReader
	others     []sideReader
}

type matchKey struct {
	id, file, attempt, process, label int
	writer                            *cufileWriter
}

type variant struct {
	detail string
	match  int
}

func newGatherer(s *Scanner) *gatherer {
	return &gatherer{
		scanner: s, inFile: map[string]int{}, finished: map[string]bool{}, variants: map[matchKey][]variant{}, restarts: map[int][]int{},
		contexts: map[int]int{},
		kept:     make([]int, int(markerCount)+len(s.signatures)),
		calls:    callCounter{tallies: map[uint64]*tally{}, ops: map[string]string{}},
		others:   []sideReader{&recorderReader{}, &rasReader{}, &stackReader{}, &deathReader{}},
	}
}

func (g *gatherer) apply(c *chunk) {
	if c.first {
		g.logs.Files, g.claimed = append(g.logs.Files, facts.LogFile{}), 0
		clear(g.inFile)
		clear(g.calls.tallies)
		g.benchmarks.endFile()
		g.gds.endFile()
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
	g.benchmarks.read(c, index, before)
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

func (g *gatherer) match(c *chunk, e *event, process, file int) {
	key, limit := matchKey{e.id, file, len(g.restarts[file]), process, labelOf(e.line), e.writer}, maxVariants
	if process != facts.Unknown {
		g.trackers[process].lastLine = e.number
	} else if key.label == facts.Unknown {
		limit = maxLooseVariants
	}
	detail := e.origin
	if len(e.groups) > 0 {
		detail = bytes.Join(e.groups[1:], []byte{0})
	}
	seen := g.variants[key]
	i := slices.IndexFunc(seen, func(v variant) bool { return v.detail == string(detail) })
	switch {
	case i >= 0:
		g.repeat(seen[i].match, e.number)
	case len(seen) == limit:
		g.repeat(seen[limit-1].match, e.number)
	case len(g.logs.Matches) < maxMatches || g.kept[e.id] < alwaysKept:
		g.kept[e.id]++
		g.variants[key] = append(seen, variant{string(detail), len(g.logs.Matches)})
		g.logs.Matches = append(withRoom(g.logs.Matches), g.newMatch(e, key))
		if len(seen) == 0 {
			g.keepContext(c, e, file)
		}
	}
}

func (g *gatherer) repeat(index, line int) {
	if match := &g.logs.Matches[index]; match.Last != line {
		match.Count, match.Last = match.Count+1, line
	}
}

func (g *gatherer) newMatch(e *event, key matchKey) facts.Match {
	match := facts.Match{
		Line:  facts.Line{File: key.file, Number: e.number, Text: facts.Clean(string(e.line))},
		Count: 1, Last: e.number, Process: key.process, Label: key.label, Attempt: key.attempt,
	}
	if key.process != facts.Unknown {
		match.Host = g.trackers[key.process].Host
	}
	if key.writer != nil {
		match.PID = key.writer.pid
	}
	if e.id < int(markerCount) {
		return match
	}
	signature := g.scanner.signatures[e.id-int(markerCount)]
	match.Signature = signature.id
	for i, name := range signature.pattern().SubexpNames() {
		switch value := string(e.groups[i]); {
		case name == "" || value == "":
		case name == "peer":
			match.Peer.Address = facts.ParseAddress(value)
		case name == "port":
			port, _ := strconv.ParseUint(value, 10, 16)
			match.Peer.Port = uint16(port)
		default:
			if match.Values == nil {
				match.Values = map[string]string{}
			}
			match.Values[name] = facts.CleanPart(string(e.line), value)
		}
	}
	return match
}

// abandon records why the scan stopped at a file.
func (g *gatherer) abandon(file facts.LogFile, state facts.State, problem string) {
	last := len(g.logs.Files) - 1
	if last < 0 || g.logs.Files[last].State != facts.NotCollected {
		g.logs.Files, last = append(g.logs.Files, file), last+1
	}
	g.logs.Files[last].State, g.logs.Files[last].Problem = state, problem
}

func (g *gatherer) finish() facts.Logs {
	// A file that is named after a signed URL is not read again: its path cannot be kept.
	for i, file := range g.logs.Files {
		if masked := facts.Clean(string(file.Via)); strings.Contains(masked, "***") {
			g.logs.Files[i].Via = facts.Path(masked)
		}
	}
	g.benchmarks.endFile()
	g.gds.endFile()
	g.logs.Benchmarks, g.logs.GDS = g.benchmarks.runs, g.gds.reports
	starts, superseded := latestRunStarts(g.trackers)
	renumbered := make([]int, len(g.trackers))
	type identity struct {
		host    facts.Host
		pid     int
		address facts.Address
		comm    string
	}
	g.logs.Processes = slices.Grow(g.logs.Processes, len(g.trackers))
	copies := make(map[identity]int, len(g.trackers)) // the same output may be in two files, as after tee
	for i, t := range g.trackers {
		if renumbered[i] = facts.Unknown; superseded[t] || t.lastLine < starts[t.file] {
			continue
		}
		process := g.settle(t)
		if t.Bootstrap != nil {
			id := identity{t.Host, t.PID, t.Bootstrap.Address, t.firstComm}
			if original, copied := copies[id]; copied {
				if renumbered[i] = original; process.Phase > g.logs.Processes[original].Phase {
					g.logs.Processes[original] = process
				}
				continue
			}
			copies[id] = len(g.logs.Processes)
		}
		renumbered[i], g.logs.Processes = len(g.logs.Processes), append(g.logs.Processes, process)
	}
	g.logs.Remarks = g.remarks.finish(renumbered, starts)
	g.logs.Communicators = g.calls.communicators(g.trackers, renumbered)
	firstAttempts := map[int]int{}
	for file, restarts := range g.restarts {
		inFile := slices.DeleteFunc(slices.Clone(g.trackers), func(t *tracker) bool { return t.file != file })
		firstAttempts[file] = firstFailedAttempt(inFile, starts[file], restarts)
	}
	for i := range g.logs.Matches {
		match := &g.logs.Matches[i]
		match.Earlier = match.Last < starts[match.Line.File]
		if match.Process != facts.Unknown {
			match.Process = renumbered[match.Process]
			match.Earlier = match.Process == facts.Unknown
		}
		if first, restarted := firstAttempts[match.Line.File]; restarted && first < starts[match.Line.File] && match.Last >= first {
			match.Earlier = false
		}
	}
	for key, variants := range g.variants {
		for _, v := range variants {
			if key.writer != nil && key.writer.earlier {
				g.logs.Matches[v.match].Earlier = true
			}
		}
	}
	g.watchdogs.finish(&g.logs, starts)
	for _, reader := range g.others {
		reader.finish(&g.logs, starts)
	}
	return g.logs
}

// settle allows for torn lines: a communicator that any member finished is finished.
func (g *gatherer) settle(t *tracker) facts.LogProcess {
	process := t.LogProcess
	process.Open = slices.DeleteFunc(slices.Clone(t.Open), func(m facts.Membership) bool { return g.finished[m.ID] })
	if len(process.Open) == 0 && len(t.Open) > 0 {
		process.Phase, process.Completed = facts.PhaseComplete, process.Completed+1
	}
	if !process.Version.Known() {
		process.Version = g.version
	}
	process.PhaseLine = facts.Line{File: t.file, Number: t.phaseLine.number, Text: facts.Clean(string(t.phaseLine.text))}
	return process
}

// withRoom doubles a full list. append adds only a quarter to a long one, and so copies it five times over.
func withRoom[T any](list []T) []T {
	if len(list) < cap(list) {
		return list
	}
	return slices.Grow(list, len(list))
}
