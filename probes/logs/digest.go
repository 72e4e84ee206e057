package logs

import (
	"bytes"
	"context"
	"maps"
	"slices"
	"sync"
	"unicode"
	"unicode/utf8"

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
	cited     []Place         // in order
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
		writers: newWriters(found), lastCited: map[int]int{}, errors: map[string]bool{},
		culprits: interest.Culprits[:min(len(interest.Culprits), maxCulprits)], tails: map[int]*tail{}, kept: map[Place]string{},
		each: min(max(1, lastLinesInAll/max(1, len(found.Processes))), maxLastLines),
	}
	for _, place := range interest.Cited[:min(len(interest.Cited), maxCited)] {
		for line := max(1, place.Line-contextLines); line <= place.Line+contextLines; line++ {
			d.cited = append(d.cited, Place{place.File, line})
		}
		d.lastCited[place.File] = max(d.lastCited[place.File], place.Line+contextLines)
	}
	slices.SortFunc(d.cited, Place.Compare)
	d.cited = slices.Compact(d.cited)
	return d
}

func (d *digest) keep(place Place, line []byte) {
	text := facts.Clean(string(legible(line)))
	d.mu.Lock()
	defer d.mu.Unlock()
	d.kept[place] = text
}

func (d *digest) keepCited(b block) {
	next, _ := slices.BinarySearchFunc(d.cited, b.first, Place.Compare)
	if next == len(d.cited) || d.cited[next].Compare(Place{b.first.File, b.first.Line + b.lines}) >= 0 {
		return
	}
	place := b.first
	for line := range bytes.Lines(b.text) {
		if next < len(d.cited) && d.cited[next] == place {
			d.keep(place, line)
			next++
		}
		place.Line++
	}
}

// examine does its two jobs side by side. Where legible would change the text, it gets a copy.
func (d *digest) examine(b block) {
	if bytes.IndexByte(b.text, escape) >= 0 {
		b.text = stripEscapes(b.text)
	}
	var aside sync.WaitGroup
	defer aside.Wait()
	if len(d.errors) < maxErrors {
		aside.Go(func() { d.keepErrors(b) })
	}
	d.followRanks(b)
}

func (d *digest) keepErrors(b block) {
	var own, kind []byte
	for before, line := range suspectLines(b.text) {
		own = append(own[:0], line...)
		line = legible(own)
		if len(d.errors) < maxErrors && !bytes.Contains(line, []byte(" NCCL INFO ")) && IsError(line) {
			if kind = appendWording(kind[:0], line); !d.errors[string(kind)] {
				d.errors[string(kind)] = true
				d.keep(Place{b.first.File, b.first.Line + before}, line)
			}
		}
	}
}

func (d *digest) followRanks(b block) {
	var own []byte
	place, bare := b.first, bytes.IndexByte(b.text, escape) < 0
	for line := range bytes.Lines(b.text) {
		if !bare {
			own = append(own[:0], line...)
			line = own
		}
		line = legible(line)
		if t := d.tailOf(d.writers.of(place.File, line).rank); t != nil {
			t.places[t.next], t.lines[t.next] = place, append(t.lines[t.next][:0], line...)
			if t.next++; t.next == len(t.lines) {
				t.next = 0
			}
		}
		place.Line++
	}
}

// appendWording adds a line's letters, which are the same whichever rank says it, and whenever.
func appendWording(letters, line []byte) []byte {
	for _, r := range string(line) {
		if unicode.IsLetter(r) {
			letters = utf8.AppendRune(letters, r)
		}
	}
	return letters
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
