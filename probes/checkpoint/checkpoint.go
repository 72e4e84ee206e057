// Package checkpoint reads the layout of a file that torch.save wrote: its index, each tensor's header, and a few
// samples. The work depends on the number of tensors, never on their size. The pickle is not read.
package checkpoint

import (
	"archive/zip"
	"cmp"
	"errors"
	"io"
	"iter"
	"math"
	"math/bits"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"unstick/probes/facts"
)

const (
	// maxIndex holds a million tensors. The index takes about four times its size in memory.
	maxIndex = 128 << 20
	// maxExamined is more than the largest models have in one file.
	maxExamined = 1 << 16
	// budget is for cold network storage, where each tensor costs a few round trips.
	budget = 2 * time.Second
	// examples is how many tensors of each kind are kept as evidence.
	examples = 3
)

var (
	// ErrOtherZip is for a zip that only begins as a checkpoint does.
	ErrOtherZip = errors.New("not a checkpoint")
	errIndex    = errors.New("its index is over 128 MiB, which is more than unstick reads")
)

// metered bounds what is read, and reports each answer from the file system.
type metered struct {
	file  *os.File
	left  int64
	alive func()
}

func (m *metered) ReadAt(p []byte, offset int64) (int, error) {
	if m.left -= int64(len(p)); m.left < 0 {
		return 0, errIndex
	}
	defer m.alive()
	return m.file.ReadAt(p, offset)
}

// Read examines a file that Recognise accepted. It calls alive after each read, so that slow is not taken for hung.
func Read(file *os.File, size int64, alive func()) (facts.Checkpoint, error) {
	source := &metered{file, maxIndex, alive}
	if joined(source, size) {
		return facts.Checkpoint{}, ErrJoined
	}
	archive, err := zip.NewReader(source, size)
	if _, unreadable := errors.AsType[*os.PathError](err); unreadable || errors.Is(err, errIndex) {
		return facts.Checkpoint{}, err
	} else if archive == nil {
		return facts.Checkpoint{NoIndex: true}, nil
	}
	found, entries, err := list(archive)
	if err != nil {
		return found, err
	}
	source.left = math.MaxInt64
	sampler := sampler{source: source, size: size}
	var examined []tensor
	deadline := time.Now().Add(budget)
	for i := range spread(len(entries)) {
		t, err := sampler.examine(entries[i])
		if errors.Is(err, zip.ErrFormat) || errors.Is(err, io.EOF) {
			return facts.Checkpoint{NoIndex: true}, nil
		} else if err != nil {
			return found, err
		}
		examined = append(examined, t)
		if len(examined) == maxExamined || time.Now().After(deadline) {
			break
		}
	}
	summarise(&found, examined)
	return found, nil
}

// list picks the tensors from the index.
func list(archive *zip.Reader) (found facts.Checkpoint, entries []*zip.File, err error) {
	versioned := false
	for _, entry := range archive.File {
		switch _, name, _ := strings.Cut(entry.Name, "/"); {
		case name == "data.pkl":
			found.NoChecksums = entry.CRC32 == 0
		case name == "version" || name == ".data/version":
			versioned = true
		case keyOf(entry) >= 0 && entry.UncompressedSize64 > 0:
			entries = append(entries, entry)
		}
	}
	found.Tensors = len(entries)
	if !versioned && found.Tensors == 0 {
		err = ErrOtherZip
	}
	return found, entries, err
}

// keyOf gives the N of TOP/data/N, or a negative number.
func keyOf(entry *zip.File) int {
	_, name, _ := strings.Cut(entry.Name, "/")
	if digits, ok := strings.CutPrefix(name, "data/"); ok {
		if key, err := strconv.Atoi(digits); err == nil {
			return key
		}
	}
	return facts.Unknown
}

// spread yields each number below n: the last, the first, and then ever finer, so that stopping early leaves an even sample.
func spread(n int) iter.Seq[int] {
	return func(yield func(int) bool) {
		if n == 0 || !yield(n-1) {
			return
		}
		width := bits.Len(uint(n))
		for turn := range uint(1) << width {
			if i := int(bits.Reverse(turn) >> (bits.UintSize - width)); i < n-1 && !yield(i) {
				return
			}
		}
	}
}

func summarise(found *facts.Checkpoint, examined []tensor) {
	slices.SortFunc(examined, func(a, b tensor) int { return cmp.Compare(a.Offset, b.Offset) })
	for _, t := range examined {
		add := func(kind *facts.Tensors, is bool, bytes int64) {
			if !is {
				return
			}
			kind.Count, kind.Bytes = kind.Count+1, kind.Bytes+bytes
			if kind.Count <= examples {
				kind.First = append(kind.First, t.Tensor)
			}
		}
		add(&found.Examined, true, t.Bytes)
		add(&found.Unaligned, t.Offset%facts.DirectAlignment != 0, t.Bytes)
		add(&found.Reserved, t.reserved, t.Bytes)
		add(&found.Holes, t.Holes > 0, t.Holes)
		add(&found.Zero, t.zero, t.Bytes)
		add(&found.ZeroAtEnd, t.zero, t.Bytes)
		if !t.zero {
			found.ZeroAtEnd = facts.Tensors{}
		}
	}
}
