package active

import (
	"bytes"
	"slices"
	"testing"

	"golang.org/x/sys/unix"

	"unstick/probes/facts"
)

func TestReadingBackFindsWhatWasLost(t *testing.T) {
	const at, length = 4096, 2048
	tr := trial{pattern: make([]byte, length), back: make([]byte, length)}
	file := func(content []byte) []byte { return append(make([]byte, at), content...) }
	stale, misplaced := file(tr.stamp(at, length)), file(tr.stamp(0, length))
	tr.Passes = []facts.Pass{{}}
	want := tr.stamp(at, length)
	flipped := file(want)
	flipped[at+700] ^= 1
	if err := tr.readBack(bytes.NewReader(file(want)), want, at); err != nil {
		t.Error(err)
	}
	for _, test := range []struct {
		content []byte
		byte    string
	}{{stale, "4096"}, {misplaced, "4096"}, {flipped, "4796"}, {file(slices.Clone(want[:1000])), "5096"}} {
		expected := facts.Failure{Kind: facts.DataLost, Text: "byte " + test.byte + " of the file is not what was written"}
		if err := tr.readBack(bytes.NewReader(test.content), want, at); err == nil || tr.classify(err) != expected {
			t.Errorf("got %v, want %v", err, expected)
		}
	}
}

func TestTheFileLeavesRoom(t *testing.T) {
	for _, test := range []struct {
		total, free uint64 // MiB, as are the rest
		asked, size int64
		refusal     facts.FailureKind
	}{
		{1 << 20, 1 << 19, 0, 256, ""},
		{1 << 30, 1 << 20, 4096, 4096, ""}, // 0.1% of a petabyte is plenty
		{1000, 500, 0, 50, ""},
		{1000, 500, 51, 0, facts.BadRequest},
		{1 << 20, 900, 0, 0, facts.NoRoom},
		{100, 9, 1, 0, facts.NoRoom},
		{0, 0, 0, 32, ""}, // it does not tell
	} {
		var tr trial
		var refusal facts.FailureKind
		if err := tr.chooseSize(unix.Statfs_t{Frsize: mib, Blocks: test.total, Bavail: test.free}, test.asked*mib); err != nil {
			refusal = tr.classify(err).Kind
		}
		if tr.Size != test.size*mib || refusal != test.refusal {
			t.Errorf("%+v: got %d MiB and %q", test, tr.Size/mib, refusal)
		}
	}
}
