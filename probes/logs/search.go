package logs

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"unstick/probes/facts"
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

// maxPatternInput keeps a megabyte line from costing a pattern more than an ordinary one.
const maxPatternInput = 4096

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
		e.line, e.at = c.near(start, end, found.start)
		if e.parse(e.line, e.at); !s.accept(e, c.data[:start], known) {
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
		if e.groups = signature.pattern().FindSubmatch(e.line); repeats {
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

// lineAround gives the line that holds position at, looking back no further than floor. A carriage return ends a
// line too: a terminal would have overwritten what came before it.
func lineAround(data []byte, floor, at int) (start, end int) {
	start = at
	// Both line ends have none of a byte's four high bits, which nearly all text has. That can be tested eight at a time.
	const ones, highNibbles, highBits = 0x0101010101010101, 0xf0f0f0f0f0f0f0f0, 0x8080808080808080
	for ; start-8 >= floor; start -= 8 {
		if word := binary.LittleEndian.Uint64(data[start-8:]) & highNibbles; (word-ones)&^word&highBits != 0 {
			break
		}
	}
	for start > floor && data[start-1] != '\n' && data[start-1] != '\r' {
		start--
	}
	end = len(data)
	// Searching a bounded stretch at a time keeps a chunk of nothing but carriage returns linear.
	for from := at; from < end; from += 256 {
		stretch := data[from:min(from+256, len(data))]
		if i := bytes.IndexByte(stretch, '\n'); i >= 0 {
			stretch, end = stretch[:i], from+i
		}
		if i := bytes.IndexByte(stretch, '\r'); i >= 0 {
			end = from + i
		}
	}
	return start, end
}

func isDockerLine(line []byte) bool { return bytes.HasPrefix(line, []byte(`{"log":"`)) }

// dockerLine unwraps a line of Docker's json-file driver.
func dockerLine(line []byte) []byte {
	var entry struct {
		Log string `json:"log"`
	}
	if len(line) > 2*maxPatternInput || json.Unmarshal(line, &entry, jsontext.AllowInvalidUTF8(true)) != nil {
		return line[:min(len(line), maxPatternInput)]
	}
	return stripEscapes(bytes.TrimRight([]byte(entry.Log), "\r\n"))
}

const escape = 0x1b

// stripEscapes removes colours and cursor movements in place. Unlike a terminal's parser it never swallows a line end.
func stripEscapes(data []byte) []byte {
	kept := data[:0]
	for {
		before, rest, found := bytes.Cut(data, []byte{escape, '['})
		kept = append(kept, before...)
		if !found {
			return kept
		}
		for len(rest) > 0 && rest[0] >= ' ' && rest[0] < '@' {
			rest = rest[1:]
		}
		if len(rest) > 0 && rest[0] >= '@' && rest[0] <= '~' {
			rest = rest[1:]
		}
		data = rest
	}
}

// labelOf reads the launcher's number for a line: PyTorch's "[rank3]:", mpirun's "[1,3]<stdout>:" or srun's "3: ".
func labelOf(line []byte) int {
	head := line[:min(len(line), 160)]
	if _, rest, ok := bytes.Cut(head, []byte("[rank")); ok {
		if n, rest := leadingNumber(rest); n >= 0 && bytes.HasPrefix(rest, []byte("]:")) {
			return n
		}
	}
	if before, _, ok := bytes.Cut(head, []byte("]<std")); ok {
		n, _ := leadingNumber(before[bytes.LastIndexByte(before, ',')+1:])
		return n
	}
	if n, rest := leadingNumber(bytes.TrimLeft(head, " ")); bytes.HasPrefix(rest, []byte(": ")) {
		return n
	}
	return facts.Unknown
}

// leadingNumber gives facts.Unknown when text does not start with a number of a size that a log would hold.
func leadingNumber(text []byte) (n int, rest []byte) {
	const maxDigits = 18
	digits := 0
	for ; digits < len(text) && isDigit(text[digits]); digits++ {
		n = 10*n + int(text[digits]-'0')
	}
	if digits == 0 || digits > maxDigits {
		return facts.Unknown, text
	}
	return n, text[digits:]
}

func isDigit(b byte) bool { return b >= '0' && b <= '9' }
