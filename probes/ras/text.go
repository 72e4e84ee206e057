package ras

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"sync"

	"unstick/probes/facts"
)

// maxTextLine is far more than any line of a report with its prefixes.
const maxTextLine = 1024

// textState is where in a text report the parser stands.
type textState struct {
	summary bool // has seen the job summary, or the table that follows it
	totals  bool // the next row of numbers ends in the job's GPUs
	empty   bool // the job has no communicator yet
	sizes   map[int]int
	comms   map[string]int // indexes into Comms, by number and hash
	comm    int            // from 1
	dead    bool           // the processes that follow are
	section section
	op      string
	tally   *facts.RASTally // that the ranks which follow belong to
}

type section int

const (
	inNothing section = iota
	inLaunches
	inStatuses
	inErrors
)

type textForm struct {
	hint    string // spares most lines the pattern
	pattern *regexp.Regexp
	take    func(p *Parser, groups []string)
}

var textForms = sync.OnceValue(func() []textForm {
	const (
		claim = `(?:ha(?:s|ve) launched up to operation (\d+)|ha(?:s|ve) (not launched) any operations|ha(?:s|ve) status (\w+)|reported ([\w ]*\w))`
		where = ` -- (?:GPU (\d+).* managed by process (\d+) on node (\S+)|\[process)`
	)
	return []textForm{
		{"Rank ", regexp.MustCompile(`Rank (\d+)(?: ` + claim + `)?` + where), (*Parser).takeRank},
		{" ranks ", regexp.MustCompile(`(\d+) ranks ` + claim), func(p *Parser, g []string) { p.takeClaim(number(g[1]), g[2:6]) }},
		{"#", regexp.MustCompile(`#((\d+)-\d+) \(([0-9a-f]{1,16})\) (?:MISMATCH|INCOMPLETE|ERROR)`), (*Parser).takeComm},
		{"have different", regexp.MustCompile(`Communicator ranks have different (?:status|(\w+) operation counts)`), (*Parser).takeDifference},
		{"Missing", regexp.MustCompile(`Missing communicator data from (\d+) (rank|job process)`), (*Parser).takeMissing},
		{"RAS network", regexp.MustCompile(`considered dead`), func(p *Parser, _ []string) { p.text.dead = true }},
		{"Process ", regexp.MustCompile(`Process (\d+) on node (\S+) managing GPU`), (*Parser).takeLost},
		{" error", regexp.MustCompile(`(Asynchronous|Initialization) errors? on \d+ rank`), (*Parser).takeErrors},
		{"Encountered", regexp.MustCompile(`Encountered (\d+) communication timeout`), func(p *Parser, g []string) { p.report.Timeouts = number(g[1]) }},
		{"(total)", regexp.MustCompile(`\(total\)\s+\(total\)\s*$`), func(p *Parser, _ []string) { p.text.totals = true }},
		{"No communicator", regexp.MustCompile(`No communicator data collected`), func(p *Parser, _ []string) { p.text.empty = true }},
		{" ", regexp.MustCompile(`(\d+) +(\d+) +\d+ +[\d-]+ +(\d+) +\d+ +(NOCOMM|INIT|RUNNING|FINALIZE|ABORT|UNKNOWN) +(?:OK|MISMATCH|ERROR|INCOMPLETE)\b`), (*Parser).takeRow},
	}
})

func (p *Parser) readText(raw []byte) bool {
	if len(raw) > maxTextLine || len(raw) < len("Job summary") && !p.text.totals || bytes.Contains(raw, []byte(" NCCL INFO ")) {
		return false
	}
	line := strings.TrimSpace(string(raw))
	switch words := strings.Fields(line); {
	case strings.HasSuffix(line, "Job summary"):
		p.begin()
		return true
	case strings.Contains(line, "Communicators... ("):
		if p.report == nil || p.report.Full || p.text.summary {
			p.begin()
		}
		p.text.summary, p.text.totals = true, false
		return true
	case p.text.totals && len(words) >= 3:
		p.report.GPUs, p.text.totals = min(number(words[len(words)-1]), facts.MaxRanks), false
		return true
	}
	for _, form := range textForms() {
		if !strings.Contains(line, form.hint) {
			continue
		}
		if groups := form.pattern.FindStringSubmatch(line); groups != nil {
			if p.report == nil || p.report.Full {
				p.begin()
			}
			form.take(p, groups)
			return true
		}
	}
	return false
}

