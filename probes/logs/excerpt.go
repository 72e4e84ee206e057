package logs

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"io"
	"io/fs"

	"unstick/probes/facts"
)

// Excerpts are what the log view shows when a file cannot be read again.
const (
	contextLines = 8
	maxContexts  = 8 // for each signature, so that what every rank says leaves room for what only the culprit does
	tailLines    = 48
	maxTails     = 32
)

// linesBack gives the start of the line that is n lines before the one at start, and how far back it really got.
func linesBack(data []byte, start, n int) (from, got int) {
	for from = bytes.LastIndexByte(data[:start], '\n') + 1; got < n && from > 0; got++ {
		from = bytes.LastIndexByte(data[:from-1], '\n') + 1
	}
	return from, got
}

func (g *gatherer) keep(file, first, count int, data []byte) {
	excerpt := facts.Excerpt{File: file, First: first}
	for line := range bytes.Lines(data) {
		if len(excerpt.Lines) == count {
			break
		}
		excerpt.Lines = append(excerpt.Lines, displayed(line))
	}
	g.logs.Excerpts = append(g.logs.Excerpts, excerpt)
}

func (g *gatherer) keepContext(c *chunk, e *event, file int) {
	if g.contexts[e.id]++; g.contexts[e.id] <= maxContexts {
		from, got := linesBack(c.data, e.start, contextLines)
		g.keep(file, e.number-got, got+1+contextLines, c.data[from:])
	}
}

func (g *gatherer) keepTail(c *chunk, file int) {
	if file < maxTails && len(c.data) > 0 {
		from, got := linesBack(c.data, len(c.data)-1, tailLines-1)
		g.keep(file, c.file.Lines-got, tailLines, c.data[from:])
	}
}

// displayed is what a terminal would have left of a line.
func displayed(line []byte) string {
	line = bytes.TrimRight(line, "\r\n")
	return facts.Clean(string(line[bytes.LastIndexByte(line, '\r')+1:]))
}

// ReadAround reads a file again, for the lines within reach of one of them.
func ReadAround(file facts.LogFile, line, reach int) (facts.Excerpt, error) {
	reader := &excerptReader{member: file.Member, last: line + reach, excerpt: facts.Excerpt{First: max(1, line-reach)}}
	err := walk(Input{Path: string(file.Via), Found: true}, reader)
	if errors.Is(err, errFound) {
		return reader.excerpt, nil
	}
	return facts.Excerpt{}, cmp.Or(err, fs.ErrNotExist)
}

var errFound = errors.New("found")

type excerptReader struct {
	member  facts.Path
	last    int
	excerpt facts.Excerpt
}

func (*excerptReader) begin(facts.LogFile) error { return nil }

func (x *excerptReader) text(file facts.LogFile, r io.Reader) error {
	if file.Member != x.member {
		return nil
	}
	lines := bufio.NewReaderSize(r, maxLine)
	for number := 1; number <= x.last; number++ {
		line, err := lines.ReadSlice('\n')
		if number >= x.excerpt.First && len(line) > 0 {
			x.excerpt.Lines = append(x.excerpt.Lines, displayed(stripEscapes(line)))
		}
		for errors.Is(err, bufio.ErrBufferFull) {
			_, err = lines.ReadSlice('\n')
		}
		if err != nil && len(x.excerpt.Lines) == 0 {
			return err
		} else if err != nil {
			break
		}
	}
	return errFound
}
