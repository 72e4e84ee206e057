package diagnose

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"unstick/diagnose/verdict"
	"unstick/probes/facts"
	"unstick/probes/logs"
)

// sweep is a run of nccl-tests from 1 MiB to the given size, whose bandwidth rises towards peak.
type sweep struct {
	collective, gpu string
	nodes, gpus     int
	mebibytes       int64
	peak            float64
}

func (s sweep) String() string {
	var out strings.Builder
	ranks := s.nodes * s.gpus
	fmt.Fprintf(&out, "# Collective test starting: %s_perf\n", s.collective)
	for rank := range ranks {
		fmt.Fprintf(&out, "#  Rank %2d Group  0 Pid  9 on node%d device %2d [0000:1b:00] %s\n", rank, rank/s.gpus, rank%s.gpus, s.gpu)
	}
	factor, shares := float64(ranks-1)/float64(ranks), int64(ranks)
	if s.collective == "all_reduce" {
		factor, shares = 2*factor, 1
	}
	for size := int64(1 << 20); size <= s.mebibytes<<20; size *= 2 {
		bus := s.peak * float64(size) / float64(size+12<<20)
		alg := bus / math.Max(factor, 0.1)
		half := fmt.Sprintf("  %7.1f  %6.2f  %6.2f       0", float64(size)/alg/1e3, alg, alg*factor)
		fmt.Fprintf(&out, "%12d  %12d     float     sum      -1%s%s\n", size, size/4/shares, half, half)
	}
	return out.String() + "# Out of bounds values : 0 OK\n# Avg bus bandwidth    : 1.5\n"
}

const hgxH100 = "NVIDIA H100 80GB HBM3"

func withoutLines(text string, drop func(string) bool) string {
	return strings.Join(slices.DeleteFunc(slices.Collect(strings.Lines(text)), drop), "")
}

func TestBenchmarksAreJudged(t *testing.T) {
	twoNodes := sweep{"all_reduce", hgxH100, 2, 8, 8192, 45}.String()
	for _, test := range []struct {
		log   any
		want  verdict.Judgement
		words string
	}{
		{sweep{"all_reduce", hgxH100, 1, 8, 8192, 480}, verdict.Normal, "479 GB/s at 8 GiB is normal. A vendor's pass mark for 8 H100 SXM: 460"},
		{sweep{"all_reduce", hgxH100, 1, 8, 128, 440}, verdict.Normal, "at 128 MiB is normal"},
		{sweep{"all_reduce", "NVIDIA H200", 1, 8, 8192, 368}, verdict.Normal, "normal without NVLS"},
		{sweep{"all_gather", hgxH100, 1, 8, 8192, 362}, verdict.Normal, "The cost model"},
		{sweep{"all_reduce", hgxH100, 1, 8, 8192, 240}, verdict.Low, "low for NVLink"},
		{sweep{"all_reduce", hgxH100, 1, 8, 32, 20}, verdict.Low, "low for NVLink"},
		{sweep{"all_reduce", hgxH100, 1, 8, 32, 480}, verdict.Unjudged, "stops at 32 MiB"},
		{sweep{"all_reduce", hgxH100, 1, 8, 8, 20}, verdict.Unjudged, "stops at 8 MiB"},
		{sweep{"all_reduce", hgxH100, 1, 1, 8192, 140}, verdict.Unjudged, "one rank"},
		{sweep{"all_reduce", "NVIDIA A100-SXM4-40GB", 1, 2, 1024, 75}, verdict.Unjudged, "without NVSwitches"},
		{sweep{"all_reduce", "NVIDIA A100-SXM4-40GB", 1, 2, 1024, 18}, verdict.Low, "low for NVLink"},
		{sweep{"all_reduce", "NVIDIA H100 NVL", 1, 2, 1024, 30}, verdict.Unjudged, "PCIe slots"},
		{sweep{"all_reduce", "NVIDIA A100 80GB PCIe", 1, 2, 1024, 200}, verdict.Unjudged, "bridge"},
		{sweep{"all_reduce", "NVIDIA GeForce RTX 4090", 1, 4, 1024, 21}, verdict.Normal, "normal"},
		{sweep{"all_reduce", "NVIDIA GeForce RTX 4090", 1, 4, 1024, 6}, verdict.Unjudged, "PCIe slots"},
		{sweep{"all_reduce", "NVIDIA GeForce RTX 4090", 1, 4, 1024, 1}, verdict.Low, "even for PCIe"},
		{sweep{"all_reduce", "AMD Instinct MI300X", 1, 8, 8192, 3}, verdict.Unjudged, "nothing is known of this GPU"},
		{sweep{"all_reduce", hgxH100, 2, 8, 8192, 470}, verdict.Normal, "normal for 3200 Gb/s a node"},
		{sweep{"all_reduce", hgxH100, 32, 8, 8192, 185}, verdict.Normal, "normal for 1600 Gb/s a node"},
		{sweep{"all_reduce", "NVIDIA A100-SXM4-80GB", 2, 8, 2048, 78}, verdict.Normal, "normal for 400 Gb/s a node"},
		{sweep{"all_reduce", "NVIDIA GB200", 18, 4, 8192, 830}, verdict.Normal, "NVLink between nodes"},
		{twoNodes, verdict.Unjudged, "normal only for 200 to 400 Gb/s a node"},
		{sweep{"all_reduce", hgxH100, 4, 8, 8192, 2.8}, verdict.Low, "enough for 25 Gb/s a node"},
		{sweep{"all_reduce", "NVIDIA L4", 4, 1, 1024, 1}, verdict.Unjudged, "10 Gb/s"},
		{sweep{"alltoall", hgxH100, 4, 8, 8192, 50}, verdict.Unjudged, "nothing is published"},
		{withoutLines(twoNodes, func(line string) bool { return strings.Contains(line, "node1") }), verdict.Unjudged, "missing or cut"},
		{strings.Replace(twoNodes, "Group  0", "Group  1", 1), verdict.Unjudged, "groups"},
		{strings.Replace(twoNodes, hgxH100, "NVIDIA L4", 1), verdict.Unjudged, "mixes"},
		{"# Out of bounds values : 0 OK\n# Avg bus bandwidth    : 1.5\n", verdict.Unjudged, "no rows"},
		{collapsing(4.1, 4.2), verdict.Collapsed, "30 GB/s at 128 MiB falls to 4.2 at 512 MiB"},
		{collapsing(29, 4.2), verdict.Unjudged, "normal for 400 Gb/s"},
	} {
		log := fmt.Sprint(test.log)
		result := walkLog(t, []byte(log))
		if len(result.Benchmarks) != 1 || result.Benchmarks[0].Judgement != test.want || !strings.Contains(result.Benchmarks[0].Summary, test.words) {
			t.Errorf("want %s, %q: got %+v", test.want, test.words, result.Benchmarks)
		}
		step := benchmarkStep(t, log)
		want := map[verdict.Judgement]verdict.Status{verdict.Normal: verdict.Pass, verdict.Unjudged: verdict.Unknown, verdict.Low: verdict.Suspect, verdict.Collapsed: verdict.Suspect}[test.want]
		if step.Status != want || (step.Found != nil) != (want == verdict.Suspect) || result.Verdict == verdict.Fault {
			t.Errorf("%s, %q: %s, with the step %+v", test.want, test.words, outline(result), step)
		}
	}
}

