package logs

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/klauspost/compress/s2"
)

// maxSpooled bounds what is kept of a pipe, once compressed. Diagnosis writes no file.
const maxSpooled = 64 << 20

// spool keeps what a pipe has given, so that it can be scanned again. When it is full it keeps the start, which says
// who the ranks are, and the end.
type spool struct {
	mu sync.Mutex
	spooled
	limit, packedSize int
}

type spooled struct {
	packed         [][]byte // whole lines
	recent         []byte
	bytes          int64
	grew           time.Time
	ended, dropped bool
	err            error
}

func newSpool(open func() (io.Reader, error)) *spool {
	s := &spool{limit: maxSpooled}
	go func() {
		r, err := open()
		if err == nil {
			_, err = io.Copy(s, r)
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		s.ended, s.err = true, err
	}()
	return s
}

// Write never changes what a state that was given out can see.
func (s *spool) Write(data []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.recent, s.bytes, s.grew = append(s.recent, data...), s.bytes+int64(len(data)), time.Now(); len(s.recent) < maxLine {
		return len(data), nil
	}
	end := bytes.LastIndexByte(s.recent, '\n') + 1
	if end == 0 {
		end = len(s.recent)
	}
	block := slices.Clone(s2.Encode(nil, s.recent[:end]))
	s.packed, s.packedSize = append(s.packed, block), s.packedSize+len(block)
	s.recent = append(make([]byte, 0, maxLine+len(data)), s.recent[end:]...)
	for s.packedSize > s.limit {
		middle := len(s.packed) / 2
		s.packedSize -= len(s.packed[middle])
		s.packed, s.dropped = slices.Concat(s.packed[:middle], s.packed[middle+1:]), true
	}
	return len(data), nil
}

func (s *spool) state() spooled {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.spooled
}

func (s spooled) reader() io.Reader {
	parts := []io.Reader{&unpacker{blocks: s.packed}, bytes.NewReader(s.recent)}
	if s.err != nil {
		parts = append(parts, failing{s.err})
	}
	return io.MultiReader(parts...)
}

type unpacker struct {
	blocks [][]byte
	buffer []byte
	block  bytes.Reader
}

func (u *unpacker) Read(into []byte) (n int, err error) {
	if n, err = u.block.Read(into); !errors.Is(err, io.EOF) || len(u.blocks) == 0 {
		return n, err
	}
	if u.buffer, err = s2.Decode(u.buffer, u.blocks[0]); err != nil {
		return 0, err
	}
	u.blocks = u.blocks[1:]
	u.block.Reset(u.buffer)
	return u.block.Read(into)
}
