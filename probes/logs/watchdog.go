package logs

import (
	"bytes"
	"iter"
	"slices"

	"unstick/probes/facts"
)

// The phrases of PyTorch's watchdog, and of Gloo. A terminal may have wrapped the line before or after them.
const (
	workTimedOut  = "operation timeout: WorkNCCL("
	workCounters  = "ast enqueued "
	watchdogEnded = "thread terminated with exception"
	watchdogStuck = "watchdog got stuck for "
	heartbeatLost = "Heartbeat monitor timed out"
	glooTimedOut  = " operation to complete"
	glooPeerLeft  = "] Connection closed by peer"
	glooConnected = "Expected number of connected peer" // "s is: 7", and once " ranks is : 7"
)

func watchdogLiterals() []string {
	return append(rollCallLiterals(), workTimedOut, workCounters, watchdogStuck, heartbeatLost,
		"recv"+glooTimedOut, "send"+glooTimedOut, glooPeerLeft, glooConnected)
}

const (
	// maxAlarms leaves room for a few from each rank of the largest job.
	maxAlarms = 4 * facts.MaxRanks
	// maxAlarmsEach is more groups than a process waits in at once.
	maxAlarmsEach = 8
)

type watchdogReader struct {
	alarms    []*alarm
	bySpeaker map[speakerKey][]int // indexes into alarms
	words     map[string]string    // so that thousands of lines share one "ALLREDUCE"
	lastEnd   facts.Line           // where a watchdog last took its process down
	runEnds   map[int]int          // by file, the last line of an earlier run that only its watchdogs reveal
	glooWorld int
	checks    checkReader
}

type speakerKey struct {
	file int
	facts.Speaker
}

type alarm struct {
	facts.Alarm
	ranFor int  // tells a repeat from another timeout
	ended  bool // the process went down with it
}

func (r *watchdogReader) read(c *chunk, file, linesBefore int) {
	for line := range c.linesFor(sideWatchdog, linesBefore, asleep) {
		text, at := line.text(), facts.Line{File: file, Number: line.number}
		timeouts := eachPhrase(text, workTimedOut, func(head, rest []byte) { r.timeout(at, text, head, rest) })
		if eachPhrase(text, workCounters, func(head, rest []byte) { r.counters(at, text, head, rest) }) || timeouts {
			continue
		}
		for kind, phrases := range plainAlarms {
			for _, phrase := range phrases {
				eachPhrase(text, phrase, func(head, _ []byte) { r.plain(newAlarm(facts.AlarmKind(kind), at, r.prefix(head)), text) })
			}
		}
		if _, rest, connected := bytes.Cut(text, []byte(glooConnected)); connected {
			if peers := numberAfter(rest, ": "); peers < facts.MaxRanks {
				r.glooWorld = max(r.glooWorld, peers+1)
			}
			continue
		}
		r.checks.read(at, text)
	}
}

// plainAlarms have nothing to say but who wrote them.
var plainAlarms = [...][]string{facts.AlarmStuck: {watchdogStuck, heartbeatLost}, facts.AlarmGloo: {glooTimedOut}, facts.AlarmPeerLeft: {glooPeerLeft}}

// eachPhrase allows for several ranks' messages on one line. head goes back as far as the phrase before.
func eachPhrase(text []byte, phrase string, use func(head, rest []byte)) (found bool) {
	for {
		head, rest, more := bytes.Cut(text, []byte(phrase))
		if !more {
			return found
		}
		use(head, rest)
		text, found = rest, true
	}
}

type watchdogPrefix struct {
	facts.Speaker
	group facts.ProcessGroup
}

// prefix reads " 3: [rank3]:[E301 ...] [PG ID 2 PG GUID 9(TP) Rank 1] ", with any part of it missing.
func (r *watchdogReader) prefix(head []byte) watchdogPrefix {
	p := watchdogPrefix{Speaker: facts.Speaker{Rank: facts.Unknown, Label: facts.Unknown, Local: facts.Unknown}}
	if p.Rank, head = globalRank(head); p.Rank == facts.Unknown {
		p.Label = labelOf(head)
	}
	for tag := range brackets(head) {
		name, local, ranked := bytes.Cut(tag, []byte("Rank "))
		if n, rest := leadingNumber(local); ranked && n < facts.MaxRanks && len(rest) == 0 {
			p.Local = n
		}
		if name, named := bytes.CutPrefix(name, []byte("PG ")); named {
			name, description, _ := bytes.Cut(name, []byte("("))
			id, guid, _ := bytes.Cut(bytes.TrimPrefix(name, []byte("ID ")), []byte(" PG GUID "))
			p.group = facts.ProcessGroup{ID: r.word(id), GUID: r.word(guid), Description: r.word(bytes.TrimRight(description, ") "))}
		}
	}
	return p
}

