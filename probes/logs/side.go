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
	sideRAS
	sideStacks
	sideDeaths
	sideCalls
	sideCount
)

var sideLiterals = [sideCount]func() []string{benchmarkLiterals, gdsLiterals, watchdogLiterals, rasLiterals, stackLiterals, deathLiterals, callLiterals}

// id is negative, which keeps it apart from the markers and signatures in the prefilter.
func (s side) id() int { return -1 - int(s) }

func sideOf(id int) side { return side(-1 - id) }

// sideReader is given every chunk in order, after so many lines of its file. At the end it adds what it found.
// starts has, for a file with several runs, the line at which the latest begins.
type sideReader interface {
	read(c *chunk, file, linesBefore int)
	finish(into *facts.Logs, starts map[int]int)
}

// woken gives the number and text of each line that holds a literal of the format's. The text points into the chunk.
func (c *chunk) woken(format side, linesBefore int) iter.Seq2[int, []byte] {
	return func(yield func(int, []byte) bool) {
		number, start, end := linesBefore+1, 0, 0
		for _, at := range c.wakes[format] {
			if at < end {
				continue
			}
			previous := start
			start, end = lineAround(c.data, end, at)
			number += bytes.Count(c.data[previous:start], []byte{'\n'})
			line, _ := c.near(start, end, at)
			if !yield(number, line) {
				return
			}
		}
	}
}

// near gives what matters of the line from start to end, and where position at is in that.
func (c *chunk) near(start, end, at int) ([]byte, int) {
	line := c.data[start:end]
	if isDockerLine(line) {
		return dockerLine(line), 0
	}
	// Text far from the hit is other writers' output, glued to the line.
	from := facts.SafeStart(line, max(0, at-start-maxPatternInput/2))
	return line[from:min(len(line), from+maxPatternInput)], at - start - from
}
