package diagnose

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"unstick/diagnose/verdict"
	"unstick/probes/facts"
	"unstick/probes/logs"
	"unstick/probes/logtest"
)

func TestTheVerdictDependsOnNeitherInterleavingNorChunks(t *testing.T) {
	scanner, err := logs.NewScanner(loadBook(t).ForScanner())
	if err != nil {
		t.Fatal(err)
	}
	random := rand.New(rand.NewPCG(6, 6))
	for _, shape := range logtest.Shapes {
		for _, fault := range logtest.Faults {
			job := logtest.Job{Ranks: 24, Steps: 3, Shape: shape, Fault: fault, Culprit: random.IntN(24)}
			want, first := fmt.Sprintf("%s at %s, rank %d", fault, logtest.Host(job.Culprit), job.Culprit), ""
			for round := range 8 {
				var log bytes.Buffer
				input, chunkSize := logs.Input{Name: "log", Stream: &log}, 600+random.IntN(20_000)
				if err = job.Interleave(&log, 1+random.IntN(2*job.Ranks), random); round == 0 {
					input.Path = t.TempDir()
					err = job.Folder(input.Path)
				}
				if err != nil {
					t.Fatal(err)
				}
				found, err := scanner.Scan(context.Background(), []logs.Input{input}, logs.Options{ChunkSize: chunkSize})
				found.Supplied = true
				result := Walk(loadBook(t), facts.Snapshot{Now: time.Unix(1, 0), Logs: facts.Read("log", time.Unix(1, 0), found, err)}, "")
				right := fault == logtest.None && result.Verdict == verdict.Clear
				if result.Verdict == verdict.Fault {
					right = result.Causes[0].ID+" at "+result.Causes[0].Where() == want
				}
				if round == 0 {
					first = outline(result)
				}
				if !right || outline(result) != first {
					t.Errorf("%s, round %d, chunks of %d: got %s, and %s from a folder; want %s", shape, round, chunkSize, outline(result), first, want)
					break
				}
			}
		}
	}
}

func TestALateTimeoutPutsADeathInMidRun(t *testing.T) {
	const log = "[rank1]: torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB.\n" +
		"[rank0]:[E504 09:12:44.1 ProcessGroupNCCL.cpp:685] [Rank 0] Watchdog caught collective operation timeout: WorkNCCL(SeqNum=40, OpType=ALLREDUCE) ran for 600003 milliseconds\n"
	if result := walkLog(t, []byte(log)); result.Tree != "run-hang" || !meets(result, "confirmed job.gpu-oom at rank 1") {
		t.Errorf("got %s, %s", result.Tree, outline(result))
	}
}

func TestOtherRanksStepsDoNotHideAFatalLackOfMemory(t *testing.T) {
	log := "[rank1]: Traceback (most recent call last):\n[rank1]:   File \"/w/train.py\", line 4, in <module>\n" +
		"[rank1]: torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 3.06 GiB.\n" +
		strings.Repeat("noise\n", 5000) + " iteration       56/    9000 | consumed samples:         2512 | elapsed time per iteration (ms): 900.1 |\n" +
		"[rank0]:[E301 10:20:00.1 ProcessGroupNCCL.cpp:1] [Rank 0] Watchdog caught collective operation timeout: WorkNCCL(SeqNum=9, OpType=ALLREDUCE) ran for 600014 milliseconds\n"
	if result := walkLog(t, []byte(log)); len(result.Causes) == 0 || result.Causes[0].ID != "job.gpu-oom" {
		t.Errorf("got %s: %s", result.Title, result.Summary)
	}
}

func BenchmarkWalkHungJob(b *testing.B) {
	var log bytes.Buffer
	job := logtest.Job{Ranks: 4096, Steps: 3, Shape: logtest.Training, Fault: logtest.Absent, Culprit: 1365}
	if err := job.Interleave(&log, 256, rand.New(rand.NewPCG(1, 1))); err != nil {
		b.Fatal(err)
	}
	book, snapshot := loadBook(b), scanned(b, log.Bytes())
	b.ReportAllocs()
	for b.Loop() {
		Walk(book, snapshot, "")
	}
}

func TestTorchrunsLabelForARoleCalledRankIsNotTheRank(t *testing.T) {
	result := walkLog(t, []byte("[rank1]:[rank9]: torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB.\n[rank0]:"+timedOut(8, "301 11:00:01")))
	if !meets(result, "confirmed job.gpu-oom at rank 9") || len(result.Timeline) == 0 || result.Timeline[0].Who != "rank 9" {
		t.Errorf("got %s, and %+v", outline(result), result.Timeline)
	}
}

func TestARequeuedJobIsBusyWhateverItsPredecessorLogged(t *testing.T) {
	s := recorded(t, "healthy")
	s.beforeNCCL()
	s.wrote(t, "node-a:7:7 [0] NCCL INFO Bootstrap: Using eth0:10.0.0.1<0>\n"+timedOut(0, "301 11:00:01"))
	s.latestJob().Ranks[0].Read += 1 << 30
	s.symptom = "init-hang"
	if result := s.walk(t); !meets(result, "likely job.busy") {
		t.Errorf("got %s", outline(result))
	}
}

// BenchmarkWalkLiveHungJob has one node's ranks, and the log that they share with all the others.
func BenchmarkWalkLiveHungJob(b *testing.B) {
	s := recorded(b, "healthy")
	found := s.Logs.Latest()
	for rank := 4; rank < 8192; rank++ {
		process := found.Processes[0]
		process.Rank, process.PID, process.Host = rank, 1<<20+rank, facts.Host(logtest.Host(rank))
		line := facts.Line{Number: 1000 + rank, Text: timedOut(rank, "301 11:00:01")}
		found.Processes = append(found.Processes, process)
		found.Matches = append(found.Matches, facts.Match{Signature: "watchdog-timeout", Line: line, Last: line.Number, Count: 1, Process: facts.Unknown, Label: rank})
	}
	for b.Loop() {
		s.walk(b)
	}
}
