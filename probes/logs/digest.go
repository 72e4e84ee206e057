package logs

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"maps"
	"slices"
	"sync"
	"unicode"

	"unstick/probes/facts"
)

// These bound a digest at about 16,000 lines, whatever the size of the job.
const (
	maxCited       = 256
	maxCulprits    = 32
	culpritLines   = 16
	lastLinesInAll = 10_000
	maxLastLines   = 5 // of one rank
	maxErrors      = 256
)

// Interest is what a diagnosis points at, the most important first.
type Interest struct {
	Cited    []Place
	Culprits []int
}

// CanReadAgain is false of a pipe, and of what did not answer.
func CanReadAgain(file facts.LogFile) bool {
	return file.Via != "" && file.Lines > 0 && file.State != facts.TimedOut
}

// Digest reads a scan's files again, for the cited lines with their context, each rank's last lines and the first
// error of each kind. When ctx ends it gives what it has, and leaves a blocked read behind.
func Digest(ctx context.Context, found *facts.Logs, interest Interest) []facts.Excerpt {
	d := newDigest(found, interest)
	done := make(chan struct{})
	go func() {
		defer close(done)
		// Context comes first, and by itself, because it costs a tenth of the rest.
		rereadLines(ctx, found.Files, func(file int) int { return d.lastCited[file] }, d.keepCited)
		rereadLines(ctx, found.Files, func(file int) int { return found.Files[file].Lines }, d.examine)
		if ctx.Err() == nil { // or they are not the last
			d.keepLastLines()
		}
	}()
	select {
	case <-done:
	case <-ctx.Done():
	}
	return d.excerpts()
}

type digest struct {
	writers   *writers
	cited     map[Place]bool
	lastCited map[int]int     // by file
	errors    map[string]bool // by wording
	culprits  []int
	tails     map[int]*tail // by rank
	each      int           // lines for a rank

	mu   sync.Mutex
	kept map[Place]string
}

// tail is a ring of a rank's last lines.
type tail struct {
	places []Place
	lines  [][]byte
	next   int
}

func newDigest(found *facts.Logs, interest Interest) *digest {
	d := &digest{
		writers: newWriters(found), cited: map[Place]bool{}, lastCited: map[int]int{}, errors: map[string]bool{},
		culprits: interest.Culprits[:min(len(interest.Culprits), maxCulprits)], tails: map[int]*tail{}, kept: map[Place]string{},
		each: min(max(1, lastLinesInAll/max(1, len(found.Processes))), maxLastLines),
	}
	for _, place := range interest.Cited[:min(len(interest.Cited), maxCited)] {
		for line := place.Line - contextLines; line <= place.Line+contextLines; line++ {
			d.cited[Place{place.File, line}] = true
		}
		d.lastCited[place.File] = max(d.lastCited[place.File], place.Line+contextLines)
	}
	return d
}

func (d *digest) keep(place Place, line []byte) {
	text := facts.Clean(string(legible(line)))
	d.mu.Lock()
	defer d.mu.Unlock()
	d.kept[place] = text
}

func (d *digest) keepCited(place Place, line []byte) {
	if d.cited[place] {
		d.keep(place, line)
	}
}

func (d *digest) examine(place Place, line []byte) {
	line = legible(line)
	if len(d.errors) < maxErrors && !bytes.Contains(line, []byte(" NCCL INFO ")) && IsError(line) {
		if kind := wording(line); !d.errors[kind] {
			d.errors[kind] = true
			d.keep(place, line)
		}
	}
	if t := d.tailOf(d.writers.of(place.File, line).rank); t != nil {
		t.places[t.next], t.lines[t.next] = place, append(t.lines[t.next][:0], line...)
		t.next = (t.next + 1) % len(t.lines)
	}
}

// wording is a line's letters, which are the same whichever rank says it, and whenever.
func wording(line []byte) string {
	return string(bytes.Map(func(r rune) rune {
		if unicode.IsLetter(r) {
			return r
		}
		return -1
	}, line))
}

// tailOf gives nil for the ranks that there is no room for.
func (d *digest) tailOf(rank int) *tail {
	if t, begun := d.tails[rank]; begun || rank == facts.Unknown {
		return t
	}
	lines := d.each
	if slices.Contains(d.culprits, rank) {
		lines = culpritLines
	} else if len(d.tails)*d.each >= lastLinesInAll {
		return nil
	}
	d.tails[rank] = &tail{places: make([]Place, lines), lines: make([][]byte, lines)}
	return d.tails[rank]
}

func (d *digest) keepLastLines() {
	for _, t := range d.tails {
		for i, place := range t.places {
			if place.Line > 0 {
				d.keep(place, t.lines[i])
			}
		}
	}
}

func (d *digest) excerpts() (excerpts []facts.Excerpt) {
	d.mu.Lock()
	defer d.mu.Unlock()
	var next Place
	for _, place := range slices.SortedFunc(maps.Keys(d.kept), Place.Compare) {
		if place != next {
			excerpts = append(excerpts, facts.Excerpt{File: place.File, First: place.Line})
		}
		last := &excerpts[len(excerpts)-1]
		last.Lines, next = append(last.Lines, d.kept[place]), Place{place.File, place.Line + 1}
	}
	return excerpts
}

// rereadLines passes on each file's lines up to the one that last gives. It opens an archive once for all its members.
func rereadLines(ctx context.Context, files []facts.LogFile, last func(file int) int, take func(Place, []byte)) {
	r := &rereader{ctx: ctx, last: last, take: take, lines: bufio.NewReaderSize(nil, maxLine)}
	for i := 0; i < len(files) && ctx.Err() == nil; {
		via := files[i].Via
		for r.wanted = map[facts.Path]int{}; i < len(files) && files[i].Via == via; i++ {
			if CanReadAgain(files[i]) && last(i) > 0 {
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
	take   func(Place, []byte)
	lines  *bufio.Reader
}

func (r *rereader) begin(facts.LogFile) error { return r.ctx.Err() }

func (r *rereader) text(file facts.LogFile, source io.Reader) error {
	const linesBetweenLooks = 1 << 10
	index, wanted := r.wanted[file.Member]
	if !wanted {
		return nil
	}
	r.lines.Reset(source)
	for number, last := 1, r.last(index); number <= last && (number%linesBetweenLooks > 0 || r.ctx.Err() == nil); number++ {
		line, err := r.lines.ReadSlice('\n')
		if len(line) > 0 {
			r.take(Place{index, number}, line)
		}
		for errors.Is(err, bufio.ErrBufferFull) {
			_, err = r.lines.ReadSlice('\n')
		}
		if err != nil {
			break
		}
	}
	if delete(r.wanted, file.Member); len(r.wanted) == 0 {
		return errFound
	}
	return nil
}
