// Package recordertest writes flight recorder dumps for tests and benchmarks, with the fields and opcodes of PyTorch 2.13.
package recordertest

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// Group is a process group. Its name is its number.
type Group struct {
	Number      int
	Description string
	Ranks       []int
}

// Entry is one call.
type Entry struct {
	Group      int
	Seq        int    // of the group's collectives
	Transfers  int    // of its sends and receives
	Name       string // "all_reduce", "send 0->1"
	Elements   int
	Type       string // Float if empty
	Unfinished bool
	At         time.Time
}

// Dump is a recorder of NCCL's.
type Dump struct {
	Groups  []Group
	Entries []Entry
	// OnlyUnfinished leaves the finished entries out, so that only pg_status tells of them.
	OnlyUnfinished bool
}

// object keeps its keys in order: they alternate with the values.
type object []any

// MarshalJSON sorts the keys, as PyTorch does.
func (o object) MarshalJSON() ([]byte, error) {
	fields := map[string]any{}
	for i := 0; i < len(o); i += 2 {
		fields[o[i].(string)] = o[i+1]
	}
	return json.Marshal(fields)
}

// frame is shared by the entries of a pickle.
type frame struct {
	function, file string
	line           int
}

var stack = func() []any {
	frames := []any{frame{"all_reduce", "/opt/torch/distributed/distributed_c10d.py", 2900}}
	for depth := range 18 {
		frames = append(frames, frame{"forward", "/srv/model.py", 40 + depth})
	}
	return append(frames, frame{"<module>", "/srv/train.py", 88})
}()

func (d Dump) tree(frames bool) object {
	var config, status object
	ids := map[int]int{}
	enqueued, completed := make([]int, len(d.Groups)), make([]int, len(d.Groups))
	for id, g := range d.Groups {
		ranks, _ := json.Marshal(g.Ranks)
		name := strconv.Itoa(g.Number)
		config, ids[g.Number] = append(config, name, object{"name", name, "desc", g.Description, "ranks", strings.ReplaceAll(string(ranks), ",", ", ")}), id
	}
	entries := []any{}
	for i, e := range d.Entries {
		id, state, kind := ids[e.Group], "scheduled", e.Type
		enqueued[id] = e.Seq
		if !e.Unfinished {
			completed[id], state = e.Seq, "completed"
		}
		if kind == "" {
			kind = "Float"
		}
		var entry object
		if frames {
			entry = object{"frames", stack}
		}
		if sizes := []any{[]any{e.Elements}}; e.Unfinished || !d.OnlyUnfinished {
			entries = append(entries, append(entry, "record_id", i, "pg_id", id, "process_group", [2]any{strconv.Itoa(e.Group), d.Groups[id].Description},
				"thread_name", "python", "thread_id", "140151928395584", "collective_seq_id", e.Seq, "p2p_seq_id", e.Transfers, "op_id", i,
				"profiling_name", "nccl:"+e.Name, "time_created_ns", int(e.At.UnixNano()), "input_sizes", sizes, "input_dtypes", []any{kind},
				"output_sizes", sizes, "output_dtypes", []any{kind}, "state", state, "time_discovered_started_ns", nil,
				"time_discovered_completed_ns", nil, "retired", !e.Unfinished, "timeout_ms", 600_000, "is_p2p", e.Transfers > 0))
		}
	}
	for id := range d.Groups {
		status = append(status, strconv.Itoa(id), object{"last_enqueued_collective", enqueued[id], "last_started_collective", -1, "last_completed_collective", completed[id]})
	}
	return object{"version", "2.10", "pg_config", config, "comm_lib_version", "2.27.5", "pg_status", status, "entries", entries}
}

// JSON gives the dump without frames.
func (d Dump) JSON() []byte {
	data, _ := json.Marshal(d.tree(false))
	return data
}

// Pickle gives the dump as PyTorch writes it on a timeout.
func (d Dump) Pickle() []byte {
	p := pickler{data: []byte{0x80, 2}, memo: map[any]int{}}
	p.write(d.tree(true))
	return append(p.data, '.')
}

type pickler struct {
	data []byte
	memo map[any]int
}

var little = binary.LittleEndian

func (p *pickler) write(v any) {
	switch v := v.(type) {
	case nil:
		p.data = append(p.data, 'N')
	case bool:
		p.data = append(p.data, 0x89)
		if v {
			p.data[len(p.data)-1] = 0x88
		}
	case int:
		switch {
		case v >= 0 && v < 1<<8:
			p.data = append(p.data, 'K', byte(v))
		case v >= 0 && v < 1<<16:
			p.data = little.AppendUint16(append(p.data, 'M'), uint16(v))
		case v < 1<<31:
			p.data = little.AppendUint32(append(p.data, 'J'), uint32(v))
		default:
			p.data = little.AppendUint64(append(p.data, 0x8a, 8), uint64(v))
		}
	case string:
		p.once(v, func() { p.data = append(little.AppendUint32(append(p.data, 'X'), uint32(len(v))), v...) })
	case frame:
		p.once(v, func() { p.write(object{"name", v.function, "filename", v.file, "line", v.line}) })
	case [2]any:
		p.items("", v[:], 0x86)
	case []any:
		p.items("](", v, 'e')
	case object:
		p.items("}(", v, 'u')
	}
}

func (p *pickler) items(open string, items []any, end byte) {
	p.data = append(p.data, open...)
	for _, item := range items {
		p.write(item)
	}
	p.data = append(p.data, end)
}

func (p *pickler) once(key any, write func()) {
	short, long := byte('h'), byte('j')
	index, known := p.memo[key]
	if !known {
		write()
		index, short, long = len(p.memo), 'q', 'r'
		p.memo[key] = index
	}
	if index < 1<<8 {
		p.data = append(p.data, short, byte(index))
	} else {
		p.data = little.AppendUint32(append(p.data, long), uint32(index))
	}
}

const perNode = 8

// Hang gives one rank's dump of a job that takes turns between its node's group of eight and the default group.
// The culprit stops before its node's, so that the default group misses eight ranks.
func Hang(rank, ranks, entries, culprit int) Dump {
	everyone := Group{Description: "default_pg"}
	for r := range ranks {
		everyone.Ranks = append(everyone.Ranks, r)
	}
	first := rank / perNode * perNode
	node := Group{1 + rank/perNode, "tensor", everyone.Ranks[first:min(first+perNode, ranks)]}
	dump, start := Dump{Groups: []Group{everyone, node}}, time.Unix(1_750_000_000, 0)
	end := 2*entries + 2
	if rank == culprit {
		end -= 2
	} else if rank/perNode == culprit/perNode {
		end--
	}
	for i := end - entries; i < end; i++ {
		dump.Entries = append(dump.Entries, Entry{
			Group: node.Number * (1 - i%2), Seq: 1 + i/2, Name: "all_reduce", Elements: 1 << 20,
			Unfinished: i == end-1 && rank != culprit, At: start.Add(time.Duration(i) * time.Millisecond),
		})
	}
	return dump
}

// WriteHang writes the pickle of each rank of Hang to a folder. 2,000 entries make about 370 kB a rank.
func WriteHang(folder string, ranks, entries, culprit int) error {
	var pickle []byte
	for rank := range ranks {
		if rank%perNode == 0 || rank/perNode == culprit/perNode { // the others repeat their neighbour's
			pickle = Hang(rank, ranks, entries, culprit).Pickle()
		}
		if err := os.WriteFile(filepath.Join(folder, fmt.Sprintf("trace_%d", rank)), pickle, 0o600); err != nil {
			return err
		}
	}
	return nil
}
