// Package recorder reads a dump of PyTorch's flight recorder, as a pickle or as JSON, and keeps where its rank stands
// in each process group. A pickle is decoded as data, and never run.
package recorder

import (
	"bytes"
	"errors"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"

	"unstick/probes/facts"
)

// MaxSize holds over 100,000 entries. PyTorch keeps 2,000 unless told otherwise.
const MaxSize = 64 << 20

// Why a file is not read.
var (
	ErrTooLarge = errors.New("a flight recorder dump of over 64 MiB is more than unstick reads")
	ErrForeign  = errors.New("a pickle, but not a flight recorder dump")
	errNotData  = errors.New("the pickle holds more than plain data, so it is damaged or no flight recorder dump; nothing in it was run")
	errDamaged  = errors.New("the flight recorder dump is damaged")
	errNoRank   = errors.New("a flight recorder dump's name must end in its rank, as trace_12 does")
)

// Dump is what matters of one file.
type Dump struct {
	facts.Dump // without its places, and without whatever is an index into shared lists
	Groups     []Group
	Stack      []facts.Frame // of its last entry
}

// Group is a process group, and the rank's place in it.
type Group struct {
	Name, Description string
	Ranks             string // "[0, 1]", or empty
	Place             facts.DumpPlace
	Operations        []facts.Operation // one for each of the place's calls
}

// Recognise looks at the start of a file. The error is for any other pickle.
func Recognise(head []byte) (bool, error) {
	has := func(keys ...string) bool {
		return slices.ContainsFunc(keys, func(key string) bool { return bytes.Contains(head, []byte(key)) })
	}
	ours := func() bool {
		return has("pg_config", "pg_status", "comm_lib_version", "nccl_comm_state") || has("entries") && has("seq_id", "record_id", "frames")
	}
	if isPickle(head) {
		if !ours() {
			return false, ErrForeign
		}
		return true, nil
	}
	// A log in JSON may well mention these names, but it begins with others.
	rest, isObject := bytes.CutPrefix(bytes.TrimSpace(head), []byte("{"))
	first, _, _ := bytes.Cut(bytes.TrimSpace(rest), []byte(":"))
	switch string(first) {
	case `"version"`, `"entries"`, `"comm_lib_version"`, `"nccl_version"`, `"nccl_comm_state"`, `"pg_config"`, `"pg_status"`:
		return isObject && ours(), nil
	}
	return false, nil
}

func isPickle(data []byte) bool {
	return len(data) > 2 && data[0] == opProtocol && data[1] >= 2 && data[1] <= 5
}

// RankOf gives the number that ends a file's name, before extensions such as .json.gz.
func RankOf(file string) (int, error) {
	name := path.Base(file)
	for ext := path.Ext(name); isExtension(ext); ext = path.Ext(name) {
		name = strings.TrimSuffix(name, ext)
	}
	rank, err := strconv.Atoi(name[len(strings.TrimRight(name, "0123456789")):])
	if err != nil || rank >= facts.MaxRanks {
		return 0, errNoRank
	}
	return rank, nil
}

// isExtension is false of what may hold the rank: ".12", ".trace_12" and ".rank12".
func isExtension(ext string) bool {
	return len(ext) > 1 && unicode.IsLetter(rune(ext[1])) && !strings.ContainsAny(ext, "_-") && !strings.HasPrefix(ext, ".rank")
}

var trees = sync.Pool{New: func() any { return new(tree) }}

// Read decodes a whole file that Recognise accepted. The result does not point into data.
func Read(data []byte) (Dump, error) {
	if len(data) > MaxSize {
		return Dump{}, ErrTooLarge
	}
	t := trees.Get().(*tree)
	defer trees.Put(t)
	defer t.reset(nil)
	t.reset(data)
	decode := t.parseJSON
	if isPickle(data) {
		decode = t.unpickle
	}
	root, err := decode()
	if err != nil {
		return Dump{}, err
	}
	if t.field(root, "entries").kind() != list && t.field(root, "pg_config").kind() != dict {
		return Dump{}, errDamaged
	}
	return summarise(t, root), nil
}
