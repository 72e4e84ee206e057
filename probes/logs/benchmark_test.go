package logs

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"unstick/probes/facts"
)

// table prints as nccl-tests 2.19 does, for an all-reduce on two nodes of four GPUs.
func table(sizes ...int64) string {
	var out strings.Builder
	out.WriteString("# Collective test starting: all_reduce_perf_mpi\n# nThread 1 nGpus 1 minBytes 8 maxBytes 8 step: 2(factor) warmup iters: 1 iters: 20\n#\n# Using devices\n")
	for rank := range 8 {
		fmt.Fprintf(&out, "#  Rank %2d Group  0 Pid     77 on %10s device %2d [0000:1b:00] NVIDIA H200\n", rank, fmt.Sprint("n", rank/4), rank%4)
	}
	out.WriteString("#            out-of-place        in-place\n#  size  count  type  redop  root  time  algbw  busbw  #wrong  time  algbw  busbw  #wrong\n")
	for _, size := range sizes {
		fmt.Fprintf(&out, "%12d  %12d     float     sum      -1  %7.0f   80.00  140.00       0  %7.0f  100.00  175.00       0\n", size, size/4, float64(size)/80e3, float64(size)/100e3)
	}
	return out.String() + "# Out of bounds values : 0 OK\n# Avg bus bandwidth    : 157.5 \n"
}

const tableGist = "all_reduce 8 ranks on 2 [NVIDIA H200], implied 8, 2 rows to 1073741824 at 175, 0 failed"

func runsOf(found facts.Logs) string {
	var runs []string
	for _, b := range found.Benchmarks {
		text := b.Collective
		if d := b.Devices; d.Ranks > 0 {
			text += fmt.Sprint(" ", d.Ranks, " ranks on ", d.Nodes, " ", d.Models)
		}
		if text += fmt.Sprint(", implied ", b.ImpliedRanks); len(b.Rows) > 0 {
			last := b.Rows[len(b.Rows)-1]
			text += fmt.Sprint(", ", len(b.Rows), " rows to ", last.Bytes, " at ", last.Bus)
		}
		if b.Check != nil {
			text += fmt.Sprint(", check ", b.Check.Value, " ", b.Check.Counted)
		}
		if b.Footer != nil {
			text += fmt.Sprint(", ", b.Footer.Failed, " failed")
		}
		runs = append(runs, text)
	}
	return strings.Join(runs, "; ")
}

func TestRowsOfEveryRelease(t *testing.T) {
	const gib = ", 1 rows to 1073741824 at "
	for name, test := range map[string]struct{ text, want string }{
		"2017": {"#   Rank  1 on     node-a device  1 [0x07] Tesla P100-SXM2-16GB\n  1073741824     268435456   float     sum   35.791  30.00  30.00    0e+00   35.791  30.00  31.00    1e-07\n Out of bounds values : 0 OK",
			"all_reduce 2 ranks on 1 [Tesla P100-SXM2-16GB], implied 2" + gib + "31, check 1e-07 false, 0 failed"},
		"2017 broadcast, one half": {"  1073741824     268435456   float       0   35.791  30.00  30.00  \tN/A", "broadcast, implied 0" + gib + "30"},
		"2019 all-gather":          {"  1073741824      67108864   float    10737  100.00   75.00  0e+00    10737  100.00   76.00  0e+00", "all_gather, implied 4" + gib + "76"},
		"2019 reduce":              {"  1073741824     268435456   float     sum       3    10737  100.00  100.00  0e+00    10737  100.00  100.00  4e+00", "reduce, implied 0" + gib + "100, check 4 false"},
		"2021 reduce-scatter":      {"  1073741824     134217728  bfloat16     avg    10737  100.00   75.00    N/A    10737  100.00   75.00    N/A", "reduce_scatter, implied 4" + gib + "75"},
		"2.13 all-to-all":          {"  1073741824      16777216    double    none      -1    10737  100.00   87.50      0    10737  100.00   87.50    N/A", "alltoall, implied 8" + gib + "87.5"},
		"2.13 scatter":             {"  1073741824      33554432     int32    none       0    10737  100.00   87.50      0    10737  100.00   87.50      0", "gather or scatter, implied 8" + gib + "87.5"},
		"2.13 wrong":               {"  1073741824     268435456     float     sum      -1    10737  100.00  150.00  1.04858e+06    10737  100.00  150.00     12", "all_reduce, implied 4" + gib + "150, check 1.04858e+06 true"},
		"a copy alongside":         {"  1073741824     268435456     float     sum      -1    10737  100.00  150.00   24.10     0    10737  101.00  151.50   24.20     3", "all_reduce, implied 4" + gib + "151.5, check 3 true"},
		"2.17 timestamp, long":     {"  1073741824     268435456     float     sum      -1  1.1e+07    0.10    0.10       0  1.1e+07    0.10    0.11     N/A  2026-03-01 10:00:00", ", implied 0" + gib + "0.11"},
		"2.19 iterations": {"  1073741824    1073741824    f8e4m3     sum      -1  10737.4  100.00  150.00       0  10700.1  10800.2  10800.2     0.31  10737.4  102.00  153.00       0  10700.1  10800.2  10800.2     0.31",
			"all_reduce, implied 4" + gib + "153"},
		"only a footer":     {"# Out of bounds values : 3 FAILED", ", implied 0, 3 failed"},
		"only a header":     {strings.Split(table(), "# Out of")[0], ""},
		"source code":       {"    16    32     float     scale = 1.0, 2.0, 3.0;\n  8  2   int   x", ""},
		"another program's": {`{"nthreads": 4, "size": 1024, "bus_bw": 3.0, "nwrong": 2}`, ""},
	} {
		if got := runsOf(scanText(t, test.text)); got != test.want {
			t.Errorf("%s:\ngot  %s\nwant %s", name, got, test.want)
		}
	}
}

