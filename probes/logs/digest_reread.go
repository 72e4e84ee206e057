package logs

import (
	"bufio"
	"bytes"
	"context"
	"io"

	"unstick/probes/facts"
)

// block is a run of lines of one file. Whoever takes it may change its text.
type block struct {
	first Place
	lines int
	text  []byte
}

// blockOf leaves out what follows the line numbered last, as in a file that has grown.
func blockOf(first Place, text []byte, last int) block {
	b := block{first, bytes.Count(text, []byte{'\n'}), text}
	if len(text) > 0 && text[len(text)-1] != '\n' {
		b.lines++
	}
	for ; first.Line+b.lines-1 > last; b.lines-- {
		b.text = b.text[:bytes.LastIndexByte(b.text[:len(b.text)-1], '\n')+1]
	}
	return b
}

// rereadLines passes on each file's lines up to the one that last gives. It opens an archive once for all its members.
func rereadLines(ctx context.Context, files []facts.LogFile, last func(file int) int, take func(block)) {
	r := &rereader{ctx: ctx, last: last, take: take, lines: bufio.NewReaderSize(nil, maxLine)}
	for i := 0; i < len(files) && ctx.Err() == nil; {
		via := files[i].Via
		for r.wanted = map[facts.Path]int{}; i < len(files) && files[i].Via == via; i++ {
			if CanReadAgain(files[i]) && !files[i].Variables && last(i) > 0 {
				r.wanted[files[i].Member] = i
			}
		}
		if len(r.wanted) > 0 {
			_ = walk(Input{Path: string(via), Found: true}, r) // what cannot be read still has the scan's excerpts
		}
	}
}

type rereader struct {
	ctx    context.Context
	wanted map[facts.Path]int // files, by their name within the archive
	last   func(file int) int
	take   func(block)
	lines  *bufio.Reader
}

func (r *rereader) begin(facts.LogFile) error { return r.ctx.Err() }

func (r *rereader) text(file facts.LogFile, source io.Reader) error {
	index, wanted := r.wanted[file.Member]
	if !wanted {
		return nil
	}
	r.lines.Reset(source)
	for number, last := 1, r.last(index); number <= last && r.ctx.Err() == nil; {
		text, err := r.lines.Peek(maxLine)
		end := bytes.LastIndexByte(text, '\n') + 1
		tooLong := err == nil && end == 0
		if err == nil && !tooLong {
			text = text[:end]
		}
		b, size := blockOf(Place{index, number}, text, last), len(text)
		r.take(b)
		number += b.lines
		_, _ = r.lines.Discard(size) // they are in the buffer
		if tooLong {
			err = skipRest(r.lines, bufio.ErrBufferFull)
		}
		if err != nil {
			break
		}
	}
	delete(r.wanted, file.Member)
	if len(r.wanted) == 0 {
		return errEnough
	}
	return nil
}
