package logs

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"

	"unstick/probes/facts"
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

func FuzzRecords(f *testing.F) {
	for _, text := range []string{"", `a "b" <c> \`, `\n`, `","stream":"`, "a\nb\x1b[0m"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, start := range []string{dockerStart, "2026-03-01T10:00:00Z stderr P"} { // what follows may be torn, or no JSON
			if got := appendLines(nil, []byte(start+text)); strings.Count(string(got), "\n") != strings.Count(text, "\n") {
				t.Errorf("the lines of %q have other numbers", got)
			}
		}
		quoted, _ := json.Marshal(text + "\n")
		want := strings.ReplaceAll(strings.TrimRight(text, "\r\n"), "\n", "\r")
		if got := appendUnwrapped(nil, fmt.Appendf(nil, `{"log":%s,"stream":"stdout"}`, quoted)); utf8.ValidString(text) && string(got) != want {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}

func FuzzBrowse(f *testing.F) {
	f.Add(sampleLog, "rank0 node-?", true)
	f.Add("[pod/a/b] 2027-01-02T03:04:05Z stdout F (W pid=3) 1: 0x1f\nJan  2 03:04:05 a b: c\nweb-1  | \r\x1b[1m\n"+`{"log":"a\n"}`, "", false)
	path := f.TempDir() + "/log"
	f.Fuzz(func(t *testing.T, text, picked string, fold bool) {
		found, err := scan(t, 4096, Input{Name: "log", Path: saveAs(t, path, text)})
		if err != nil || len(found.Files) != 1 {
			return
		}
		filter, _ := ParseFilter(picked)
		window, _ := NewBrowser(&found, time.Minute).Browse(t.Context(), Query{Reach: 100, Filter: filter, Fold: fold, Reread: true})
		last := 0
		for _, row := range window.Rows {
			if row.Line <= last || row.Line > found.Files[0].Lines || row.Count < 1 || row.Text != facts.Printable(row.Text) {
				t.Errorf("after line %d of %d: %+v", last, found.Files[0].Lines, row)
			}
			last = row.Line
		}
	})
}
