package logs

import (
	"bytes"
	"slices"

	"unstick/probes/facts"
	"unstick/probes/ras"
)

const (
	// rasPatience is in lines, and spans what a job may log in the middle of a report.
	rasPatience = 50
	// rasLookBack is in lines. An entry's heading has no literal, and stands just above one.
	rasLookBack  = 2
	maxDeadPeers = 64
	// rasDeclaring is logged with NCCL_DEBUG_SUBSYS=RAS: "RAS declaring peer 10.0.0.2<40001> as DEAD".
	rasDeclaring = "RAS declaring peer "
)

func rasLiterals() []string { return append(ras.Literals(), rasDeclaring) }

// rasReader is woken by a literal, and then shows the parser every line until it has recognised none for a while.
type rasReader struct {
	parser ras.Parser
	dead   []facts.RASProcess
	until  int // the last line to look at, unless it is woken again

	file, number int
	line         []byte
}

func (r *rasReader) read(c *chunk, file, linesBefore int) {
	if c.first {
		r.parser.End()
		r.parser.Quote, r.file, r.until, r.number = r.quote, file, 0, 0
	}
	r.readHeading(c, linesBefore)
	for line := range c.linesFor(sideRAS, linesBefore, func(number int) bool { return number <= r.until }) {
		r.readLine(line)
	}
}

// readHeading looks back into the chunk before, for a literal in the first lines of this one.
func (r *rasReader) readHeading(c *chunk, linesBefore int) {
	wakes := c.wakes[sideRAS]
	if len(wakes) == 0 {
		return
	}
	_, here := linesBack(c.data, wakes[0], rasLookBack)
	from, back := linesBack(c.before, len(c.before), rasLookBack-here)
	number := linesBefore - back
	for line := range bytes.Lines(c.before[from:]) {
		if number++; number > r.number && number <= linesBefore {
			r.readLine(sideLine{number: number, raw: bytes.TrimRight(line, "\r\n")})
		}
	}
}

func (r *rasReader) readLine(line sideLine) {
	if r.number, r.line = line.number, line.raw; r.parser.Read(r.line) {
		r.until = r.number + rasPatience
	} else {
		r.readDeath()
	}
}

func (r *rasReader) quote() facts.Line {
	return facts.Line{File: r.file, Number: r.number, Text: facts.Clean(string(r.line[:min(len(r.line), maxPatternInput)]))}
}

func (r *rasReader) readDeath() {
	_, rest, _ := bytes.Cut(r.line, []byte(rasDeclaring))
	peer, _, found := bytes.Cut(rest, []byte("<"))
	if !found || len(r.dead) == maxDeadPeers {
		return
	}
	address := facts.ParseAddress(string(peer))
	if address.IsValid() && !slices.ContainsFunc(r.dead, func(p facts.RASProcess) bool { return p.Address == address }) {
		r.dead = append(r.dead, facts.RASProcess{Address: address, Dead: true, Line: r.quote()})
	}
}

func (r *rasReader) finish(into *facts.Logs, starts map[int]int) {
	earlier := func(line facts.Line) bool { return line.Number < starts[line.File] }
	into.RAS = facts.RASReports{
		Reports: slices.DeleteFunc(slices.Clone(r.parser.Reports()), func(report facts.RASReport) bool { return earlier(report.Line) }),
		Dead:    slices.DeleteFunc(slices.Clone(r.dead), func(p facts.RASProcess) bool { return earlier(p.Line) }),
	}
}
