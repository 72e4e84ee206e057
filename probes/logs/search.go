package logs

import (
	"bytes"
	"slices"
)

// event is a line that holds a marker or a signature. Its slices point into the chunk.
type event struct {
	id     int // in the prefilter
	start  int // of the line, in the chunk
	number int // of the line, in the chunk, from 0
	line   []byte
	at     int // where the literal is in the line
	record
	groups [][]byte      // of the signature's pattern
	writer *cufileWriter // set as the chunk is gathered
}

// search is the part of the work that needs no other chunk.
func (s *Scanner) search(c *chunk) {
	if bytes.IndexByte(c.data, escape) >= 0 {
		c.data = stripEscapes(c.data)
	}
	// Text that has been through a chat or a web page.
	if noBreakSpace := []byte("\u00a0"); bytes.Contains(c.data, noBreakSpace) {
		c.data = bytes.ReplaceAll(c.data, noBreakSpace, []byte(" "))
	}
	c.events = c.events[:0]
	for format := range c.wakes {
		c.wakes[format] = c.wakes[format][:0]
	}
	c.dump.parse(c)
	const bytesPerHit = 128 // in a log of nothing but NCCL's lines
	c.hits = s.prefilter.scan(c.data, slices.Grow(c.hits[:0], len(c.data)/bytesPerHit))
	s.sortOut(c)
	c.events = slices.Grow(c.events, len(c.hits))
	c.findCalls()
	known := tried{}
	number, start, end := 0, 0, 0
	for _, found := range c.hits {
		if found.start >= end {
			previous := start
			start, end = lineAround(c.data, end, found.start)
			number += bytes.Count(c.data[previous:start], []byte{'\n'})
		}
		if marker(found.id) == markLastError {
			if next, text := repeatedWarning(c.data, found.start, end); text != nil {
				c.events = append(c.events, event{id: int(markWarning), start: next, number: number + 1, line: text})
			}
			continue
		}
		c.events = c.events[:len(c.events)+1]
		e := &c.events[len(c.events)-1]
		*e = event{id: found.id, start: start, number: number}
		e.line, e.at = near(c.data[start:end], found.start-start)
		e.parse(e.line, e.at)
		if !s.accept(e, c.data[:start], known) {
			c.events = c.events[:len(c.events)-1]
		}
	}
	c.lines = number + bytes.Count(c.data[start:], []byte{'\n'})
	// Within a line signatures go first, so that the gatherer knows whether any of them claimed it.
	for run := c.events; len(run) > 0; {
		n := 1
		for n < len(run) && run[n].start == run[0].start {
			n++
		}
		if n > 1 {
			slices.SortStableFunc(run[:n], func(a, b event) int { return s.turn(a.id) - s.turn(b.id) })
		}
		run = run[n:]
	}
}

// routineKept leaves room for hits that the pattern rejects.
const routineKept = 32

// sortOut hands the side readers their hits, and drops those of routine lines, other than the first and last few of each.
func (s *Scanner) sortOut(c *chunk) {
	if c.counts == nil {
		c.counts = make([]struct{ total, seen int32 }, int(markerCount)+len(s.signatures))
	}
	clear(c.counts)
	clear(c.received[:])
	hits := c.hits[:0]
	for _, found := range c.hits {
		if found.id < 0 {
			c.wakes[sideOf(found.id)] = append(c.wakes[sideOf(found.id)], found.start)
		} else if !c.repeats(found) {
			hits = append(hits, found)
			c.counts[found.id].total++
		}
	}
	c.hits = hits[:0]
	for _, found := range hits {
		count := &c.counts[found.id]
		count.seen++
		routine := found.id >= int(markerCount) && s.signatures[found.id-int(markerCount)].routine || saysLittle(c.data, found)
		if !routine || count.seen <= routineKept || count.total-count.seen < routineKept {
			c.hits = append(c.hits, found)
		}
	}
}

// turn orders the events of one line: signatures, then fallbacks, each as they were given, then markers.
func (s *Scanner) turn(id int) int {
	switch i := id - int(markerCount); {
	case i < 0:
		return 2 * len(s.signatures)
	case s.signatures[i].fallback:
		return len(s.signatures) + i
	default:
		return i
	}
}

func (s *Scanner) accept(e *event, before []byte, known tried) bool {
	if e.id < int(markerCount) {
		return e.process != nil || marker(e.id).standsAlone()
	}
	signature := &s.signatures[e.id-int(markerCount)]
	message, repeats := e.text, e.info && e.process != nil
	var prefix cufilePrefix
	if !repeats {
		prefix, repeats = parseCufilePrefix(e.line)
		message = prefix.after
	}
	if signature.level != AnyLevel && (e.info || prefix.chatty) || signature.level == WarningOnly && !isWarning(e.line, before) {
		return false
	}
	var repeated bool
	if repeats {
		e.groups, repeated = known[triedKey{e.id, string(message)}]
	}
	if !repeated {
		e.groups = signature.pattern().FindSubmatch(e.line)
		if repeats {
			known[triedKey{e.id, string(message)}] = e.groups
		}
	}
	return e.groups != nil
}

// tried holds the groups that a pattern gave for a message. NCCL repeats a few for every rank, and cuFile for every transfer.
type tried map[triedKey][][]byte

type triedKey struct {
	id      int
	message string
}

// repeatedWarning gives the line after the lastError at position at, whose own line ends at end. There is none if
// NCCL gave no warning, or if the words are another program's.
func repeatedWarning(data []byte, at, end int) (start int, line []byte) {
	const resultRoom = 400
	rest, isLineEnd := bytes.CutPrefix(bytes.TrimPrefix(data[end:], []byte{'\r'}), []byte{'\n'})
	if !isLineEnd || at+len(lastError) != end || !bytes.Contains(data[max(0, at-resultRoom):at], []byte("nccl")) {
		return 0, nil
	}
	start = len(data) - len(rest)
	_, end = lineAround(data[:min(len(data), start+maxPatternInput)], start, start)
	line = data[start:end]
	if text := bytes.TrimSpace(line); len(text) == 0 || text[len(text)-1] == ':' || bytes.Contains(text, []byte("Exception raised from")) {
		return 0, nil
	}
	return start, line
}

// isWarning looks for NCCL's prefix, or for lastError just before the text.
func isWarning(line, before []byte) bool {
	const lineEndRoom = 64
	return bytes.Contains(line, []byte("NCCL WARN")) || bytes.Contains(line, []byte(lastError)) ||
		bytes.Contains(before[max(0, len(before)-len(lastError)-lineEndRoom):], []byte(lastError))
}
