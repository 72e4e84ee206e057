package logs

import (
	"bytes"
	"hash/maphash"
	"regexp"
	"slices"

	"unstick/probes/facts"
)

const sendsVia, receivesVia = "[send] via NET/", "[receive] via NET/"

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
	latest  [markerCount]int // the number that each marker last gave, and nearly always gives again
	said    [][]int32        // by process, the numbers of its remarks; Unknown comes first
	file    int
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
	number := r.latest[e.id]
	known := number < len(r.keys) && r.keys[number].kind == kind && r.keys[number].detail == string(detail) && r.keys[number].direct == direct
	if !known {
		number, known = r.numbers[remarkKey{kind, string(detail), direct}]
	}
	if !known {
		if len(r.keys) == maxRemarks {
			return
		}
		if r.numbers == nil {
			r.numbers = map[remarkKey]int{}
		}
		number, r.keys = len(r.keys), append(r.keys, remarkKey{kind, string(detail), direct})
		r.numbers[r.keys[number]] = number
	}
	r.latest[e.id] = number
	for len(r.said) <= process+1 {
		r.said = append(r.said, nil)
	}
	if file != r.file {
		r.file, r.said[0] = file, nil
	}
	if said := &r.said[process+1]; !slices.Contains(*said, int32(number)) && len(r.lines) < maxMatches {
		*said = append(*said, int32(number))
		r.lines = append(withRoom(r.lines), spokenLine{speaker{int32(number), int32(process), int32(file)}, keptLine{e.number, bytes.Clone(e.line)}})
	}
}

// finish keeps what the latest run said. renumbered gives each tracker's process, and starts the line at which that run begins.
func (r *remarkReader) finish(renumbered []int, starts map[int]int) (remarks []facts.Remark) {
	places := map[int32]int{}
	for _, line := range r.lines {
		prefixed := line.process != facts.Unknown
		if prefixed && renumbered[line.process] == facts.Unknown || !prefixed && line.number < starts[int(line.file)] {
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
		if kind := remarks[place].Kind; prefixed && (kind == facts.RemarkPorts || kind == facts.RemarkReceive && remarks[place].Detail != "Socket") {
			remarks[place].Processes = append(remarks[place].Processes, renumbered[line.process])
		}
	}
	return remarks
}

var (
	ringPath     = regexp.MustCompile(`type [A-Z0-9]+/([A-Z0-9]+),`)
	typedSetting = regexp.MustCompile(`^(\w+=)["']?([\w^=,:.-]+)`)
	// typedLead is what comes before a variable that is being set, and not before one in a comment or in an error's advice.
	typedLead = regexp.MustCompile(`^(?:[^#]*(?:\bexport|\benv|\bENV|-x|-e|--env) |(?:.*[$%]|\++|\S+#) |\s*)(?:\w+=\S* +)*$`)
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
		case bytes.HasPrefix(way, []byte("P2P/MNNVL")):
			return facts.RemarkRack, nil, false
		case bytes.HasPrefix(way, []byte("P2P")):
			return facts.RemarkP2P, nil, false
		case bytes.HasPrefix(way, []byte("SHM")), bytes.HasPrefix(way, []byte("direct shared")):
			return facts.RemarkShared, nil, false
		}
	case markSend:
		return parseConnection(facts.RemarkSend, after(sendsVia))
	case markReceive:
		return parseConnection(facts.RemarkReceive, after(receivesVia))
	case markNetwork:
		return facts.RemarkNetwork, networkName(e.text), false
	case markSockets:
		return facts.RemarkInterfaces, listedNames(after("Using ")), false
	case markPorts:
		if ports := listedNames(after("Using ")); len(ports) > 0 {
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
		_, text, _ := bytes.Cut(e.line, []byte("NCCL INFO "))
		if name, value := parseSetting(text); name != "" {
			return facts.RemarkSetting, []byte(name + "=" + value), false
		}
	case markRingCopied:
		return facts.RemarkRingCopied, nil, false
	case markOneNode:
		return facts.RemarkOneNode, nil, false
	case markTyped:
		if match := typedSetting.FindSubmatch(e.line[e.at:]); match != nil && typedLead.Match(unframed(e.line[:e.at])) {
			return facts.RemarkTyped, slices.Concat(match[1], match[2]), false
		}
	}
	return "", nil, false
}

