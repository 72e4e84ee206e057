package logs

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"unstick/probes/facts"
)

func following(t *testing.T, stdin io.Reader, path string) (f *Follower, rescan func() facts.Logs) {
	t.Helper()
	scanner, _ := NewScanner(testSignatures)
	f = NewFollower(scanner, []string{path}, stdin, time.Minute)
	return f, func() facts.Logs {
		t.Helper()
		found, err := f.Scan(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		return found
	}
}

func filesOf(found facts.Logs) (text string) {
	for _, file := range found.Files {
		text += fmt.Sprintf("%s:%d:%s ", filepath.Base(string(file.Name)), file.Lines, file.State)
	}
	return strings.TrimSpace(text)
}

func TestFollowingThroughRotation(t *testing.T) {
	const later = "step 2\n"
	first := startUp("node-a", 11, 0, "0xab", "COMPLETE")
	for name, test := range map[string]struct {
		rotate func(log string)
		want   string
		held   bool
	}{
		"growth":             {func(log string) { saveAs(t, log, first+later) }, "job.log:12:ok", false},
		"rename":             {func(log string) { _ = os.Rename(log, log+".1") }, "job.log.1:11:ok", false},
		"rename and create":  {func(log string) { _ = os.Rename(log, log+".1"); saveAs(t, log, later) }, "job.log.1:11:ok job.log:1:ok", false},
		"copytruncate":       {func(log string) { saveAs(t, log+"-0102", first+later); saveAs(t, log, later) }, "job.log-0102:12:ok job.log:1:ok", false},
		"truncation":         {func(log string) { saveAs(t, log, "") }, "job.log:0:absent", true},
		"truncated, regrown": {func(log string) { saveAs(t, log, strings.Repeat(later, 500)) }, "job.log:500:absent", true},
		"removal":            {func(log string) { _ = os.Remove(log) }, "job.log:0:absent", true},
		"a new run over it":  {func(log string) { saveAs(t, log, startUp("node-a", 12, 0, "0xcd", "START")) }, "job.log:7:ok", false},
		"a new run after a rename": {func(log string) {
			_ = os.Rename(log, log+".1")
			saveAs(t, log, startUp("node-a", 11, 0, "0xcd", "START"))
		}, "job.log:7:ok", false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			log := saveAs(t, t.TempDir()+"/job.log", first)
			f, rescan := following(t, nil, log)
			before := rescan()
			if test.rotate(log); !f.Await(t.Context()) {
				t.Fatal("no change was seen")
			}
			for range 2 {
				got := filesOf(rescan())
				if _, held := f.Hold(before, []int{0}); got != test.want || held != test.held {
					t.Errorf("got %s, held %v; want %s, %v", got, held, test.want, test.held)
				}
			}
		})
	}
}

func TestRotatingTwice(t *testing.T) {
	log := saveAs(t, t.TempDir()+"/job.log", "one\n")
	_, rescan := following(t, nil, log)
	rescan()
	for _, text := range []string{"two\ntwo\n", "three\nthree\nthree\n"} {
		_, _ = os.Rename(log+".1", log+".2"), os.Rename(log, log+".1")
		saveAs(t, log, text)
		rescan()
	}
	if got := filesOf(rescan()); got != "job.log.2:1:ok job.log.1:2:ok job.log:3:ok" {
		t.Error(got)
	}
}

func TestALossHoldsNoLaterVerdict(t *testing.T) {
	log := saveAs(t, t.TempDir()+"/job.log", "one\n")
	f, rescan := following(t, nil, log)
	before := rescan()
	saveAs(t, log, "a fault\n")
	after := rescan()
	f.Hold(before, nil)
	if _, held := f.Hold(after, []int{0}); held {
		t.Error("what came after the truncation was held")
	}
}

func TestATornLineWaitsForItsEnd(t *testing.T) {
	t.Parallel()
	writing, pipe := io.Pipe()
	f, rescan := following(t, writing, "-")
	_, _ = io.WriteString(pipe, "a:1:1 [0] NCCL INFO Using network I")
	// An empty write is taken only after the one before has been kept.
	_, _ = io.WriteString(pipe, "")
	f.spools["-"].mu.Lock()
	f.spools["-"].grew = time.Now().Add(time.Hour) // however slow this test is
	f.spools["-"].mu.Unlock()
	if found := rescan(); len(found.Processes) != 0 {
		t.Errorf("half a line was read: %+v", found.Processes)
	}
	_, _ = io.WriteString(pipe, "B")
	_ = pipe.Close()
	var found facts.Logs
	for f.Await(t.Context()) {
		found = rescan()
	}
	if len(found.Processes) != 1 || found.Processes[0].Network != "IB" {
		t.Errorf("the last line was not read: %+v", found.Processes)
	}
}

func TestASpoolKeepsItsStartAndItsEnd(t *testing.T) {
	var text strings.Builder
	for i := 0; text.Len() < 8*maxLine; i++ {
		fmt.Fprintln(&text, "step", i)
	}
	for _, limit := range []int{maxSpooled, maxLine / 8} {
		s := &spool{limit: limit}
		_, _ = io.Copy(s, struct{ io.Reader }{strings.NewReader(text.String())})
		got, err := io.ReadAll(s.state().reader())
		ends := strings.HasPrefix(text.String(), string(got[:maxLine/2])) && strings.HasSuffix(text.String(), string(got[len(got)-maxLine/2:]))
		if whole := string(got) == text.String(); err != nil || !ends || whole != (limit == maxSpooled) || whole == s.dropped || s.packedSize > limit {
			t.Errorf("limit %d: %d bytes, dropped %v, %v", limit, len(got), s.dropped, err)
		}
	}
}
