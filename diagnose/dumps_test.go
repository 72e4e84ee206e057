package diagnose

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"unstick/diagnose/verdict"
	"unstick/probes/facts"
	"unstick/probes/logs"
	"unstick/probes/recorder/recordertest"
)

func walkFolder(t testing.TB, folder, symptom string) verdict.Result {
	t.Helper()
	scanner, err := logs.NewScanner(loadBook(t).ForScanner())
	if err != nil {
		t.Fatal(err)
	}
	found, err := scanner.Scan(context.Background(), []logs.Input{{Name: "dumps", Path: folder}}, logs.Options{})
	found.Supplied = true
	return Walk(loadBook(t), facts.Snapshot{Now: time.Unix(1, 0), Logs: facts.Read("dumps", time.Unix(1, 0), found, err)}, symptom)
}

func TestDumpsOfRealJobs(t *testing.T) {
	for _, test := range []struct{ folder, want, says string }{
		{"stall", "confirmed collective.rank-absent at rank 3", "last stack: all_reduce (distributed_c10d.py:3245) < step (groups.py:50)"},
		{"deadlock", "likely collective.mismatch at ", "deadlock"},
		{"py-spy", "likely collective.rank-absent at rank 3", "Rank 3 is in load_batch (groups.py:35)"},
	} {
		result := walkFolder(t, "../testdata/dumps/"+test.folder, "run-hang")
		if !meets(result, test.want) || !strings.Contains(fmt.Sprint(result.Causes[0]), test.says) {
			t.Errorf("%s: got %s\n%+v", test.folder, outline(result), result.Causes)
		}
	}
}

var dumpEpoch = time.Unix(1_750_000_000, 0)

// scripted makes a dump for four ranks in the default group and in two pairs. It begins with so many healthy steps.
// Each call is "[pair ]NAME[ ELEMENTS[ TYPE]]", with a question mark if it is unfinished.
func scripted(rank, steps int, calls ...string) recordertest.Dump {
	pair := 1 + rank/2
	dump := recordertest.Dump{Groups: []recordertest.Group{
		{Description: "default_pg", Ranks: []int{0, 1, 2, 3}}, {Number: pair, Description: "pair", Ranks: []int{rank &^ 1, rank | 1}},
	}}
	collectives, transfers := map[int]int{}, 0
	for i, call := range append(slices.Repeat([]string{"pair all_reduce", "all_reduce"}, steps), calls...) {
		entry := recordertest.Entry{Elements: 8, At: dumpEpoch.Add(time.Duration(i) * time.Millisecond)}
		call, entry.Unfinished = strings.CutSuffix(call, "?")
		if rest, ok := strings.CutPrefix(call, "pair "); ok {
			call, entry.Group = rest, pair
		}
		if strings.Contains(call, "-") || call == "coalesced" {
			entry.Name, entry.Transfers = call, transfers+1
			if call == "coalesced" {
				transfers++
			}
		} else {
			_, _ = fmt.Sscan(call, &entry.Name, &entry.Elements, &entry.Type)
			collectives[entry.Group]++
		}
		entry.Seq = collectives[entry.Group]
		dump.Entries = append(dump.Entries, entry)
	}
	return dump
}

