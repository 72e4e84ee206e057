package recorder

import (
	"strconv"
	"strings"
)

// tree is a decoded pickle or JSON text. A dump has some 200,000 values of which few matter, so a value only says
// where it is in the data, and decoding allocates nothing once the slices have grown.
type tree struct {
	data       []byte
	containers []span
	items      []value // of all containers; in a dict, keys and values alternate
	stack      []value
	marks      []int
	memo       []value
}

type span struct{ start, end uint32 }

// value packs a kind, a size and a position. The zero value is None, or whatever is absent.
type value uint64

type kind uint8

const (
	none    kind = iota
	small        // the position is the number; also a boolean
	signed       // little-endian bytes
	decimal      // digits
	text
	list // the position is in containers
	dict
)

func newValue(k kind, at, size int) value { return value(k)<<60 | value(size)<<32 | value(uint32(at)) }

func (v value) kind() kind { return kind(v >> 60) }
func (v value) at() int    { return int(uint32(v)) }
func (v value) size() int  { return int(v >> 32 & (1<<28 - 1)) }

func (t *tree) reset(data []byte) {
	*t = tree{data, t.containers[:0], t.items[:0], t.stack[:0], t.marks[:0], t.memo[:0]}
}

func (t *tree) container(k kind, items []value) value {
	start := len(t.items)
	t.items = append(t.items, items...)
	t.containers = append(t.containers, span{uint32(start), uint32(len(t.items))})
	return newValue(k, len(t.containers)-1, 0)
}

// within gives nothing for a value of another kind.
func (t *tree) within(v value, k kind) []value {
	if v.kind() != k {
		return nil
	}
	s := t.containers[v.at()]
	return t.items[s.start:s.end]
}

func (t *tree) item(v value, i int) value {
	if items := t.within(v, list); i < len(items) {
		return items[i]
	}
	return 0
}

// maxFields bounds the search of a dict, which a pickle may name any number of times. An entry has about 22.
const maxFields = 64

// field searches from the end, where a pickle has the fields that are read of every entry.
func (t *tree) field(v value, name string) value {
	items := t.within(v, dict)
	for i := min(len(items), 2*maxFields) - 2; i >= 0; i -= 2 {
		if key := items[i]; key.size() == len(name) && string(t.bytes(key)) == name {
			return items[i+1]
		}
	}
	return 0
}

func (t *tree) bytes(v value) []byte {
	if v.kind() != text {
		return nil
	}
	return t.data[v.at() : v.at()+v.size()]
}

// maxName is more than any name or path that PyTorch records.
const maxName = 512

func (t *tree) name(v value) []byte {
	name := t.bytes(v)
	return name[:min(len(name), maxName)]
}

// number gives 0 for what is none. JSON quotes some.
func (t *tree) number(v value) int64 {
	const longest = 24
	switch k := v.kind(); {
	case k == small:
		return int64(v.at())
	case k == signed && v.size() > 0 && v.size() <= 8:
		var n uint64
		for i, b := range t.data[v.at() : v.at()+v.size()] {
			n |= uint64(b) << (8 * i)
		}
		unused := 64 - 8*v.size()
		return int64(n<<unused) >> unused
	case (k == decimal || k == text) && v.size() <= longest:
		whole, _, _ := strings.Cut(string(t.data[v.at():v.at()+v.size()]), ".")
		n, _ := strconv.ParseInt(whole, 10, 64)
		return n
	}
	return 0
}

// These bound the memory that any data can take. A dump nests five deep, and has some 100 values for each entry.
const (
	maxDepth  = 32
	maxStack  = 1 << 20
	maxValues = 16 << 20
)

func (t *tree) fits() bool { return len(t.items)+len(t.containers)+len(t.memo) <= maxValues }