// parseConnection reads "IB/3(5)/GDRDMA/Shared", in which a plugin's name may hold spaces, and the number in brackets
// is the rank that relays for PXN. It passes over a line that another writer has torn, which may have lost its GDRDMA.
func parseConnection(kind facts.RemarkKind, way []byte) (facts.RemarkKind, []byte, bool) {
	const longestName = 40
	network, rest, _ := bytes.Cut(way, []byte("/"))
	flags := bytes.TrimLeft(rest, "0123456789()")
	direct := bytes.HasPrefix(flags, []byte("/GDRDMA"))
	whole := direct || len(flags) == 0 || flags[0] == ' ' || bytes.HasPrefix(flags, []byte("/Shared"))
	if !whole || len(flags) == len(rest) || len(network) > longestName {
		return "", nil, false
	}
	return kind, network, direct
}

// saysLittle is true of a hit that needs only a sample: of all connections, only receives over RDMA differ in what
// they say from one process to the next.
func saysLittle(data []byte, found hit) bool {
	m := marker(found.id)
	return m == markSend || m == markOneNode || m == markReceive && bytes.HasPrefix(data[found.start+len(receivesVia):], []byte("Socket"))
}

// repeats is true of a process's further receives that go the same way as one earlier in the chunk. They can be half
// of a log's lines, so it looks only at the bytes around the hit.
func (c *chunk) repeats(found hit) bool {
	const tag, channelRoom, prefixRoom, wayRoom = "] NCCL INFO C", 64, 300, 96
	if marker(found.id) != markReceive {
		return false
	}
	from := max(0, found.start-channelRoom)
	end := from + bytes.LastIndexByte(c.data[from:found.start], 'C') + 1
	way := c.data[found.start:min(len(c.data), found.start+wayRoom)]
	length := bytes.IndexByte(way, '\n')
	if length < 0 || !bytes.HasSuffix(c.data[:end], []byte(tag)) {
		return false
	}
	process, _, _ := parsePrefix(c.data[max(0, end-prefixRoom) : end-len(tag)+1])
	sum := maphash.Bytes(hashSeed, process) ^ maphash.Bytes(hashSeed, way[:length])
	slot := &c.received[sum%uint64(len(c.received))]
	seen := *slot == sum
	*slot = sum
	return seen
}

// networkName drops what Ray adds to a line that it has folded.
func networkName(text []byte) []byte {
	_, name, _ := bytes.Cut(text, []byte("Using network "))
	name, _, _ = bytes.Cut(name, []byte("["))
	return bytes.TrimSpace(name)
}

// listedNames reads "[0]mlx5_0:1/IB [1]={[1] mlx5_1:2/RoCE} [RO]; OOB ..." or "[0]eth0:10.0.0.1<0>". An RDMA port
// other than the first keeps its number.
func listedNames(list []byte) (names []byte) {
	list, _, _ = bytes.Cut(list, []byte(";"))
	names = make([]byte, 0, len(list)/2)
	for entry := range bytes.SplitSeq(list, []byte("]")) {
		entry = bytes.TrimLeft(entry, " ")
		end := bytes.IndexFunc(entry, func(r rune) bool { return r != '+' && (r > 'z' || !isHostByte(byte(r))) })
		if end <= 0 || entry[end] != ':' && entry[end] != '.' {
			continue
		}
		if port, rest := leadingNumber(entry[end+1:]); port > 1 && bytes.HasPrefix(rest, []byte("/")) {
			end = len(entry) - len(rest)
		}
		names = append(append(names, ' '), entry[:end]...)
	}
	return bytes.TrimSpace(names)
}