func TestFlightRecorders(t *testing.T) {
	type job = map[int]recordertest.Dump
	// each gives all ranks the same calls after ten steps, but for the exceptions.
	each := func(calls string, exceptions map[int]string) job {
		dumps := job{}
		for rank := range 4 {
			own, excepted := exceptions[rank]
			if !excepted {
				own = calls
			}
			if own != "no dump" {
				dumps[rank] = scripted(rank, 10, strings.FieldsFunc(own, func(r rune) bool { return r == ',' })...)
			}
		}
		return dumps
	}
	changed := func(dumps job, change func(rank int, d *recordertest.Dump)) job {
		for rank, d := range dumps {
			change(rank, &d)
			dumps[rank] = d
		}
		return dumps
	}
	blocked := func() job { return each("pair all_reduce,all_reduce?", map[int]string{2: "pair all_reduce?", 3: ""}) }
	earlierRun := func(steps int, ago time.Duration) func(int, *recordertest.Dump) {
		return func(rank int, d *recordertest.Dump) {
			if rank == 0 {
				*d = scripted(0, steps, "pair all_reduce", "broadcast?")
				for i := range d.Entries {
					d.Entries[i].At = d.Entries[i].At.Add(-ago)
				}
			}
		}
	}
	withCopy := func(dumps job, named int) job {
		dumps[named] = dumps[0]
		return dumps
	}
	unlisted := func(_ int, d *recordertest.Dump) { d.Groups[0].Ranks = []int{} }
	onlyUnfinished := func(_ int, d *recordertest.Dump) { d.OnlyUnfinished = true }
	staggered := func() job {
		return job{0: scripted(0, 10), 1: scripted(1, 12, "pair all_reduce?"), 2: scripted(2, 13, "pair all_reduce", "all_reduce?"), 3: scripted(3, 11)}
	}
	const absent3, nothing = "likely collective.rank-absent at rank 3", ""
	for _, test := range []struct {
		name, want, says string
		dumps            job
		written          time.Duration // after the last entry; if 0, the files were copied long after
	}{
		{name: "blocked in another group", want: absent3, says: "In turn, ranks 0-1 wait", dumps: blocked()},
		{name: "only unfinished entries", want: absent3, says: "is #10", dumps: changed(blocked(), onlyUnfinished)},
		{name: "a wrapped buffer", want: absent3, dumps: changed(blocked(), func(_ int, d *recordertest.Dump) { d.Entries = d.Entries[len(d.Entries)-1:] })},
		{name: "a victim has no dump", want: absent3, says: "None was read for rank 0", dumps: each("pair all_reduce,all_reduce?", map[int]string{0: "no dump", 2: "pair all_reduce?", 3: ""})},
		{name: "the culprit has no dump", want: absent3, says: "silent", dumps: each("pair all_reduce,all_reduce?", map[int]string{2: "pair all_reduce?", 3: "no dump"})},
		{name: "one node's dumps", want: "inconclusive", says: "nothing is known of ranks 2-3", dumps: each("all_reduce?", map[int]string{2: "no dump", 3: "no dump"})},
		{name: "one pair is stuck, and the other's dumps are missing", want: "inconclusive", says: "No dump was read for ranks 2-3", dumps: each("pair all_reduce?", map[int]string{2: "no dump", 3: "no dump"})},
		{name: "a longer run's dump", want: absent3, says: "older than the rest: rank 0", dumps: changed(blocked(), earlierRun(50, 10*time.Minute))},
		{name: "a shorter run's dump", want: absent3, says: "older than the rest: rank 0", dumps: changed(blocked(), earlierRun(3, 10*time.Minute))},
		{name: "a copy named for the job's id", want: absent3, says: "4711 is no rank", dumps: withCopy(blocked(), 4711)},
		{name: "a long id, where the dumps list no members", want: absent3, says: "3912345 is no rank", dumps: withCopy(changed(blocked(), unlisted), 3912345)},
		{name: "only the first pair lists its members", want: absent3, dumps: changed(blocked(), func(rank int, d *recordertest.Dump) {
			if unlisted(rank, d); rank >= 2 {
				d.Groups[1].Ranks = []int{}
			}
		})},
		{name: "yesterday's dump of the same step", want: absent3, dumps: changed(blocked(), earlierRun(10, 24*time.Hour))},
		{name: "another operation", want: "confirmed collective.mismatch at rank 1", dumps: each("all_reduce?", map[int]string{1: "broadcast?"})},
		{name: "another size", want: "confirmed collective.mismatch at rank 2", dumps: each("all_reduce?", map[int]string{2: "all_reduce 9?"})},
		{name: "another type", want: "confirmed collective.mismatch at rank 2", dumps: each("all_reduce?", map[int]string{2: "all_reduce 8 Half?"})},
		{name: "uneven all-to-all", want: "inconclusive", says: "All 4 ranks are in all_to_all #11", dumps: each("all_to_all?", map[int]string{2: "all_to_all 9?"})},
		{name: "uneven gather", want: nothing, dumps: each("all_gather", map[int]string{2: "all_gather 9"})},
		{name: "groups queued in opposite orders", want: "likely collective.mismatch", says: "deadlock", dumps: each("pair all_reduce,all_reduce?", map[int]string{2: "pair all_reduce?,all_reduce?", 3: "all_reduce?,pair all_reduce?"})},
		{name: "groups queued in one order", want: "inconclusive", dumps: each("pair all_reduce?,all_reduce?", nil)},
		{name: "a pipeline", want: absent3, says: "a transfer", dumps: each("", map[int]string{0: "recv 0<-1?", 1: "recv 1<-2?", 2: "pair recv 0<-1?"})},
		{name: "both send first", want: "likely collective.mismatch", says: "deadlock", dumps: each("", map[int]string{0: "send 0->1?", 1: "send 1->0?"})},
		{name: "a finished batch", want: nothing, dumps: each("", map[int]string{0: "send 0->1?,recv 0<-2?,coalesced"})},
		{name: "a GPU that stopped answering", want: "possible gpu.fault at rank 3", dumps: each("all_reduce,all_reduce,all_reduce,all_reduce?", map[int]string{3: "all_reduce?,all_reduce?,all_reduce?,all_reduce?"})},
		{name: "dumps of different moments", want: nothing, dumps: staggered()},
		{name: "the same with only unfinished entries", want: nothing, dumps: changed(staggered(), onlyUnfinished)},
		{name: "a call that others have finished", want: nothing, dumps: each("all_reduce", map[int]string{1: "all_reduce?"})},
		{name: "a straggler", want: nothing, dumps: blocked(), written: 3 * time.Second},
		{name: "written at the timeout", want: absent3, dumps: blocked(), written: 601 * time.Second},
	} {
		folder := t.TempDir()
		for rank, dump := range test.dumps {
			path := filepath.Join(folder, fmt.Sprint("trace_", rank))
			if err := os.WriteFile(path, dump.Pickle(), 0o600); err != nil {
				t.Fatal(err)
			}
			if test.written > 0 {
				_ = os.Chtimes(path, time.Time{}, dumpEpoch.Add(test.written))
			}
		}
		result := walkFolder(t, folder, "")
		right := result.Symptom == "run-hang" && meets(result, test.want) && strings.Contains(fmt.Sprint(result.Causes, result.Steps), test.says)
		if test.want == nothing {
			right = result.Symptom == "" && len(result.Causes) == 0
		}
		if !right {
			t.Errorf("%s: got %s %s\n%s", test.name, result.Symptom, outline(result), result.Summary)
		}
	}
}

