// Package ras reads the reports of RAS, NCCL's own monitor, and asks a live job for one when that is safe.
package ras

import (
	"bytes"
	"slices"
	"strconv"
	"strings"

	"unstick/probes/facts"
)

const (
	// keptReports is enough to tell a gap that moves from one that does not.
	keptReports = 2
	// maxMembers bounds a report: 32,000 ranks in eight communicators each.
	maxMembers = 1 << 18
)

// Literals gives text of which any useful part of a report holds some.
func Literals() []string {
	return []string{
		"Job summary", "Communicators... (", " in group  per comm", "Communicator ranks have", " launched up to operation",
		"Missing communicator data", "via the RAS network", "Asynchronous error", "Initialization error",
		`"cuda_runtime_version":`, `"communicators_count":`, `"secondary_hash":`,
	}
}

// Parser takes text or JSON a line at a time, so that a launcher's prefixes and lines in between do no harm.
// The zero Parser is ready.
type Parser struct {
	// Quote gives the line that is being read. It is nil for a live answer.
	Quote func() facts.Line

	done    []facts.RASReport
	report  *facts.RASReport
	members int
	text    textState
	json    jsonState
}

// Read takes one line, and reports whether it was part of a report.
func (p *Parser) Read(line []byte) bool {
	if bytes.Contains(line, []byte(`":`)) {
		return p.readJSON(line)
	}
	return p.readText(line)
}

// End closes the report that is being read, as the end of a file does.
func (p *Parser) End() {
	if p.report == nil {
		return
	}
	p.endMember()
	for i := range p.report.Comms {
		settle(&p.report.Comms[i])
	}
	p.report.Comms = slices.DeleteFunc(p.report.Comms, func(comm facts.RASComm) bool { return comm.Size == 0 || comm.Size > facts.MaxRanks })
	if r := p.report; len(r.Comms)+len(r.Lost)+r.Starting+r.Running > 0 || p.text.empty {
		p.done = append(p.done[max(0, len(p.done)+1-keptReports):], *r)
	}
	*p = Parser{Quote: p.Quote, done: p.done}
}

// Reports ends the input, and gives the last two.
func (p *Parser) Reports() []facts.RASReport {
	p.End()
	return p.done
}

func (p *Parser) begin() {
	p.End()
	p.report = &facts.RASReport{Line: p.line()}
}

func (p *Parser) line() facts.Line {
	if p.Quote == nil {
		return facts.Line{}
	}
	return p.Quote()
}

func (p *Parser) addMember(comm *facts.RASComm, member facts.RASMember) {
	if p.members++; p.members <= maxMembers {
		comm.Members = append(comm.Members, member)
	}
}

// settle gives a size to a communicator whose row of the table was not pasted.
func settle(comm *facts.RASComm) {
	byOperation := map[string]int{}
	for _, tally := range comm.Launches {
		byOperation[tally.Name] += tally.Size
		comm.Size = max(comm.Size, byOperation[tally.Name])
	}
	for _, tally := range slices.Concat(comm.Launches, comm.Statuses, comm.Errors, []facts.RASTally{comm.Missing}) {
		comm.Size = max(comm.Size, tally.Size)
		for _, rank := range tally.Ranks {
			comm.Size = max(comm.Size, rank+1)
		}
	}
}

// commID is the same for text, which pads the hash with zeros, and for JSON, which puts 0x before it.
func commID(hash string) string {
	id, _ := strconv.ParseUint(strings.TrimPrefix(hash, "0x"), 16, 64)
	return strconv.FormatUint(id, 16)
}

// number gives 0 for anything that is not a count.
func number(text string) int {
	n, err := strconv.ParseUint(text, 10, 48)
	if err != nil {
		return 0
	}
	return int(n)
}
