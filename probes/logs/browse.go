package logs

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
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
	logs  *facts.Logs
	tell  func() *writers // made by the first pass, since a large job has many
	stall time.Duration
}

// NewBrowser gives up a pass in which a file does not answer for as long as stall.
func NewBrowser(found *facts.Logs, stall time.Duration) *Browser {
	return &Browser{found, sync.OnceValue(func() *writers { return newWriters(found) }), stall}
}

// Browse returns as soon as ctx ends or a file stalls, and leaves the blocked read behind.
func (b *Browser) Browse(ctx context.Context, query Query) (Window, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	p := &pass{Browser: b, ctx: ctx, rows: newRowKeeper(query, b.tell()), reread: query.Reread}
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

var errEnough = errors.New("enough")

func (p *pass) run() Window {
	files := p.logs.Files
	for p.next < len(files) && p.ctx.Err() == nil && !p.rows.full() {
		first := files[p.next]
		for p.end = p.next + 1; p.end < len(files) && files[p.end].Member != "" && files[p.end].Via == first.Via; {
			p.end++
		}
		if p.file.Store(int32(p.next)); p.reread && first.Via != "" && first.State != facts.TimedOut {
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
		for _, line := range p.tell().kept()[p.next] {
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
	if p.source = r; skipped < 0 {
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
		if place.Line++; len(line) > 0 {
			p.rows.add(place, line)
		}
		for errors.Is(err, bufio.ErrBufferFull) {
			_, err = p.lines.ReadSlice('\n')
		}
		more = err == nil
	}
	if p.next == p.end || p.rows.full() {
		return errEnough
	}
	return p.ctx.Err()
}

// legible gives what a terminal would have left of a line, except that a progress bar never hides an error.
func legible(line []byte) []byte {
	if bytes.IndexByte(line, escape) >= 0 {
		line = stripEscapes(line)
	}
	if line = bytes.TrimRight(line, "\r\n"); isDockerLine(line) {
		line = dockerLine(line)
	}
	for {
		before, after, found := bytes.Cut(line, []byte{'\r'})
		if !found || IsError(before) {
			return before[:min(len(before), maxPatternInput)]
		}
		line = after
	}
}

// errorWords are in lines that report a failure, and not in the settings and banners of a healthy job.
var errorWords = []string{
	"NCCL WARN", "Traceback (most", "Error:", "error:", "Exception:", " ERROR ", "ERROR:", "[ERROR]", "FATAL", "Fatal ", "Watchdog caught",
	"NVRM: Xid", "ut of memory", "Segmentation fault", "Killed", "CANCELLED", "terminate called",
}

// IsError knows the usual ways in which a log reports a failure.
func IsError(line []byte) bool {
	for _, word := range errorWords {
		if bytes.Contains(line, []byte(word)) {
			return !bytes.Contains(line, []byte(" NCCL INFO ")) || word == errorWords[0]
		}
	}
	// PyTorch's "[E102 03:04:05.678 File.cpp:9]" and torchrun's "E0102 03:04:05.678000 77 api.py:9]".
	for rest, found := line[:min(len(line), 48)], true; found; {
		_, rest, found = bytes.Cut(rest, []byte{'E'})
		if day, after := leadingNumber(rest); day > 100 && len(after) > 3 && after[0] == ' ' && after[3] == ':' {
			return true
		}
	}
	return false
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
