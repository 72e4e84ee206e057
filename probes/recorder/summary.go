package recorder

import (
	"bytes"
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"unstick/probes/facts"
)

const (
	// A rank that runs ahead of its GPU has hundreds of calls unfinished. It is stuck in the oldest.
	keptUnfinished = 8
	// A call that did not match may have ended on some ranks, as a broadcast does on its root.
	keptFinished = 4
	maxGroups    = 1024
	maxTensors   = 64
	maxFrames    = 32
)

type summary struct {
	*tree
	gloo   bool
	groups []*group
	named  map[string]*group
}

type group struct {
	Group
	id                   int64 // in this process only; facts.Unknown until an entry gives it
	finished, unfinished []int // indexes of entries, the newest first
	// batch is the later entry that stands for a run of sends and receives. Only its state is ever updated.
	batch struct {
		open, done bool
		counted    bool // as a collective
		seq        int64
	}
}

func summarise(t *tree, root value) Dump {
	s := summary{tree: t, named: map[string]*group{}}
	entries := t.within(t.field(root, "entries"), list)
	s.readConfig(t.field(root, "pg_config"))
	var dump Dump
	if len(entries) > 0 {
		last := entries[len(entries)-1]
		s.gloo = bytes.HasPrefix(t.bytes(t.field(last, "profiling_name")), []byte("gloo:"))
		dump.Last, dump.Stack = s.created(last), s.frames(t.field(last, "frames"))
		dump.Timeout = time.Duration(t.number(t.field(last, "timeout_ms"))) * time.Millisecond
	}
	for i, entry := range slices.Backward(entries) {
		s.sift(i, entry)
	}
	s.readStatus(t.field(root, "pg_status"))
	dump.Gloo, dump.Entries = s.gloo, len(entries)
	for _, g := range s.groups {
		kept := slices.Concat(g.finished, g.unfinished[max(0, len(g.unfinished)-keptUnfinished):])
		slices.Sort(kept)
		for _, i := range kept {
			call, operation := s.call(entries[i])
			call.Order, call.Unfinished = int32(i), !slices.Contains(g.finished, i)
			g.Place.Calls, g.Operations = append(g.Place.Calls, call), append(g.Operations, operation)
		}
		dump.Groups = append(dump.Groups, g.Group)
	}
	return dump
}

// group gives nil once there are too many.
func (s *summary) group(name []byte) *group {
	g := s.named[string(name)]
	if g == nil && len(s.groups) < maxGroups {
		g = &group{Group: Group{Name: string(name), Place: facts.DumpPlace{Entered: facts.Unknown}}, id: facts.Unknown}
		s.named[g.Name], s.groups = g, append(s.groups, g)
	}
	return g
}

func (s *summary) readConfig(config value) {
	room := MaxSize // a pickle can give one long list to any number of groups
	for pair := range slices.Chunk(s.within(config, dict), 2) {
		name, ranks := s.name(pair[0]), s.bytes(s.field(pair[1], "ranks"))
		if len(name) == 0 { // Gloo files every group here, each over the last
			s.gloo = true
		} else if g := s.group(name); g != nil && len(ranks) <= room {
			g.Description, g.Ranks = string(s.name(s.field(pair[1], "desc"))), string(ranks)
			room -= len(ranks)
		}
	}
}

// groupOf gives nil for an unnamed group, such as the one through which TORCH_DISTRIBUTED_DEBUG compares calls.
func (s *summary) groupOf(entry value) *group {
	named := s.field(entry, "process_group")
	name := s.name(cmp.Or(s.item(named, 0), named))
	if len(name) == 0 {
		id := s.number(s.field(entry, "pg_id"))
		if named != 0 && id != 0 {
			return nil
		}
		name = strconv.AppendInt(nil, id, 10)
	}
	g := s.group(name)
	if g != nil && g.id == facts.Unknown {
		g.id, g.Description = s.number(s.field(entry, "pg_id")), cmp.Or(g.Description, string(s.name(s.item(named, 1))))
	}
	return g
}