// tornForms put text wherever one of a row's writes ends.
func tornForms() map[string]func(string) string {
	at := func(text string) func(string) string {
		return strings.NewReplacer("  -1", "  -1"+text, "140.00       0", "140.00       0"+text).Replace
	}
	const info = ":7:9 [0] NCCL INFO Connected 2 rings 1.5 2.5 0\n"
	return map[string]func(string) string{
		"as printed":         func(text string) string { return text },
		"NCCL's line":        at("n0" + info),
		"a host with digits": at("3f2a9c" + info + strings.Repeat("n1"+info, 5)),
		"a host of digits":   at("42" + info),
		"tags in rows":       at("[1,0]<stdout>:"),
	}
}

func TestEveryFormOfATableGivesTheSameResult(t *testing.T) {
	for torn, tear := range tornForms() {
		for name, form := range map[string]func(string) string{
			"bare": prefixed(""), "srun": prefixed(" 0: "), "mpirun": prefixed("[1,0]<stdout>:"), "cri": prefixed("2026-03-01T10:00:00.123456789Z stdout F "),
			"deepspeed": prefixed("192.0.2.1: "), "quoted": prefixed("> "), "bar": prefixed("Training:  3%|█   | 12/900\r"), "colours": prefixed("\x1b[36m(pid=7)\x1b[0m "),
			"crlf":          eachLine(func(line string) string { return line + "\r" }),
			"blank lines":   eachLine(func(line string) string { return line + "\n" }),
			"single spaces": func(text string) string { return regexp.MustCompile(` +`).ReplaceAllString(text, " ") },
			"in a training log": func(text string) string {
				return "step 1 loss 2.5 3.25 0.50 7\n" + text + "step 2 loss 2.5 3.25 0.50 7\n"
			},
			"docker": eachLine(func(line string) string {
				quoted, _ := json.Marshal(line + "\n")
				return `{"log":` + string(quoted) + `,"stream":"stdout"}`
			}),
		} {
			if got := runsOf(scanText(t, form(tear(table(1<<29, 1<<30))))); got != tableGist {
				t.Errorf("%s, %s: %s", torn, name, got)
			}
		}
	}
}

