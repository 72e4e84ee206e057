package logs

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"unstick/probes/facts"
)

func scanWatchdogs(t testing.TB, log string, chunkSize int) facts.Watchdogs {
	t.Helper()
	scanner, err := NewScanner(nil)
	if err != nil {
		t.Fatal(err)
	}
	found, err := scanner.Scan(context.Background(), []Input{{Name: "log", Stream: strings.NewReader(log)}}, Options{ChunkSize: chunkSize})
	if err != nil {
		t.Fatal(err)
	}
	return found.Watchdogs
}

// timeoutLines is what one rank of a subgroup writes as it goes down.
func timeoutLines(rank int) string {
	prefix, group := fmt.Sprintf("[rank%d]:[E512 03:10:07.1 ProcessGroupNCCL.cpp:632] ", rank), fmt.Sprintf("[PG ID 2 PG GUID %d(mesh_tp) Rank %d] ", 9+rank/8, rank%8)
	timeout := fmt.Sprintf("[Rank %d] Watchdog caught collective operation timeout: WorkNCCL(SeqNum=61, OpType=_ALLGATHER_BASE, NumelIn=8, NumelOut=64, Timeout(ms)=9000) ran for 9041 milliseconds before timing out.\n", rank%8)
	return prefix + timeout +
		prefix + group + "Exception (either an error or timeout) detected by watchdog at work: 61, last enqueued NCCL work: 66, last completed NCCL work: 60.\n" +
		prefix + group + "Process group watchdog thread terminated with exception: " + timeout
}

func TestTheLinesOfOneTimeoutAreJoined(t *testing.T) {
	log := timeoutLines(11)
	want := []facts.Alarm{{
		Speaker: facts.Speaker{Rank: 11, Label: facts.Unknown, Local: 3}, Line: facts.Line{Number: 1, Text: log[:strings.IndexByte(log, '\n')]},
		Group: facts.ProcessGroup{ID: "2", GUID: "10", Description: "mesh_tp"},
		Seq:   61, Op: "_ALLGATHER_BASE", In: 8, Out: 64, Enqueued: 66, Completed: 60, From: facts.Unknown,
	}}
	for _, saved := range []string{log, strings.ReplaceAll(log, "\n", "\r\n"), "\x1b[31m" + strings.ReplaceAll(log, "\n", "\x1b[0m\n")} {
		for _, chunkSize := range []int{0, 512} {
			if got := scanWatchdogs(t, saved, chunkSize).Alarms; !reflect.DeepEqual(got, want) {
				t.Errorf("in chunks of %d: %+v", chunkSize, got)
			}
		}
	}
}

func TestATornTimeoutHasNoWrongNumber(t *testing.T) {
	line, _, _ := strings.Cut(timeoutLines(11), "\n")
	for end := range len(line) {
		for _, a := range scanWatchdogs(t, line[:end]+"\n", 4096).Alarms {
			if a.Seq != 61 && a.Seq != facts.Unknown || a.Out != 64 && a.Out != facts.Unknown || a.Op != "_ALLGATHER_BASE" && a.Op != "" {
				t.Errorf("%q: %+v", line[:end], a)
			}
		}
	}
}

func BenchmarkWatchdogs(b *testing.B) {
	var log strings.Builder
	for rank := range 4096 {
		log.WriteString(timeoutLines(rank))
	}
	for b.Loop() {
		scanWatchdogs(b, log.String(), 0)
	}
}

func TestHorovodsListIsReadInEveryForm(t *testing.T) {
	lines := []string{"step 9", "Tensors are waiting for remainder of ranks for more than 60 seconds.", "Missing ranks:", "1: [loss]", "3: [loss]", "", "", "", "", "5: [loss]"}
	for name, form := range map[string]string{"plain": "%s\n", "crlf": "%s\r\n", "progress bar": " 9%%|#\r%s\n", "docker": `{"log":"%s\n","stream":"stderr"}` + "\n"} {
		var log strings.Builder
		for _, line := range lines {
			fmt.Fprintf(&log, form, line)
		}
		for _, chunkSize := range []int{0, 120} {
			stall := scanNamed(t, chunkSize, "log", log.String()).Watchdogs.Horovod
			if !slices.Equal(stall.Ranks, []int{1, 3}) || stall.Line.Number != 4 || stall.Last != 5 {
				t.Errorf("%s in chunks of %d: got %+v", name, chunkSize, stall)
			}
		}
	}
}
