package logs

import (
	"bytes"
	"slices"
	"strconv"

	"unstick/probes/facts"
)

const (
	// maxVariants is how many different lines of one signature are kept for a process, such as one for each peer.
	maxVariants = 4
	// maxLooseVariants is the same for lines that name no process and no rank, and so stand for many.
	maxLooseVariants = 32
	// maxMatches leaves room for a few messages from each of 32,000 ranks.
	maxMatches = 200_000
	// alwaysKept is how many matches of each signature are kept beyond that. The one line that matters comes late.
	alwaysKept = 256
)

type matchKey struct {
	id, file, attempt, process, label int
	writer                            *cufileWriter
}

type variant struct {
	detail string
	match  int
}

func (g *gatherer) match(c *chunk, e *event, process, file int) {
	key, limit := matchKey{e.id, file, len(g.restarts[file]), process, labelOf(e.line), e.writer}, maxVariants
	if process != facts.Unknown {
		g.trackers[process].lastLine = e.number
	} else if key.label == facts.Unknown {
		limit = maxLooseVariants
	}
	detail := e.origin
	if len(e.groups) > 0 {
		detail = bytes.Join(e.groups[1:], []byte{0})
	}
	seen := g.variants[key]
	i := slices.IndexFunc(seen, func(v variant) bool { return v.detail == string(detail) })
	switch {
	case i >= 0:
		g.repeat(seen[i].match, e.number)
	case len(seen) == limit:
		g.repeat(seen[limit-1].match, e.number)
	case len(g.logs.Matches) < maxMatches || g.kept[e.id] < alwaysKept:
		g.kept[e.id]++
		g.variants[key] = append(seen, variant{string(detail), len(g.logs.Matches)})
		g.logs.Matches = append(withRoom(g.logs.Matches), g.newMatch(e, key))
		if len(seen) == 0 {
			g.keepContext(c, e, file)
		}
	}
}

func (g *gatherer) repeat(index, line int) {
	if match := &g.logs.Matches[index]; match.Last != line {
		match.Count, match.Last = match.Count+1, line
	}
}

func (g *gatherer) newMatch(e *event, key matchKey) facts.Match {
	match := facts.Match{
		Line:  facts.Line{File: key.file, Number: e.number, Text: facts.Clean(string(e.line))},
		Count: 1, Last: e.number, Process: key.process, Label: key.label, Attempt: key.attempt,
	}
	if key.process != facts.Unknown {
		match.Host = g.trackers[key.process].Host
	}
	if key.writer != nil {
		match.PID = key.writer.pid
	}
	if e.id < int(markerCount) {
		return match
	}
	signature := g.scanner.signatures[e.id-int(markerCount)]
	match.Signature = signature.id
	for i, name := range signature.pattern().SubexpNames() {
		switch value := string(e.groups[i]); {
		case name == "" || value == "":
		case name == "peer":
			match.Peer.Address = facts.ParseAddress(value)
		case name == "port":
			port, _ := strconv.ParseUint(value, 10, 16)
			match.Peer.Port = uint16(port)
		default:
			if match.Values == nil {
				match.Values = map[string]string{}
			}
			match.Values[name] = facts.CleanPart(string(e.line), value)
		}
	}
	return match
}
