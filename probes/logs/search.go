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
	c.events = c.events[:0]
	for format := range c.wakes {
		c.wakes[format] = c.wakes[format][:0]
	}
	c.dump.parse(c)
	// CRI's pieces, and Docker's lines after a torn one, are found only by searching.
	if isDockerLine(c.data) || s.findHits(c) {
		c.unwrap()
		s.findHits(c)
	}
	s.sortOut(c)
	c.keepRepeatedWarning(0, 0)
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
			if next, isLast := lineAfter(c.data, end); !isLast && !bytes.Contains(c.data[found.start+1:end], []byte(lastError)) {
				c.keepRepeatedWarning(next, number+1)
			}
			continue
		}
		c.events = c.events[:len(c.events)+1]
		e := &c.events[len(c.events)-1]
		*e = event{id: found.id, start: start, number: number}
		e.line, e.at = near(c.data[start:end], found.start-start)
		e.parse(e.line, e.at)
		if !s.accept(e, c, known) {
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

// findHits reports whether there may be records among them that must be unwrapped.
func (s *Scanner) findHits(c *chunk) (wrapped bool) {
	const bytesPerHit = 128 // in a log of nothing but NCCL's lines
	c.before, c.data = unadorned(c.before), unadorned(c.data)
	c.hits = s.prefilter.scan(c.data, slices.Grow(c.hits[:0], len(c.data)/bytesPerHit))
	found := len(c.hits)
	c.hits = slices.DeleteFunc(c.hits, func(h hit) bool { return marker(h.id) == markRecord })
	return len(c.hits) < found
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

func (s *Scanner) accept(e *event, c *chunk, known tried) bool {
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
	if signature.level != AnyLevel && (e.info || prefix.chatty) || signature.level == WarningOnly && !isWarning(e.line, c.upTo(e.start)) {
		return false
	}
	var repeated bool
	if repeats {
		e.groups, repeated = known[triedKey{e.id, string(message)}]
	}
	if !repeated {
		e.groups = signature.pattern().FindSubmatch(e.line)
		// A pattern may be anchored to the start of what the program wrote.
		if own := unframed(e.line); e.groups == nil && len(own) < len(e.line) {
			e.groups = signature.pattern().FindSubmatch(own)
		}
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
