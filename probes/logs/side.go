package logs

import (
	"bytes"
	"iter"

	"unstick/probes/facts"
)

// side is a format with a reader of its own, which the prefilter wakes by its literals.
type side int

const (
	sideBenchmarks side = iota
	sideGDS
	sideWatchdog
	sideHorovod
	sideRAS
	sideStacks
	sideDeaths
	sideCalls
	sideCount
)

var sideLiterals = [sideCount]func() []string{
	sideBenchmarks: benchmarkLiterals, sideGDS: gdsLiterals, sideWatchdog: watchdogLiterals, sideHorovod: horovodLiterals,
	sideRAS: rasLiterals, sideStacks: stackLiterals, sideDeaths: deathLiterals, sideCalls: callLiterals,
}

// id is negative, which keeps it apart from the markers and signatures in the prefilter.
func (s side) id() int { return -1 - int(s) }

func sideOf(id int) side { return side(-1 - id) }

// sideReader is given every chunk in order, after so many lines of its file. At the end it adds what it found.
// starts has, for a file with several runs, the line at which the latest begins.
type sideReader interface {
	read(c *chunk, file, linesBefore int)
	finish(into *facts.Logs, starts map[int]int)
}

// sideLine is a line as a side reader gets it. A carriage return ends one too, and leaves the number as it is.
type sideLine struct {
	number int
	start  int    // in the chunk
	raw    []byte // points into the chunk
	before []byte // what carriage returns have overwritten, with the prefixes that stand for this text too
	woken  bool   // it holds a literal of the format's
	at     int    // where in raw the first of those is
}

// sideLookBack is how many lines before a literal a format needs.
var sideLookBack = [sideCount]int{sideRAS: rasLookBack}

// linesFor gives each line that holds a literal of the format's, and any other for whose number awake is true. Once
// that is false it skips to the next literal. Empty lines are left out.
func (c *chunk) linesFor(format side, linesBefore int, awake func(number int) bool) iter.Seq[sideLine] {
	return func(yield func(sideLine) bool) {
		wakes, number := c.wakes[format], linesBefore+1
		skippedTo := -1 // the literal that ended the last skip
		afterNewline := 0
		for at := 0; at < len(c.data); {
			for len(wakes) > 0 && wakes[0] < at {
				wakes = wakes[1:]
			}
			target := at
			if at > skippedTo && !awake(number) {
				if len(wakes) == 0 {
					return
				}
				target, skippedTo = wakes[0], wakes[0]
				if back := sideLookBack[format]; back > 0 {
					from, _ := linesBack(c.data[at:], target-at, back)
					target = at + from
				}
			}
			start, end := lineAround(c.data, at, target)
			number += bytes.Count(c.data[at:start], []byte{'\n'})
			if i := bytes.LastIndexByte(c.data[at:start], '\n'); i >= 0 {
				afterNewline = at + i + 1
			}
			line := sideLine{number: number, start: start, raw: c.data[start:end], before: c.data[afterNewline:start]}
			if len(wakes) > 0 && wakes[0] < end {
				line.woken, line.at = true, wakes[0]-start
			}
			if start < end && !yield(line) {
				return
			}
			if end < len(c.data) && c.data[end] == '\n' {
				number, afterNewline = number+1, end+1
			}
			at = end + 1
		}
	}
}

// asleep is for a reader that needs only the lines with its literals.
func asleep(int) bool { return false }

// text is bounded in length.
func (l sideLine) text() []byte {
	text, _ := near(l.raw, l.at)
	return text
}
