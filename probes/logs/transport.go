package logs

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"unstick/probes/facts"
)

// maxRemarks is far above the different things that one job says about its transports.
const maxRemarks = 4096

type remarkKey struct {
	kind   facts.RemarkKind
	detail string
	direct bool
}

// remarkReader keeps each process's first line of each remark, since which processes count is known only at the end.
type remarkReader struct {
	numbers map[remarkKey]int
	keys    []remarkKey
	said    map[speaker]bool
	lines   []spokenLine
}

// speaker is a process with a remark's number. All lines without NCCL's prefix count as one process for each file.
type speaker struct{ remark, process, file int32 }

type spokenLine struct {
	speaker
	keptLine
}

func (r *remarkReader) read(e *event, process, file int) {
	kind, detail, direct := parseRemark(e)
	if kind == "" {
		return
	}
	number, known := r.numbers[remarkKey{kind, string(detail), direct}]
	if !known {
		if len(r.keys) == maxRemarks {
			return
		}
		if r.numbers == nil {
			r.numbers, r.said = map[remarkKey]int{}, map[speaker]bool{}
		}
		number, r.keys = len(r.keys), append(r.keys, remarkKey{kind, string(detail), direct})
		r.numbers[r.keys[number]] = number
	}
	if who := (speaker{int32(number), int32(process), int32(file)}); !r.said[who] && len(r.lines) < maxMatches {
		r.said[who], r.lines = true, append(r.lines, spokenLine{who, keptLine{e.number, bytes.Clone(e.line)}})
	}
}

// finish keeps what the latest run said. renumbered gives each tracker's process, and starts the line at which that run begins.
func (r *remarkReader) finish(renumbered []int, starts map[int]int) (remarks []facts.Remark) {
	places := map[int32]int{}
	for _, line := range r.lines {
		if line.process == facts.Unknown && line.number < starts[int(line.file)] || line.process != facts.Unknown && renumbered[line.process] == facts.Unknown {
			continue
		}
		place, known := places[line.remark]
		if !known {
			key := r.keys[line.remark]
			place, places[line.remark] = len(remarks), len(remarks)
			remarks = append(remarks, facts.Remark{
				Kind: key.kind, Detail: facts.Clean(key.detail), Direct: key.direct,
				Line: facts.Line{File: int(line.file), Number: line.number, Text: facts.Clean(string(line.text))},
			})
		}
		if line.process != facts.Unknown {
			remarks[place].Processes = append(remarks[place].Processes, renumbered[line.process])
		}
	}
	return remarks
}

var (
	// A plugin's name may hold spaces. The number in brackets is the rank that relays for PXN.
	viaNetwork   = regexp.MustCompile(`^([\w .-]+)/\d+(?:\(\d+\))?(/GDRDMA|[/\s]|$)`)
	loggedPort   = regexp.MustCompile(`\] ?([\w.+-]+):(\d+)/(?:IB|RoCE)`)
	loggedSocket = regexp.MustCompile(`\[\d+\]([\w-]+)`)
	ringPath     = regexp.MustCompile(`type [A-Z0-9]+/([A-Z0-9]+),`)
)

func parseRemark(e *event) (kind facts.RemarkKind, detail []byte, direct bool) {
	after := func(text string) []byte {
		_, rest, _ := bytes.Cut(e.text, []byte(text))
		return rest
	}
	switch marker(e.id) {
	case markChannel, markPlainChannel:
		// Every rank has a first channel, so the millions of lines of the others are not needed.
		switch way := after("via "); {
		case bytes.HasPrefix(way, []byte("P2P")):
			return facts.RemarkP2P, nil, false
		case bytes.HasPrefix(way, []byte("SHM")), bytes.HasPrefix(way, []byte("direct shared")):
			return facts.RemarkShared, nil, false
		}
	case markSend:
		return parseConnection(facts.RemarkSend, after("[send] via NET/"))
	case markReceive:
		return parseConnection(facts.RemarkReceive, after("[receive] via NET/"))
	case markNetwork:
		return facts.RemarkNetwork, bytes.TrimSpace(after("Using network ")), false
	case markSockets:
		return facts.RemarkInterfaces, joinNames(loggedSocket, after("Using ")), false
	case markPorts:
		if ports := joinNames(loggedPort, after("Using ")); len(ports) > 0 {
			return facts.RemarkPorts, ports, false
		}
	case markNoPorts:
		return facts.RemarkNoPorts, nil, false
	case markProvider:
		return facts.RemarkProvider, firstWord(after("rovider is ")), false
	case markReach:
		direct = bytes.HasPrefix(after("GPU Direct RDMA "), []byte("Enabled")) || bytes.Contains(e.text, []byte(") enabled"))
		if gpu := after(" for GPU "); gpu != nil {
			return facts.RemarkPairReach, firstWord(gpu), direct
		}
		if bytes.Contains(e.text, []byte("NET/")) && !bytes.Contains(e.text, []byte("NET/Socket")) {
			return facts.RemarkAdapterReach, nil, direct
		}
	case markRing:
		if path := ringPath.FindSubmatch(e.text); path != nil {
			return facts.RemarkRingPath, path[1], false
		}
	case markSetting:
		if _, text, _ := bytes.Cut(e.line, []byte("NCCL INFO ")); e.process == nil {
			if name, value := parseSetting(text); name != "" {
				return facts.RemarkSetting, []byte(name + "=" + value), false
			}
		}
	}
	return "", nil, false
}

// parseConnection passes over a line that another writer has torn, which may have lost its GDRDMA.
func parseConnection(kind facts.RemarkKind, way []byte) (facts.RemarkKind, []byte, bool) {
	match := viaNetwork.FindSubmatch(way)
	if match == nil {
		return "", nil, false
	}
	direct := string(match[2]) == "/GDRDMA"
	if !direct && string(match[2]) == "/" && !bytes.HasPrefix(way[len(match[0]):], []byte("Shared")) {
		return "", nil, false
	}
	return kind, match[1], direct
}

func firstWord(text []byte) []byte {
	if end := bytes.IndexAny(text, " ,;"); end >= 0 {
		return text[:end]
	}
	return text
}

// joinNames gives each match's name, and after it a port's number other than 1.
func joinNames(pattern *regexp.Regexp, list []byte) []byte {
	var names []string
	for _, match := range pattern.FindAllSubmatch(list, -1) {
		name := string(match[1])
		if len(match) > 2 && string(match[2]) != "1" {
			name += ":" + string(match[2])
		}
		names = append(names, name)
	}
	return []byte(strings.Join(slices.Compact(names), " "))
}
