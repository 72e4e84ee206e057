package logs

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"hash/maphash"
	"slices"
	"strconv"

	"unstick/probes/facts"
)

// A log may be nothing but COLL lines. Each is only counted, by process and communicator, and the last few are read.
const (
	keptCalls = 4
	// maxJoined and maxTallies are above the communicators of one process, and of 32,000.
	maxJoined, maxTallies = 256, 500_000
	callLiteral           = ": opCount "
)

func callLiterals() []string { return []string{" sendbuff 0", " sendbuff ("} }

// callLine is a COLL line in a chunk.
type callLine struct {
	key      uint64 // of its process and communicator
	at       int32  // where callLiteral is
	exchange bool   // a send or a receive
}

var hashSeed = maphash.MakeSeed()

// commPointer is the end of the address of a process's ncclComm, as text.
type commPointer uint64

func pointerAfter(text []byte) commPointer {
	before, rest, _ := bytes.Cut(text, []byte("m 0x"))
	// A short address, as on the heap of a Python that is not position-independent, takes in what precedes it.
	if end := len(text) - len(rest) + bytes.IndexByte(rest, ' '); len(before) < len(text) && end >= 8 {
		return commPointer(binary.LittleEndian.Uint64(text[end-8:]))
	}
	return 0
}

// splitCall reads no more of the COLL line at position at than it must. It gives no process for one that is torn.
func splitCall(data []byte, at int) (process, op []byte, pointer commPointer) {
	const tag, prefixRoom, fieldsRoom, sizeKey = "] NCCL INFO ", 300, 200, "[nranks="
	start := at
	for start > 0 && data[start-1] > ' ' && at-start < len("ReduceScatter") {
		start--
	}
	fields := data[at:min(len(data), at+fieldsRoom)]
	end := bytes.IndexByte(fields, '[')
	if !bytes.HasSuffix(data[:start], []byte(tag)) || end < len(callLiteral) || !bytes.HasPrefix(fields[end:], []byte(sizeKey)) {
		return nil, nil, 0
	}
	process, _, _ = parsePrefix(data[max(0, start-prefixRoom) : start-len(tag)+1])
	return process, data[start:at], commPointer(binary.LittleEndian.Uint64(fields[end-9:]))
}

// findCalls runs in a searcher.
func (c *chunk) findCalls() {
	c.calls = c.calls[:0]
	for _, at := range c.wakes[sideCalls] {
		for at > 0 && hexBytes[c.data[at-1]] {
			at--
		}
		if at -= len(callLiteral); at < 0 || string(c.data[at:at+len(callLiteral)]) != callLiteral {
			continue
		}
		if process, op, pointer := splitCall(c.data, at); process != nil {
			c.calls = append(c.calls, callLine{callKey(process, pointer), int32(at), string(op) == "Send" || string(op) == "Recv"})
		}
	}
}

func callKey(process []byte, pointer commPointer) uint64 {
	return maphash.Bytes(hashSeed, process) ^ uint64(pointer)
}

// joinedComm is a communicator that a process has finished starting.
type joinedComm struct {
	pointer commPointer
	id      string
	size    int
	tally   *tally
}

// tally counts one process's collectives in one communicator.
type tally struct {
	process *tracker
	calls   int
	parsed  int              // how many of them last is up to date with
	at      [keptCalls]int32 // in the current chunk; a ring, as last is
	last    [keptCalls]facts.Call
	counted bool
	named   bool // its members can be found
	line    keptLine
}

// callCounter does not count in a communicator whose start is not in the log: its count would mean nothing.
type callCounter struct {
	tallies map[uint64]*tally // of the current file; nil for a process that has logged nothing else
	touched []*tally          // in the current chunk
	seen    int
	made    int
	ops     map[string]string
}

// count takes the calls before position end of the chunk, and gives the rest.
func (n *callCounter) count(g *gatherer, c *chunk, calls []callLine, end int) []callLine {
	for ; len(calls) > 0 && int(calls[0].at) < end; calls = calls[1:] {
		call := calls[0]
		t, known := n.tallies[call.key]
		if !known && len(n.tallies) < maxTallies {
			t = n.begin(g, c, call)
		}
		n.seen++
		if t == nil {
			continue
		}
		if call.exchange || !t.named {
			t.process.lastElsewhere = n.seen
			continue
		}
		if t.calls == t.parsed {
			n.touched = append(n.touched, t)
		}
		t.process.lastCall, t.at[t.calls%keptCalls] = n.seen, call.at
		t.calls++
	}
	return calls
}

