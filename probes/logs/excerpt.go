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

// ReadAround reads a file again, for the lines within reach of one of them.
func ReadAround(file facts.LogFile, line, reach int) (facts.Excerpt, error) {
	reader := &excerptReader{member: file.Member, last: line + reach, excerpt: facts.Excerpt{First: max(1, line-reach)}}
	err := walk(Input{Path: string(file.Via), Found: true}, reader)
	if errors.Is(err, errEnough) {
		return reader.excerpt, nil
	}
	return facts.Excerpt{}, cmp.Or(err, fs.ErrNotExist)
}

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
		err = skipRest(lines, err)
		if err != nil && len(x.excerpt.Lines) == 0 {
			return err
		} else if err != nil {
			break
		}
	}
	return errEnough
}
