package logs

import (
	"iter"
	"math"
	"math/bits"
	"slices"

	"unstick/probes/facts"
)

// maxFolded is how many different lines a pass remembers, in about 20 MB. Others fold only within the window.
const maxFolded = 800_000

// rowKeeper holds the rows within reach as lines go by. Every line that folds into a row comes after the row's
// own, so one pass counts them all.
type rowKeeper struct {
	Query
	writers *writers
	before  []*keptRow // a ring
	passed  int        // rows that have been through the ring
	after   []*keptRow
	more    bool // rows beyond those

	seen   map[Likeness]struct{}
	held   map[Likeness]*keptRow
	pinned keptRow // counts the lines like the pin, from the start
	likens likener
}

type keptRow struct {
	Row
	line []byte // cleaned only if it is still in reach at the end
}

func newRowKeeper(query Query, writers *writers) *rowKeeper {
	k := &rowKeeper{Query: query, writers: writers, seen: map[Likeness]struct{}{}, held: map[Likeness]*keptRow{}}
	k.Reach = max(1, k.Reach)
	if k.Pin != "" {
		k.pinned.Like = k.likens.of([]byte(k.Pin), writers.of(k.Around.File, []byte(k.Pin)))
	}
	return k
}

// full is true when no further line could change the window.
func (k *rowKeeper) full() bool { return k.more && (!k.Fold || k.Wanted != nil) }

func (k *rowKeeper) add(place Place, line []byte) {
	line = legible(line)
	if k.Wanted != nil && !k.Wanted(line) {
		return
	}
	var by writer
	var like Likeness
	if k.Fold || k.Like != 0 || k.Filter.Any() {
		if by = k.writers.of(place.File, line); !k.Filter.passes(by, line) {
			return
		}
	}
	if k.Fold || k.Like != 0 {
		like = k.likens.of(line, by)
		if k.Like != 0 && like != k.Like {
			return
		}
	}
	if !k.Fold {
		if row := k.keep(place, line); row != nil {
			row.Count = 1
		}
		return
	}
	if like == k.pinned.Like {
		k.pinned.count(by)
	}
	first := k.held[like]
	_, seen := k.seen[like]
	if first != nil {
		first.count(by)
	}
	if (seen || first != nil) && (k.Pin == "" || place != k.Around) {
		return
	}
	if len(k.seen) < maxFolded && !k.more {
		k.seen[like] = struct{}{}
	}
	if row := k.keep(place, line); row != nil {
		row.Like = like
		if first == nil {
			k.held[like] = row
		}
		row.count(by)
	}
}

func (r *keptRow) count(by writer) {
	r.Count++
	r.Ranks.add(by.rank)
}

// keep gives nil past the window's end.
func (k *rowKeeper) keep(place Place, line []byte) *keptRow {
	var row *keptRow
	switch early := place.Compare(k.Around) < 0; {
	case !early && len(k.after) == k.Reach:
		k.more = true
		return nil
	case !early:
		row = &keptRow{}
		k.after = append(k.after, row)
	case len(k.before) < k.Reach:
		row = &keptRow{}
		k.before, k.passed = append(k.before, row), k.passed+1
	default:
		row = k.before[k.passed%k.Reach]
		k.passed++
		delete(k.held, row.Like)
	}
	row.Row, row.line = Row{Place: place, Ranks: row.Ranks[:0]}, append(row.line[:0], line...)
	return row
}

func (k *rowKeeper) window() Window {
	window := Window{AtStart: k.passed == len(k.before), AtEnd: !k.more}
	oldest := k.passed % max(1, len(k.before))
	for _, row := range slices.Concat(k.before[oldest:], k.before[:oldest], k.after) {
		row.Text = facts.Clean(string(row.line))
		if k.Fold && row.Like == k.pinned.Like {
			row.Count, row.Ranks = k.pinned.Count, k.pinned.Ranks
		}
		window.Rows = append(window.Rows, row.Row)
	}
	return window
}

// RankSet has a bit for each rank.
type RankSet []uint64

// maxSetRank keeps a window's sets small, whatever number a line begins with.
const maxSetRank = 1 << 18

func (s *RankSet) add(rank int) {
	if rank < 0 || rank >= maxSetRank {
		return
	}
	if lacking := rank/64 + 1 - len(*s); lacking > 0 {
		*s = append(*s, make([]uint64, lacking)...)
	}
	(*s)[rank/64] |= 1 << (rank % 64)
}

// Runs gives the first and the last rank of each unbroken run, in order.
func (s RankSet) Runs() iter.Seq2[int, int] {
	return func(yield func(first, last int) bool) {
		for first := s.next(0, 0); first < 64*len(s); {
			end := s.next(first, math.MaxUint64)
			if !yield(first, end-1) {
				return
			}
			first = s.next(end, 0)
		}
	}
}

// next gives the first rank from one on whose bit differs from the background's, or else the set's end.
func (s RankSet) next(from int, background uint64) int {
	for ; from < 64*len(s); from = (from/64 + 1) * 64 {
		if word := (s[from/64] ^ background) >> (from % 64); word != 0 {
			return from + bits.TrailingZeros64(word)
		}
	}
	return from
}
