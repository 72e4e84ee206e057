package logs

import (
	"bytes"
	"slices"
	"strings"

	"unstick/probes/facts"
)

// marker is a line by which NCCL shows how far a process has come, or how it is set up.
type marker int

const (
	markVersion marker = iota
	markSetting
	markBootstrap
	markSockets
	markNetwork
	markStart
	markRAS
	markJoined
	markLayout
	markChannel
	markPlainChannel
	markConnected
	markComplete
	markEnded
	markWarning
	markDeduplicated
	markRestart
	markLastError
	// These say only which way data takes.
	markSend
	markReceive
	markPorts
	markNoPorts
	markProvider
	markReach
	markRing
	markRingCopied
	markOneNode
	markTyped
	markerCount
)

// standsAlone is true of the markers that count without NCCL's prefix.
func (m marker) standsAlone() bool { return m == markVersion || m >= markWarning || m.remarks() }

// remarks is true of the markers that may say which way data takes.
func (m marker) remarks() bool {
	return m >= markSend || m == markSetting || m == markSockets || m == markNetwork || m == markChannel || m == markPlainChannel
}

// lastError is how PyTorch introduces the last of NCCL's warnings, which it repeats without a prefix.
const lastError = "Last error:"

var markerLiterals = [markerCount][]string{
	markVersion:      {"NCCL version "},
	markSetting:      {" set by environment to ", "NCCL_IB_HCA set to "},
	markBootstrap:    {"Bootstrap: Using ", "Bootstrap : Using "},
	markSockets:      {"NET/Socket : Using "},
	markNetwork:      {"INFO Using network "},
	markStart:        {" Init START"},
	markRAS:          {"RAS client listening socket"},
	markJoined:       {"Bootstrap timings total", "Trees [0] -1"}, // each node has a leaf, and one rank of it is enough
	markLayout:       {" localRank 0 MNNVL"},                      // one rank of each node is enough
	markChannel:      {"Channel 00/0 : "},
	markPlainChannel: {"Channel 00 : ", "INFO Ring 00 : "}, // of old releases, and of shared memory
	markConnected:    {"INFO Connected "},
	markComplete:     {" Init COMPLETE"},
	markEnded:        {" Destroy COMPLETE", " Abort COMPLETE"},
	markWarning:      {" NCCL WARN "},
	markDeduplicated: {"x across cluster]"},
	markRestart:      {"will restart worker group", "DUE TO JOB REQUEUE"},
	markLastError:    {lastError},
	markSend:         {sendsVia},
	markReceive:      {receivesVia},
	markPorts:        {"NET/IB : Using "},
	markNoPorts:      {"NET/IB : No device found"},
	markProvider:     {"Selected Provider is ", "Selected provider is "},
	markReach:        {"GPU Direct RDMA Enabled", "GPU Direct RDMA Disabled", "(nvidia-peermem) enabled", "(DMABUF) enabled"},
	markRing:         {"Pattern 4, crossNic"},
	markRingCopied:   {"PXN 0 GDR 0", "PXN 1 GDR 0"},
	markOneNode:      {"nNodes 1 localRanks"},
	markTyped: {
		"NCCL_IB_DISABLE=", "NCCL_P2P_DISABLE=", "NCCL_P2P_LEVEL=", "NCCL_NET_GDR_LEVEL=", "NCCL_IB_HCA=", "NCCL_NET=So", "NCCL_PROTO=", "NCCL_MAX_NCHANNELS=",
		"NCCL_MAX_CTAS=", "NCCL_ALGO=T", "NCCL_ALGO=t", `NCCL_ALGO="`, "NCCL_ALGO='", "NCCL_ALGO=^", "CUDA_LAUNCH_BLOCKING=",
	},
}

// record is one of NCCL's log lines: "HOST:PID:TID [DEV] NCCL INFO text", or for a warning
// "HOST:PID:TID [DEV] FILE:LINE NCCL WARN text". Whatever a launcher put before it does not matter.
type record struct {
	process []byte // "HOST:PID", or nil when the line is not NCCL's
	device  int
	info    bool
	origin  []byte // FILE:LINE
	text    []byte
}

const recordTag, levelLength = " NCCL ", len("INFO ")

func parseRecord(line []byte, at int) (r record) {
	r.parse(line, at)
	return r
}

// parse fills an empty record with the last that begins by position at, because two ranks' records can share a line.
func (r *record) parse(line []byte, at int) {
	r.text = line
	if i := findTag(line, at); i >= 0 {
		r.text, r.info = line[i+len(recordTag)+levelLength:], i <= at && line[i+len(recordTag)] == 'I'
		r.process, r.device, r.origin = parsePrefix(line[:i])
	}
}

