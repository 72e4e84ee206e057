package logs

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os/exec"
	"reflect"
	"strings"
	"testing"

	"unstick/probes/facts"
)

func deathsIn(t testing.TB, log string, chunkSize int) facts.Deaths {
	t.Helper()
	scanner, _ := NewScanner(nil)
	found, err := scanner.Scan(context.Background(), []Input{{Stream: strings.NewReader(log)}}, Options{ChunkSize: chunkSize})
	if err != nil {
		t.Fatal(err)
	}
	return found.Deaths
}

func TestTracebacksOfTheRealPython(t *testing.T) {
	python, err := exec.LookPath("python3")
	if err != nil {
		t.Skip("needs python3")
	}
	const prelude = "import threading, traceback, multiprocessing\ndef fail(*_): {}['key']\n"
	for program, want := range map[string]string{
		"fail()": "uncaught KeyError",
		"try: fail()\nexcept KeyError as e: raise OSError('a: b') from e":                       "uncaught OSError KeyError",
		"def f():\n try: fail()\n except KeyError: traceback.print_exc()\nf()":                  "caught KeyError",
		"multiprocessing.get_context('fork').Process(target=fail).start()":                      "uncaught KeyError",
		"threading.Thread(target=fail).start()":                                                 "",
		"class A: __del__ = fail\nA()":                                                          "",
		"import socket\nraise socket.gaierror(-2, 'Name or service not known')":                 "uncaught socket.gaierror",
		"import sys\ntraceback.print_stack()\nprint('a\\nb\\nc\\nOSError: x', file=sys.stderr)": "",
	} {
		output, _ := exec.CommandContext(t.Context(), python, "-c", prelude+program).CombinedOutput()
		got := ""
		for _, e := range deathsIn(t, string(output), 0).Exceptions {
			got += strings.TrimSpace(fmt.Sprint(e.Fate, " ", e.Type, " ", e.Root.Type))
		}
		if got != want {
			t.Errorf("%s: got %q, want %q, from\n%s", program, got, want, output)
		}
	}
}

// manyTracebacks has the ranks write a line each in turn. Rank 3's is its own.
func manyTracebacks(ranks int) string {
	var log strings.Builder
	for _, line := range []string{tracebackHeader + ":", `  File "/w/train.py", line 4, in <module>`, "    step()", ""} {
		for rank := range ranks {
			text := line
			if line == "" {
				if text = fmt.Sprint("RuntimeError: Connection closed by peer ", rank); rank == 3 {
					text = "ValueError: bad batch"
				}
			}
			fmt.Fprintf(&log, "[rank%d]: %s\n", rank, text)
		}
	}
	return log.String() + "2026-03-01 10:00:00 step 9\nslurmstepd: error: *** JOB 8 ON a CANCELLED AT 2026-03-01T10:00:30 DUE TO TIME LIMIT ***\n"
}

func TestFramesTellInterleavedTracebacksApart(t *testing.T) {
	for _, frame := range []string{"[pod/job-%d/main] ", "trainer-%d  | ", "Mar  1 10:00:00 gpu7 python[%d]: ", "(Worker pid=9, ip=192.0.2.%d) "} {
		var log strings.Builder
		for i, line := range []string{
			tracebackHeader + ":", tracebackHeader + ":", `  File "/w/train.py", line 17, in <module>`, `  File "/w/sync.py", line 99, in <module>`,
			"ValueError: bad batch", "OSError: gone",
		} {
			fmt.Fprintf(&log, frame+"%s\n", i%2, line)
		}
		if e := deathsIn(t, log.String(), 0).Exceptions; len(e) != 2 || e[0].Type+e[0].Where+e[1].Where != "ValueErrortrain.py:17sync.py:99" {
			t.Errorf("%q: got %+v", frame, e)
		}
	}
}

func TestAProgressBarLeavesALineItsWriter(t *testing.T) {
	const log = "@\r 5%|#\rException ignored in: <function tqdm.__del__>\n@" + tracebackHeader + ":\n@  File \"/w/t.py\", line 7, in __del__\n@OSError: x\n" +
		"@\r 9%|##" + tracebackHeader + ":\n@  File \"/w/t.py\", line 9, in <module>\n@ValueError: y\n"
	for _, prefix := range []string{"", "3: ", "[default1]:", "[pod/job-0/main] ", "(Worker pid=9) "} {
		if e := deathsIn(t, strings.ReplaceAll(log, "@", prefix), 0).Exceptions; len(e) != 1 || e[0].Type != "ValueError" || e[0].Fate != facts.Uncaught {
			t.Errorf("%q: got %+v", prefix, e)
		}
	}
}

func TestDeathsDoNotDependOnTheFormOfTheLog(t *testing.T) {
	log := manyTracebacks(64)
	want := deathsIn(t, log, 0)
	if e := want.Exceptions; len(e) != 2 || len(e[0].Raisers) != 63 || e[1].Raisers[0].Rank != 3 || e[1].Where != "train.py:4" || want.Exits[0].Before[0] != "2026-03-01 10:00:00 step 9" {
		t.Fatalf("got %+v", want)
	}
	var docker bytes.Buffer
	for line := range strings.Lines(log) {
		entry, _ := json.Marshal(map[string]string{"log": line})
		docker.Write(append(entry, '\n'))
	}
	for name, got := range map[string]facts.Deaths{
		"small chunks": deathsIn(t, log, 128),
		"CRLF":         deathsIn(t, strings.ReplaceAll(log, "\n", "\r\n"), 256),
		"colours":      deathsIn(t, strings.ReplaceAll(log, "ValueError", "\x1b[1;35mValueError\x1b[0m"), 0),
		"Docker":       deathsIn(t, docker.String(), 0),
	} {
		if !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestThousandsOfRanksRaiseInStep(t *testing.T) {
	const ranks = tracebackPatience + 100
	if e := deathsIn(t, manyTracebacks(ranks), 0).Exceptions; len(e) != 2 || len(e[0].Raisers) != ranks-1 {
		t.Errorf("got %d exceptions", len(e))
	}
}

func BenchmarkEveryRankRaises(b *testing.B) {
	log := manyTracebacks(4096)
	for b.Loop() {
		deathsIn(b, log, 0)
	}
}
