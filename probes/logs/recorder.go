package logs

import (
	"errors"
	"io"
	"strconv"
	"strings"

	"unstick/probes/facts"
	"unstick/probes/recorder"
)

// maxHeldDump is the largest dump that waits for a searcher. Larger ones are decoded one at a time, to bound memory.
const maxHeldDump = 3 << 20

var errDumpHasNoLines = errors.New("a flight recorder dump has no lines to show")

// heldDump is a flight recorder's dump that stands in for the lines of a chunk.
type heldDump struct {
	buffer  []byte
	held    bool
	decoded bool
	dump    recorder.Dump
	err     error
}

// dumpSink is a sink that wants dumps.
type dumpSink interface {
	dump(facts.LogFile, io.Reader) error
}

func (w walker) dump(file facts.LogFile, r io.Reader) error {
	if sink, ok := w.sink.(dumpSink); ok {
		return sink.dump(file, r)
	}
	return w.fail(file, errDumpHasNoLines)
}

func (f *feed) dump(file facts.LogFile, r io.Reader) error {
	c, err := f.take()
	if err != nil {
		return err
	}
	d := &c.dump
	*d = heldDump{buffer: d.buffer[:0], held: true}
	for d.err == nil && len(d.buffer) <= recorder.MaxSize {
		if len(d.buffer) == cap(d.buffer) {
			// The odd byte spares a last copy of the whole, only to learn that it is too large.
			d.buffer = append(make([]byte, 0, min(max(2*len(d.buffer), 64<<10)+1, recorder.MaxSize+1)), d.buffer...)
		}
		var n int
		n, d.err = r.Read(d.buffer[len(d.buffer):cap(d.buffer)])
		d.buffer = d.buffer[:len(d.buffer)+n]
		f.alive()
	}
	if errors.Is(d.err, io.EOF) {
		d.err = nil
	}
	file.Bytes = int64(len(d.buffer))
	c.data, c.file, c.first = nil, file, true
	if len(d.buffer) > maxHeldDump {
		d.parse(c)
		d.buffer = nil
	}
	f.send(c)
	return nil
}

// parse runs in a searcher, for every chunk.
func (d *heldDump) parse(c *chunk) {
	if !d.held || d.decoded {
		return
	}
	d.decoded = true
	if d.err == nil {
		d.dump, d.err = recorder.Read(d.buffer)
	}
	if d.err == nil {
		d.dump.Rank, d.err = recorder.RankOf(string(c.file.Name))
	}
	c.file.State = facts.OK
	if d.err != nil {
		// Unlike a log, a dump is read whole or not at all.
		c.file.State, c.file.Problem, c.file.Bytes = facts.StateOf(d.err), describe(d.err), 0
	}
}

// recorderReader keeps once what the dumps have in common.
type recorderReader struct {
	found      facts.Recorders
	groups     map[groupKey]int
	operations map[facts.Operation]int32
	stacks     stackSet
}

// groupKey has the members, since groups that were split from one may share a name.
type groupKey struct{ name, ranks string }

func (r *recorderReader) read(c *chunk, file, _ int) {
	d := &c.dump
	if !d.held {
		return
	}
	defer func() { *d = heldDump{buffer: d.buffer} }()
	if d.err != nil {
		r.found.Unread++
		return
	}
	if r.groups == nil {
		r.groups, r.operations = map[groupKey]int{}, map[facts.Operation]int32{}
	}
	dump := d.dump.Dump
	dump.File, dump.Stack, dump.Places = file, r.stacks.add(d.dump.Stack), make([]facts.DumpPlace, len(d.dump.Groups))
	for i, g := range d.dump.Groups {
		g.Place.Group = r.group(g)
		for j, operation := range g.Operations {
			g.Place.Calls[j].Operation = r.operation(operation)
		}
		dump.Places[i] = g.Place
	}
	r.found.Dumps = append(r.found.Dumps, dump)
}

func (r *recorderReader) group(g recorder.Group) int {
	key := groupKey{g.Name, g.Ranks}
	index, known := r.groups[key]
	if !known {
		group := facts.RecordedGroup{Name: facts.Clean(g.Name), Description: facts.Clean(g.Description)}
		for member := range strings.SplitSeq(strings.Trim(g.Ranks, "[]"), ",") {
			if rank, err := strconv.Atoi(strings.TrimSpace(member)); err == nil && rank >= 0 && rank < facts.MaxRanks {
				group.Ranks = append(group.Ranks, rank)
			}
		}
		index = len(r.found.Groups)
		r.groups[key], r.found.Groups = index, append(r.found.Groups, group)
	}
	return index
}

func (r *recorderReader) operation(o facts.Operation) int32 {
	index, known := r.operations[o]
	if !known {
		index = int32(len(r.found.Operations))
		r.operations[o] = index
		r.found.Operations = append(r.found.Operations, facts.Operation{Name: facts.Clean(o.Name), Elements: o.Elements, Type: facts.Clean(o.Type)})
	}
	return index
}

func (r *recorderReader) finish(into *facts.Logs, _ map[int]int) {
	into.Recorders, into.Recorders.Stacks = r.found, r.stacks.list
}
