package logs

import (
	"bytes"

	"unstick/probes/facts"
)

// horovodPatience is how many other lines may come between a warning and its entries, or between two entries.
const horovodPatience = 4

func horovodLiterals() []string { return []string{"waiting for remainder of ranks"} }

// horovodReader reads the list under a stall warning: "3: [a, b]" for each rank, or in old releases
// "a [missing ranks: 1, 3]" for each tensor.
type horovodReader struct {
	stall  facts.HorovodStall
	lacked string // what the first entry says
	until  int    // the last line to look at, unless it is woken again
	fresh  bool   // the next entry begins a list
}

func (r *horovodReader) read(c *chunk, file, linesBefore int) {
	if c.first {
		r.until = 0
	}
	for line := range c.linesFor(sideHorovod, linesBefore, func(number int) bool { return number <= r.until }) {
		if line.woken {
			r.until, r.fresh = line.number+horovodPatience, true
			continue
		}
		r.readEntry(bytes.TrimSpace(line.raw), facts.LinePlace{File: file, Number: line.number})
	}
}

func (r *horovodReader) finish(into *facts.Logs, _ map[int]int) { into.Watchdogs.Horovod = r.stall }

func (r *horovodReader) readEntry(line []byte, at facts.LinePlace) {
	ranks, lacked, fatal := horovodEntry(unframed(line))
	if len(ranks) == 0 {
		return
	}
	if r.fresh {
		r.stall, r.lacked, r.fresh = facts.HorovodStall{Line: lineAt(at, line)}, string(lacked), false
	}
	r.until, r.stall.Last = at.Number+horovodPatience, at.Number
	r.stall.Differ, r.stall.Fatal = r.stall.Differ || r.lacked != string(lacked), r.stall.Fatal || fatal
	if len(r.stall.Ranks) < facts.MaxRanks {
		r.stall.Ranks = append(r.stall.Ranks, ranks...)
	}
}

// horovodEntry gives an entry's ranks, and the part that is the same in all entries if the same ranks hold up every tensor.
func horovodEntry(line []byte) (ranks []int, lacked []byte, fatal bool) {
	line, closed := bytes.CutSuffix(line, []byte("]"))
	if !closed {
		return nil, nil, false
	}
	if _, list, old := bytes.Cut(line, []byte("[missing ranks:")); old {
		return rankList(list), list, false
	}
	i := bytes.LastIndex(line, []byte(": ["))
	if i < 0 {
		return nil, nil, false
	}
	head, fatal := bytes.CutSuffix(line[:i], []byte("!"))
	prefix := bytes.TrimRight(head, "0123456789")
	// Only a launcher's prefix may come before the number, so "Epoch 3: [1/9]" is no entry.
	if end := bytes.TrimRight(prefix, " "); len(end) > 0 && !bytes.ContainsAny(end[len(end)-1:], ":])>") {
		return nil, nil, false
	}
	return rankList(head[len(prefix):]), line[i:], fatal
}
