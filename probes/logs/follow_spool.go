package logs

import (
	"bytes"
	"cmp"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/klauspost/compress/zstd"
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

var packer = sync.OnceValue(func() *zstd.Encoder {
	encoder, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1)) // the options are valid
	return encoder
})

// Write never changes what a state that was given out can see.
func (s *spool) Write(data []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.recent, s.bytes, s.grew = append(s.recent, data...), s.bytes+int64(len(data)), time.Now()
	if len(s.recent) < maxLine {
		return len(data), nil
	}
	end := bytes.LastIndexByte(s.recent, '\n') + 1
	if end == 0 {
		end = len(s.recent)
	}
	block := slices.Clone(packer().EncodeAll(s.recent[:end], nil))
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
	var frames []io.Reader
	for _, frame := range s.packed {
		frames = append(frames, bytes.NewReader(frame))
	}
	unpacked, err := zstd.NewReader(io.MultiReader(frames...), zstd.WithDecoderConcurrency(1))
	if err != nil {
		return failing{err}
	}
	return io.MultiReader(unpacked, bytes.NewReader(s.recent), failing{cmp.Or(s.err, io.EOF)})
}
