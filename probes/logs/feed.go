package logs

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync/atomic"

	"unstick/probes/facts"
)

const (
	// maxLine is where a line is cut, and also the size of a chunk.
	maxLine = 1 << 20
	// maxWithoutLineEnd is where input is taken not to be text.
	maxWithoutLineEnd = 1 << 30
	// stallChecks is how many checks in a row must find the same read still under way.
	stallChecks = 4
	// lookBack is how much of the text before a line may bear on it, as the job's last time does on the scheduler's line.
	lookBack = 4 << 10
)

// ErrLimit marks input that is refused because of its size.
var ErrLimit = errors.New("refused")

// chunk is a run of whole lines of one file. A file's last chunk may be empty.
type chunk struct {
	buffer []byte
	data   []byte
	before []byte        // the end of the chunk before, in the same file
	file   facts.LogFile // with its state set only on the last chunk
	first  bool
	// checkpoint stands in for the lines of a file that is one.
	checkpoint *facts.Checkpoint
	dump       heldDump

	unwrapped []byte // the room for data and before, where they are records of Docker or CRI

	searched chan struct{}
	lines    int
	hits     []hit
	counts   []struct{ total, seen int32 } // of hits, by id
	events   []event
	calls    []callLine
	received [1 << 10]uint64  // hashes of the latest receives
	wakes    [sideCount][]int // where the literals of each format are
}

// upTo gives the last of the file's text before position at, wherever the chunks were cut.
func (c *chunk) upTo(at int) []byte {
	if at >= lookBack || len(c.before) == 0 {
		return lastOf(c.data[:at], lookBack)
	}
	return slices.Concat(lastOf(c.before, lookBack-at), c.data[:at])
}

func lastOf(text []byte, n int) []byte { return text[max(0, len(text)-n):] }

// feed cuts inputs into chunks, and hands each both to a searcher and, in order, to the gatherer.
type feed struct {
	ctx                       context.Context
	free, unsearched, ordered chan *chunk
	chunkSize                 int
	files                     int
	err                       error

	reading atomic.Pointer[facts.LogFile]
	idle    atomic.Int32 // checks since the last sign of life
}

func newFeed(ctx context.Context, chunks, chunkSize int) *feed {
	f := &feed{ctx: ctx, chunkSize: cmp.Or(chunkSize, maxLine)}
	f.free, f.unsearched, f.ordered = make(chan *chunk, chunks), make(chan *chunk, chunks), make(chan *chunk, chunks)
	for range chunks {
		f.free <- &chunk{searched: make(chan struct{}, 1)}
	}
	f.reading.Store(&facts.LogFile{})
	return f
}

func (f *feed) run(inputs []Input) {
	defer close(f.ordered)
	defer close(f.unsearched)
	for _, input := range inputs {
		if f.err = walk(input, f); f.err != nil {
			return
		}
	}
}

func (f *feed) current() facts.LogFile { return *f.reading.Load() }

// stalled counts a check. A pipe may be silent for as long as its writer likes.
func (f *feed) stalled() bool { return f.current().Via != "" && f.idle.Add(1) > stallChecks }

// begin is called before anything touches a file, so that a stall can be blamed on it.
func (f *feed) begin(file facts.LogFile) error {
	f.reading.Store(&file)
	f.alive()
	if f.files++; f.files > maxFiles {
		return fmt.Errorf("%w: more than %d files", ErrLimit, maxFiles)
	}
	return f.ctx.Err()
}

func (f *feed) alive() { f.idle.Store(0) }

func (f *feed) take() (*chunk, error) {
	select {
	case c := <-f.free:
		if c.buffer == nil {
			c.buffer = make([]byte, f.chunkSize)
		}
		return c, nil
	case <-f.ctx.Done():
		return nil, f.ctx.Err()
	}
}

func (f *feed) send(c *chunk) {
	f.unsearched <- c
	f.ordered <- c
}

// text reads one file to its end. A failed read is the file's problem, and ends only that file.
func (f *feed) text(file facts.LogFile, r io.Reader) error {
	f.reading.Store(new(file))
	var carried, before []byte
	skipped := -1 // bytes dropped from the current line, once it has been cut
	for first := true; ; first = false {
		c, err := f.take()
		if err != nil {
			return err
		}
		held := copy(c.buffer, carried)
		n, err := fill(r, c.buffer[held:])
		f.alive()
		file.Bytes += int64(n)
		c.data, carried = c.buffer[:held+n], carried[:0]
		if skipped >= 0 {
			end := bytes.IndexByte(c.data, '\n')
			if end < 0 {
				end = bytes.IndexByte(c.data, '\r')
			}
			if end >= 0 {
				c.data, skipped = c.data[end:], -1
			} else {
				c.data, skipped = nil, skipped+n
			}
			if skipped >= maxWithoutLineEnd {
				return fmt.Errorf("%w: %s has 1 GiB without a line end, so it is not a log", ErrLimit, file.Name)
			}
		}
		if err == nil && len(c.data) > 0 {
			if keep := chunkLength(c.data); keep > 0 {
				c.data, carried = c.data[:keep], append(carried, c.data[keep:]...)
			} else {
				skipped = len(c.data)
			}
		}
		if err != nil {
			file.State = facts.OK
			if !errors.Is(err, io.EOF) {
				file.State, file.Problem = facts.StateOf(err), describe(err)
			}
		}
		c.file, c.first, c.before = file, first, before
		if err == nil {
			before = slices.Clone(c.upTo(len(c.data)))
		}
		f.send(c)
		if file.State != facts.NotCollected {
			return nil
		}
	}
}

// fill is io.ReadFull, except that it keeps a clean end apart from a decompressor's unexpected one.
func fill(r io.Reader, buffer []byte) (n int, err error) {
	for n < len(buffer) && err == nil {
		var more int
		more, err = r.Read(buffer[n:])
		n += more
	}
	return n, err
}

// chunkLength gives how much of data makes a chunk, or 0 if no line ends in it.
// It falls back on a carriage return, since progress bars run for megabytes without a newline.
func chunkLength(data []byte) int {
	if end := bytes.LastIndexByte(data, '\n'); end >= 0 {
		return wholeLines(data[:end+1])
	}
	return bytes.LastIndexByte(data, '\r') + 1
}