// brackets gives the text within each innermost pair of square brackets, and what follows it.
func brackets(text []byte) iter.Seq2[[]byte, []byte] {
	return func(yield func(tag, rest []byte) bool) {
		for {
			end := bytes.IndexByte(text, ']')
			if end < 0 {
				return
			}
			tag := text[:end]
			for open := bytes.IndexByte(tag, '['); open >= 0; open = bytes.IndexByte(tag, '[') {
				tag = tag[open+1:]
			}
			text = text[end+1:]
			if len(tag) < end && !yield(tag, text) {
				return
			}
		}
	}
}

// globalRank reads the last "[rank3]:", and gives what follows it. Without one it gives the whole text.
func globalRank(text []byte) (rank int, after []byte) {
	rank, after = facts.Unknown, text
	for tag, rest := range brackets(text) {
		if number, ok := bytes.CutPrefix(tag, []byte("rank")); ok && bytes.HasPrefix(rest, []byte(":")) {
			if n, more := leadingNumber(number); n >= 0 && n < facts.MaxRanks && len(more) == 0 {
				rank, after = n, rest
			}
		}
	}
	return rank, after
}

func (r *watchdogReader) word(text []byte) string {
	const maxWord = 64
	text = bytes.TrimSpace(text[:min(len(text), maxWord)])
	word, known := r.words[string(text)]
	if !known && len(text) > 0 && len(r.words) < maxAlarms {
		if r.words == nil {
			r.words = map[string]string{}
		}
		word = facts.Clean(string(text))
		r.words[string(text)] = word
	}
	return word
}

func newAlarm(kind facts.AlarmKind, at facts.Line, p watchdogPrefix) alarm {
	const none = facts.Unknown
	return alarm{ranFor: none, Alarm: facts.Alarm{
		Speaker: p.Speaker, Kind: kind, Line: at, Group: p.group, Seq: none, In: none, Out: none, Enqueued: none, Completed: none, From: none,
	}}
}

// field gives the value of "KEY=", unless the text ends within it.
func field(text []byte, key string) []byte {
	_, rest, _ := bytes.Cut(text, []byte(key))
	end := slices.IndexFunc(rest, func(b byte) bool { return b != '_' && !isDigit(b) && (b|0x20 < 'a' || b|0x20 > 'z') })
	if end < 0 || rest[end] != ',' && rest[end] != ')' {
		return nil
	}
	return rest[:end]
}

func numberField(text []byte, key string) int {
	n, _ := leadingNumber(field(text, key))
	return n
}

func (r *watchdogReader) timeout(at facts.Line, text, head, rest []byte) {
	a := newAlarm(facts.AlarmTimeout, at, r.prefix(head))
	a.ranFor, a.ended = numberAfter(rest, "ran for "), bytes.Contains(head, []byte(watchdogEnded))
	if end := bytes.IndexByte(rest, ')'); end >= 0 {
		rest = rest[:end+1]
	}
	rest, _, _ = bytes.Cut(rest, []byte("[")) // another writer's prefix
	a.Seq, a.Op, a.In, a.Out = numberField(rest, "SeqNum="), r.word(field(rest, "OpType=")), numberField(rest, "NumelIn="), numberField(rest, "NumelOut=")
	// The C++ runtime repeats the last words without PyTorch's prefix.
	if bytes.Contains(head, []byte("what():")) && r.repeatsRecent(&a) {
		return
	}
	r.join(a, text)
	if a.ended {
		r.lastEnd = at
	}
}

func (r *watchdogReader) repeatsRecent(a *alarm) bool {
	const recent = 64
	return a.Rank == facts.Unknown && slices.ContainsFunc(r.alarms[max(0, len(r.alarms)-recent):], func(b *alarm) bool {
		return b.Line.File == a.Line.File && b.Local == a.Local && b.Seq == a.Seq && b.ranFor == a.ranFor
	})
}

// counters reads the progress that follows a timeout, or a dump signal. rest starts with "NCCL work: " or "work: ".
func (r *watchdogReader) counters(at facts.Line, text, head, rest []byte) {
	a := newAlarm(facts.AlarmTimeout, at, r.prefix(head))
	enqueued, completed, whole := bytes.Cut(rest, []byte(", last completed "))
	if !whole || !bytes.Contains(enqueued, []byte("work: ")) || !bytes.Contains(completed, []byte("work: ")) {
		return
	}
	// Nothing is -1, which 2.3 prints as an unsigned number or as garbage.
	a.Enqueued, a.Completed = max(0, numberAfter(enqueued, "work: ")), max(0, numberAfter(completed, "work: "))
	if a.Completed > a.Enqueued {
		a.Completed = 0
	}
	if _, signal, received := bytes.Cut(head, []byte("Received a ")); received {
		a.Kind = facts.AlarmSignal
		a.From = numberAfter(signal, " rank ")
		if bytes.Contains(signal, []byte("this local rank")) {
			a.From = a.Rank
		}
		if a.From >= facts.MaxRanks {
			a.From = facts.Unknown
		}
		r.plain(a, text)
		return
	}
	// "First PG on this rank that detected no heartbeat" has counters too, but names no work.
	a.Seq = max(numberAfter(head, "at work: "), numberAfter(head, "at NCCL work: "), numberAfter(head, "sequence id: "))
	if a.Seq != facts.Unknown {
		r.join(a, text)
	}
}

