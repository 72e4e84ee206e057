package logs

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"

	"unstick/probes/facts"
)

// maxPatternInput keeps a megabyte line from costing a pattern more than an ordinary one.
const maxPatternInput = 4096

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

// linesBack gives the start of the line that is n lines before the one at start, and how far back it really got.
func linesBack(data []byte, start, n int) (from, got int) {
	for from = bytes.LastIndexByte(data[:start], '\n') + 1; got < n && from > 0; got++ {
		from = bytes.LastIndexByte(data[:from-1], '\n') + 1
	}
	return from, got
}

// near gives what matters of a line with a hit at position at, and where the hit is in that.
func near(line []byte, at int) ([]byte, int) {
	// Text far from the hit is other writers' output, glued to the line.
	from := facts.SafeStart(line, max(0, at-maxPatternInput/2))
	return line[from:min(len(line), from+maxPatternInput)], at - from
}

// unadorned removes colours, and the no-break spaces of text that has been through a chat or a web page.
func unadorned(text []byte) []byte {
	if bytes.IndexByte(text, escape) >= 0 {
		text = stripEscapes(text)
	}
	if noBreakSpace := []byte("\u00a0"); bytes.Contains(text, noBreakSpace) {
		text = bytes.ReplaceAll(text, noBreakSpace, []byte(" "))
	}
	return text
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

// legible gives what a terminal would have left of a line, except that a progress bar never hides an error.
func legible(line []byte) []byte {
	if bytes.IndexByte(line, escape) >= 0 {
		line = stripEscapes(line)
	}
	if line = bytes.TrimRight(line, "\r\n"); isDockerLine(line) {
		line = stripEscapes(appendUnwrapped(nil, line))
	}
	for {
		before, after, found := bytes.Cut(line, []byte{'\r'})
		if !found || IsError(before) {
			return before[:min(len(before), maxPatternInput)]
		}
		line = after
	}
}

// displayed is what a terminal would have left of a line.
func displayed(line []byte) string {
	line = bytes.TrimRight(line, "\r\n")
	return facts.Clean(string(line[bytes.LastIndexByte(line, '\r')+1:]))
}

// keptLine is a line that is copied often and read once, so it is cleaned only at the end.
type keptLine struct {
	number int
	text   []byte
}

func lineAt(place facts.LinePlace, text []byte) facts.Line {
	return facts.Line{File: place.File, Number: place.Number, Text: facts.Clean(string(text))}
}

// skipRest passes over what is left of a line that did not fit the buffer. err is that of the line's first read.
func skipRest(lines *bufio.Reader, err error) error {
	for errors.Is(err, bufio.ErrBufferFull) {
		_, err = lines.ReadSlice('\n')
	}
	return err
}
