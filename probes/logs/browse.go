package logs

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"unstick/probes/facts"
)

// Place is a line of one of a scan's files.
type Place struct{ File, Line int }

// Compare orders places as a scan reads them.
func (p Place) Compare(other Place) int { return cmp.Or(p.File-other.File, p.Line-other.Line) }

// Query asks for the rows around a place. It is answered in one pass with no index, so that memory does not depend
// on the size of the input, and what is compressed needs no other code.
type Query struct {
	Around Place
	Reach  int // rows before Around, and as many from it on
	// Pin is the text of the line at Around. If given, that line has a row even where an earlier one is like it.
	Pin    string
	Filter Filter
	Fold   bool                   // the first of the lines that are alike stands for them all
	Like   Likeness               // only such lines, unless 0
	Wanted func(line []byte) bool // only such lines, unless nil
	// Reread is false where the files are another machine's, or may not answer. The excerpts then stand in.
	Reread bool
}

// Row is a line, or the first of several that are alike.
type Row struct {
	Place
	Text  string // as facts.Clean leaves it
	Like  Likeness
	Count int
	Ranks RankSet
}

// Window is a run of rows.
type Window struct {
	Rows           []Row
	AtStart, AtEnd bool
	Excerpted      []int // the files of which only the excerpts were at hand
}

// Find gives the index of the first row at or after a place.
func (w Window) Find(place Place) (at int, exact bool) {
	return slices.BinarySearchFunc(w.Rows, place, func(row Row, place Place) int { return row.Compare(place) })
}

// Browser reads a scan's input again, for people. It is safe for use by several goroutines.
type Browser struct {
	logs    *facts.Logs
	writers func() *writers // made by the first pass, since a large job has many
	stall   time.Duration
}

// NewBrowser gives up a pass in which a file does not answer for as long as stall.
func NewBrowser(found *facts.Logs, stall time.Duration) *Browser {
	return &Browser{found, sync.OnceValue(func() *writers { return newWriters(found) }), stall}
}

// Browse returns as soon as ctx ends or a file stalls, and leaves the blocked read behind.
func (b *Browser) Browse(ctx context.Context, query Query) (Window, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	p := &pass{Browser: b, ctx: ctx, rows: newRowKeeper(query, b.writers()), reread: query.Reread}
	done := make(chan Window, 1)
	go func() { done <- p.run() }()

	progress := newMeter(ctx, nil)
	var total facts.Progress
	for _, file := range b.logs.Files {
		total.TotalBytes, total.TotalFiles = total.TotalBytes+file.Bytes, total.TotalFiles+1
	}
	progress.total.Store(&total)
	watchdog := time.NewTicker(b.stall / stallChecks)
	defer watchdog.Stop()
	for {
		select {
		case window := <-done:
			return window, ctx.Err()
		case <-ctx.Done():
			return Window{}, ctx.Err()
		case <-progress.ticks:
			progress.read.Bytes, progress.read.Files = p.bytes.Load(), int(p.file.Load())+1
			progress.tick(ctx)
		case <-watchdog.C:
			if p.idle.Add(1) > stallChecks {
				return Window{}, fmt.Errorf("%s gave no answer in %v", b.logs.Files[p.file.Load()].Name, b.stall)
			}
		}
	}
}

// pass is the sink of one reading.
type pass struct {
	*Browser
	ctx       context.Context
	rows      *rowKeeper
	reread    bool
	excerpted []int
	next, end int // the files of the archive or file being walked that are still to come
	source    io.Reader
	lines     *bufio.Reader

	bytes      atomic.Int64
	file, idle atomic.Int32
}

func (p *pass) run() Window {
	files := p.logs.Files
	for p.next < len(files) && p.ctx.Err() == nil && !p.rows.full() {
		first := files[p.next]
		for p.end = p.next + 1; p.end < len(files) && files[p.end].Member != "" && files[p.end].Via == first.Via; {
			p.end++
		}
		p.file.Store(int32(p.next))
		if p.reread && first.Via != "" && first.State != facts.TimedOut {
			_ = walk(Input{Path: string(first.Via), Found: true}, p) // whatever it missed has its excerpts
		}
		p.excerptsUpTo(p.end)
	}
	window := p.rows.window()
	window.Excerpted = p.excerpted
	return window
}

func (p *pass) excerptsUpTo(end int) {
	for ; p.next < end && !p.rows.full(); p.next++ {
		if p.logs.Files[p.next].Lines > 0 {
			p.excerpted = append(p.excerpted, p.next)
		}
		for _, line := range p.writers().kept()[p.next] {
			p.rows.add(Place{p.next, line.Number}, []byte(line.Text))
		}
	}
}

func (p *pass) begin(facts.LogFile) error {
	p.idle.Store(0)
	return p.ctx.Err()
}

func (p *pass) Read(buffer []byte) (int, error) {
	n, err := p.source.Read(buffer)
	p.bytes.Add(int64(n))
	p.idle.Store(0)
	return n, cmp.Or(err, p.ctx.Err())
}

func (p *pass) text(file facts.LogFile, r io.Reader) error {
	const pickleMark = 0x80
	skipped := slices.IndexFunc(p.logs.Files[p.next:p.end], func(f facts.LogFile) bool { return f.Member == file.Member })
	p.source = r
	if skipped < 0 {
		return nil
	}
	if p.lines == nil {
		p.lines = bufio.NewReaderSize(p, maxLine)
	}
	p.lines.Reset(p)
	head, _ := p.lines.Peek(1)
	if len(head) == 0 {
		return nil
	}
	p.excerptsUpTo(p.next + skipped)
	place := Place{File: p.next}
	p.file.Store(int32(p.next))
	p.next++
	for more := head[0] != pickleMark; more && !p.rows.full(); {
		line, err := p.lines.ReadSlice('\n')
		place.Line++
		if len(line) > 0 {
			p.rows.add(place, line)
		}
		more = skipRest(p.lines, err) == nil
	}
	if p.next == p.end || p.rows.full() {
		return errEnough
	}
	return p.ctx.Err()
}

// Containing finds a text, in either case of ASCII unless it has a capital. The result is for one goroutine.
func Containing(text string) func(line []byte) bool {
	wanted := []byte(text)
	if !bytes.Equal(wanted, bytes.ToLower(wanted)) {
		return func(line []byte) bool { return bytes.Contains(line, wanted) }
	}
	var lower []byte
	return func(line []byte) bool {
		lower = append(lower[:0], line...)
		for i, b := range lower {
			if b-'A' < 26 {
				lower[i] = b | 0x20
			}
		}
		return bytes.Contains(lower, wanted)
	}
}