func (p *Parser) takeRow(g []string) {
	if p.text.sizes == nil {
		p.text.sizes = map[int]int{}
	}
	p.text.sizes[number(g[1])] = number(g[3])
	if g[4] == "INIT" {
		p.report.Starting += number(g[2])
	} else {
		p.report.Running += number(g[2])
	}
}

func (p *Parser) takeComm(g []string) {
	key := g[1] + g[3]
	// Pasted entries follow each other with no header between the reports.
	if at := p.text.comms[key]; at > 0 && strings.HasSuffix(g[0], "MISMATCH") && len(p.report.Comms[at-1].Launches) > 0 {
		sizes, gpus := p.text.sizes, p.report.GPUs
		p.begin()
		p.text.sizes, p.report.GPUs = sizes, gpus
	}
	if p.text.comms == nil {
		p.text.comms = map[string]int{}
	}
	if p.text.comms[key] == 0 {
		p.report.Comms = append(p.report.Comms, facts.RASComm{ID: commID(g[3]), Size: p.text.sizes[number(g[2])]})
		p.text.comms[key] = len(p.report.Comms)
	}
	p.text.comm, p.text.section, p.text.tally = p.text.comms[key], inNothing, nil
}

// textComm makes one up for an excerpt that begins below the entry's heading.
func (p *Parser) textComm() *facts.RASComm {
	if p.text.comm == 0 {
		p.report.Comms = append(p.report.Comms, facts.RASComm{})
		p.text.comm = len(p.report.Comms)
	}
	return &p.report.Comms[p.text.comm-1]
}

func (p *Parser) takeDifference(g []string) {
	p.text.op, p.text.section, p.text.tally = g[1], inLaunches, nil
	if g[1] == "" {
		p.text.section = inStatuses
	}
}

func (p *Parser) takeErrors(g []string) {
	p.text.section, p.text.tally = inErrors, nil
	if g[1] == "Initialization" {
		p.text.section, p.textComm().FailedToStart = inNothing, true
	}
}

func (p *Parser) takeMissing(g []string) {
	p.text.dead = false
	if g[2] == "rank" {
		comm := p.textComm()
		comm.Missing = facts.RASTally{Size: number(g[1]), Line: p.line()}
		p.text.tally = &comm.Missing
	}
}

func (p *Parser) takeLost(g []string) {
	if len(p.report.Lost) < maxMembers {
		p.report.Lost = append(p.report.Lost, facts.RASProcess{Address: facts.ParseAddress(g[2]), PID: number(g[1]), Dead: p.text.dead, Line: p.line()})
	}
}

// takeClaim begins a tally. The claim is a count, "not launched", a status or an error.
func (p *Parser) takeClaim(size int, claim []string) {
	tally := facts.RASTally{Size: size, Line: p.line()}
	var list *[]facts.RASTally
	switch {
	case claim[0] != "" || claim[1] != "":
		list, tally.Name, tally.Launched = &p.textComm().Launches, p.text.op, int64(number(claim[0]))
		if tally.Name == "" {
			tally.Name = "collective"
		}
	case claim[2] != "" && p.text.section == inStatuses:
		list, tally.Name = &p.textComm().Statuses, claim[2]
	case claim[3] != "" && p.text.section == inErrors && !strings.Contains(claim[3], "in progress"):
		list, tally.Name = &p.textComm().Errors, claim[3]
	default:
		p.text.tally = nil
		return
	}
	*list = append(*list, tally)
	p.text.tally = &(*list)[len(*list)-1]
}

func (p *Parser) takeRank(g []string) {
	if slices.ContainsFunc(g[2:6], func(part string) bool { return part != "" }) {
		p.takeClaim(1, g[2:6])
	}
	rank, tally := number(g[1]), p.text.tally
	if tally == nil || len(tally.Ranks) >= tally.Size {
		return
	}
	tally.Ranks = append(tally.Ranks, rank)
	if g[7] != "" {
		process := facts.RASProcess{Address: facts.ParseAddress(g[8]), PID: number(g[7]), Line: p.line()}
		p.addMember(p.textComm(), facts.RASMember{Rank: rank, GPU: number(g[6]), RASProcess: process})
	}
}
