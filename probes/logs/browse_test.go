package logs

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"unstick/probes/facts"
)

func saveAs(t testing.TB, path, text string) string {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	return path
}

func browserOf(t testing.TB, path string) *Browser {
	t.Helper()
	found, err := scan(t, 0, Input{Name: filepath.Base(path), Path: path})
	if err != nil {
		t.Fatal(err)
	}
	return NewBrowser(&found, time.Minute)
}

func browsed(t testing.TB, b *Browser, query Query) (rows []string) {
	t.Helper()
	query.Reread, query.Reach = true, 100
	window, err := b.Browse(context.Background(), query)
	if err != nil || window.Excerpted != nil {
		t.Fatal(err, window.Excerpted)
	}
	for _, row := range window.Rows {
		rows = append(rows, fmt.Sprintf("%d ×%d%v %s", row.Line, row.Count, listed(row.Ranks), row.Text))
	}
	return rows
}

func TestWhichLinesAreAlike(t *testing.T) {
	for _, test := range []struct {
		alike bool
		a, b  string
	}{
		{true, "  0: [rank0]:[E102 03:04:05.678901 Group.cpp:629] [Rank 0] ran for 600011 milliseconds", "117: [rank117]:[E102 03:04:07.000001 Group.cpp:629] [Rank 117] ran for 600093 milliseconds"},
		{true, "gpu-a:11:12 [0] NCCL INFO comm 0x55edfebbeba0 rank 0 cudaDev 0 busId 5d000", "[1,9]<stdout>:gpu-b:7:9 [1] NCCL INFO comm 0x7f00aa00bb10 rank 9 cudaDev 1 busId 9a000"},
		{true, "node1: 2027-01-02 03:04:05,678 connect to 192.0.2.1<4711> failed", "node12: 2027-01-03 13:14:15,000 connect to 192.0.2.77<80> failed"},
		{true, "2027-01-02T03:04:05.1Z stderr F peer fe80::1a2b gone", "2027-01-02T03:04:06.25Z stderr F peer fe80::9:c gone"},
		{true, "[pod/job-0/main] W0102 03:04:05.678000 77 api.py:9] Sending process 81", "[pod/job-1/main] W0102 03:04:09.000000 1234 api.py:9] Sending process 99"},
		{true, "(Worker pid=12, ip=192.0.2.1) loading", "(Worker pid=345, ip=192.0.2.2) loading"},
		{true, "Jan  2 03:04:05 gpu-a sshd[7]: stopping", "Jan 12 03:04:06 login sshd[88]: stopping"},
		{true, "[default0]:waiting", "waiting  "},
		{false, "[Rank 0] WorkNCCL(SeqNum=147, NumelIn=8)", "[Rank 1] WorkNCCL(SeqNum=146, NumelIn=8)"},
		{false, "WorkNCCL(SeqNum=147, Timeout(ms)=600000)", "WorkNCCL(SeqNum=147, Timeout(ms)=1800000)"},
		{false, "NCCL version 2.26.2", "NCCL version 2.27.2"},
		{false, "a:1:1 [0] NCCL INFO AllReduce: opCount 1a", "a:2:2 [1] NCCL INFO AllReduce: opCount 1b"},
		{false, "a:1:1 [0] net.cc:9 NCCL WARN vendor err 0x81", "a:1:1 [0] net.cc:9 NCCL WARN vendor err 0xf9"},
		{false, `File "train.py", line 212`, `File "train.py", line 230`},
		{false, "ValueError: bad", "KeyError: bad"},
	} {
		var l likener
		if a, b := l.of([]byte(test.a), nobody), l.of([]byte(test.b), nobody); (a == b) != test.alike {
			t.Errorf("alike is %v for\n%s\n%s", a == b, test.a, test.b)
		}
	}
}