func TestChunkBoundariesChangeNoBenchmark(t *testing.T) {
	text := sampleLog + tornForms()["a host with digits"](table(1<<29, 1<<30)) + sampleLog + table(1<<29, 1<<30)
	whole := scanText(t, text)
	want, _ := json.Marshal(whole.Benchmarks)
	if got := runsOf(whole); got != tableGist+"; "+tableGist {
		t.Fatal(got)
	}
	if row := whole.Benchmarks[1].Rows[1].Line; strings.Split(text, "\n")[row.Number-1] != row.Text {
		t.Errorf("line %d is not %q", row.Number, row.Text)
	}
	for size := 200; size < 700; size++ {
		found, _ := scan(t, size, Input{Stream: strings.NewReader(text)})
		if got, _ := json.Marshal(found.Benchmarks); !bytes.Equal(got, want) {
			t.Fatalf("chunks of %d bytes:\ngot  %s\nwant %s", size, got, want)
		}
	}
}

func TestExcerptsOfTables(t *testing.T) {
	head, _, _ := strings.Cut(table(1<<29, 1<<30), "# Out of")
	rows := head[strings.LastIndex(head, "#wrong\n")+len("#wrong\n"):]
	const bare = "all_reduce, implied 8, 2 rows to 1073741824 at 175"
	for text, want := range map[string]string{
		rows + "and without mpirun:\n" + rows: bare + "; " + bare,
		head + rows + table(1<<29, 1<<30):     strings.TrimSuffix(tableGist, ", 0 failed") + "; " + tableGist,
	} {
		if got := runsOf(scanText(t, text)); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func TestBenchmarksAreBounded(t *testing.T) {
	var sizes []int64
	for size := int64(1 << 20); size <= 8<<30; size += 1 << 20 {
		sizes = append(sizes, size)
	}
	found := scanText(t, strings.Repeat(table(1<<30), maxBenchmarks+5)+table(sizes...))
	rows := found.Benchmarks[len(found.Benchmarks)-1].Rows
	if len(found.Benchmarks) != maxBenchmarks || len(rows) > 14*rowsPerDoubling || rows[len(rows)-1].Bytes < 7<<30 {
		t.Errorf("%d runs, the last of %d rows", len(found.Benchmarks), len(rows))
	}
}

func TestARealRunAsTextAndJSON(t *testing.T) {
	const run = "all_reduce 1 ranks on 1 [NVIDIA H100 80GB HBM3], implied 1, "
	text, _ := os.ReadFile("testdata/h100.txt")
	file, _ := os.ReadFile("testdata/h100.json")
	var indented bytes.Buffer
	if err := json.Indent(&indented, file, "", "  "); err != nil {
		t.Fatal(err)
	}
	eightGPUs := strings.NewReplacer(`"ngpus":1`, `"ngpus":8`, `"ngpus": 1`, `"ngpus": 8`, `"count":0,"okay"`, `"count":2,"okay"`)
	for name, test := range map[string]struct{ text, want string }{
		"text":        {string(text), run + "14 rows to 536870912 at 0, 0 failed"},
		"json":        {string(file), run + "14 rows to 536870912 at 0, 0 failed"},
		"killed":      {strings.Split(string(file), `"count":512,`)[0], run + "4 rows to 512 at 0"},
		"one process": {eightGPUs.Replace(string(file)), strings.Replace(run, "1 ranks", "8 ranks", 1) + "14 rows to 536870912 at 0, 2 failed"},
		"through jq":  {eightGPUs.Replace(indented.String()), " 8 ranks on 1 [NVIDIA H100 80GB HBM3], implied 1, 14 rows to 536870912 at 0, 0 failed"},
	} {
		found := scanText(t, test.text)
		if kept, _ := json.Marshal(found.Benchmarks); runsOf(found) != test.want || bytes.Contains(kept, []byte("HOME=")) {
			t.Errorf("%s:\ngot  %s\nwant %s", name, runsOf(found), test.want)
		}
	}
}

func FuzzBenchmarks(f *testing.F) {
	file, _ := os.ReadFile("testdata/h100.json")
	f.Add(string(file))
	for _, tear := range tornForms() {
		f.Add(tear(table(8, 1<<30)))
	}
	f.Fuzz(func(t *testing.T, text string) {
		found, _ := scan(t, 0, Input{Stream: strings.NewReader(text)})
		if _, err := json.Marshal(found.Benchmarks); err != nil || runsOf(found) != facts.Printable(runsOf(found)) {
			t.Errorf("%v: %q", err, runsOf(found))
		}
	})
}
