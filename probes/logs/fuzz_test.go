package logs

import (
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"

	"unstick/probes/fuzztest"
)

// FuzzArchives changes the packed bytes, where FuzzScan mostly changes text.
func FuzzArchives(f *testing.F) {
	const line = "node-a:11:12 [0] init.cc:9 NCCL WARN Something new\n"
	for _, packed := range []string{
		tarred(line), zipped(gzipped(tarred(line))), "\xff\xfea\x00\n\x00",
		written(func(w io.Writer) io.WriteCloser { z, _ := zstd.NewWriter(w); return z })(line),
		written(func(w io.Writer) io.WriteCloser { z, _ := xz.NewWriter(w); return z })(line),
	} {
		f.Add(packed)
	}
	f.Fuzz(func(t *testing.T, packed string) {
		fuzztest.Frugal(t)
		found, err := scan(t, 4096, Input{Name: "input", Stream: strings.NewReader(packed)})
		if err == nil {
			fuzztest.Storable(t, found)
		}
	})
}

func FuzzFilter(f *testing.F) {
	f.Add("rank0-7,12 node-b.example gpu04*")
	f.Fuzz(func(t *testing.T, text string) {
		filter, err := ParseFilter(text)
		if err != nil && filter.Any() || slices.ContainsFunc(filter.ranks, func(span [2]int) bool { return span[0] < 0 || span[0] > span[1] }) {
			t.Errorf("%+v with %v", filter, err)
		}
	})
}