func TestWhichLinesAreErrors(t *testing.T) {
	for line, want := range map[string]bool{
		"3: [rank3]:[E102 03:04:05.678 Group.cpp:1] x": true, "E0102 03:04:05.678000 77 api.py:9] failed": true, "slurmstepd: error: x": true,
		"a:1:1 [0] x.cc:1 NCCL WARN y": true, "ValueError: x": true,
		"TORCH_NCCL_ASYNC_ERROR_HANDLING: 3, TIMEOUT(ms): 600000": false, "top-1 error 2.4, failed samples 0": false, "lm loss: 2.4E+00": false,
		"a:1:1 [0] NCCL INFO Plugin load error: no such file": false,
	} {
		if IsError([]byte(line)) != want {
			t.Errorf("%q: want %v", line, want)
		}
	}
}

func TestEveryFormIsBrowsedAlike(t *testing.T) {
	const text = "0: waiting\r\n1: \x1b[31mwaiting\x1b[0m\n2: HF_TOKEN=hunter2 \x07\n3: 10%\r3: waiting\n2: ValueError: x\r2: 20%"
	want := []string{"1 ×3[0 1 3] 0: waiting", "3 ×1[2] 2: HF_TOKEN=*** \ufffd", "5 ×1[2] 2: ValueError: x"}
	for name, saved := range map[string]string{"plain": text, "gzip": gzipped(text), "tar": gzipped(tarred(text)), "zip": zipped(text), "bom": "\ufeff" + text} {
		if got := browsed(t, browserOf(t, saveAs(t, t.TempDir()+"/job", saved)), Query{Fold: true}); !slices.Equal(got, want) {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestFilteringAFolder(t *testing.T) {
	dir := t.TempDir()
	saveAs(t, dir+"/a.log", startUp("node-a", 11, 0, "0xab", "START")+"saving\n")
	saveAs(t, dir+"/b.log", startUp("node-b", 11, 1, "0xab", "START")+"saving\n")
	saveAs(t, dir+"/kernel", "Jan  2 03:04:05 node-b kernel: saving\nJan  2 03:04:05 node-bb python[7]: saving\n")
	saveAs(t, dir+"/rank_3.out", "saving\n")
	b := browserOf(t, dir)
	for text, want := range map[string]string{"": "×5[0 1 3]", "0": "×1[0]", "rank 1-3": "×2[1 3]", "node-b.example.com": "×2[1]", "node-?,3": "×4[0 1 3]"} {
		filter, err := ParseFilter(text)
		if got := browsed(t, b, Query{Fold: true, Filter: filter, Wanted: Containing("saving")}); err != nil || len(got) != 1 || !strings.Contains(got[0], want) {
			t.Errorf("%q: got %q, %v; want %s", text, got, err, want)
		}
	}
	for _, text := range []string{"7-3", "3-", "node[1-2]"} {
		if _, err := ParseFilter(text); err == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}

func TestAWindowIsAPartOfTheWhole(t *testing.T) {
	path := t.TempDir() + "/job"
	rapid.Check(t, func(r *rapid.T) {
		var text strings.Builder
		lines := rapid.SliceOfN(rapid.IntRange(0, 59), 1, 60).Draw(r, "lines")
		for _, n := range lines {
			fmt.Fprintf(&text, "%d: step %d\n", n%4, n/4)
		}
		b := NewBrowser(&facts.Logs{Files: []facts.LogFile{{Via: facts.Path(saveAs(t, path, text.String()))}}}, time.Minute)
		query := Query{Reread: true, Reach: 100, Fold: rapid.Bool().Draw(r, "fold")}
		whole, _ := b.Browse(context.Background(), query)
		query.Around.Line, query.Reach = rapid.IntRange(0, 61).Draw(r, "around"), rapid.IntRange(1, 5).Draw(r, "reach")
		part, _ := b.Browse(context.Background(), query)
		at, _ := whole.Find(query.Around)
		from, to := max(0, at-query.Reach), min(len(whole.Rows), at+query.Reach)
		if fmt.Sprint(part.Rows) != fmt.Sprint(whole.Rows[from:to]) || part.AtStart != (from == 0) || part.AtEnd != (to == len(whole.Rows)) {
			r.Fatalf("got %v\nof %v", part, whole)
		}
	})
}

func TestThePinnedLineIsNeverFoldedAway(t *testing.T) {
	b := browserOf(t, saveAs(t, t.TempDir()+"/job", "0: x\n1: x\n2: x\n"))
	want := []string{"1 ×3[0 1 2] 0: x", "2 ×3[0 1 2] 1: x"}
	if got := browsed(t, b, Query{Fold: true, Around: Place{0, 2}, Pin: "1: x"}); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestExcerptsStandInForAFileThatHasGone(t *testing.T) {
	path := saveAs(t, t.TempDir()+"/job", sampleLog)
	b := browserOf(t, path)
	_ = os.Remove(path)
	window, err := b.Browse(t.Context(), Query{Reread: true, Reach: 9, Wanted: IsError})
	if err != nil || len(window.Excerpted) != 1 || len(window.Rows) != 1 || !strings.Contains(window.Rows[0].Text, "Something new") {
		t.Errorf("got %v, %v", window, err)
	}
}

func TestAStuckPassIsLeftBehind(t *testing.T) {
	b := browserOf(t, saveAs(t, t.TempDir()+"/job", sampleLog))
	ctx, cancel := context.WithCancel(t.Context())
	stuck := Query{Reread: true, Wanted: func([]byte) bool { cancel(); <-t.Context().Done(); return false }}
	if _, err := b.Browse(ctx, stuck); !errors.Is(err, context.Canceled) {
		t.Errorf("cancelled: %v", err)
	}
	if _, err := NewBrowser(b.logs, 20*time.Millisecond).Browse(t.Context(), stuck); err == nil || !strings.Contains(err.Error(), "job gave no answer") {
		t.Errorf("stalled: %v", err)
	}
}

func TestMeasuringTheInput(t *testing.T) {
	dir := t.TempDir()
	saveAs(t, dir+"/a", "12345")
	saveAs(t, dir+"/b", "678")
	_ = os.Symlink(".", dir+"/loop")
	if got := measure(t.Context(), []Input{{Path: dir}}); got.TotalBytes != 8 || got.TotalFiles != 2 {
		t.Errorf("plain: %+v", got)
	}
	saveAs(t, dir+"/c", gzipped("9"))
	if got := measure(t.Context(), []Input{{Path: dir}}); got.TotalBytes != 0 || got.TotalFiles != 3 {
		t.Errorf("compressed: %+v", got)
	}
}

// BenchmarkBrowse reads the log that UNSTICK_LOG names.
func BenchmarkBrowse(b *testing.B) {
	path := os.Getenv("UNSTICK_LOG")
	if path == "" {
		b.Skip("set UNSTICK_LOG")
	}
	browser := browserOf(b, path)
	oneRank, _ := ParseFilter("3")
	for name, query := range map[string]Query{"end": {}, "fold": {Fold: true}, "filter": {Filter: oneRank}, "search": {Wanted: Containing("absent")}, "error": {Wanted: IsError}} {
		b.Run(name, func(b *testing.B) {
			query.Around, query.Reach, query.Reread = Place{File: maxFiles}, 1000, true
			for b.Loop() {
				if _, err := browser.Browse(b.Context(), query); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func listed(set RankSet) (ranks []int) {
	for first, last := range set.Runs() {
		for rank := first; rank <= last; rank++ {
			ranks = append(ranks, rank)
		}
	}
	return ranks
}

func TestRunsCrossTheWordsOfARankSet(t *testing.T) {
	var set RankSet
	want := map[int]int{0: 0, 2: 63, 65: 200, 500: 575}
	for first, last := range want {
		for rank := first; rank <= last; rank++ {
			set.add(rank)
		}
	}
	if got := maps.Collect(set.Runs()); !maps.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}