// findTag falls back on the first record after position at. It gives -1 if the line has none.
func findTag(line []byte, at int) int {
	isTag := func(i int) bool {
		return i >= 0 && len(line) > i+len(recordTag) && string(line[i:i+len(recordTag)]) == recordTag && hasLevel(line[i+len(recordTag):])
	}
	// Most literals begin the message, or its level.
	for _, i := range [...]int{at - len(recordTag) - levelLength, at - len(recordTag)} {
		if isTag(i) {
			return i
		}
	}
	found := -1
	for from := 0; from <= at || found < 0; from++ {
		end := len(line)
		if found >= 0 {
			end = min(end, at+2)
		}
		next := bytes.IndexByte(line[from:end], recordTag[1])
		if next < 0 {
			break
		}
		if from += next; isTag(from - 1) {
			found, from = from-1, from+len(recordTag)
		}
	}
	return found
}

// parsePrefix reads what stands before a record's tag, from its end.
func parsePrefix(prefix []byte) (process []byte, device int, origin []byte) {
	open := bytes.LastIndexByte(prefix, '[')
	if open < 1 {
		return nil, 0, nil
	}
	device, rest := leadingNumber(prefix[open+1:])
	if len(rest) > len("] ") {
		_, origin, _ = bytes.Cut(rest, []byte("] "))
	}
	for open > 0 && prefix[open-1] == ' ' {
		open--
	}
	withoutThread, ok := cutNumber(prefix[:open])
	host, hasPID := cutNumber(withoutThread)
	start := len(host)
	for start > 0 && hostBytes[host[start-1]] {
		start--
	}
	if ok && hasPID && start < len(host) {
		process = withoutThread[start:]
	}
	return process, device, origin
}

var hostBytes, hexBytes = tableOf(isHostByte), tableOf(func(b byte) bool { return isDigit(b) || b >= 'a' && b <= 'f' })

func tableOf(test func(byte) bool) (table [256]bool) {
	for b := range table {
		table[b] = test(byte(b))
	}
	return table
}

func hasLevel(text []byte) bool {
	return len(text) >= 5 && (string(text[:5]) == "INFO " || string(text[:5]) == "WARN " || string(text[:5]) == "ATTN ")
}

// cutNumber removes a final ":123".
func cutNumber(text []byte) (before []byte, found bool) {
	end := len(text)
	for end > 0 && isDigit(text[end-1]) {
		end--
	}
	if end == len(text) || end == 0 || text[end-1] != ':' {
		return text, false
	}
	return text[:end-1], true
}

func isHostByte(b byte) bool {
	return isDigit(b) || b|0x20 >= 'a' && b|0x20 <= 'z' || b == '-' || b == '_'
}

// keptLine is a line that is copied often and read once, so it is cleaned only at the end.
type keptLine struct {
	number int
	text   []byte
}

// tracker follows one process through NCCL's start-up.
type tracker struct {
	facts.LogProcess
	file, firstLine, lastLine int
	phaseLine                 keptLine
	firstComm, lastComm       string
	comms                     []joinedComm
	lastCall, lastElsewhere   int // their ordinals among the input's COLL lines
}

func (t *tracker) reach(phase facts.Phase, e *event) {
	const usualLine = 256
	t.Phase, t.phaseLine = phase, keptLine{e.number, append(slices.Grow(t.phaseLine.text[:0], usualLine), e.line...)}
}

// advance never goes back, since helper threads log out of turn.
func (t *tracker) advance(phase facts.Phase, e *event) {
	if phase > t.Phase {
		t.reach(phase, e)
	}
}

// follow applies a marker. It returns the id of a communicator that has just finished, if any.
func (t *tracker) follow(e *event) (finished string) {
	if t.lastLine = e.number; marker(e.id) >= markStart && marker(e.id) <= markComplete {
		t.LastSetUp = e.number
	}
	switch marker(e.id) {
	case markVersion:
		t.Version = parseVersion(e.text)
		t.advance(facts.PhaseLoaded, e)
	case markSetting:
		t.setting(e.text)
	case markBootstrap:
		if found := t.interfaces(e); len(found) > 0 {
			t.Bootstrap = &found[0]
		}
		t.advance(facts.PhaseLoaded, e)
	case markSockets:
		t.Sockets = t.interfaces(e)
	case markNetwork:
		if name := networkName(e.text); t.Network != string(name) {
			t.Network = facts.Clean(string(name))
		}
		if len(t.Open) == 0 {
			t.reach(facts.PhaseBootstrap, e)
		}
	case markStart:
		t.start(e)
	case markRAS:
		t.advance(facts.PhaseLinked, e)
	case markJoined:
		t.advance(facts.PhaseTopology, e)
	case markLayout:
		t.Nodes = max(t.Nodes, numberAfter(e.text, "Nodes "))
		t.advance(facts.PhaseTopology, e)
	case markPlainChannel:
		t.transport(e.text)
		t.advance(facts.PhaseConnecting, e)
	case markChannel:
		t.transport(e.text)
		// From 2.22 transports connect at the first collective, after Init COMPLETE.
		if t.Phase != facts.PhaseConnecting && (t.Phase < facts.PhaseComplete || !t.Connected && t.Version.Since(2, 22)) {
			t.reach(facts.PhaseConnecting, e)
		}
	case markConnected:
		if t.Connected = true; t.Completed > 0 && len(t.Open) == 0 && t.Phase == facts.PhaseConnecting {
			t.reach(facts.PhaseComplete, e)
		}
	case markComplete:
		return t.complete(e)
	case markEnded:
		t.Ended = true
	}
	return ""
}

