package ras

import (
	"bytes"
	"time"

	"unstick/probes/facts"
)

// JSON is read as a stream of keys in NCCL's order, and not decoded: a saved report may be cut, or have a prefix on
// every line, and that of a large job runs to a hundred megabytes.

type jsonState struct {
	member  *facts.RASMember // that is being read
	status  string
	missing bool
	tallies map[tallyKey]int // of the current communicator: indexes into its lists
	placed  bool             // the communicator has been counted as starting or running
}

type tallyKey struct {
	list     *[]facts.RASTally
	name     string
	launched int64
}

// inProgress is the result code of what has not finished yet.
const inProgress = 7

var resultNames = map[int]string{
	1: "Unhandled CUDA error", 2: "System error", 3: "Internal error", 4: "Invalid argument", 5: "Invalid usage", 6: "Remote process error",
}

func (p *Parser) readJSON(line []byte) (recognised bool) {
	for {
		before, rest, found := bytes.Cut(line, []byte(`":`))
		if !found {
			return recognised
		}
		rest = bytes.TrimLeft(rest, " ")
		value, ends := rest, ",{}[] \r"
		if len(value) > 0 && value[0] == '"' {
			value, ends = value[1:], `"`
		}
		if end := bytes.IndexAny(value, ends); end >= 0 {
			value = value[:end]
		}
		recognised = p.takeKey(before[bytes.LastIndexByte(before, '"')+1:], value) || recognised
		line = rest
	}
}

func (p *Parser) takeKey(key, value []byte) bool {
	inHeader := p.report != nil && p.report.Full && len(p.report.Comms) == 0
	if string(key) == "cuda_runtime_version" || string(key) == "communicators_count" && !inHeader {
		p.begin()
		p.report.Full = true
	}
	if p.report == nil || !p.report.Full {
		return false
	}
	switch string(key) {
	case "timestamp":
		if len(p.report.Comms) == 0 {
			p.report.Time, _ = time.Parse(time.DateTime, string(value))
		}
	case "communicators_count":
		p.text.empty = string(value) == "0"
	case "hash":
		p.endMember()
		p.report.Comms = append(p.report.Comms, facts.RASComm{ID: commID(string(value))})
		p.json = jsonState{tallies: map[tallyKey]int{}}
	case "timeouts_count":
		p.report.Timeouts = number(string(value))
		p.End()
	default:
		return len(p.report.Comms) > 0 && p.takeOfComm(&p.report.Comms[len(p.report.Comms)-1], key, value)
	}
	return true
}

func (p *Parser) takeOfComm(comm *facts.RASComm, key, value []byte) bool {
	n, yes := number(string(value)), string(value) == "true"
	switch string(key) {
	case "size":
		comm.Size = n
		return true
	case "rank":
		p.endMember()
		if p.members < maxMembers {
			p.json.member = &facts.RASMember{Rank: n}
		}
		return true
	}
	member := p.json.member
	if member == nil {
		return false
	}
	switch string(key) {
	case "host":
		member.Address = facts.ParseAddress(string(value))
	case "pid":
		member.PID = n
	case "cuda_dev":
		member.GPU = n
	case "init_state":
		p.json.status = "RUNNING"
		if n != 0 {
			p.json.status, comm.FailedToStart = "INIT", comm.FailedToStart || n != inProgress
		}
	case "async_error":
		if name, isError := resultNames[n]; isError {
			p.count(&comm.Errors, name, 0)
		}
	case "finalize_called", "destroy_flag":
		if yes {
			p.json.status = "FINALIZE"
		}
	case "abort_flag":
		if yes {
			p.json.status = "ABORT"
		}
	case "unresponsive":
		// A process that answers may have destroyed the communicator, or not have made it yet.
		p.json.status, p.json.missing = "NOCOMM", yes
	case "considered_dead":
		member.Dead, p.json.missing = yes, p.json.missing || yes
	case "Broadcast", "Reduce", "AllGather", "ReduceScatter", "AllReduce":
		p.count(&comm.Launches, string(key), int64(n))
	default:
		return false
	}
	return true
}

// count adds the current member to a tally.
func (p *Parser) count(list *[]facts.RASTally, name string, launched int64) {
	key := tallyKey{list, name, launched}
	i, known := p.json.tallies[key]
	if !known {
		i, *list = len(*list), append(*list, facts.RASTally{Name: name, Launched: launched})
		p.json.tallies[key] = i
	}
	tally := &(*list)[i]
	tally.Size, tally.Ranks = tally.Size+1, append(tally.Ranks, p.json.member.Rank)
}

func (p *Parser) endMember() {
	state := &p.json
	if state.member == nil {
		return
	}
	comm := &p.report.Comms[len(p.report.Comms)-1]
	p.addMember(comm, *state.member)
	switch {
	case state.missing:
		comm.Missing.Size, comm.Missing.Ranks = comm.Missing.Size+1, append(comm.Missing.Ranks, state.member.Rank)
	case state.status != "":
		p.count(&comm.Statuses, state.status, 0)
	}
	if !state.placed && state.status == "INIT" {
		p.report.Starting++
	} else if !state.placed {
		p.report.Running++
	}
	state.member, state.status, state.missing, state.placed = nil, "", false, true
}
