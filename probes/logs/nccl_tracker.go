package logs

import (
	"bytes"
	"slices"
	"strings"

	"unstick/probes/facts"
)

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
	t.lastLine = e.number
	if marker(e.id) >= markStart && marker(e.id) <= markComplete {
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
		t.Connected = true
		if t.Completed > 0 && len(t.Open) == 0 && t.Phase == facts.PhaseConnecting {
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
	t.Completed++
	if member.Size > 1 && len(t.comms) < maxJoined {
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
	// One space may be the user's mistake. More are the padding of text that was copied from a terminal.
	bare := strings.TrimRight(value, " ")
	if n, rest := leadingNumber([]byte(strings.TrimPrefix(bare, "-"))); n >= 0 && string(rest) == "." {
		value = strings.TrimSuffix(bare, ".")
	} else if len(value) > len(bare)+1 {
		value = bare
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
