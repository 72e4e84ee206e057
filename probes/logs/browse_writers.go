package logs

import (
	"bytes"
	"cmp"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"

	"unstick/probes/facts"
)

// writer is whoever wrote a line, as far as that can be told.
type writer struct {
	rank int
	host string
}

var nobody = writer{rank: facts.Unknown}

// and keeps what two writers have in common.
func (w writer) and(other writer) writer {
	if w.rank != other.rank {
		w.rank = facts.Unknown
	}
	if w.host != other.host {
		w.host = ""
	}
	return w
}

// writers tells them apart by what a scan has found.
type writers struct {
	byProcess               map[string]writer // "HOST:PID"
	byRank, byLabel, byFile map[int]writer
	// kept gives each file's lines that the Snapshot holds, in order.
	kept func() map[int][]facts.Line
}

var rankInName = lazyPattern(`rank[-_.]?(\d{1,7})[^/]*$`)

func newWriters(found *facts.Logs) *writers {
	w := &writers{
		byProcess: map[string]writer{}, byRank: map[int]writer{}, byLabel: map[int]writer{}, byFile: map[int]writer{},
		kept: sync.OnceValue(func() map[int][]facts.Line { return keptLines(found) }),
	}
	for _, process := range found.Processes {
		by := writer{process.Rank, string(process.Host)}
		share(w.byProcess, fmt.Sprintf("%s:%d", process.Host, process.PID), by)
		share(w.byRank, process.Rank, by)
		share(w.byLabel, process.Label, by)
		share(w.byFile, process.PhaseLine.File, by)
	}
	for i, file := range found.Files {
		by, known := w.byFile[i]
		if match := rankInName().FindStringSubmatch(string(file.Name)); match != nil && (!known || by.rank == facts.Unknown) {
			by.rank, _ = strconv.Atoi(match[1])
			w.byFile[i] = by
		}
	}
	return w
}

func share[K comparable](writers map[K]writer, key K, by writer) {
	if other, taken := writers[key]; taken {
		by = by.and(other)
	}
	writers[key] = by
}

func keptLines(found *facts.Logs) map[int][]facts.Line {
	byFile := map[int][]facts.Line{}
	keep := func(line facts.Line) {
		if line.Number > 0 {
			byFile[line.File] = append(byFile[line.File], line)
		}
	}
	for _, match := range found.Matches {
		keep(match.Line)
	}
	for _, process := range found.Processes {
		keep(process.PhaseLine)
	}
	for _, excerpt := range found.Excerpts {
		for i, text := range excerpt.Lines {
			keep(facts.Line{File: excerpt.File, Number: excerpt.First + i, Text: text})
		}
	}
	for file, lines := range byFile {
		slices.SortStableFunc(lines, func(a, b facts.Line) int { return a.Number - b.Number })
		byFile[file] = slices.CompactFunc(lines, func(a, b facts.Line) bool { return a.Number == b.Number })
	}
	return byFile
}

// of trusts NCCL's prefix first, then PyTorch's, the launcher's, and at last the file.
func (w *writers) of(file int, line []byte) writer {
	by := nobody
	if process := parseRecord(line, 0).process; process != nil {
		known, found := w.byProcess[string(process)]
		if found && known.rank != facts.Unknown {
			return known
		}
		host, _, _ := bytes.Cut(process, []byte{':'})
		by.host = string(host)
	}
	if label := labelOf(line); label != facts.Unknown {
		// Where srun starts a launcher on each node, its label is the node's.
		labelled, known := w.byLabel[label]
		if !known || bytes.Contains(line[:min(len(line), 160)], []byte("[rank")) {
			labelled = writer{label, w.byRank[label].host}
		} else if labelled.rank == facts.Unknown && len(w.byRank) == 1 {
			labelled.rank = label // no process has learnt its rank
		}
		return writer{labelled.rank, cmp.Or(by.host, labelled.host)}
	}
	if inFile, known := w.byFile[file]; known {
		return writer{inFile.rank, cmp.Or(by.host, inFile.host)}
	}
	return by
}

// Filter picks the lines of some ranks and hosts. The zero Filter picks all.
type Filter struct {
	ranks [][2]int
	hosts []string
	// Alias, unless nil, gives the names that hosts are picked by.
	Alias func(string) string
}

// ParseFilter reads a list such as "0-7,12 node-b gpu04*".
func ParseFilter(text string) (filter Filter, err error) {
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ',' || r == ' ' }) {
		from, rest := leadingNumber([]byte(strings.TrimPrefix(word, "rank")))
		to := from
		if after, isRange := bytes.CutPrefix(rest, []byte{'-'}); isRange && from != facts.Unknown {
			to, rest = leadingNumber(after)
		}
		switch {
		case word == "rank" || word == "ranks" || word == "host":
		case from != facts.Unknown && len(rest) == 0 && to >= from:
			filter.ranks = append(filter.ranks, [2]int{from, to})
		case from != facts.Unknown && len(rest) == 0, strings.ContainsAny(word, `[]\`):
			return Filter{}, fmt.Errorf("%s is no rank, range or host: try 3, 0-7, node-b or gpu04*", word)
		default:
			filter.hosts = append(filter.hosts, string(facts.Host(word).Short()))
		}
	}
	return filter, nil
}

// Any reports whether the filter leaves anything out.
func (f Filter) Any() bool { return len(f.ranks)+len(f.hosts) > 0 }

// ByHost reports whether the filter names a host.
func (f Filter) ByHost() bool { return len(f.hosts) > 0 }

func (f Filter) passes(by writer, line []byte) bool {
	for _, ranks := range f.ranks {
		if by.rank >= ranks[0] && by.rank <= ranks[1] {
			return true
		}
	}
	if f.Alias != nil && f.ByHost() && by.host != "" {
		by.host = f.Alias(by.host)
	} else if f.Alias != nil && f.ByHost() {
		line = []byte(f.Alias(facts.Clean(string(line))))
	}
	for _, pattern := range f.hosts {
		// The kernel's and the scheduler's lines have no writer that we know, but they name their host.
		if matched, _ := path.Match(pattern, by.host); matched || by.host == "" && namesHost(line, pattern) {
			return true
		}
	}
	return !f.Any()
}

func namesHost(line []byte, pattern string) bool {
	if stem, _, _ := strings.Cut(strings.ReplaceAll(pattern, "?", "*"), "*"); !bytes.Contains(line, []byte(stem)) {
		return false
	}
	for word := range bytes.FieldsFuncSeq(line, func(r rune) bool { return r > 'z' || !isHostByte(byte(r)) }) {
		if matched, _ := path.Match(pattern, string(word)); matched {
			return true
		}
	}
	return false
}
