package logs

import (
	"bufio"
	"bytes"
	"compress/bzip2"
	"encoding/binary"
	"errors"
	"io"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// layer is what a walk keeps for one depth from file to file. To make it anew costs more than to read a small file.
type layer struct {
	buffered bufio.Reader
	gzip     gzip.Reader
	zstd     *zstd.Decoder
}

var decompressors = []struct {
	magic string
	open  func(*layer) (io.Reader, error)
}{
	{"\x1f\x8b", func(l *layer) (io.Reader, error) { return &l.gzip, l.gzip.Reset(&l.buffered) }},
	{"\x28\xb5\x2f\xfd", func(l *layer) (io.Reader, error) {
		if l.zstd == nil {
			l.zstd, _ = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1)) // the option is valid
		}
		return l.zstd, l.zstd.Reset(&l.buffered)
	}},
	{"\xfd7zXZ\x00", func(l *layer) (io.Reader, error) { return xz.NewReader(&l.buffered) }},
	{"BZh", func(l *layer) (io.Reader, error) { return bzip2.NewReader(&l.buffered), nil }},
}

// inUTF8 goes by the byte order mark that head, the start of r, may begin with.
func inUTF8(r *bufio.Reader, head []byte) *bufio.Reader {
	var decoder utf16Decoder
	switch {
	case bytes.HasPrefix(head, []byte("\xef\xbb\xbf")):
		_, _ = r.Discard(3) // they are in the buffer
		return r
	case bytes.HasPrefix(head, []byte("\xff\xfe")):
		decoder = utf16Decoder{unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewDecoder(), 0}
	case bytes.HasPrefix(head, []byte("\xfe\xff")):
		decoder = utf16Decoder{unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM).NewDecoder(), 8}
	default:
		return r
	}
	_, _ = r.Discard(2)
	const fewReads = 64 << 10
	return bufio.NewReader(transform.NewReader(bufio.NewReaderSize(r, fewReads), decoder))
}

// utf16Decoder takes ASCII four characters at a time, and leaves the rest to a decoder that is several times slower.
type utf16Decoder struct {
	transform.Transformer
	lowByteAt int // in bits
}

func (d utf16Decoder) Transform(dst, src []byte, atEOF bool) (written, read int, err error) {
	const slowStretch = 32
	notASCII := ^(uint64(0x007f007f007f007f) << d.lowByteAt)
	for {
		for ; read+8 <= len(src) && written+4 <= len(dst); read, written = read+8, written+4 {
			four := binary.LittleEndian.Uint64(src[read:])
			if four&notASCII != 0 {
				break
			}
			four >>= d.lowByteAt & 8
			four = (four | four>>8) & 0x0000ffff0000ffff
			binary.LittleEndian.PutUint32(dst[written:], uint32(four|four>>16))
		}
		end := min(read+slowStretch, len(src))
		more, taken, err := d.Transformer.Transform(dst[written:], src[read:end], atEOF && end == len(src))
		written, read = written+more, read+taken
		if end == len(src) || errors.Is(err, transform.ErrShortDst) {
			return written, read, err
		}
	}
}
