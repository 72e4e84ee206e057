package logs

import (
	"bufio"
	"bytes"
	"io"
	"testing"
	"testing/iotest"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"pgregory.net/rapid"
)

func TestMarkedTextReadsAsTheLibraryReadsIt(t *testing.T) {
	pieces := []string{"a\x00b\x00c\x00d\x00e\x00", "\x00a\x00b\x00c\x00d\x00e", "\xe9\x00", "\x3d\xd8\x00\xde", "\xd8\x3d\xde\x00", "\x3d\xd8", "\xff\xfe", "\x00"}
	rapid.Check(t, func(t *rapid.T) {
		data := []byte(rapid.SampledFrom([]string{"\xff\xfe", "\xfe\xff", "\xef\xbb\xbf", "\xf0"}).Draw(t, "mark"))
		for _, piece := range rapid.SliceOf(rapid.SampledFrom(pieces)).Draw(t, "pieces") {
			data = append(data, bytes.Repeat([]byte(piece), rapid.SampledFrom([]int{1, 2, 7, 900}).Draw(t, "times"))...)
		}
		want, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
		got, err := io.ReadAll(inUTF8(bufio.NewReader(iotest.HalfReader(bytes.NewReader(data))), data))
		if err != nil || !bytes.Equal(got, want) {
			t.Fatalf("got %q, %v; want %q", got, err, want)
		}
	})
}