// current gives the alarms of a speaker's, less those of an earlier run.
func (r *watchdogReader) current(a *alarm) []int {
	all := r.bySpeaker[speakerKey{a.Line.File, a.Speaker}]
	for len(all) > 0 && r.alarms[all[0]].Line.Number <= r.runEnds[a.Line.File] {
		all = all[1:]
	}
	return all
}

// join adds a line to the timeout that it is about, which may be new.
func (r *watchdogReader) join(a alarm, text []byte) {
	for _, i := range slices.Backward(r.current(&a)) {
		known := r.alarms[i]
		unnamed := a.Group == facts.ProcessGroup{} || known.Group == facts.ProcessGroup{}
		if known.Kind != facts.AlarmTimeout || !unnamed && a.Group != known.Group {
			continue
		}
		if known.Seq == a.Seq && (a.ranFor == known.ranFor || a.ranFor == facts.Unknown || known.ranFor == facts.Unknown) {
			known.complete(a)
			return
		}
		// A process dies once. Without a global rank, one speaker may stand for a process in each of many groups.
		if known.ended && !a.ended && a.Rank != facts.Unknown && a.Line.Number > r.lastEnd.Number && r.longAfter(known, &a) {
			if r.runEnds == nil {
				r.runEnds = map[int]int{}
			}
			r.runEnds[a.Line.File] = r.lastEnd.Number
			break
		}
	}
	r.add(a, text)
}

// longAfter tells a later run from another group's watchdog, which may fire while the process goes down.
func (r *watchdogReader) longAfter(earlier, later *alarm) bool {
	const linesOfDying = 3
	return later.Line.Number-r.lastEnd.Number > linesOfDying || earlier.Group.Default() && later.Seq != earlier.Seq
}

func (a *alarm) complete(more alarm) {
	if a.Group == (facts.ProcessGroup{}) {
		a.Group = more.Group
	}
	if a.Op == "" {
		a.Op = more.Op
	}
	a.In, a.Out, a.ranFor, a.ended = max(a.In, more.In), max(a.Out, more.Out), max(a.ranFor, more.ranFor), a.ended || more.ended
	a.Enqueued, a.Completed = max(a.Enqueued, more.Enqueued), max(a.Completed, more.Completed)
}

// plain keeps the last alarm of its kind for each speaker.
func (r *watchdogReader) plain(a alarm, text []byte) {
	for _, i := range r.current(&a) {
		if r.alarms[i].Kind == a.Kind && r.alarms[i].Group == a.Group {
			a.Line.Text = quotable(text)
			*r.alarms[i] = a
			return
		}
	}
	r.add(a, text)
}

func (r *watchdogReader) add(a alarm, text []byte) {
	current := r.current(&a)
	if len(r.alarms) == maxAlarms {
		return
	}
	// The oldest are no longer looked up, which keeps a speaker that stands for many from costing more.
	current = current[max(0, len(current)-maxAlarmsEach+1):]
	if r.bySpeaker == nil {
		r.bySpeaker = map[speakerKey][]int{}
	}
	a.Line.Text = quotable(text)
	r.bySpeaker[speakerKey{a.Line.File, a.Speaker}], r.alarms = append(current, len(r.alarms)), append(r.alarms, &a)
}

// quotable drops what is glued before PyTorch's message, such as a progress bar.
func quotable(text []byte) string {
	const maxPrefix = 48
	for _, start := range []string{"[rank", "[E", "[Rank "} {
		if i := bytes.Index(text, []byte(start)); i >= 0 {
			if i > maxPrefix {
				text = text[i:]
			}
			break
		}
	}
	return facts.Clean(string(text))
}

func (r *watchdogReader) finish(into *facts.Logs, starts map[int]int) {
	latest := func(line facts.Line) bool {
		return line.Number >= starts[line.File] && line.Number > r.runEnds[line.File]
	}
	gloo := slices.ContainsFunc(r.alarms, func(a *alarm) bool { return a.Kind == facts.AlarmGloo && latest(a.Line) })
	found := facts.Watchdogs{GlooWorld: r.glooWorld, Alarms: slices.Grow([]facts.Alarm(nil), len(r.alarms))}
	for _, a := range r.alarms {
		if latest(a.Line) && (a.Kind != facts.AlarmPeerLeft || gloo) {
			found.Alarms = append(found.Alarms, a.Alarm)
		}
	}
	found.RollCalls = slices.DeleteFunc(r.checks.rollCalls, func(c facts.RollCall) bool { return !latest(c.Line) })
	found.Fingerprints = slices.DeleteFunc(r.checks.fingerprints, func(f facts.Fingerprint) bool { return !latest(f.Line) })
	if found.Any() {
		into.Watchdogs = found
	}
}