func collapsing(last ...float64) (rows string) {
	for i, bus := range append([]float64{28, 30}, last...) {
		half := fmt.Sprintf("   1000.0  %6.2f  %6.2f       0", bus/1.75, bus)
		rows += fmt.Sprintf("%12d  %12d     float     sum      -1%s%s\n", 64<<20<<i, 16<<20<<i, half, half)
	}
	return rows
}

func walkAsSlow(t *testing.T, log string) verdict.Result {
	t.Helper()
	scanner, _ := logs.NewScanner(loadBook(t).ForScanner())
	found, err := scanner.Scan(t.Context(), []logs.Input{{Name: "log", Stream: strings.NewReader(log)}}, logs.Options{})
	found.Supplied = true
	return Walk(loadBook(t), facts.Snapshot{Now: time.Unix(1, 0), Logs: facts.Read("log", time.Unix(1, 0), found, err)}, "slow")
}

func benchmarkStep(t *testing.T, log string) verdict.Step {
	t.Helper()
	steps := walkAsSlow(t, log).Steps
	return steps[slices.IndexFunc(steps, func(s verdict.Step) bool { return s.Title == "What does a benchmark say?" })]
}

func TestOnlyTheLatestRunOfATestIsJudged(t *testing.T) {
	bad, good := sweep{"all_reduce", hgxH100, 1, 8, 8192, 40}, sweep{"all_reduce", hgxH100, 1, 8, 1024, 470}
	for log, want := range map[string]string{
		fmt.Sprint(bad, good): "[normal]",
		fmt.Sprint(good, bad): "[low]",
		fmt.Sprint(bad, sweep{"all_reduce", hgxH100, 1, 8, 4, 470}):        "[low unjudged]",
		fmt.Sprint(sweep{"all_gather", hgxH100, 1, 8, 8192, 360}, bad):     "[low normal]",
		bad.String() + strings.ReplaceAll(good.String(), "node0", "node7"): "[low normal]",
	} {
		var got []verdict.Judgement
		for _, b := range walkLog(t, []byte(log)).Benchmarks {
			got = append(got, b.Judgement)
		}
		if fmt.Sprint(got) != want {
			t.Errorf("got %v, want %s", got, want)
		}
	}
}

func TestAFailedFooterIsAFaultUntilTheTestPasses(t *testing.T) {
	passed := sweep{"all_reduce", hgxH100, 1, 8, 1024, 470}.String()
	failed := strings.Replace(passed, "0 OK", "3 FAILED", 1)
	for log, want := range map[string]string{
		failed:          "confirmed collective.wrong-values at node0",
		passed + failed: "confirmed collective.wrong-values at node0",
		failed + passed: "note collective.wrong-values",
	} {
		if result := walkAsSlow(t, log); !meets(result, want) {
			t.Errorf("want %s, got %s", want, outline(result))
		}
	}
}