func TestOneDumpIsTooLittle(t *testing.T) {
	for name, says := range map[string]string{"trace_1": "One rank's dump", "trace_4711": "must end in its rank"} {
		folder := t.TempDir()
		if err := os.WriteFile(filepath.Join(folder, name), scripted(1, 10).Pickle(), 0o600); err != nil {
			t.Fatal(err)
		}
		for _, symptom := range []string{"", "run-hang"} {
			if result := walkFolder(t, folder, symptom); !meets(result, "inconclusive") || !strings.Contains(fmt.Sprint(result.Summary, result.Steps), says) {
				t.Errorf("%s, %q: got %s\n%s", name, symptom, outline(result), result.Summary)
			}
		}
	}
}

func TestAMismatchMentionsTheSkippedBatch(t *testing.T) {
	log := "WARNING: ran out of memory, skipping batch\n"
	for rank, op := range []string{"ALLREDUCE", "ALLREDUCE", "BROADCAST", "ALLREDUCE"} {
		log += fmt.Sprintf("[rank%d]:[E612 10:14:05.1 ProcessGroupNCCL.cpp:616] [Rank %[1]d] Watchdog caught collective operation timeout: "+
			"WorkNCCL(SeqNum=42, OpType=%s, NumelIn=8, NumelOut=8, Timeout(ms)=600000) ran for 600015 milliseconds before timing out.\n", rank, op)
	}
	if result := walkLog(t, []byte(log)); !meets(result, "likely collective.mismatch at rank 2") || !strings.Contains(result.Summary, "skipped a batch") {
		t.Errorf("got %s\n%s", outline(result), result.Summary)
	}
}

func BenchmarkDumps(b *testing.B) {
	folder := b.TempDir()
	if err := recordertest.WriteHang(folder, 4096, 2000, 1234); err != nil {
		b.Fatal(err)
	}
	for b.Loop() {
		if result := walkFolder(b, folder, ""); !meets(result, "likely collective.rank-absent at rank 1234") {
			b.Fatal(outline(result))
		}
	}
}