// sift decides whether an entry is kept. They come newest first.
func (s *summary) sift(index int, entry value) {
	g := s.groupOf(entry)
	if g == nil {
		return
	}
	// Gloo calls every entry scheduled. NCCL's may be retired because they failed.
	done := s.gloo && s.number(s.field(entry, "retired")) != 0 || !s.gloo && string(s.bytes(s.field(entry, "state"))) == "completed"
	if done && len(g.finished) == keptFinished && !g.Place.Transfers {
		return
	}
	name := s.bytes(s.field(entry, "profiling_name"))
	transfer := isTransfer(name)
	transfers := s.number(s.field(entry, "p2p_seq_id"))
	g.Place.Transfers = g.Place.Transfers || transfer || transfers > 0
	if transfer && g.batch.open && g.batch.seq == transfers {
		done = g.batch.done
	} else if g.batch.open = bytes.HasSuffix(name, []byte(":coalesced")); g.batch.open {
		g.batch.done, g.batch.seq = done, transfers
	}
	if transfer || s.number(s.field(entry, "is_p2p")) != 0 {
		// Old releases count sends and receives, or batches of them, among the collectives.
		g.Place.Mixed = g.Place.Mixed || s.field(entry, "seq_id") != 0 || transfer && g.batch.open && g.batch.counted
		if transfer && !done {
			g.unfinished = append(g.unfinished, index)
		}
		g.batch.counted = g.batch.counted && transfer
		return
	}
	g.batch.counted = g.batch.open
	if g.Place.Entered == facts.Unknown {
		g.Place.Entered, g.Place.At = s.seq(entry), s.created(entry)
	}
	// NCCL runs a group's collectives in order, so one that ended proves the earlier ones.
	if done = done || !s.gloo && len(g.finished) > 0; !done {
		g.unfinished = append(g.unfinished, index)
	} else if len(g.finished) < keptFinished {
		g.finished = append(g.finished, index)
	}
}

func isTransfer(title []byte) bool {
	return bytes.Contains(title, []byte(":send")) || bytes.Contains(title, []byte(":recv"))
}

// readStatus fills in the groups that have no entry, because the buffer has wrapped or only unfinished calls were
// dumped. The status is filed under ids of this process's own, which rise as the groups' names do.
func (s *summary) readStatus(status value) {
	byID := map[int64]value{}
	for pair := range slices.Chunk(s.within(status, dict), 2) {
		byID[s.number(pair[0])] = pair[1]
	}
	ids := slices.Sorted(maps.Keys(byID))
	ordered := slices.SortedFunc(slices.Values(s.groups), func(a, b *group) int {
		return cmp.Or(len(a.Name)-len(b.Name), strings.Compare(a.Name, b.Name))
	})
	aligned := len(ids) == len(ordered)
	for i, g := range ordered {
		_, err := strconv.Atoi(g.Name)
		aligned = aligned && err == nil && (g.id == facts.Unknown || g.id == ids[i])
	}
	for i, g := range ordered {
		if aligned {
			g.id = ids[i]
		}
		if counters, ok := byID[g.id]; ok && !s.gloo {
			g.Place.Enqueued = max(0, s.number(s.field(counters, "last_enqueued_collective")))
			g.Place.Completed = max(0, s.number(s.field(counters, "last_completed_collective")))
		}
	}
}

func (s *summary) seq(entry value) int64 {
	return max(0, s.number(cmp.Or(s.field(entry, "collective_seq_id"), s.field(entry, "seq_id"))))
}

func (s *summary) created(entry value) int64 { return s.number(s.field(entry, "time_created_ns")) }

func (s *summary) call(entry value) (facts.RecordedCall, facts.Operation) {
	call := facts.RecordedCall{Seq: s.seq(entry), Peer: facts.Unknown}
	title := string(s.name(s.field(entry, "profiling_name")))
	name, ends, _ := strings.Cut(title[strings.IndexByte(title, ':')+1:], " ") // "nccl:recv 2<-3"
	if peer, err := strconv.ParseInt(ends[strings.LastIndexAny(ends, "->")+1:], 10, 32); err == nil {
		call.Peer = int32(peer)
	}
	call.Transfer = isTransfer([]byte(title))
	operation := facts.Operation{Name: name, Type: string(s.name(s.item(s.field(entry, "input_dtypes"), 0)))}
	tensors := s.within(s.field(entry, "input_sizes"), list)
	for _, tensor := range tensors[:min(len(tensors), maxTensors)] {
		elements, sizes := int64(1), s.within(tensor, list)
		for _, size := range sizes[:min(len(sizes), maxDepth)] {
			elements *= s.number(size)
		}
		operation.Elements += elements
	}
	return call, operation
}

func (s *summary) frames(recorded value) (frames []facts.Frame) {
	for _, frame := range s.within(recorded, list) {
		// With TORCH_NCCL_TRACE_CPP_STACK, the library's own frames come first.
		if file := s.name(s.field(frame, "filename")); bytes.HasSuffix(file, []byte(".py")) && len(frames) < maxFrames {
			frames = append(frames, facts.Frame{
				Function: string(s.name(s.field(frame, "name"))), File: facts.Path(file), Line: int(s.number(s.field(frame, "line"))),
			})
		}
	}
	return frames
}