func (t *tracker) transport(text []byte) {
	_, kind, _ := bytes.Cut(text, []byte("via "))
	t.ViaP2P = t.ViaP2P || bytes.HasPrefix(kind, []byte("P2P"))
	t.ViaNetwork = t.ViaNetwork || bytes.HasPrefix(kind, []byte("NET"))
}

func (t *tracker) start(e *event) {
	member := t.join(e)
	// One process that drives several GPUs is several members of one communicator.
	if len(t.Open) < maxOpen {
		t.Open = append(t.Open, member)
	}
	// Up to 2.22 this line comes after bootstrap. Before 2.22 most ranks do not log their version.
	if t.Version.Before(2, 23) || !t.Version.Known() && t.Bootstrap != nil {
		t.reach(facts.PhaseTopology, e)
	} else {
		t.reach(facts.PhaseBootstrap, e)
	}
}

// maxOpen is more communicators than a process ever begins at once.
const maxOpen = 64

func (t *tracker) complete(e *event) (id string) {
	member := t.join(e)
	if t.Completed++; member.Size > 1 && len(t.comms) < maxJoined {
		t.comms = append(withRoom(t.comms), joinedComm{pointer: pointerAfter(e.text), id: member.ID, size: member.Size})
	}
	if i := slices.Index(t.Open, member); i >= 0 {
		t.Open = slices.Delete(t.Open, i, i+1)
	}
	if len(t.Open) == 0 {
		t.reach(facts.PhaseComplete, e)
	}
	return member.ID
}

func (t *tracker) join(e *event) facts.Membership {
	member := facts.Membership{Rank: numberAfter(e.text, "rank "), Size: numberAfter(e.text, "ranks ")}
	if _, rest, ok := bytes.Cut(e.text, []byte("mId 0x")); ok {
		digits := 0
		for digits < len(rest) && hexBytes[rest[digits]] {
			digits++
		}
		// A communicator's two lines follow each other.
		if !strings.HasPrefix(t.lastComm, "0x") || t.lastComm[len("0x"):] != string(rest[:digits]) {
			t.lastComm = "0x" + string(rest[:digits])
		}
		member.ID = t.lastComm
	}
	if member.Rank < 0 || member.Rank >= member.Size {
		return facts.Membership{Rank: facts.Unknown}
	}
	if member.Size > t.World {
		t.Rank, t.World, t.Device = member.Rank, member.Size, e.device
	}
	if t.firstComm == "" {
		t.firstComm = member.ID
	}
	return member
}

// numberAfter is fastest for a key that starts with a rare letter.
func numberAfter(text []byte, key string) int {
	_, rest, _ := bytes.Cut(text, []byte(key))
	n, _ := leadingNumber(rest)
	return n
}

// maxSettings is above the number of variables that NCCL has.
const maxSettings = 512

func (t *tracker) setting(text []byte) {
	name, value := parseSetting(text)
	name, value, _ = strings.Cut(facts.Clean(name+"="+value), "=")
	if name == "" || len(t.Settings) >= maxSettings {
		return
	}
	if t.Settings == nil {
		t.Settings = map[string]string{}
	}
	t.Settings[name] = value
}

// parseSetting gives no name for a line that is not NCCL's.
func parseSetting(text []byte) (name, value string) {
	name, value, found := strings.Cut(string(text), " set by environment to ")
	if !found {
		name, value, _ = strings.Cut(name, " set to ")
	}
	if !strings.HasPrefix(name, "NCCL_") {
		return "", ""
	}
	if n, rest := leadingNumber([]byte(strings.TrimPrefix(value, "-"))); n >= 0 && string(rest) == "." {
		value = strings.TrimSuffix(value, ".")
	}
	return name, value
}

// interfaces reads "Using [0]eth0:10.0.0.1<0> [1]ib0:fe80::1%ib0<0>".
func (t *tracker) interfaces(e *event) []facts.LoggedInterface {
	var found []facts.LoggedInterface
	line := facts.Line{File: t.file, Number: e.number, Text: facts.Clean(string(e.line))}
	_, list, _ := strings.Cut(string(e.text), "Using ")
	for word := range strings.FieldsSeq(list) {
		word, _, _ = strings.Cut(word[strings.IndexByte(word, ']')+1:], "<")
		// Both an alias and an IPv6 address hold colons, so try each as the one between them.
		for i := range len(word) {
			if word[i] != ':' {
				continue
			}
			if address := facts.ParseAddress(word[i+1:]); address.IsValid() {
				found = append(found, facts.LoggedInterface{Name: facts.Printable(word[:i]), Address: address, Line: line})
				break
			}
		}
	}
	return found
}

func parseVersion(text []byte) facts.Version {
	_, rest, _ := bytes.Cut(text, []byte("NCCL version "))
	return facts.ParseVersion(string(rest[:len(rest)-len(bytes.TrimLeft(rest, "0123456789."))]))
}