func (n *callCounter) begin(g *gatherer, c *chunk, call callLine) (t *tally) {
	process, _, pointer := splitCall(c.data, int(call.at))
	if index, known := g.inFile[string(process)]; known && n.made < maxTallies {
		owner := g.trackers[index]
		t = &tally{process: owner}
		for i := range slices.Backward(owner.comms) {
			if comm := &owner.comms[i]; comm.pointer == pointer {
				comm.tally = cmp.Or(comm.tally, &tally{process: owner, named: comm.id != ""})
				t, n.made = comm.tally, n.made+1
				break
			}
		}
	}
	n.tallies[call.key] = t
	return t
}

// forget is for a communicator that has just started, perhaps at the address of an earlier one.
func (n *callCounter) forget(e *event) {
	if len(n.tallies) > 0 {
		delete(n.tallies, callKey(e.process, pointerAfter(e.text)))
	}
}

// endChunk reads the last lines of each tally while the chunk still holds them.
func (n *callCounter) endChunk(c *chunk, linesBefore int) {
	newest := func(t *tally) int { return int(t.at[(t.calls-1)%keptCalls]) }
	// Lines are numbered in one pass. Sorting plain numbers, a position above an index, is several times quicker.
	order := make([]int, len(n.touched))
	for i, t := range n.touched {
		order[i] = newest(t)*len(order) + i
	}
	slices.Sort(order)
	number, counted := linesBefore+1, 0
	for _, key := range order {
		t := n.touched[key%len(order)]
		for i := max(t.parsed, t.calls-keptCalls); i < t.calls; i++ {
			t.last[i%keptCalls] = n.parse(c.data, int(t.at[i%keptCalls]))
		}
		at := newest(t)
		start, end := lineAround(c.data[:min(len(c.data), at+maxPatternInput/8)], max(0, at-maxPatternInput/8), at)
		number, counted = number+bytes.Count(c.data[counted:at], []byte{'\n'}), at
		opCount, err := strconv.ParseInt(string(firstWord(c.data[at+len(callLiteral):])), 16, 64)
		t.counted, t.parsed = err == nil && int(opCount) == t.calls-1, t.calls
		t.line = keptLine{number, append(t.line.text[:0], c.data[start:end]...)}
	}
	n.touched = n.touched[:0]
}

func (n *callCounter) parse(data []byte, at int) facts.Call {
	name := data[bytes.LastIndexByte(data[:at], ' ')+1 : at]
	op, known := n.ops[string(name)]
	if !known {
		op = facts.Printable(string(name))
		if len(n.ops) < maxOpen {
			n.ops[op] = op
		}
	}
	fields := data[at:]
	before, after, _ := bytes.Cut(fields[:bytes.IndexByte(fields, '[')], []byte("ype "))
	before = bytes.TrimSuffix(before, []byte(" datat"))
	count, _ := leadingNumber(before[bytes.LastIndexByte(before, ' ')+1:])
	datatype, _ := leadingNumber(after)
	return facts.Call{Op: op, Count: count, Datatype: datatype}
}

// communicators joins the tallies of the processes that were kept. renumbered gives each tracker's process.
func (n *callCounter) communicators(trackers []*tracker, renumbered []int) (found []facts.Communicator) {
	type identity struct {
		id   string
		size int
	}
	type likeness struct {
		place, calls int
		last         [keptCalls]facts.Call
	}
	places, quoted, taken := map[identity]int{}, map[likeness]bool{}, map[int]bool{}
	var kept []int
	for i, t := range trackers {
		// The same output may be in two files.
		if n.made == 0 || renumbered[i] == facts.Unknown || taken[renumbered[i]] {
			continue
		}
		kept, taken[renumbered[i]] = append(kept, i), true
		for _, comm := range t.comms {
			if _, known := places[identity{comm.id, comm.size}]; !known && comm.tally != nil && comm.tally.calls > 0 {
				places[identity{comm.id, comm.size}], found = len(found), append(found, facts.Communicator{ID: comm.id, Size: comm.size})
			}
		}
	}
	for _, i := range kept {
		t := trackers[i]
		for _, comm := range t.comms {
			place, used := places[identity{comm.id, comm.size}]
			if !used {
				continue
			}
			member := facts.Caller{Process: renumbered[i], Elsewhere: t.lastElsewhere > t.lastCall}
			if tally := comm.tally; tally != nil && tally.calls > 0 {
				member.Calls, member.Counted, member.Last = tally.calls, tally.counted, make([]facts.Call, 0, keptCalls)
				for call := max(0, tally.calls-keptCalls); call < tally.calls; call++ {
					member.Last = append(member.Last, tally.last[call%keptCalls])
				}
				if like := (likeness{place, tally.calls, tally.last}); !quoted[like] {
					quoted[like], member.Line = true, &facts.Line{File: t.file, Number: tally.line.number, Text: facts.Clean(string(tally.line.text))}
				}
			}
			found[place].Members = append(found[place].Members, member)
		}
	}
	return found
}
