package logs

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
)

func docker(stream, text string) string {
	return fmt.Sprintf(`{"log":%q,"stream":%q,"time":"2026-03-01T10:00:00Z"}`+"\n", text, stream)
}

func TestRecordsBecomeLines(t *testing.T) {
	const at = "2026-03-01T10:00:00Z "
	bar := strings.Repeat("#", 16<<10)
	for name, test := range map[string]struct{ records, want string }{
		"Docker's pieces": {docker("stderr", bar+"out of") + docker("stdout", "step\n") + docker("stderr", " memory\n"), "\nstep\n" + bar + "out of memory\n"},
		"a shipper's":     {docker("stderr", "one") + docker("stderr", "two"), "one\ntwo\n"},
		"a torn one":      {`{"log":"step 2 ` + docker("stderr", "failed\n"), "step 2 \rfailed\n"},
		"a program's own": {`{"log":"train","msg":"failed"}`, `{"log":"train","msg":"failed"}`},
		"CRI's pieces": {
			at + "stderr P out\n" + at + "stdout F step\n" + at + "stderr P  of\n" + at + "stderr F  memory\n",
			"\n" + at + "stdout F step\n\n" + at + "stderr F out of memory\n",
		},
		"one that never ends": {at + "stderr P failed\n" + at + "stdout F step\n", "\n" + at + "stdout F step\rfailed\n"},
	} {
		if got := string(appendLines(nil, []byte(test.records))); got != test.want {
			t.Errorf("%s: got %.200q", name, got)
		}
	}
}

func TestASplitLineIsJoinedWhereverItsChunkEnds(t *testing.T) {
	const at, head, tail = "2026-03-01T10:00:00Z ", "node-a:11:12 [0] init.cc:9 NCCL WA", "RN Something new"
	bar := strings.Repeat("#", 16<<10) + "\r"
	for name, records := range map[string][]string{
		"Docker": {docker("stdout", "step\n"), docker("stderr", bar+head), docker("stdout", "step\n"), docker("stderr", tail+"\n")},
		"CRI":    {at + "stdout F step\n", at + "stderr P " + head[:9] + "\n", at + "stderr P " + head[9:] + "\n", at + "stdout F step\n", at + "stderr F " + tail + "\n"},
		"CRI, with both streams split": {
			at + "stdout F step\n", at + "stderr P " + head + "\n", at + "stdout P st\n", at + "stderr F " + tail + "\n", at + "stdout F ep\n",
		},
	} {
		before := strings.Repeat(records[0], 1000)
		log, size := before+strings.Join(records, "")+before, len(before)
		want := scanText(t, log).Matches
		if len(want) != 1 {
			t.Fatalf("%s: got %+v", name, want)
		}
		for i, record := range records {
			size += len(record)
			if found, err := scan(t, size, Input{Name: "log", Stream: strings.NewReader(log)}); err != nil || !reflect.DeepEqual(found.Matches, want) {
				t.Errorf("%s, cut after record %d: got %+v, %v", name, i+1, found.Matches, err)
			}
		}
	}
}

func TestALineOfEndlessPiecesStillMovesOn(t *testing.T) {
	pieces := []byte(strings.Repeat("2026-03-01T10:00:00Z stderr P ####\n", 100))
	if got := wholeLines(pieces); got != len(pieces) {
		t.Errorf("got %d of %d bytes", got, len(pieces))
	}
}
